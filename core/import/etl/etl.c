/* An ETL file: its header, and the buffers that it is a run of. */
#include "import/etl/etl.h"

#include "base/bounds.h"
#include "import/importer.h"
#include "model/unpack_limit.h"
#include "unpack/windows_lz.h"

enum { BUFFER_HEADER_SIZE = 72, LARGEST_BUFFER = 16 << 20, FILE_HEADER_AT = 104 };
enum { EVENTS_LOST = 0x02, BUFFER_LOST = 0x04, WIDE_CPU_NUMBER = 0x20, COMPRESSED = 0x40 };
enum { MODE_CIRCULAR = 0x2, MODE_BUFFERING = 0x400, MODE_COMPRESSED = 0x04000000 };
enum { CLOCK_SYSTEM_TIME = 2, CLOCK_CYCLES = 3, FILETIMES_PER_SECOND = 10000000 };
enum { DEFAULT_INTERVAL = 10000 }; /* In units of 100 ns. */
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
    etl->sink.addresses.kernel_start = (uint64_t)1 << (load_u32(header + 44) == 4 ? 31 : 63);
    trace->cpu_count = load_u32(header + 12);
    trace_set_property(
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

static void count_damage(Etl *etl) {
  if (!etl->has_damage) {
    trace_warn(etl->trace,
               "The file is damaged in the buffer at byte %llu. Reading went on with the next.",
               (unsigned long long)etl->file.buffer_at);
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
  if (!trace_count_unpacked(etl->trace, size)) return NO_BYTES;
  uint8_t *out = buffer_room(buffer_reset(&etl->expanded), size + LZ_SLACK);
  return out ? (Bytes){out, expanders[algorithm](packed, out, size)} : NO_BYTES;
}

static bool is_buffer_size(uint32_t size) {
  return size >= BUFFER_HEADER_SIZE && size <= LARGEST_BUFFER;
}

/* Returns the size of the buffer's events, once expanded; or -1 if it makes no sense. */
static int32_t read_buffer_header(Etl *etl, const uint8_t *header) {
  uint32_t in_use = load_u32(header + 48);
  uint16_t flags = load_u16(header + 52);
  if (flags & (EVENTS_LOST | BUFFER_LOST) && !etl->file.states_losses)
    trace_count_loss(etl->trace, &flagged_buffers, 1);
  etl->file.is_compressed |= (flags & COMPRESSED) != 0;
  etl->cpu = flags & WIDE_CPU_NUMBER ? load_u16(header + 40) : header[40];
  while (etl->cpus.count <= etl->cpu) {
    if (!VEC_PUSH(etl->context, &etl->cpus, (EtlCpu){0})) return -1;
  }
  etl->cpus.items[etl->cpu].buffer_has_sample = false;
  return is_buffer_size(in_use) ? (int32_t)in_use - BUFFER_HEADER_SIZE : -1;
}

static bool is_compressed(const uint8_t *header) { return load_u16(header + 52) & COMPRESSED; }

/* `buffer` has its header, but may be cut short. Returns whether all of it made sense. */
static bool read_whole_buffer(Etl *etl, Bytes buffer) {
  int32_t size = read_buffer_header(etl, buffer.data);
  if (size < 0) return false;
  Bytes body = bytes_from(buffer, BUFFER_HEADER_SIZE);
  if (is_compressed(buffer.data)) body = expand(etl, body, (size_t)size);
  Parsed parsed = etl_read_events(etl, body, (size_t)size);
  return !parsed.needed && !parsed.damage;
}

static Parsed parse_events(Etl *etl, Bytes data, uint64_t offset) {
  EtlFile *file = &etl->file;
  Parsed parsed = etl_read_events(etl, data, (size_t)(file->events_end - offset));
  if (parsed.needed) return parsed;
  if (parsed.damage) count_damage(etl);
  file->events_end = 0;
  return (Parsed){.used = file->buffer_end - offset};
}

static Parsed parse_buffer(Etl *etl, Bytes data, uint64_t offset) {
  EtlFile *file = &etl->file;
  if (data.size < BUFFER_HEADER_SIZE) return (Parsed){.needed = BUFFER_HEADER_SIZE};
  uint32_t size = load_u32(data.data);
  file->buffer_at = offset;
  /* Plain buffers all have one size, so the next can be found whatever this one says. */
  bool is_regular = offset && !file->is_compressed && is_buffer_size(file->buffer_size) &&
                    offset % file->buffer_size == 0;
  if (is_regular && (!is_buffer_size(size) || size > file->buffer_size)) {
    bool is_unused = size == 0 && file->buffers_read >= file->buffers_written;
    if (!is_unused) count_damage(etl);
    file->buffers_read++;
    return (Parsed){.used = file->buffer_size};
  }
  if (!is_buffer_size(size)) return (Parsed){.damage = "a buffer has an impossible size"};

  uint32_t in_use = load_u32(data.data + 48);
  if (offset && !file->is_skipped && !is_compressed(data.data) && in_use >= BUFFER_HEADER_SIZE &&
      in_use <= size) {
    read_buffer_header(etl, data.data);
    file->events_end = offset + in_use;
    file->buffer_end = offset + size;
    file->buffers_read++;
    return (Parsed){.used = BUFFER_HEADER_SIZE};
  }
  if (data.size < size) return (Parsed){.needed = size};
  if (offset == 0) read_file_header(etl, bytes_first(data, size));
  if (!file->is_skipped && !read_whole_buffer(etl, bytes_first(data, size))) count_damage(etl);
  file->buffers_read++;
  return (Parsed){.used = size};
}

static Parsed parse(void *reader, Bytes data, uint64_t offset) {
  Etl *etl = reader;
  Parsed all = {0};
  while (!all.needed && !all.damage && context_ok(etl->context)) {
    Parsed step = (etl->file.events_end ? parse_events : parse_buffer)(
        etl, bytes_from(data, all.used), offset + all.used);
    all = (Parsed){all.used + step.used, step.needed, step.damage};
  }
  /* The padding after the last event can be skipped before it has come. */
  etl->file.read_to = offset + MAX(data.size, all.used);
  return all;
}

static void end_file(void *reader, Bytes partial) {
  Etl *etl = reader;
  EtlFile *file = &etl->file;
  if (file->buffers_read == 0) read_file_header(etl, partial);
  if (!file->is_skipped && !file->events_end && partial.size >= BUFFER_HEADER_SIZE)
    read_whole_buffer(etl, partial);
  if (file->events_end && !etl->trace->is_partial) {
    etl->trace->is_partial = true;
    trace_warn(etl->trace, "The file is cut short at byte %llu. What comes before was read.",
               (unsigned long long)file->read_to);
  }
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
  etl->interval_ns = (int64_t)(etl->first_interval ? etl->first_interval : DEFAULT_INTERVAL) * 100;
  etl->sink.scheduling_start = etl_first_complete_switch(etl);
  sink_finish(&etl->sink, etl->clock);
  if (etl->event && !etl->first_interval) {
    trace_warn(
        trace,
        "The trace does not state its sampling interval, so Windows' usual 1 ms is assumed.");
  }
  trace->end = end_of_recording(etl, etl->sink.last_activity);
  etl_note_recorded_range(etl);
}

static void *begin(Trace *trace) {
  Context *context = trace->context;
  Etl *etl = NEW(context, Etl, 1);
  if (!etl) return NULL;
  etl->trace = trace;
  etl->context = etl->expanded.context = etl->text.context = context;
  sink_init(&etl->sink, trace, &etl_hooks, etl);
  return etl;
}

static void destroy(void *reader) {
  Etl *etl = reader;
  Context *context = etl->context;
  sink_free(&etl->sink);
  buffer_free(&etl->expanded);
  buffer_free(&etl->text);
  VEC_FREE(context, &etl->cpus);
  VEC_FREE(context, &etl->images);
  VEC_FREE(context, &etl->image_ids);
  index_free(context, &etl->image_id_index);
  VEC_FREE(context, &etl->volumes);
  map_free(context, &etl->scripts);
  map_free(context, &etl->method_arguments);
  map_free(context, &etl->keys[0]);
  map_free(context, &etl->keys[1]);
  memory_free(context, etl);
}

const Importer etl_importer = {
    .format =
        {.id = "etl",
         .name = "Windows ETL",
         .title = "Windows ETL",
         .recorders = "WPR, UIforETW, PerfView, .diagsession",
         .how_to_sample = "Record with UIforETW, with \"wpr -start CPU\", or with \"xperf -on "
                          "PROC_THREAD+LOADER+PROFILE -stackwalk Profile\".",
         .how_to_schedule = "Record with UIforETW, with \"wpr -start CPU\", or add "
                            "CSWITCH+DISPATCHER and \"-stackwalk CSwitch+ReadyThread\" to xperf.",
         .how_to_wake = "Record with UIforETW, with \"wpr -start CPU\", or add CSWITCH+DISPATCHER "
                        "and \"-stackwalk CSwitch+ReadyThread\" to xperf.",
         .has_samples_without_stacks = true,
         .ntdll_advice =
             "ETW stops at 192 frames, at 32-bit code without frame pointers, and at generated "
             "code without unwind data. Rely on self time there, or build with /Oy-.",
         .expects_chrome_filter = true},
    .sniff_rank = SNIFF_STRUCTURE,
    .sniff = sniff,
    .begin = begin,
    .parse = parse,
    .end_file = end_file,
    .merges_files = true,
    .finish = finish,
    .destroy = destroy,
};
