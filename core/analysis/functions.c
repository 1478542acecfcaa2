#include "analysis/functions.h"

bool functions_init(Functions *functions, const Trace *trace, Options *options) {
  options->name_unknown_frames = true;
  *functions = (Functions){0};
  return locations_init(&functions->locations, trace, options);
}

void functions_free(Functions *functions) {
  Context *context = functions->locations.trace->context;
  VEC_FREE(context, &functions->all);
  map_free(context, &functions->code_ids);
  map_free(context, &functions->other_ids);
  VEC_FREE(context, &functions->by_line);
  locations_free(&functions->locations);
}

static NamedId intern(Functions *functions, Map *ids, uint64_t key, NamedFunction function) {
  Context *context = functions->locations.trace->context;
  NamedId id = map_get(ids, key);
  if (!id && VEC_PUSH(context, &functions->all, function))
    map_set(context, ids, key, id = functions->all.count);
  return id;
}

static void name_lines(Functions *functions, const Location *location) {
  const Locations *locations = &functions->locations;
  const Module *module = &locations->trace->modules.items[location->module];
  /* Anonymous memory is no module that another process or run would have. */
  NamedFunction function = {module->pid ? 0 : module->name,
                            .kind = location->is_named ? NAMED_CODE : NAMED_STAND_IN};
  for (uint32_t i = location->line_count; i > 0; i--) {
    LocationLine line = locations->lines.items[location->first_line + i - 1];
    function.name = function_at(locations, line.function)->name;
    NamedId id =
        intern(functions, &functions->code_ids, pack_ids(function.module, function.name), function);
    VEC_PUSH(locations->trace->context, &functions->by_line, id);
  }
}

NamedIds functions_of(Functions *functions, ShownFrame frame) {
  Locations *locations = &functions->locations;
  LocationId id = location_of(locations, frame);
  if (!id) return (NamedIds){0};
  const Location *location = location_at(locations, id);
  if (location->first_line == functions->by_line.count) name_lines(functions, location);
  if (!context_ok(locations->trace->context)) return (NamedIds){0};
  return (NamedIds){functions->by_line.items + location->first_line, location->line_count};
}

NamedId functions_named(Functions *functions, NamedKind kind, Bytes name) {
  NamedFunction function = {0, locations_string(&functions->locations, name), kind};
  return intern(functions, &functions->other_ids, pack_ids(kind, function.name), function);
}
