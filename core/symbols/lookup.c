/* The frames of the selected modules are sorted by address, and equal addresses are merged into
 * one request. A reader can then match each record of its file with a binary search. Its answers
 * reach the frames only in lookup_commit, so a file that turns out to be damaged changes
 * nothing. */
#include "symbols/lookup.h"

#include <assert.h>

#include "base/sort.h"
#include "model/code.h"
#include "symbols/module_index.h"

void lookup_select(Lookup *lookup, ModuleId module) {
  VEC_PUSH(lookup->trace->context, &lookup->modules, module);
}

static int compare_frames(const void *a, const void *b, const void *user) {
  (void)user;
  return COMPARE(((const RequestedFrame *)a)->address, ((const RequestedFrame *)b)->address);
}

void lookup_collect(Lookup *lookup, Translate translate, void *user) {
  Trace *trace = lookup->trace;
  Context *context = trace->context;
  assert(lookup->frames.count == 0);
  const ModuleIndex *index = module_index_of(trace);
  for (uint32_t i = 0; index && i < lookup->modules.count; i++) {
    ModuleId module = lookup->modules.items[i];
    for (FrameId id = index->modules[module].first_frame; id; id = index->next_frame[id]) {
      const Frame *frame = trace_frame(trace, id);
      if (frame->position || (frame->address == 0 && frame->is_return)) continue;
      uint64_t address = frame->address - frame->is_return;
      if (!translate || translate(user, &trace->modules.items[module], &address))
        VEC_PUSH(context, &lookup->frames, (RequestedFrame){address, id});
    }
  }
  VEC_SORT(context, &lookup->frames, compare_frames, NULL);
  for (uint32_t i = 0; i < lookup->frames.count && context_ok(context); i++) {
    uint64_t address = lookup->frames.items[i].address;
    if (i == 0 || address != lookup->frames.items[i - 1].address)
      VEC_PUSH(context, &lookup->addresses, (SymbolRequest){.address = address});
  }
}

uint32_t lookup_first_from(const Lookup *lookup, uint64_t address) {
  return lookup_first_among(lookup, 0, lookup->addresses.count, address);
}

uint32_t lookup_first_among(const Lookup *lookup, uint32_t low, uint32_t high, uint64_t address) {
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (lookup->addresses.items[middle].address < address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void lookup_name(Lookup *lookup, uint32_t index, const SourceLine *lines, size_t count) {
  Trace *trace = lookup->trace;
  assert(index < lookup->addresses.count && count <= UINT16_MAX);
  SymbolRequest *request = &lookup->addresses.items[index];
  request->first_line = trace->lines.count;
  request->line_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (!lines[i].function) continue;
    SourceLine *line = COLUMN_ADD(trace->context, &trace->lines, SourceLine);
    if (!line) return;
    *line = lines[i];
    request->line_count++;
  }
}

static Buffer sentence(const Lookup *lookup, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
static Buffer sentence(const Lookup *lookup, const char *format, va_list arguments) {
  Buffer text = {.context = lookup->trace->context};
  buffer_printf(&text, "%.*s ", BYTES_ARGS(trace_text(lookup->trace, lookup->file_name)));
  buffer_vprintf(&text, format, arguments);
  return text;
}

void lookup_warn(Lookup *lookup, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Buffer text = sentence(lookup, format, arguments);
  va_end(arguments);
  VEC_PUSH(text.context, &lookup->warnings, trace_string(lookup->trace, buffer_bytes(&text)));
  buffer_free(&text);
}

bool lookup_refuse(Lookup *lookup, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Buffer text = sentence(lookup, format, arguments);
  va_end(arguments);
  context_fail(text.context, TD_BAD_INPUT, "%s", buffer_cstring(&text));
  buffer_free(&text);
  return false;
}

/* Ranks how much is known about a frame. It is 0 without a name, and an inlined function counts
 * for more than a line number. */
static uint32_t detail_level(const Trace *trace, const Frame *frame) {
  if (!frame->line_count) return frame->recorded.function ? 2 + (frame->recorded.line != 0) : 0;
  return 2U * frame->line_count + (frame_line(trace, frame, 0).line != 0);
}

static void name_frame(const Lookup *lookup, Frame *frame, const SymbolRequest *request) {
  Frame named = *frame;
  named.from_source_map = false;
  named.from_symbol_file = true;
  named.first_line = request->first_line;
  named.line_count = request->line_count;
  uint32_t before = detail_level(lookup->trace, frame);
  if (!before || (!lookup->only_fills_gaps && detail_level(lookup->trace, &named) >= before))
    *frame = named;
  if (frame->line_count && frame_line(lookup->trace, frame, 0).line)
    lookup->trace->modules.items[frame->module].has_lines = true;
}

/* `request` is that of the frame before `first`. Returns that of the batch's last frame. */
NOINLINE static const SymbolRequest *name_batch(const Lookup *lookup, uint32_t first,
                                                const SymbolRequest *request) {
  const RequestedFrame *frames = &lookup->frames.items[first];
  uint32_t count = MIN(lookup->frames.count - first, FRAME_BATCH);
  for (uint32_t i = 0; i < count; i++)
    prefetch(&trace_frame(lookup->trace, frames[i].frame)->line_count);
  for (uint32_t i = 0; i < count; i++) {
    if (request->address != frames[i].address) request++;
    if (request->line_count)
      name_frame(lookup, trace_frame(lookup->trace, frames[i].frame), request);
  }
  return request;
}

/* Takes back names that rest on a layout which has turned out to be wrong. */
static void revoke_names(Trace *trace, ModuleId id) {
  for (FrameId at = 1; at < trace->frames.count; at++) {
    Frame *frame = trace_frame(trace, at);
    if (frame->module != id || !frame->from_symbol_file) continue;
    frame->from_symbol_file = false;
    frame->line_count = 0;
  }
  Module *module = &trace->modules.items[id];
  trace_warn(trace, "The names from %.*s were misplaced, and are gone. Add that file again.",
             BYTES_ARGS(trace_text(trace, module->symbol_file)));
  module->symbol_file = 0;
  module->has_lines = false;
}

static void commit_module(const Lookup *lookup, ModuleId id) {
  Module *module = &lookup->trace->modules.items[id];
  ElfLayout layout = lookup->layout;
  uint64_t shift = module->addressing == ADDRESS_ELF ? layout.base : layout.code_shift;
  if (layout.is_known && module->layout.is_assumed && shift) revoke_names(lookup->trace, id);
  if (layout.is_known || (layout.is_assumed && !module->layout.is_known)) module->layout = layout;
  if (id == lookup->checked_module && !module->build_id) {
    module->build_id = lookup->checked_build_id;
    module_index_drop(lookup->trace);
  }
  if (lookup->debug_link.name) module->debug_link = lookup->debug_link;
  if (!module->symbol_file || !lookup->only_fills_gaps) module->symbol_file = lookup->file_name;
}

void lookup_commit(const Lookup *lookup) {
  Trace *trace = lookup->trace;
  for (uint32_t i = 0; i < lookup->modules.count; i++) {
    if (lookup->modules.items[i]) commit_module(lookup, lookup->modules.items[i]);
  }
  const SymbolRequest *request = lookup->addresses.items;
  for (uint32_t i = 0; i < lookup->frames.count; i += FRAME_BATCH)
    request = name_batch(lookup, i, request);
  for (uint32_t i = 0; i < lookup->warnings.count; i++)
    trace_warn(trace, "%.*s", BYTES_ARGS(trace_text(trace, lookup->warnings.items[i])));
  if (lookup->has_deeper_inlining) {
    trace_warn(trace,
               "%.*s inlines functions deeper than the limit of %d. The innermost are left out.",
               BYTES_ARGS(trace_text(trace, lookup->file_name)), LIMIT_INLINE_DEPTH);
  }
  script_names_commit(&lookup->scripts, trace);
}

void lookup_free(Lookup *lookup) {
  Context *context = lookup->trace->context;
  VEC_FREE(context, &lookup->addresses);
  VEC_FREE(context, &lookup->modules);
  VEC_FREE(context, &lookup->frames);
  VEC_FREE(context, &lookup->warnings);
  script_names_free(&lookup->scripts, context);
}
