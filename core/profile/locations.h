/* What frames are called under the options. Locations, functions and strings are numbered from 1 in
 * the order of their first use, as a pprof needs them. */
#ifndef TD_PROFILE_LOCATIONS_H
#define TD_PROFILE_LOCATIONS_H

#include "profile/art.h"
#include "profile/source_prefix.h"
#include "profile/text_filter.h"

typedef uint32_t LocationId;
typedef uint32_t SourceFunctionId;

/* A function as a pprof lists it. Its strings are in Locations.strings. */
typedef struct {
  StringId name;
  StringId file;
  uint32_t line, column; /* Where a script's function starts. Any other has neither. */
} SourceFunction;

typedef struct {
  SourceFunctionId function;
  uint32_t line;
} LocationLine;

typedef struct {
  uint64_t address;
  ModuleId module;
  bool is_named; /* If not, it has no lines, or a placeholder such as [chrome.dll]. */
  uint32_t first_line, line_count; /* In Locations.lines, innermost inlined function first. */
} Location;

/* Remembers how one of the trace's names was last shown, so that it is demangled once. */
typedef struct {
  SourceFunctionId function; /* It is 0 until the name has been shown. */
  StringId file;             /* In the trace's strings. */
  uint32_t variant;          /* Its annotation, and whether it was demangled. */
} ShownName;

typedef struct {
  const Trace *trace;
  bool uses_symbol_files, shows_inlined, shows_placeholders;
  StripMode strip_mode;
  StringPool strings;
  VEC(SourceFunction) functions;
  VEC(Location) locations;
  VEC(LocationLine) lines;

  Pattern *source_prefix;
  LocationId *by_frame;
  ShownName *by_name;
  Map by_annotated_frame, by_root_name, function_ids, shown_files;
  Map columns; /* Of the anonymous functions, by name and file. It is filled on first use. */
  TextFilter filter;
  Buffer scratch;
} Locations;

#define NO_STACK_NAME BYTES("[no stack]")

/* It is to be freed whether or not this succeeds. It keeps no pointer to `options`. */
bool locations_init(Locations *locations, const Trace *trace, const Options *options);
void locations_free(Locations *locations);

/* These return 0 when memory ran out. */
LocationId location_add(Locations *locations, ShownFrame frame);
static inline LocationId location_of(Locations *locations, ShownFrame frame) {
  bool is_known = !shown_frame_annotation(frame) && locations->by_frame[frame];
  return is_known ? locations->by_frame[frame] : location_add(locations, frame);
}
/* Prefetches the trace's frame, unless a table `by_frame` has its answer already. */
static inline void prefetch_new_frame(const Trace *trace, const uint32_t *by_frame,
                                      ShownFrame frame) {
  FrameId id = shown_frame_id(frame);
  prefetch(trace_frame(trace, id & -(uint32_t)!by_frame[id]));
}
/* Prefetches what location_of reads for each of `frames`, which it overwrites. */
void locations_prefetch(const Locations *locations, ShownFrame *frames, uint32_t count);
/* A frame that is not code: a process, a thread, or [no stack]. */
LocationId location_named(Locations *locations, Bytes name);

/* How one of the trace's source files is shown. */
StringId locations_file(Locations *locations, StringId file);

static inline const Location *location_at(const Locations *locations, LocationId id) {
  return &locations->locations.items[id - 1];
}
static inline const SourceFunction *source_function_at(const Locations *locations,
                                                       SourceFunctionId id) {
  return &locations->functions.items[id - 1];
}
/* Every name, file and label of a pprof or a call tree passes here, and has its private parts
 * redacted. */
static inline StringId locations_string(Locations *locations, Bytes text) {
  text = text_filter_apply(&locations->filter, text);
  return pool_intern(locations->trace->context, &locations->strings, text);
}

#endif
