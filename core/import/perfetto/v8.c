/* V8's CPU profiles, which are JSON within track events. */
#include "import/perfetto/perfetto.h"

static const JsonPath document[] = {{JSON_DOCUMENT, NULL, V8_DATA, JSON_TYPE(OBJECT)}, {0}};

static bool read_data(Reader *reader, Bytes json) {
  JsonWalker walker;
  v8_data_clear(&reader->v8_data);
  json_walker_init(&walker, reader->context, v8_data_visit, &reader->v8_data);
  json_walker_add_paths(&walker, v8_paths);
  json_walker_add_paths(&walker, document);
  json_walker_feed(&walker, json, 0);
  bool is_whole = json_walker_depth(&walker) == 0 && walker.token_end && !walker.damage;
  json_walker_free(&walker);
  return is_whole && context_ok(reader->context);
}

void perfetto_read_v8_event(Reader *reader, KnownName name, TrackScope writer, uint64_t id,
                            Bytes json) {
  const V8Data *data = &reader->v8_data;
  uint64_t key = hash_pair(writer.process, id);
  int64_t written = (int64_t)MIN(reader->ticks, (uint64_t)INT64_MAX);
  if (!read_data(reader, json)) {
    reader->is_malformed = true;
  } else if (name == NAME_PROFILE_CHUNK) {
    v8_add_chunk(&reader->v8_profiles, key, written, data);
  } else if (writer.has_thread) {
    v8_start_profile(&reader->v8_profiles, key, (V8Owner){writer.process, writer.thread},
                     data->start ? data->start : written, data);
  }
}

static void add_sample(void *user, uint64_t monotonic, const SinkSample *sample) {
  Reader *reader = user;
  uint32_t machine = (uint32_t)(sample->process >> 32);
  uint64_t time = clocks_convert(&reader->clocks, machine, CLOCK_ID_MONOTONIC, monotonic);
  extent_add(&reader->extent, time);
  sink_sample(&reader->sink, time, sample);
}

void perfetto_add_v8_samples(Reader *reader) {
  v8_emit_samples(&reader->v8_profiles, add_sample, reader);
}
