/* Samples are the bulk of a pprof. Their labels go through nanopb once for each thread, and their
 * packed numbers are written directly. */
#include "base/varint.h"
#include "export/pprof_writer.h"

typedef struct {
  PprofWriter *writer;
  ThreadId thread;
  LocationId thread_location, process_location;
  Buffer labels; /* Encoded: the thread's, then the sample's own. */
  size_t thread_labels_size;
  VEC(uint32_t) frames;
  Buffer locations;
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
  samples->process_location = location_named(&writer->locations, process->frame);
  samples->thread_location = location_named(&writer->locations, buffer_bytes(&samples->name));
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

/* Three loops, so that the second can wait for all its cache misses at once. */
static Bytes pack_locations(Samples *samples, StackId stack) {
  PprofWriter *writer = samples->writer;
  Context *context = writer->trace->context;
  samples->frames.count = 0;
  while (stack) {
    StackNode node = shown_node(&writer->profile->stacks, stack);
    if (!VEC_PUSH(context, &samples->frames, node.frame)) return NO_BYTES;
    stack = node.caller;
  }
  uint32_t *ids = samples->frames.items;
  uint32_t depth = samples->frames.count;
  for (uint32_t i = 0; i < depth; i++) ids[i] = location_of(&writer->locations, ids[i]);

  uint8_t *start = buffer_room(&samples->locations, (depth + (size_t)3) * VARINT_MAX_SIZE);
  if (!start) return NO_BYTES;
  uint8_t *end =
      depth ? start : varint_put(start, location_named(&writer->locations, BYTES("[no stack]")));
  for (uint32_t i = 0; i < depth; i++) end = varint_put(end, ids[i]);
  end = varint_put(varint_put(end, samples->thread_location), samples->process_location);
  return (Bytes){start, (size_t)(end - start)};
}

static uint8_t *put_field_start(uint8_t *at, uint32_t tag, size_t size) {
  return varint_put(varint_put(at, tag << 3 | PB_WT_STRING), size);
}

LOOP_BODY static void put_sample(Samples *samples, const ProfileEntry *entry) {
  enum { FIELD_START_SIZE = 1 + VARINT_MAX_SIZE };
  uint8_t values[2 + KNOWN_STATES + 2 * VARINT_MAX_SIZE];
  uint8_t *end = values + 2;
  for (int state = 0; samples->writer->profile->is_thread_time && state < KNOWN_STATES; state++) {
    end = varint_put(end, state == entry->state ? (uint64_t)entry->value : 0);
  }
  size_t values_size = (size_t)(varint_put(end, (uint64_t)entry->value) - values);
  put_field_start(values, pprof_Sample_value_tag, values_size - 2);

  Bytes locations = pack_locations(samples, entry->stack);
  uint8_t inner[FIELD_START_SIZE];
  size_t inner_size =
      (size_t)(put_field_start(inner, pprof_Sample_location_id_tag, locations.size) - inner);
  uint8_t outer[FIELD_START_SIZE];
  size_t size = inner_size + locations.size + values_size + samples->labels.size;
  Buffer *out = &samples->writer->gzip.plain;
  buffer_append(
      out,
      (Bytes){outer, (size_t)(put_field_start(outer, pprof_Profile_sample_tag, size) - outer)});
  buffer_append(out, (Bytes){inner, inner_size});
  buffer_append(out, locations);
  buffer_append(out, (Bytes){values, values_size});
  buffer_append(out, buffer_bytes(&samples->labels));
  gzip_writer_drain(&samples->writer->gzip);
}

void pprof_put_samples(PprofWriter *writer) {
  Context *context = writer->trace->context;
  Samples samples = {writer, .labels.context = context, .locations.context = context,
                     .name.context = context};
  for (uint32_t i = 0; i < writer->profile->entries.count && context_ok(context); i++) {
    const ProfileEntry *entry = &writer->profile->entries.items[i];
    if (entry->thread != samples.thread) begin_thread(&samples, entry->thread);
    if (writer->profile->is_thread_time) add_state_labels(&samples, entry);
    put_sample(&samples, entry);
  }
  buffer_free(&samples.labels);
  VEC_FREE(context, &samples.frames);
  buffer_free(&samples.locations);
  buffer_free(&samples.name);
}
