#include "profile/locations.h"

#include "model/code.h"
#include "symbols/demangle.h"

bool locations_init(Locations *locations, const Trace *trace, const Options *options) {
  *locations = (Locations){trace,
                           options->load_symbols,
                           options->inlined_functions,
                           options->name_unknown_frames,
                           .filter = text_filter_for(options),
                           .scratch.context = trace->context};
  locations->source_prefix = source_prefix_compile(trace->context, options->source_prefix);
  locations->by_frame = NEW(trace->context, LocationId, trace->frames.count);
  locations->by_name = NEW(trace->context, ShownName, trace->strings.strings.count + (size_t)1);
  return context_ok(trace->context);
}

void locations_free(Locations *locations) {
  Context *context = locations->trace->context;
  pool_free(context, &locations->strings);
  VEC_FREE(context, &locations->functions);
  VEC_FREE(context, &locations->locations);
  VEC_FREE(context, &locations->lines);
  pattern_free(locations->source_prefix);
  memory_free(context, locations->by_frame);
  memory_free(context, locations->by_name);
  map_free(context, &locations->by_annotated_frame);
  map_free(context, &locations->by_root_name);
  map_free(context, &locations->function_ids);
  map_free(context, &locations->shown_files);
  map_free(context, &locations->columns);
  text_filter_free(&locations->filter);
  buffer_free(&locations->scratch);
}

static StringId shown_name(Locations *locations, StringId name, bool may_be_mangled,
                           Annotation annotation) {
  Buffer *text = buffer_reset(&locations->scratch);
  Bytes recorded = trace_text(locations->trace, name);
  if (!may_be_mangled || !demangle_itanium(recorded, text)) buffer_append(text, recorded);
  buffer_append(text, bytes_of(annotation_suffix(annotation)));
  return locations_string(locations, buffer_bytes(text));
}

StringId locations_file(Locations *locations, StringId file) {
  StringId shown = map_get(&locations->shown_files, file);
  if (shown || !file) return shown;
  shown = locations_string(
      locations, source_prefix_strip(locations->source_prefix, locations->strip_mode,
                                     trace_text(locations->trace, file), &locations->scratch));
  map_set(locations->trace->context, &locations->shown_files, file, shown);
  return shown;
}

static SourceFunctionId intern_function(Locations *locations, SourceFunction function) {
  Context *context = locations->trace->context;
  uint64_t key = pack_ids(function.name, function.file);
  if (function.column) key = hash_pair(hash_u64(key), pack_ids(function.line, function.column));
  SourceFunctionId id = map_get(&locations->function_ids, key);
  if (!id && VEC_PUSH(context, &locations->functions, function))
    map_set(context, &locations->function_ids, key, id = locations->functions.count);
  return id;
}

static void add_line(Locations *locations, SourceFunctionId function, uint32_t line) {
  if (function)
    VEC_PUSH(locations->trace->context, &locations->lines, (LocationLine){function, line});
}

static void add_bare_name(Locations *locations, StringId name) {
  add_line(locations, intern_function(locations, (SourceFunction){name, 0}), 0);
}

/* Whether an anonymous function's line has another, as the one line of a minified script does. */
static bool shares_its_line(Locations *locations, SourceLine line) {
  const Trace *trace = locations->trace;
  const uint32_t several = UINT32_MAX;
  bool is_first_use = !locations->columns.count;
  if (is_first_use) map_set(trace->context, &locations->columns, 0, several);
  for (FrameId id = 1; is_first_use && id < trace->frames.count; id++) {
    const Frame *frame = trace_frame(trace, id);
    bool is_mapped = frame->from_source_map && locations->uses_symbol_files;
    SourceLine each = is_mapped ? frame_line(trace, frame, 0) : frame->recorded;
    if (!each.column) continue;
    uint64_t key = pack_ids(each.function, each.file);
    uint32_t seen = map_get(&locations->columns, key);
    if (seen != each.column)
      map_set(trace->context, &locations->columns, key, seen ? several : each.column);
  }
  return map_get(&locations->columns, pack_ids(line.function, line.file)) == several;
}

static void add_script_function(Locations *locations, const Frame *frame, SourceLine line) {
  Bytes name = trace_text(locations->trace, line.function);
  if (bytes_starts(name, BYTES("(anonymous ")) && shares_its_line(locations, line)) {
    buffer_printf(buffer_reset(&locations->scratch), "%.*s:%u)",
                  BYTES_ARGS(bytes_first(name, name.size - 1)), line.column);
    name = buffer_bytes(&locations->scratch);
  }
  SourceFunction function = {locations_string(locations, name), 0, line.line, line.column};
  function.file = locations_file(locations, line.file);
  /* A pprof's line is in its function's file, which code that a bundler inlined need not be. */
  SourceLine at = frame_position(locations->trace, frame, locations->uses_symbol_files);
  add_line(locations, intern_function(locations, function),
           at.line && at.file == line.file ? at.line : line.line);
}

static void add_source_line(Locations *locations, const Frame *frame, SourceLine line,
                            bool may_be_mangled, Annotation annotation) {
  if (!line.function) return;
  if (line.column) {
    add_script_function(locations, frame, line);
    return;
  }
  ShownName *last = &locations->by_name[line.function];
  uint32_t variant = (uint32_t)annotation << 1 | may_be_mangled;
  bool has_name = last->function && last->variant == variant;
  if (!has_name || last->file != line.file) {
    SourceFunction function = {
        has_name ? source_function_at(locations, last->function)->name
                 : shown_name(locations, line.function, may_be_mangled, annotation),
        0};
    function.file = locations_file(locations, line.file);
    *last = (ShownName){intern_function(locations, function), line.file, variant};
  }
  add_line(locations, last->function, line.line);
}

static void add_names(Locations *locations, const Frame *frame, Annotation annotation) {
  if (frame->line_count == 0 || (frame->from_symbol_file && !locations->uses_symbol_files)) {
    add_source_line(locations, frame, frame->recorded, true, annotation);
    return;
  }
  for (uint32_t i = locations->shows_inlined ? 0 : frame->line_count - 1U; i < frame->line_count;
       i++) {
    add_source_line(locations, frame, frame_line(locations->trace, frame, i), false, annotation);
  }
}

static void add_placeholder(Locations *locations, ModuleId module) {
  Bytes name = trace_text(locations->trace, locations->trace->modules.items[module].name);
  if (name.size == 0) name = BYTES("unknown");
  bool has_brackets = bytes_starts(name, BYTES("[")) && bytes_ends(name, BYTES("]"));
  Buffer *text = buffer_reset(&locations->scratch);
  buffer_printf(text, has_brackets ? "%.*s" : "[%.*s]", BYTES_ARGS(name));
  add_bare_name(locations, locations_string(locations, buffer_bytes(text)));
}

static LocationId finish_location(Locations *locations, Location location) {
  Context *context = locations->trace->context;
  location.line_count = locations->lines.count - location.first_line;
  return context_ok(context) && VEC_PUSH(context, &locations->locations, location)
             ? locations->locations.count
             : 0;
}

LocationId location_add(Locations *locations, ShownFrame frame) {
  Annotation annotation = shown_frame_annotation(frame);
  LocationId id = annotation ? map_get(&locations->by_annotated_frame, frame) : 0;
  if (id) return id;
  const Frame *recorded = trace_frame(locations->trace, shown_frame_id(frame));
  Location location = {recorded->position ? 0 : recorded->address, recorded->module,
                       .first_line = locations->lines.count};
  if (annotation == ANNOTATION_WHOLE_MODULE) {
    const Trace *trace = locations->trace;
    location.address = 0;
    add_bare_name(locations,
                  locations_string(locations,
                                   trace_text(trace, trace->modules.items[recorded->module].name)));
  } else {
    add_names(locations, recorded, annotation);
  }
  location.is_named = locations->lines.count > location.first_line;
  if (!location.is_named && locations->shows_placeholders)
    add_placeholder(locations, recorded->module);
  id = finish_location(locations, location);
  if (annotation) {
    map_set(locations->trace->context, &locations->by_annotated_frame, frame, id);
  } else {
    locations->by_frame[frame] = id;
  }
  return id;
}

void locations_prefetch(const Locations *locations, ShownFrame *frames, uint32_t count) {
  const Trace *trace = locations->trace;
  uint32_t fresh = 0;
  for (uint32_t i = 0; i < count; i++) prefetch(&locations->by_frame[shown_frame_id(frames[i])]);
  for (uint32_t i = 0; i < count; i++) {
    frames[fresh] = shown_frame_id(frames[i]);
    fresh += !locations->by_frame[frames[fresh]];
  }
  for (uint32_t i = 0; i < fresh; i++) prefetch(&trace_frame(trace, frames[i])->line_count);
  for (uint32_t i = 0; i < fresh; i++) {
    const Frame *frame = trace_frame(trace, frames[i]);
    if (frame->line_count) prefetch(COLUMN_AT(&trace->lines, SourceLine, frame->first_line));
  }
  for (uint32_t i = 0; i < fresh; i++) {
    const Frame *frame = trace_frame(trace, frames[i]);
    SourceLine line = frame->line_count ? frame_line(trace, frame, 0) : frame->recorded;
    prefetch(&locations->by_name[line.function]);
  }
}

LocationId location_named(Locations *locations, Bytes name) {
  StringId text = locations_string(locations, name);
  LocationId id = map_get(&locations->by_root_name, text);
  if (id) return id;
  Location location = {.is_named = true, .first_line = locations->lines.count};
  add_bare_name(locations, text);
  id = finish_location(locations, location);
  map_set(locations->trace->context, &locations->by_root_name, text, id);
  return id;
}
