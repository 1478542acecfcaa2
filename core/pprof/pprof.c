#include "pprof/pprof.h"

#include "pprof/pprof_writer.h"

static bool append_to_buffer(pb_ostream_t *stream, const pb_byte_t *bytes, size_t size) {
  buffer_append(stream->state, (Bytes){bytes, size});
  return true;
}

static pb_ostream_t stream_into(Buffer *out) {
  return (pb_ostream_t){.callback = append_to_buffer, .state = out, .max_size = SIZE_MAX};
}

static void put_bytes(Buffer *out, uint32_t tag, Bytes bytes) {
  uint8_t start[FIELD_START_SIZE];
  buffer_append(out, (Bytes){start, (size_t)(pprof_field_start(start, tag, bytes.size) - start)});
  buffer_append(out, bytes);
}

void pprof_put_bytes(PprofWriter *writer, uint32_t tag, Bytes bytes) {
  put_bytes(&writer->gzip.plain, tag, bytes);
  gzip_writer_drain(&writer->gzip);
}

/* pb_encode_submessage would encode it twice, once for its size. */
void pprof_encode(PprofWriter *writer, Buffer *out, uint32_t tag, const pb_msgdesc_t *type,
                  const void *message) {
  pb_ostream_t stream = stream_into(buffer_reset(&writer->message));
  pb_encode(&stream, type, message);
  put_bytes(out, tag, buffer_bytes(&writer->message));
}

void pprof_put_message(PprofWriter *writer, uint32_t tag, const pb_msgdesc_t *type,
                       const void *message) {
  pprof_encode(writer, &writer->gzip.plain, tag, type, message);
  gzip_writer_drain(&writer->gzip);
}

void pprof_put_number(PprofWriter *writer, uint32_t tag, uint64_t value) {
  pb_ostream_t stream = stream_into(&writer->gzip.plain);
  pb_encode_tag(&stream, PB_WT_VARINT, tag);
  pb_encode_varint(&stream, value);
}

/* There is no period type, because a profile with one cannot be diffed against EtwToPprof's. */
static void put_columns(PprofWriter *writer) {
  const Event *event = writer->overview->event;
  Bytes last = event->kind == EVENT_CPU ? BYTES("cpu") : BYTES("wall");
  pprof_ValueType column = {.unit = pprof_string(writer, BYTES("nanoseconds"))};
  if (writer->profile->is_thread_time) {
    static const char *const states[KNOWN_STATES] = {"cpu", "ready", "blocked"};
    for (int state = 0; state < KNOWN_STATES; state++) {
      column.type = pprof_string(writer, bytes_of(states[state]));
      pprof_put_message(writer, pprof_Profile_sample_type_tag, pprof_ValueType_fields, &column);
    }
    last = BYTES("wall");
  } else if (event->kind == EVENT_COUNT) {
    last = trace_text(writer->trace, event->name);
    column.unit =
        pprof_string(writer, event->unit ? trace_text(writer->trace, event->unit) : BYTES("count"));
  }
  column.type = pprof_string(writer, last);
  pprof_put_message(writer, pprof_Profile_sample_type_tag, pprof_ValueType_fields, &column);
  pprof_put_number(writer, pprof_Profile_default_sample_type_tag, (uint64_t)column.type);
}

void pprof_put_strings(PprofWriter *writer) {
  const StringPool *strings = &writer->locations.strings;
  for (StringId id = 0; id <= strings->strings.count; id++)
    pprof_put_bytes(writer, pprof_Profile_string_table_tag, pool_get(strings, id));
}

/* The writer is to be freed whether or not this succeeds. */
static bool begin(PprofWriter *writer, const Profile *profile, bool is_compressed, Output *output) {
  Overview *overview = profile->overview;
  Context *context = overview->context;
  *writer = (PprofWriter){profile, overview, overview->trace, .gzip.plain.context = context,
                          .message.context = context};
  if (!locations_init(&writer->locations, overview->trace, overview->options)) return false;
  (is_compressed ? gzip_writer_open : gzip_writer_open_uncompressed)(&writer->gzip, output);
  put_columns(writer);
  pprof_put_number(writer, pprof_Profile_duration_nanos_tag,
                   (uint64_t)range_length(profile_range(profile)));
  return context_ok(context);
}

/* Writes all that follows the samples. */
static void finish(PprofWriter *writer) {
  pprof_put_comments(writer, writer->gzip.output->warnings);
  if (context_ok(writer->overview->context)) pprof_put_code(writer);
  pprof_put_strings(writer);
  gzip_writer_close(&writer->gzip);
}

static void free_writer(PprofWriter *writer) {
  gzip_writer_free(&writer->gzip);
  locations_free(&writer->locations);
  buffer_free(&writer->message);
}

void pprof_write(const Profile *profile, bool is_compressed, Output *output) {
  PprofWriter writer;
  if (begin(&writer, profile, is_compressed, output)) {
    pprof_put_samples(&writer, 0, profile->entries.count);
    finish(&writer);
  }
  free_writer(&writer);
}

/* A piece of this size before compression takes some tens of milliseconds. */
enum { PIECE_PLAIN_SIZE = 1 << 20, ENTRIES_AT_ONCE = 1024 };

typedef struct {
  PausedWork work;
  PprofWriter writer;
  int64_t next_piece;
  uint32_t next_entry;
  bool is_finished;
} PausedExport;

static void destroy_export(PausedWork *work) {
  PausedExport *paused = (PausedExport *)work;
  free_writer(&paused->writer);
  memory_free(paused->writer.trace->context, paused);
}

/* Writes at least one byte. */
static void resume(PausedExport *paused, Output *output) {
  PprofWriter *writer = &paused->writer;
  uint32_t count = writer->profile->entries.count;
  writer->gzip.output = output;
  GzipSizes start = gzip_writer_sizes(&writer->gzip);
  while (paused->next_entry < count) {
    uint32_t first = paused->next_entry;
    paused->next_entry += MIN(ENTRIES_AT_ONCE, count - first);
    pprof_put_samples(writer, first, paused->next_entry);
    GzipSizes now = gzip_writer_sizes(&writer->gzip);
    if (now.plain - start.plain >= PIECE_PLAIN_SIZE && now.packed != start.packed) return;
  }
  finish(writer);
  paused->is_finished = true;
}

void pprof_write_piece(ProfileCache *cache, const Profile *profile, int64_t piece, Output *output) {
  Context *context = cache->trace->context;
  if (piece == 0) {
    PausedExport *fresh = NEW(context, PausedExport, 1);
    if (!fresh) return;
    fresh->work.destroy = destroy_export;
    cache_set_paused(cache, &fresh->work);
    if (!begin(&fresh->writer, profile, true, output)) return;
  }
  PausedExport *paused = (PausedExport *)cache->paused;
  if (!paused || paused->next_piece++ != piece) {
    context_fail(context, TD_USAGE, "The pprof cannot go on at piece %lld. Start again at piece 0.",
                 (long long)piece);
  } else if (paused->is_finished) {
    cache_set_paused(cache, NULL);
  } else {
    resume(paused, output);
  }
}
