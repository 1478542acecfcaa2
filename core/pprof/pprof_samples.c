/* Samples are the bulk of a pprof. Their labels go through nanopb once for each thread, and their
 * packed numbers are written directly. */
#include "pprof/pprof_writer.h"

typedef struct {
  StackId stack;
  uint32_t packed_size; /* The bytes of its location and its callers' locations. */
} PathStep;

typedef struct {
  StackId stack;
  uint32_t id; /* Its ShownFrame, and then its location. */
} FreshStep;

enum { ENTRY_BATCH = 64 };
enum { PACKED_ID_SIZE = 5, VALUES_ROOM = 2 + KNOWN_STATES + 2 * VARINT_MAX_SIZE };

typedef struct {
  PprofWriter *writer;
  ThreadId thread;
  Buffer labels; /* Encoded: the thread's, then the sample's own. */
  size_t thread_labels_size;
  /* The latest sample's locations, at the end of `packed`: callers come last, and so stay put. */
  VEC(uint8_t) packed;
  uint32_t packed_size;
  uint32_t root_size;   /* The bytes of the thread's and the process's locations. */
  VEC(PathStep) path;   /* The latest sample's stack, from the root. */
  VEC(FreshStep) fresh; /* What the next one adds, from the leaf. */
  Buffer name;
} Samples;

static bool reserve_locations(Samples *samples, uint32_t count) {
  uint32_t size = samples->packed_size;
  uint32_t old_capacity = samples->packed.capacity;
  if (!VEC_RESERVE(samples->writer->trace->context, &samples->packed,
                   size + (uint64_t)count * PACKED_ID_SIZE))
    return false;
  uint8_t *bytes = samples->packed.items;
  if (size && samples->packed.capacity != old_capacity)
    memmove(bytes + samples->packed.capacity - size, bytes + old_capacity - size, size);
  return true;
}

static inline uint8_t *packed_start(const Samples *samples) {
  return samples->packed.items + samples->packed.capacity - samples->packed_size;
}

static inline void prepend_location(Samples *samples, LocationId id) {
  samples->packed_size += varint_size(id);
  varint_put(packed_start(samples), id);
}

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
  samples->packed_size = 0;
  if (reserve_locations(samples, 2)) {
    if (!transforms_hide_process(&writer->profile->transforms, id))
      prepend_location(samples, location_named(&writer->locations, process->frame));
    if (!transforms_hide_thread(&writer->profile->transforms, id))
      prepend_location(samples, location_named(&writer->locations, buffer_bytes(&samples->name)));
  }
  samples->root_size = samples->packed_size;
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
  samples->fresh.count = 0;
  for (;;) {
    while (shared && path[shared - 1].stack > stack) shared--;
    if (!stack || (shared && path[shared - 1].stack == stack)) break;
    StackNode node = shown_node(samples->writer->profile->stacks, stack);
    if (node.frame != NO_FRAME &&
        !VEC_PUSH(context, &samples->fresh, (FreshStep){stack, node.frame}))
      return false;
    stack = node.caller;
  }
  samples->path.count = shared;
  samples->packed_size = shared ? path[shared - 1].packed_size : samples->root_size;
  return VEC_RESERVE(context, &samples->path, (uint64_t)shared + samples->fresh.count) &&
         reserve_locations(samples, samples->fresh.count + 1);
}

/* Neighbours share most of their callers, whose bytes are those of the sample before. */
static Bytes pack_locations(Samples *samples, StackId stack) {
  Locations *locations = &samples->writer->locations;
  if (!gather_fresh_frames(samples, stack)) return NO_BYTES;
  FreshStep *fresh = samples->fresh.items;
  uint32_t count = samples->fresh.count;
  for (uint32_t i = 0; i < count; i++) fresh[i].id = location_of(locations, fresh[i].id);
  for (uint32_t i = count; i--;) {
    prepend_location(samples, fresh[i].id);
    samples->path.items[samples->path.count++] = (PathStep){fresh[i].stack, samples->packed_size};
  }
  if (!stack) prepend_location(samples, location_named(locations, NO_STACK_NAME));
  return (Bytes){packed_start(samples), samples->packed_size};
}

static inline uint8_t *put_copy(uint8_t *at, Bytes bytes) {
  copy_bytes(at, bytes.data, bytes.size);
  return at + bytes.size;
}

NOINLINE static void put_sample(Samples *samples, const ProfileEntry *entry) {
  uint8_t values[VALUES_ROOM] = {0};
  uint8_t *end = values + 2;
  for (int state = 0; samples->writer->profile->is_thread_time && state < KNOWN_STATES; state++) {
    end = varint_put(end, state == entry->state ? (uint64_t)entry->value : 0);
  }
  size_t values_size = (size_t)(varint_put(end, (uint64_t)entry->value) - values);
  pprof_field_start(values, pprof_Sample_value_tag, values_size - 2);

  Bytes locations = pack_locations(samples, entry->stack);
  size_t size = 1 + varint_size((uint32_t)locations.size) + locations.size + values_size +
                samples->labels.size;
  Buffer *out = &samples->writer->gzip.plain;
  uint8_t *at = buffer_room(out, FIELD_START_SIZE + size + VALUES_ROOM);
  if (!at) return;
  at = pprof_field_start(at, pprof_Profile_sample_tag, size);
  at = put_copy(pprof_field_start(at, pprof_Sample_location_id_tag, locations.size), locations);
  memcpy(at, values, VALUES_ROOM); /* A constant size is inlined. */
  at += values_size;
  out->size = (size_t)(put_copy(at, buffer_bytes(&samples->labels)) - out->data);
  gzip_writer_drain(&samples->writer->gzip);
}

/* Prefetches the nodes and frames that a batch of entries does not share with their neighbours. It
 * climbs all their stacks together, so that the cache misses of each step overlap. */
NOINLINE static void prefetch_entries(const PprofWriter *writer, uint32_t first, uint32_t count) {
  enum { MAX_FRAMES = 16 * ENTRY_BATCH };
  const ProfileEntry *entries = &writer->profile->entries.items[first];
  const Stacks *tree = shown_tree(writer->profile->stacks);
  StackId own[ENTRY_BATCH], before[ENTRY_BATCH];
  ShownFrame frames[MAX_FRAMES];
  uint32_t frame_count = 0;
  for (uint32_t i = 0; i < count; i++) {
    own[i] = entries[i].stack;
    before[i] = first + i ? entries[(ptrdiff_t)i - 1].stack : 0;
  }
  while (count && frame_count + count <= MAX_FRAMES) {
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
      /* A caller has a lower id, so the higher of two different stacks is never shared. */
      StackId higher = MAX(own[i], before[i]), lower = MIN(own[i], before[i]);
      own[left] = higher;
      before[left] = lower;
      left += higher != lower;
    }
    count = left;
    for (uint32_t i = 0; i < count; i++) {
      StackNode node = stacks_node(tree, own[i]);
      frames[frame_count++] = node.frame;
      own[i] = node.caller;
    }
  }
  locations_prefetch(&writer->locations, frames, frame_count);
}

void pprof_put_samples(PprofWriter *writer, uint32_t first, uint32_t end) {
  Context *context = writer->trace->context;
  Samples samples = {writer, .labels.context = context, .name.context = context};
  for (uint32_t i = first; i < end && context_ok(context); i++) {
    if ((i - first) % ENTRY_BATCH == 0) prefetch_entries(writer, i, MIN(end - i, ENTRY_BATCH));
    const ProfileEntry *entry = &writer->profile->entries.items[i];
    if (entry->thread != samples.thread) begin_thread(&samples, entry->thread);
    if (writer->profile->is_thread_time) add_state_labels(&samples, entry);
    put_sample(&samples, entry);
  }
  buffer_free(&samples.labels);
  VEC_FREE(context, &samples.packed);
  VEC_FREE(context, &samples.fresh);
  VEC_FREE(context, &samples.path);
  buffer_free(&samples.name);
}
