#include "import/v8_data.h"

#include "model/javascript.h"

const JsonPath v8_paths[] = {
    /* A trace event wraps the profile in "cpuProfile", and the reply to Profiler.stop in
     * "profile". */
    {V8_DATA, "cpuProfile", V8_DATA, JSON_TYPE(OBJECT)},
    {V8_DATA, "profile", V8_DATA, JSON_TYPE(OBJECT)},
    {V8_DATA, "startTime", V8_START_TIME, JSON_TYPE(NUMBER)},
    {V8_DATA, "endTime", V8_END_TIME, JSON_TYPE(NUMBER)},
    {V8_DATA, "source", V8_SOURCE, JSON_TYPE(STRING)},
    {V8_DATA, "samples", V8_SAMPLES, JSON_TYPE(ARRAY)},
    {V8_SAMPLES, NULL, V8_SAMPLE, JSON_TYPE(NUMBER) | JSON_TYPE(NULL)},
    {V8_DATA, "timeDeltas", V8_DELTAS, JSON_TYPE(ARRAY)},
    {V8_DELTAS, NULL, V8_DELTA, JSON_TYPE(NUMBER) | JSON_TYPE(NULL)},
    {V8_DATA, "lines", V8_SAMPLE_LINES, JSON_TYPE(ARRAY)},
    {V8_SAMPLE_LINES, NULL, V8_SAMPLE_LINE, JSON_TYPE(NUMBER) | JSON_TYPE(NULL)},
    {V8_DATA, "columns", V8_SAMPLE_COLUMNS, JSON_TYPE(ARRAY)},
    {V8_SAMPLE_COLUMNS, NULL, V8_SAMPLE_COLUMN, JSON_TYPE(NUMBER) | JSON_TYPE(NULL)},
    {V8_DATA, "nodes", V8_NODES, JSON_TYPE(ARRAY)},
    {V8_NODES, NULL, V8_NODE, JSON_TYPE(OBJECT)},
    {V8_NODE, "id", V8_NODE_ID, JSON_TYPE(NUMBER)},
    {V8_NODE, "parent", V8_PARENT, JSON_TYPE(NUMBER)},
    {V8_NODE, "children", V8_CHILDREN, JSON_TYPE(ARRAY)},
    {V8_CHILDREN, NULL, V8_NODE, JSON_TYPE(NUMBER) | JSON_TYPE(OBJECT)},
    {V8_NODE, "callFrame", V8_CALL_FRAME, JSON_TYPE(OBJECT)},
    {V8_CALL_FRAME, "functionName", V8_FUNCTION, JSON_TYPE(STRING)},
    {V8_CALL_FRAME, "url", V8_URL, JSON_TYPE(STRING)},
    {V8_CALL_FRAME, "lineNumber", V8_LINE, JSON_TYPE(NUMBER)},
    {V8_CALL_FRAME, "columnNumber", V8_COLUMN, JSON_TYPE(NUMBER)},
    {V8_NODE, "positionTicks", V8_TICK_LIST, JSON_TYPE(ARRAY)},
    {V8_TICK_LIST, NULL, V8_TICKS, JSON_TYPE(OBJECT)},
    {V8_TICKS, "line", V8_TICKS_LINE, JSON_TYPE(NUMBER)},
    {V8_TICKS, "ticks", V8_TICKS_COUNT, JSON_TYPE(NUMBER)},
    /* The old form nests its nodes, and writes a call frame's members on the node itself. */
    {V8_DATA, "head", V8_NODE, JSON_TYPE(OBJECT)},
    {V8_DATA, "timestamps", V8_TIMESTAMPS, JSON_TYPE(ARRAY)},
    {V8_TIMESTAMPS, NULL, V8_TIMESTAMP, JSON_TYPE(NUMBER)},
    {V8_NODE, "functionName", V8_FUNCTION, JSON_TYPE(STRING)},
    {V8_NODE, "url", V8_URL, JSON_TYPE(STRING)},
    {V8_NODE, "lineNumber", V8_OLD_LINE, JSON_TYPE(NUMBER)},
    {0},
};

static uint32_t id_of(Bytes number) { return (uint32_t)json_number_scaled(number, 0); }

static uint32_t line_of(Bytes number, int first) {
  int64_t line = json_number_scaled(number, 0);
  return line < first || line >= INT32_MAX ? 0 : (uint32_t)(line - first + 1);
}

static void add_child(V8Data *data, uint32_t child) {
  if (data->open_node)
    VEC_PUSH(data->trace->context, &data->edges, (V8Edge){data->open_node, child});
}

/* An item of `children` is a node's id or, in the old form, the node itself. */
static void visit_node(V8Data *data, JsonType type, Bytes text) {
  if (type == JSON_NUMBER) {
    add_child(data, id_of(text));
  } else if (type == JSON_OBJECT) {
    if (VEC_PUSH(data->trace->context, &data->nodes, (V8DataNode){.outer = data->open_node}))
      data->open_node = data->nodes.count;
  } else {
    const V8DataNode *closed = &data->nodes.items[data->open_node - 1];
    data->open_node = closed->outer;
    data->has_head |= closed->outer != 0;
    add_child(data, closed->id);
  }
}

static void visit_ticks(V8Data *data, JsonPlace place, JsonType type, Bytes text) {
  V8DataNode *node = &data->nodes.items[data->open_node - 1];
  if (type == JSON_ARRAY) {
    node->first_ticks = data->ticks.count;
    node->tick_rows = 0;
  } else if (type == JSON_OBJECT) {
    node->tick_rows += VEC_PUSH(data->trace->context, &data->ticks, (V8Ticks){0});
  } else if (type == JSON_NUMBER && node->tick_rows) {
    V8Ticks *ticks = &data->ticks.items[data->ticks.count - 1];
    *(place == V8_TICKS_LINE ? &ticks->line : &ticks->count) = line_of(text, 1);
  }
}

static void visit_node_member(V8Data *data, JsonPlace place, Bytes text) {
  V8DataNode *node = &data->nodes.items[data->open_node - 1];
  if (place == V8_NODE_ID) node->id = id_of(text);
  if (place == V8_PARENT) node->parent = id_of(text);
  if (place == V8_FUNCTION) node->source.function = trace_string(data->trace, text);
  if (place == V8_URL) node->source.file = script_address(data->trace, text);
  if (place == V8_LINE) node->source.line = line_of(text, 0);
  if (place == V8_COLUMN) node->source.column = line_of(text, 0);
  if (place == V8_OLD_LINE) node->source.line = line_of(text, 1);
}

void v8_data_visit(void *user, JsonPlace place, JsonType type, const Bytes *token) {
  Bytes text = *token;
  V8Data *data = user;
  Context *context = data->trace->context;
  if (place == V8_SAMPLE) {
    VEC_PUSH(context, &data->samples, id_of(text));
  } else if (place == V8_DELTA) {
    VEC_PUSH(context, &data->deltas, json_number_scaled(text, 3));
  } else if (place == V8_SAMPLE_LINE) {
    VEC_PUSH(context, &data->lines, line_of(text, 1));
  } else if (place == V8_SAMPLE_COLUMN) {
    VEC_PUSH(context, &data->columns, line_of(text, 1));
  } else if (place == V8_TIMESTAMP) {
    int64_t time = json_number_scaled(text, 3);
    VEC_PUSH(context, &data->deltas, add_saturating(time, -data->last_timestamp));
    data->last_timestamp = time;
    data->has_timestamps = true;
  } else if (place == V8_START_TIME) {
    data->start = json_number_scaled(text, 3);
  } else if (place == V8_END_TIME) {
    data->end = json_number_scaled(text, 3);
  } else if (place == V8_SOURCE) {
    data->source = bytes_is(text, "Internal")    ? V8_SOURCE_TRACING
                   : bytes_is(text, "Inspector") ? V8_SOURCE_INSPECTOR
                                                 : V8_SOURCE_OTHER;
  } else if (place == V8_NODE) {
    visit_node(data, type, text);
  } else if (data->open_node && place >= V8_TICK_LIST && place <= V8_TICKS_COUNT) {
    visit_ticks(data, place, type, text);
  } else if (data->open_node) {
    visit_node_member(data, place, text);
  }
}

void v8_data_clear(V8Data *data) {
  data->nodes.count = data->edges.count = data->samples.count = data->deltas.count = 0;
  data->lines.count = data->columns.count = data->ticks.count = 0;
  data->start = data->end = data->last_timestamp = 0;
  data->source = V8_SOURCE_OTHER;
  data->has_head = data->has_timestamps = false;
  data->open_node = 0;
}

void v8_data_free(V8Data *data) {
  Context *context = data->trace->context;
  VEC_FREE(context, &data->nodes);
  VEC_FREE(context, &data->edges);
  VEC_FREE(context, &data->samples);
  VEC_FREE(context, &data->deltas);
  VEC_FREE(context, &data->lines);
  VEC_FREE(context, &data->columns);
  VEC_FREE(context, &data->ticks);
}
