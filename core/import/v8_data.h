/* Reads the JSON object in which V8 writes a CPU profile, or a part of one: a .cpuprofile in its
 * new or old form, or the `data` of a Profile, ProfileChunk or CpuProfile event.
 *
 * An event's name and ids may follow its data, so the object is only collected here, and
 * v8_profiles.h adds it to a profile. Start with `V8Data data = {.trace = trace}`. */
#ifndef TD_IMPORT_V8_DATA_H
#define TD_IMPORT_V8_DATA_H

#include "base/json_walker.h"
#include "model/trace.h"

/* An importer gives the object the place V8_DATA, and counts its own places from V8_PLACES. */
enum {
  V8_DATA = JSON_FIRST_PLACE,
  V8_START_TIME,
  V8_END_TIME,
  V8_SOURCE,
  V8_SAMPLES,
  V8_SAMPLE,
  V8_DELTAS,
  V8_DELTA,
  V8_TIMESTAMPS,
  V8_TIMESTAMP,
  V8_SAMPLE_LINES,
  V8_SAMPLE_LINE,
  V8_SAMPLE_COLUMNS,
  V8_SAMPLE_COLUMN,
  V8_NODES,
  V8_NODE,
  V8_NODE_ID,
  V8_PARENT,
  V8_CHILDREN,
  V8_CALL_FRAME,
  V8_FUNCTION,
  V8_URL,
  V8_LINE,
  V8_COLUMN,
  V8_OLD_LINE,
  V8_TICK_LIST,
  V8_TICKS,
  V8_TICKS_LINE,
  V8_TICKS_COUNT,
  V8_PLACES,
};
extern const JsonPath v8_paths[];

/* Who started a profile. Where two overlap on one thread, the higher is kept, as DevTools does. */
typedef enum { V8_SOURCE_OTHER, V8_SOURCE_INSPECTOR, V8_SOURCE_TRACING } V8Source;

typedef struct {
  uint32_t id, parent; /* Ids count from 1, and a parent of 0 is none. */
  SourceLine source;
  uint32_t outer; /* In the old form, the row of the node that this one is written within. */
  uint32_t first_ticks, tick_rows; /* Its `positionTicks`, in V8Data.ticks. */
} V8DataNode;

typedef struct {
  uint32_t line, count;
} V8Ticks;

typedef struct {
  uint32_t parent_row; /* Rows of `nodes` count from 1. */
  uint32_t child;
} V8Edge;

/* Times are nanoseconds. */
typedef struct {
  Trace *trace;
  VEC(V8DataNode) nodes;
  VEC(V8Edge) edges;
  VEC(uint32_t) samples; /* Node ids. */
  VEC(int64_t) deltas;
  VEC(uint32_t) lines; /* Of the samples. These and the columns count from 1, and 0 is unknown. */
  VEC(uint32_t) columns;
  VEC(V8Ticks) ticks;
  int64_t start, end;
  V8Source source;
  bool has_head;       /* It has the old form, whose start and end are written in seconds. */
  bool has_timestamps; /* The deltas count from 0, and not from the start. */
  int64_t last_timestamp;
  uint32_t open_node;
} V8Data;

/* A JsonVisitor for the places below V8_PLACES. Its `user` is the V8Data. */
void v8_data_visit(void *user, JsonPlace place, JsonType type, const Bytes *token);
/* Makes it ready for the next object. */
void v8_data_clear(V8Data *data);
void v8_data_free(V8Data *data);

#endif
