#include "export/queries.h"

static void put_module(JsonWriter *json, const Trace *trace, ModuleId id, bool used) {
  const Module *module = &trace->modules.items[id];
  json_begin_object(json, NULL);
  json_put_int(json, "id", id);
  json_put_text(json, "name", trace_text(trace, module->name));
  json_put_text(json, "path", trace_text(trace, module->path));
  json_put_text_or_null(json, "buildId", trace_text(trace, module->build_id));
  json_put_text_or_null(json, "debugName", trace_text(trace, module->debug_name));
  json_put_int_if(json, "timestamp", module->timestamp != 0, module->timestamp);
  json_put_int(json, "size", (int64_t)MIN(module->size, (uint64_t)INT64_MAX));
  json_put_bool(json, "used", used);
  json_end_object(json);
}

void query_modules(const Trace *trace, Options *options, Output *output) {
  (void)options;
  bool *used = NEW(trace->context, bool, trace->modules.count);
  if (!used) return;
  for (FrameId id = 1; id < trace->frames.count; id++) used[trace_frame(trace, id)->module] = true;
  JsonWriter json = {output, false};
  json_begin_object(&json, NULL);
  json_begin_array(&json, "modules");
  for (ModuleId id = 1; id < trace->modules.count; id++) put_module(&json, trace, id, used[id]);
  json_end_array(&json);
  json_end_object(&json);
  memory_free(trace->context, used);
}
