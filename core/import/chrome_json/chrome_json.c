/* Chrome's JSON traces: a list of events, bare or as the member `traceEvents`. Only the members
 * that `paths` names are read, so script text, command lines and host names are never kept. */
#include "import/chrome_json/chrome_json.h"

#include "base/bounds.h"
#include "import/importer.h"
#include "model/javascript.h"

#define SAMPLING_CATEGORY "disabled-by-default-v8.cpu_profiler"
#define NUMBER_OR_STRING (JSON_TYPE(NUMBER) | JSON_TYPE(STRING))

enum {
  EVENTS = V8_PLACES,
  EVENT,
  NAME,
  CATEGORIES,
  PHASE,
  PID,
  TID,
  ID,
  SCOPED_ID,
  LOCAL_ID,
  GLOBAL_ID,
  TIME,
  DURATION,
  CPU_TIME,
  CPU_DURATION,
  ARGS,
  LABEL,
  URL,
  FRAME_PID,
  FRAME_PARENT,
  LISTED_FRAMES,
  LISTED_FRAME,
  LISTED_URL,
  LISTED_PID,
  LISTED_PARENT,
};

static const JsonPath paths[] = {
    {JSON_DOCUMENT, NULL, EVENTS, JSON_TYPE(ARRAY) | JSON_TYPE(OBJECT)},
    {EVENTS, "traceEvents", EVENTS, JSON_TYPE(ARRAY)},
    {EVENTS, NULL, EVENT, JSON_TYPE(OBJECT)},
    {EVENT, "name", NAME, JSON_TYPE(STRING)},
    {EVENT, "cat", CATEGORIES, JSON_TYPE(STRING)},
    {EVENT, "ph", PHASE, JSON_TYPE(STRING)},
    {EVENT, "pid", PID, NUMBER_OR_STRING},
    {EVENT, "tid", TID, NUMBER_OR_STRING},
    {EVENT, "id", ID, NUMBER_OR_STRING},
    {EVENT, "id2", SCOPED_ID, JSON_TYPE(OBJECT)},
    {SCOPED_ID, "local", LOCAL_ID, NUMBER_OR_STRING},
    {SCOPED_ID, "global", GLOBAL_ID, NUMBER_OR_STRING},
    {EVENT, "ts", TIME, NUMBER_OR_STRING},
    {EVENT, "dur", DURATION, NUMBER_OR_STRING},
    {EVENT, "tts", CPU_TIME, JSON_TYPE(NUMBER)},
    {EVENT, "tdur", CPU_DURATION, JSON_TYPE(NUMBER)},
    {EVENT, "args", ARGS, JSON_TYPE(OBJECT)},
    {ARGS, "name", LABEL, JSON_TYPE(STRING)},
    {ARGS, "labels", LABEL, JSON_TYPE(STRING)},
    {ARGS, "data", V8_DATA, JSON_TYPE(OBJECT)},
    {V8_DATA, "url", URL, JSON_TYPE(STRING)},
    {V8_DATA, "processId", FRAME_PID, JSON_TYPE(NUMBER)},
    {V8_DATA, "parent", FRAME_PARENT, JSON_TYPE(STRING)},
    {V8_DATA, "frames", LISTED_FRAMES, JSON_TYPE(ARRAY)},
    {LISTED_FRAMES, NULL, LISTED_FRAME, JSON_TYPE(OBJECT)},
    {LISTED_FRAME, "url", LISTED_URL, JSON_TYPE(STRING)},
    {LISTED_FRAME, "processId", LISTED_PID, JSON_TYPE(NUMBER)},
    {LISTED_FRAME, "parent", LISTED_PARENT, JSON_TYPE(STRING)},
    {0},
};

/* DevTools writes `metadata` first, and its source maps can fill the head. */
static bool sniff(Bytes head) {
  enum { TOP = JSON_FIRST_PLACE, ITEM, METADATA, SIGN };
  static const JsonPath signs[] = {
      {JSON_DOCUMENT, NULL, TOP, JSON_TYPE(ARRAY) | JSON_TYPE(OBJECT)},
      {TOP, "traceEvents", SIGN, JSON_TYPE(ARRAY)},
      {TOP, NULL, ITEM, JSON_TYPE(OBJECT)},
      {ITEM, "ph", SIGN, JSON_TYPE(STRING)},
      {TOP, "metadata", METADATA, JSON_TYPE(OBJECT)},
      {METADATA, "enhancedTraceVersion", SIGN, JSON_TYPE(NUMBER)},
      {METADATA, "dataOrigin", SIGN, JSON_TYPE(STRING)},
      {METADATA, "sourceMaps", SIGN, JSON_TYPE(ARRAY)},
      {METADATA, "clock-domain", SIGN, JSON_TYPE(STRING)},
      {0},
  };
  return json_head_has(head, signs, SIGN);
}

static inline uint32_t id_of(Bytes text) { return (uint32_t)json_number_scaled(text, 0); }

/* The limit leaves room to add a time and a duration. */
static inline int64_t time_of(Bytes microseconds) {
  int64_t time = json_number_scaled(microseconds, 3);
  return time < 0 || time > INT64_MAX / 2 ? NO_TIME : time;
}

static void begin_event(Reader *reader) {
  if (reader->event.has_data) v8_data_clear(&reader->data);
  reader->event = (TraceEvent){
      .time = NO_TIME, .duration = NO_TIME, .cpu_time = NO_TIME, .cpu_duration = NO_TIME};
  reader->name.size = reader->categories.size = 0;
  reader->label.size = reader->url.size = reader->listed_frames.count = 0;
}

static void visit_listed_frame(Reader *reader, JsonPlace place, Bytes text) {
  PageFrame *frame = &reader->listed_frames.items[reader->listed_frames.count - 1];
  if (place == LISTED_URL) frame->url = script_address(reader->trace, text);
  if (place == LISTED_PID) frame->pid = id_of(text);
  if (place == LISTED_PARENT) frame->is_iframe = text.size > 0;
}

static void visit(void *user, JsonPlace place, JsonType type, const Bytes *token) {
  Bytes text = *token;
  Reader *reader = user;
  TraceEvent *event = &reader->event;
  switch (place) {
    case EVENTS:
      if (reader->walker.levels.count == 1 && type == JSON_ARRAY) reader->is_bare_array = true;
      break;
    case EVENT:
      if (type == JSON_END) chrome_json_read_event(reader);
      if (type == JSON_OBJECT) begin_event(reader);
      break;
    case NAME:
    case CATEGORIES:
      buffer_append(buffer_reset(place == NAME ? &reader->name : &reader->categories),
                    bytes_first(text, LIMIT_STRING_SIZE + 1));
      break;
    case PHASE:
      event->phase = text.size ? text.data[0] : 0;
      break;
    case PID:
      event->pid = id_of(text);
      break;
    case TID:
      event->tid = id_of(text);
      break;
    case ID:
    case LOCAL_ID:
    case GLOBAL_ID:
      event->id = hash_bytes(text);
      event->has_local_id = place == LOCAL_ID;
      event->has_global_id = place == GLOBAL_ID;
      break;
    case TIME:
      event->time = time_of(text);
      break;
    case DURATION:
      event->duration = time_of(text);
      break;
    case CPU_TIME:
      event->cpu_time = time_of(text);
      break;
    case CPU_DURATION:
      event->cpu_duration = time_of(text);
      break;
    case LABEL:
    case URL:
      buffer_append(buffer_reset(place == URL ? &reader->url : &reader->label),
                    bytes_first(text, LIMIT_STRING_SIZE + 1));
      break;
    case FRAME_PID:
      event->frame.pid = id_of(text);
      break;
    case FRAME_PARENT:
      event->frame.is_iframe = text.size > 0;
      break;
    case LISTED_FRAME:
      if (type == JSON_OBJECT) VEC_PUSH(reader->context, &reader->listed_frames, (PageFrame){0});
      break;
    case LISTED_URL:
    case LISTED_PID:
    case LISTED_PARENT:
      visit_listed_frame(reader, place, text);
      break;
    default:
      if (place >= V8_PLACES) break;
      event->has_data = true;
      v8_data_visit(&reader->data, place, type, token);
  }
}

static void *begin(Trace *trace) {
  Context *context = trace->context;
  Reader *reader = NEW(context, Reader, 1);
  if (!reader) return NULL;
  reader->trace = reader->data.trace = reader->profiles.trace = trace;
  reader->context = reader->label.context = reader->url.context = context;
  reader->name.context = reader->categories.context = context;
  reader->first = UINT64_MAX;
  sink_init(&reader->sink, trace, NULL, reader);
  json_walker_init(&reader->walker, context, visit, reader);
  json_walker_add_paths(&reader->walker, v8_paths);
  json_walker_add_paths(&reader->walker, paths);
  return reader;
}

static Parsed parse(void *user, Bytes data, uint64_t offset) {
  return json_walker_feed(&((Reader *)user)->walker, data, offset);
}

/* The format lets a bare array go without its closing bracket. */
static bool is_cut(void *user) {
  Reader *reader = user;
  return json_walker_depth(&reader->walker) > (reader->is_bare_array ? 1U : 0U) ||
         reader->walker.damage;
}

static void add_sample(void *user, uint64_t time, const SinkSample *sample) {
  Reader *reader = user;
  reader_cover(reader, time, time + sample->weight);
  sink_sample(&reader->sink, time, sample);
}

static void finish(void *user) {
  Reader *reader = user;
  Trace *trace = reader->trace;
  if (!reader->event_count) {
    context_fail(
        reader->context, TD_BAD_INPUT, "The Chrome JSON trace %s.",
        trace->is_partial ? "is cut short or damaged before its first event" : "holds no events");
    return;
  }
  bool has_profiles = reader->profiles.profiles.count > 0;
  /* A CPU clock is normally the default event, but only V8's samples have stacks. */
  trace->first_event = v8_emit_samples(&reader->profiles, add_sample, reader);
  bool has_cpu_time = thread_cpu_add_samples(reader) != 0;
  if (!has_profiles) {
    trace_warn(trace,
               "The trace has no JavaScript samples, because the category " SAMPLING_CATEGORY
               " was off%s.%s",
               trace->is_partial ? " or they lie in the part that is missing" : "",
               has_cpu_time ? " It shows each thread's CPU time, without stacks." : "");
  }
  chrome_json_title_renderers(reader);
  Clock clock = {MIN(reader->first, reader->last), NS_PER_SECOND};
  trace->duration = trace->end = clock_time(clock, reader->last);
  if (context_ok(reader->context)) sink_finish(&reader->sink, clock);
}

static void destroy(void *user) {
  Reader *reader = user;
  json_walker_free(&reader->walker);
  buffer_free(&reader->name);
  buffer_free(&reader->categories);
  buffer_free(&reader->label);
  buffer_free(&reader->url);
  VEC_FREE(reader->context, &reader->listed_frames);
  VEC_FREE(reader->context, &reader->frames);
  v8_data_free(&reader->data);
  v8_free_profiles(&reader->profiles);
  thread_cpu_free(reader);
  sink_free(&reader->sink);
  memory_free(reader->context, reader);
}

const Importer chrome_json_importer = {
    .format = {.id = "chrome-json",
               .name = "Chrome JSON",
               .title = "Chrome JSON trace",
               .recorders = "DevTools, Lighthouse, Puppeteer",
               .how_to_sample = "Record in DevTools' Performance panel, or enable the "
                                "category " SAMPLING_CATEGORY ".",
               .how_to_schedule = "Chrome's JSON has none. Record the system with Perfetto or ETW.",
               .depth_limits = V8_DEPTH_LIMITS,
               .unsampled_cpu_caveat =
                   "CPU time within the recorded tasks, from each thread's own clock. It has no "
                   "stacks, and leaves out work that no enabled category covers."},
    .sniff_rank = SNIFF_STRUCTURE,
    .sniff = sniff,
    .begin = begin,
    .parse = parse,
    .is_cut = is_cut,
    .finish = finish,
    .destroy = destroy,
};
