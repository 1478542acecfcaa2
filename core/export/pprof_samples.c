/* Samples are the bulk of a pprof. Their labels go through nanopb once for each thread, and their
 * packed numbers are written directly. */
#include "export/pprof_writer.h"

typedef struct {
  StackId stack;
  uint32_t packed_size; /* Of its locations and its callers'. */
} PathStep;

typedef struct {
  PprofWriter *writer;
  ThreadId thread;
  Buffer labels; /* Encoded: the thread's, then the sample's own. */
  size_t thread_labels_size;
  Buffer locations;    /* The latest sample's, packed. */
  size_t root_size;    /* Of the thread's and the process's, at their end. */
  VEC(PathStep) path;  /* The latest sample's stack, from the root. */
  VEC(PathStep) fresh; /* What the next one adds, from the leaf. */
  VEC(uint32_t) frames;
  Buffer spare;
  Buffer name;
} Samples;

static void add_label(Samples *samples, const char *key, pprof_Label label) {
  label.key = pprof_string(samples->writer, bytes_of(key));
  pprof_encode(samples->writer, &samples->labels, pprof_Sample_label_tag, pprof_Label_fields,
               &label);
}

static void add_text_label(Samples *samples, const char *key, Bytes text) {
  if (text.size) add_label(samples, key, (pprof_Label){.str = pprof_string(samples->writer, text)});
}

/* pprof drops a 0 that has no unit. */
static void add_id_label(Samples *samples, const char *key, uint32_t id) {
  add_label(
      samples, key,
      (pprof_Label){.num = id, .num_unit = id ? 0 : pprof_string(samples->writer, BYTES("id"))});
}

static void begin_thread(Samples *samples, ThreadId id) {
  PprofWriter *writer = samples->writer;
  const Thread *thread = trace_thread(writer->trace, id);
  const ProcessView *process = &writer->overview->processes[thread->process];
  thread_frame(writer->overview, id, buffer_reset(&samples->name));
  samples->thread = id;
  LocationId outer = location_named(&writer->locations, process->frame);
  LocationId inner = location_named(&writer->locations, buffer_bytes(&samples->name));
  uint8_t root[2 * VARINT_MAX_SIZE];
  samples->root_size = (size_t)(varint_put(varint_put(root, inner), outer) - root);
  buffer_append(buffer_reset(&samples->locations), (Bytes){root, samples->root_size});
  samples->path.count = 0;
  buffer_reset(&samples->labels);
  if (thread->process) add_id_label(samples, "pid", process->key.pid);
  add_id_label(samples, "tid", thread_tid(thread));
  add_text_label(samples, "process", process->frame);
  add_text_label(samples, "thread", buffer_bytes(&samples->name));
  add_text_label(samples, "tag", process->tag);
  samples->thread_labels_size = samples->labels.size;
}

static void add_state_labels(Samples *samples, const ProfileEntry *entry) {
  samples->labels.size = samples->thread_labels_size;
  add_text_label(samples, "state", bytes_of(state_name((ThreadState)entry->state)));
  add_text_label(samples, "wait_reason", trace_text(samples->writer->trace, entry->reason));
  if (entry->is_open) add_text_label(samples, "open", BYTES("true"));
}

/* Cuts the path back to what `stack` shares with it, and gathers the rest of `stack`. */
static bool gather_fresh_frames(Samples *samples, StackId stack) {
  Context *context = samples->writer->trace->context;
  const PathStep *path = samples->path.items;
  uint32_t shared = samples->path.count;
  samples->fresh.count = samples->frames.count = 0;
  for (;;) {
    while (shared && path[shared - 1].stack > stack) shared--;
    if (!stack || (shared && path[shared - 1].stack == stack)) break;
    StackNode node = shown_node(&samples->writer->profile->stacks, stack);
    if (!VEC_PUSH(context, &samples->fresh, (PathStep){stack}) ||
        !VEC_PUSH(context, &samples->frames, node.frame))
      return false;
    stack = node.caller;
  }
  samples->path.count = shared;
  return VEC_RESERVE(context, &samples->path, (uint64_t)shared + samples->fresh.count);
}

/* Neighbours share most of their callers, whose bytes are taken from the sample before. */
static Bytes pack_locations(Samples *samples, StackId stack) {
  Locations *locations = &samples->writer->locations;
  if (!gather_fresh_frames(samples, stack)) return NO_BYTES;
  uint32_t count = samples->fresh.count;
  uint32_t *ids = samples->frames.items;
  /* A loop of its own, so that it can wait for all its cache misses at once. */
  for (uint32_t i = 0; i < count; i++) ids[i] = location_of(locations, ids[i]);

  Buffer packed = samples->spare;
  uint8_t *start = buffer_room(buffer_reset(&packed), (count + (size_t)1) * VARINT_MAX_SIZE);
  if (!start) return NO_BYTES;
  uint8_t *end = stack ? start : varint_put(start, location_named(locations, BYTES("[no stack]")));
  PathStep *fresh = samples->fresh.items;
  for (uint32_t i = 0; i < count; i++) {
    fresh[i].packed_size = (uint32_t)(end - start);
    end = varint_put(end, ids[i]);
  }
  packed.size = (size_t)(end - start);
  size_t kept = samples->path.count ? samples->path.items[samples->path.count - 1].packed_size
                                    : samples->root_size;
  buffer_append(&packed,
                bytes_from(buffer_bytes(&samples->locations), samples->locations.size - kept));
  for (uint32_t i = count; i--;) {
    samples->path.items[samples->path.count++] =
        (PathStep){fresh[i].stack, (uint32_t)packed.size - fresh[i].packed_size};
  }
  samples->spare = samples->locations;
  samples->locations = packed;
  return buffer_bytes(&packed);
}

LOOP_BODY static void put_sample(Samples *samples, const ProfileEntry *entry) {
  uint8_t values[2 + KNOWN_STATES + 2 * VARINT_MAX_SIZE];
  uint8_t *end = values + 2;
  for (int state = 0; samples->writer->profile->is_thread_time && state < KNOWN_STATES; state++) {
    end = varint_put(end, state == entry->state ? (uint64_t)entry->value : 0);
  }
  size_t values_size = (size_t)(varint_put(end, (uint64_t)entry->value) - values);
  pprof_field_start(values, pprof_Sample_value_tag, values_size - 2);

  Bytes locations = pack_locations(samples, entry->stack);
  uint8_t inner[FIELD_START_SIZE];
  size_t inner_size =
      (size_t)(pprof_field_start(inner, pprof_Sample_location_id_tag, locations.size) - inner);
  uint8_t outer[FIELD_START_SIZE];
  size_t size = inner_size + locations.size + values_size + samples->labels.size;
  Buffer *out = &samples->writer->gzip.plain;
  buffer_append(
      out,
      (Bytes){outer, (size_t)(pprof_field_start(outer, pprof_Profile_sample_tag, size) - outer)});
  buffer_append(out, (Bytes){inner, inner_size});
  buffer_append(out, locations);
  buffer_append(out, (Bytes){values, values_size});
  buffer_append(out, buffer_bytes(&samples->labels));
  gzip_writer_drain(&samples->writer->gzip);
}

void pprof_put_samples(PprofWriter *writer) {
  Context *context = writer->trace->context;
  Samples samples = {writer, .labels.context = context, .locations.context = context,
                     .spare.context = context, .name.context = context};
  for (uint32_t i = 0; i < writer->profile->entries.count && context_ok(context); i++) {
    const ProfileEntry *entry = &writer->profile->entries.items[i];
    if (entry->thread != samples.thread) begin_thread(&samples, entry->thread);
    if (writer->profile->is_thread_time) add_state_labels(&samples, entry);
    put_sample(&samples, entry);
  }
  buffer_free(&samples.labels);
  VEC_FREE(context, &samples.frames);
  VEC_FREE(context, &samples.fresh);
  VEC_FREE(context, &samples.path);
  buffer_free(&samples.spare);
  buffer_free(&samples.locations);
  buffer_free(&samples.name);
}
