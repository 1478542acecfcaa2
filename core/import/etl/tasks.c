/* Process and thread events. */
#include "import/etl/etl.h"

/* The other kinds in `thread_log` are LifeEvents. */
enum { THREAD_RENAMED = LIFE_END + 1 };

static const Loss old_events = {"Process and thread events from before Windows Vista, skipped",
                                NULL, false};

static void skip_user_id(Cursor *payload, size_t pointer_size) {
  if (cursor_u32(payload) == 0) return;
  cursor_skip(payload, 2 * pointer_size - 4 + 1);
  size_t authorities = cursor_u8(payload);
  cursor_skip(payload, 6 + 4 * authorities);
}

void etl_read_process(Etl *etl, const EtlEvent *event) {
  if (event->version < 2) {
    trace_count_loss(etl->trace, &old_events, 1);
    return;
  }
  size_t pointer = event->pointer_size;
  Cursor payload = cursor_over(event->payload);
  cursor_skip(&payload, pointer);
  uint32_t pid = cursor_u32(&payload);
  uint32_t parent = cursor_u32(&payload);
  cursor_skip(&payload, 8 + (event->version >= 3 ? pointer : 0) + (event->version >= 4 ? 4 : 0));
  skip_user_id(&payload, pointer);
  StringId name = trace_string(etl->trace, cursor_cstring(&payload));
  StringId command_line = trace_utf16(etl->trace, cursor_utf16(&payload));
  if (!etl_was_whole(etl, &payload)) return;
  TIME_LOG_ADD(&etl->process_log, event->time, etl_life_event(event->code), pid, parent, name,
               command_line);
}

static void log_thread(Etl *etl, const EtlEvent *event, unsigned kind, size_t name_at) {
  Cursor payload = cursor_over(event->payload);
  uint32_t pid = cursor_u32(&payload);
  uint32_t tid = cursor_u32(&payload);
  if (!etl_was_whole(etl, &payload)) return;
  Cursor name = cursor_over(bytes_from(event->payload, name_at));
  TIME_LOG_ADD(&etl->thread_log, event->time, kind, pid, tid,
               trace_utf16(etl->trace, cursor_utf16(&name)));
}

/* Windows 10 added the name without a new version, so only the length tells whether it is there. */
void etl_read_thread(Etl *etl, const EtlEvent *event) {
  etl->has_opening_rundown |= event->code == ETL_OPENING_RUNDOWN;
  etl->has_closing_rundown |= event->code == ETL_CLOSING_RUNDOWN;
  log_thread(etl, event, etl_life_event(event->code), 16 + 7 * (size_t)event->pointer_size);
}

void etl_read_thread_name(Etl *etl, const EtlEvent *event) {
  log_thread(etl, event, THREAD_RENAMED, 8);
}

static void replay_processes(Etl *etl) {
  Trace *trace = etl->trace;
  for (LogRecord record; time_log_next(&etl->process_log, &record);) {
    Time time = clock_time(etl->clock, record.time);
    Process *process =
        trace_process(trace, process_note(trace, record.fields[0], record.kind, time));
    process->parent_pid = (uint32_t)record.fields[1];
    process->has_parent_pid = true;
    if (!process->name) process->name = (StringId)record.fields[2];
    if (!process->command_line) process->command_line = (StringId)record.fields[3];
  }
  for (ProcessId id = 1; id < trace->processes.count; id++) {
    Process *process = trace_process(trace, id);
    Time start = process->lifetime.life.start;
    ProcessId parent = process_find(trace, process->parent_pid, start);
    /* A parent that is long gone can have left its pid to a later process. */
    if (parent != id && trace_process(trace, parent)->lifetime.life.start <= start) {
      process->parent = parent;
    }
  }
}

void etl_replay_tasks(Etl *etl) {
  Trace *trace = etl->trace;
  replay_processes(etl);
  for (LogRecord record; time_log_next(&etl->thread_log, &record);) {
    Time time = clock_time(etl->clock, record.time);
    uint64_t tid = record.fields[1];
    Thread *thread = trace_thread(trace, record.kind == THREAD_RENAMED
                                             ? thread_at(trace, tid, time)
                                             : thread_note(trace, tid, record.kind, time));
    if (record.kind != THREAD_RENAMED || !thread->process) {
      thread->process = process_at(trace, record.fields[0], time);
    }
    if (record.fields[2]) thread->name = (StringId)record.fields[2];
  }
}
