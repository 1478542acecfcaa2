/* An ETL file: its header, and the buffers that it is a run of. */
#include "import/etl/etl.h"

#include "base/bounds.h"
#include "import/importer.h"
#include "unpack/windows_lz.h"

enum { BUFFER_HEADER_SIZE = 72, LARGEST_BUFFER = 16 << 20, FILE_HEADER_AT = 104 };
enum { EVENTS_LOST = 0x02, BUFFER_LOST = 0x04, WIDE_CPU_NUMBER = 0x20, COMPRESSED = 0x40 };
enum { MODE_CIRCULAR = 0x2, MODE_BUFFERING = 0x400, MODE_COMPRESSED = 0x04000000 };
enum { CLOCK_SYSTEM_TIME = 2, CLOCK_CYCLES = 3, FILETIMES_PER_SECOND = 10000000 };
#define FILETIME_OF_1970 116444736000000000

#define LOSS_ADVICE "Figures may be too low. Record with more or larger buffers, or fewer events."
static const Loss lost_events = {"Events lost while recording", LOSS_ADVICE, true};
static const Loss lost_buffers = {"Buffers of events lost while recording", LOSS_ADVICE, true};
static const Loss flagged_buffers = {"Buffers that report events lost while recording", LOSS_ADVICE,
                                     true};
static const Loss damaged_buffers = {"Damaged buffers, read in part or not at all", NULL, false};

static bool sniff(Bytes head) {
  if (head.size < 80) return false;
  const uint8_t *event = head.data + BUFFER_HEADER_SIZE;
  return (event[2] == 1 || event[2] == 2) && event[3] == 0xc0 && load_u16(event + 6) == 0;
}

static uint64_t ticks_per_second(const uint8_t *header, const uint8_t *tail) {
  uint32_t clock = load_u32(tail + 24);
  if (clock == CLOCK_SYSTEM_TIME) return FILETIMES_PER_SECOND;
  return clock == CLOCK_CYCLES ? load_u32(header + 52) * (uint64_t)1000000 : load_u64(tail + 8);
}

/* The first event is a TRACE_LOGFILE_HEADER, whose tail moves with the size of two pointers. */
static void read_file_header(Etl *etl, Bytes buffer) {
  Trace *trace = etl->trace;
  size_t tail_at = FILE_HEADER_AT + (buffer.size > 74 && buffer.data[74] == 1 ? 240 : 248);
  etl->file = (EtlFile){.is_skipped = true};
  if (buffer.size < tail_at + 32) return;
  const uint8_t *header = buffer.data + FILE_HEADER_AT;
  const uint8_t *tail = buffer.data + tail_at;
  Clock clock = {load_u64(buffer.data + 88), ticks_per_second(header, tail)};
  bool is_first = etl->clock.ticks_per_second == 0;
  if (clock.ticks_per_second == 0) return;
  if (!is_first && clock.ticks_per_second != etl->clock.ticks_per_second) {
    trace_warn(trace,
               "An ETL file in the archive has another clock than the first, and was skipped.");
    return;
  }
  if (is_first || clock.origin < etl->clock.origin) {
    etl->clock = clock;
    etl->start_filetime = load_u64(tail + 16);
  }
  if (is_first) {
    etl->resolver.kernel_start = (uint64_t)1 << (load_u32(header + 44) == 4 ? 31 : 63);
    trace->cpu_count = load_u32(header + 12);
    trace_set_fact(
        trace, "System",
        trace_printf(trace, "Windows %u.%u.%u", header[4], header[5], load_u32(header + 8)));
  }
  uint32_t mode = load_u32(header + 32);
  etl->end_filetime = MAX(etl->end_filetime, load_u64(header + 16));
  etl->is_circular |= (mode & (MODE_CIRCULAR | MODE_BUFFERING)) != 0;
  etl->file = (EtlFile){
      .is_compressed = mode & MODE_COMPRESSED,
      .states_losses = load_u32(header + 48) || load_u32(tail + 28),
      .algorithm = load_u16(buffer.data + 44),
      .buffer_size = load_u32(header),
      .buffers_written = mode & (MODE_CIRCULAR | MODE_BUFFERING) ? 0 : load_u32(header + 36)};
  trace_count_loss(trace, &lost_events, load_u32(header + 48));
  trace_count_loss(trace, &lost_buffers, load_u32(tail + 28));
}

static void count_damage(Etl *etl, uint64_t offset) {
  if (!etl->has_damage) {
    trace_warn(etl->trace,
               "The file is damaged in the buffer at byte %llu. Reading went on with the next.",
               (unsigned long long)offset);
  }
  etl->has_damage = true;
  trace_count_loss(etl->trace, &damaged_buffers, 1);
}

static Bytes expand(Etl *etl, Bytes packed, size_t size) {
  static size_t (*const expanders[])(Bytes, uint8_t *, size_t) = {
      [2] = lznt1_expand, [3] = xpress_expand, [4] = xpress_huffman_expand};
  unsigned algorithm = etl->file.algorithm;
  if (algorithm >= COUNT_OF(expanders) || !expanders[algorithm]) {
    context_fail(etl->context, TD_BAD_INPUT,
                 "The ETL is compressed with an unknown algorithm (%u). Unpack it on Windows with "
                 "\"xperf -merge in.etl out.etl\".",
                 algorithm);
    return NO_BYTES;
  }
  size = (size_t)MIN(size, (uint64_t)packed.size * LIMIT_EXPANSION);
  uint8_t *out = buffer_room(buffer_reset(&etl->expanded), size + LZ_SLACK);
  return out ? (Bytes){out, expanders[algorithm](packed, out, size)} : NO_BYTES;
}

/* `buffer` has its header, but may be cut short. Returns whether all of it made sense. */
static bool read_buffer(Etl *etl, Bytes buffer) {
  uint32_t in_use = load_u32(buffer.data + 48);
  uint16_t flags = load_u16(buffer.data + 52);
  if (in_use < BUFFER_HEADER_SIZE || in_use > LARGEST_BUFFER) return false;
  if (flags & (EVENTS_LOST | BUFFER_LOST) && !etl->file.states_losses) {
    trace_count_loss(etl->trace, &flagged_buffers, 1);
  }
  etl->cpu = flags & WIDE_CPU_NUMBER ? load_u16(buffer.data + 40) : buffer.data[40];
  while (etl->cpus.count <= etl->cpu) {
    if (!VEC_PUSH(etl->context, &etl->cpus, (EtlCpu){0})) return true;
  }
  size_t size = in_use - BUFFER_HEADER_SIZE;
  Bytes body = bytes_from(buffer, BUFFER_HEADER_SIZE);
  etl->file.is_compressed |= (flags & COMPRESSED) != 0;
  body = flags & COMPRESSED ? expand(etl, body, size) : bytes_first(body, size);
  return etl_read_events(etl, body) && body.size == size;
}

static bool is_buffer_size(uint32_t size) {
  return size >= BUFFER_HEADER_SIZE && size <= LARGEST_BUFFER;
}

static Parsed parse(void *reader, Bytes data, uint64_t offset) {
  Etl *etl = reader;
  EtlFile *file = &etl->file;
  uint64_t used = 0;
  while (context_ok(etl->context)) {
    Bytes rest = bytes_from(data, used);
    if (rest.size < BUFFER_HEADER_SIZE) return (Parsed){used, BUFFER_HEADER_SIZE, NULL};
    uint32_t size = load_u32(rest.data);
    bool is_first = offset + used == 0;
    /* Plain buffers all have one size, so the next can be found whatever this one says. */
    bool is_regular = !is_first && !file->is_compressed && is_buffer_size(file->buffer_size) &&
                      (offset + used) % file->buffer_size == 0;
    if (is_regular && (!is_buffer_size(size) || size > file->buffer_size)) {
      bool is_unused = size == 0 && file->buffers_read >= file->buffers_written;
      if (!is_unused) count_damage(etl, offset + used);
      file->buffers_read++;
      used += file->buffer_size;
      continue;
    }
    if (!is_buffer_size(size)) return (Parsed){used, 0, "a buffer has an impossible size"};
    if (rest.size < size) return (Parsed){used, size, NULL};
    if (is_first) read_file_header(etl, bytes_first(rest, size));
    if (!file->is_skipped && !read_buffer(etl, bytes_first(rest, size))) {
      count_damage(etl, offset + used);
    }
    file->buffers_read++;
    used += size;
  }
  return (Parsed){.used = used};
}

static void end_file(void *reader, Bytes partial) {
  Etl *etl = reader;
  EtlFile *file = &etl->file;
  if (file->buffers_read == 0) read_file_header(etl, partial);
  if (!file->is_skipped && partial.size >= BUFFER_HEADER_SIZE) read_buffer(etl, partial);
  if (file->buffers_read < file->buffers_written && !etl->trace->is_partial) {
    etl->trace->is_partial = true;
    trace_warn(etl->trace, "The file seems cut short: it ends after %u of its %u buffers.",
               file->buffers_read, file->buffers_written);
  }
  etl_end_compact_switches(etl);
  *file = (EtlFile){0};
}

/* The header's end can be that of another session, merged in. The kernel's own rundown is surer. */
static Time end_of_recording(const Etl *etl, Time last_activity) {
  if (etl->trace->is_partial) return last_activity;
  Time end = etl->trace->duration;
  if (etl->has_closing_rundown) end = MIN(end, clock_time(etl->clock, etl->last_kernel_event));
  return MAX(end, last_activity);
}

static void finish(void *reader) {
  Etl *etl = reader;
  Trace *trace = etl->trace;
  if (etl->clock.ticks_per_second == 0) {
    context_fail(etl->context, TD_BAD_INPUT,
                 "The ETL's header is cut short or damaged: it does not state its clock's rate.");
    return;
  }
  trace->duration =
      etl->end_filetime > etl->start_filetime
          ? clock_time((Clock){etl->start_filetime, FILETIMES_PER_SECOND}, etl->end_filetime)
          : clock_time(etl->clock, MAX(etl->last_event, etl->clock.origin));
  if (etl->start_filetime > FILETIME_OF_1970) {
    trace_set_start_date(
        trace, (int64_t)((etl->start_filetime - FILETIME_OF_1970) / FILETIMES_PER_SECOND));
  }
  etl_replay_tasks(etl);
  etl_replay_code(etl);
  resolver_seal(&etl->resolver);
  trace->end = end_of_recording(etl, etl_replay_activity(etl));
}

static void *begin(Trace *trace) {
  Context *context = trace->context;
  Etl *etl = NEW(context, Etl, 1);
  if (!etl) return NULL;
  etl->trace = trace;
  etl->context = etl->expanded.context = etl->text.context = context;
  etl->process_log = etl->thread_log = etl->code_log = etl->key_log = etl->activity_log =
      (TimeLog){.context = context};
  resolver_init(&etl->resolver, trace);
  return etl;
}

static void destroy(void *reader) {
  Etl *etl = reader;
  Context *context = etl->context;
  resolver_free(&etl->resolver);
  buffer_free(&etl->expanded);
  buffer_free(&etl->text);
  VEC_FREE(context, &etl->cpus);
  time_log_free(&etl->process_log);
  time_log_free(&etl->thread_log);
  time_log_free(&etl->code_log);
  time_log_free(&etl->key_log);
  time_log_free(&etl->activity_log);
  VEC_FREE(context, &etl->pdbs);
  index_free(context, &etl->pdb_index);
  VEC_FREE(context, &etl->volumes);
  map_free(context, &etl->keys[0]);
  map_free(context, &etl->keys[1]);
  memory_free(context, etl);
}

const Importer etl_importer = {
    .format = {"etl", "Windows ETL",
               "Record with UIforETW, with \"wpr -start CPU\", or with \"xperf -on "
               "PROC_THREAD+LOADER+PROFILE -stackwalk Profile\".",
               "Record with UIforETW, with \"wpr -start CPU\", or add CSWITCH+DISPATCHER and "
               "\"-stackwalk CSwitch+ReadyThread\" to xperf."},
    .sniff = sniff,
    .begin = begin,
    .parse = parse,
    .end_file = end_file,
    .merges_files = true,
    .finish = finish,
    .destroy = destroy,
};
