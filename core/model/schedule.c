#include "model/schedule.h"

#include "model/load.h"
#include "model/spans.h"

static const Loss unpaired_switches = {"Context switches without their other half",
                                       "The time up to each of them is shown as unknown.", false};

/* Where a load leaves switches out, the few that it keeps do not pair up. */
static void count_unpaired(Trace *trace, ThreadId thread, Time time) {
  if (load_is_complete(trace, thread, time)) trace_count_loss(trace, &unpaired_switches, 1);
}

static SpanSlots close_span(Trace *trace, Timeline *timeline, Time time, ThreadId waker) {
  SpanSlots slots = spans_append(trace, timeline,
                                 (Span){.time = {timeline->since, time},
                                        .state = timeline->state,
                                        .reason = timeline->reason,
                                        .stack = timeline->stack,
                                        .waker = waker,
                                        .continues_wait = timeline->continues_wait});
  if (slots.stack) timeline->wait_slot = slots.stack;
  return slots;
}

static void enter(Timeline *timeline, ThreadState state, Time time, StringId reason,
                  StackId stack) {
  if (timeline->last_chunk || timeline->state != STATE_UNKNOWN) time = MAX(time, timeline->since);
  timeline->state = state;
  timeline->since = time;
  timeline->reason = reason;
  timeline->stack = stack;
  timeline->continues_wait = false;
}

void schedule_switch_out(Trace *trace, ThreadId thread, Time time, ThreadState state,
                         StringId reason, StackId stack) {
  Timeline *timeline = &trace_thread(trace, thread)->timeline;
  trace->scheduling = SCHEDULING_FULL;
  if (timeline->state == STATE_RUNNING) {
    close_span(trace, timeline, time, 0);
  } else if (timeline->state == STATE_BLOCKED ||
             (timeline->state == STATE_READY && timeline->last_chunk)) {
    count_unpaired(trace, thread, time);
  }
  enter(timeline, state, time, reason, stack);
  timeline->wait_slot = NULL;
}

StackSlot *schedule_switch_in(Trace *trace, ThreadId thread, Time time) {
  Timeline *timeline = &trace_thread(trace, thread)->timeline;
  trace->scheduling = SCHEDULING_FULL;
  if (timeline->state == STATE_RUNNING) {
    count_unpaired(trace, thread, time);
    close_span(trace, timeline, timeline->since, 0); /* No time, but it was a switch. */
  } else if (timeline->state != STATE_UNKNOWN) {
    close_span(trace, timeline, time, 0);
  }
  StackSlot *slot = timeline->wait_slot;
  enter(timeline, STATE_RUNNING, time, 0, 0);
  timeline->wait_slot = NULL;
  return slot;
}

StackSlot *schedule_wake(Trace *trace, ThreadId thread, Time time, ThreadId waker) {
  Timeline *timeline = &trace_thread(trace, thread)->timeline;
  trace->has_wakeups = true;
  if (timeline->state == STATE_RUNNING || timeline->state == STATE_READY) return NULL;
  /* What ran on a CPU is known only where its switches are loaded. */
  if (trace->load && !load_is_complete(trace, waker, time)) waker = 0;
  bool was_blocked = timeline->state == STATE_BLOCKED;
  SpanSlots slots = was_blocked ? close_span(trace, timeline, time, waker) : (SpanSlots){0};
  enter(timeline, STATE_READY, time, 0, was_blocked ? timeline->stack : 0);
  timeline->continues_wait = was_blocked;
  return slots.waker_stack;
}

StackSlot *schedule_add_wait(Trace *trace, ThreadId thread, TimeRange time, ThreadState state,
                             StringId reason, StackId stack) {
  if (trace->scheduling == SCHEDULING_NONE) trace->scheduling = SCHEDULING_WAITS;
  Span wait = {.time = time, .state = state, .reason = reason, .stack = stack};
  return spans_append(trace, &trace_thread(trace, thread)->timeline, wait).stack;
}

void schedule_finish(Trace *trace) {
  for (ThreadId id = 1; id < trace->threads.count; id++) {
    Thread *thread = trace_thread(trace, id);
    Timeline *timeline = &thread->timeline;
    Time end =
        MIN(thread->lifetime.life.end, trace_process(trace, thread->process)->lifetime.life.end);
    /* Wake-ups alone say nothing about how long a thread stayed ready. */
    if (end == TIME_AFTER && trace->scheduling == SCHEDULING_FULL) continue;
    if (timeline->state == STATE_RUNNING) close_span(trace, timeline, end, 0);
    timeline->state = STATE_UNKNOWN;
  }
}
