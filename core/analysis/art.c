#include "analysis/art.h"

/* What the path from the root has seen. */
enum { SEEN_MANAGED = 1, AFTER_TRAMPOLINE = 2 };

const char *annotation_suffix(Annotation annotation) {
  static const char *const suffixes[] = {"",          " [aot]",          " [jit]",
                                         " [interp]", " [common-frame]", " [common-frame-interp]"};
  return suffixes[annotation];
}

static bool is_interpreter(Bytes name) {
  static const char *const prefixes[] = {"nterp_", "Nterp", "ExecuteNterp", "ExecuteSwitchImpl",
                                         "_ZN3art11interpreter"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    if (bytes_starts(name, bytes_of(prefixes[i]))) return true;
  }
  return false;
}

/* Perfetto's rules, which read the name as recorded. */
static Annotation annotate(const Trace *trace, const Frame *frame, uint8_t *path) {
  Bytes name = trace_text(trace, frame->recorded.function);
  ArtKind kind = trace->modules.items[frame->module].art;
  if (*path & AFTER_TRAMPOLINE) { /* The native method itself, which must stay visible. */
    *path = SEEN_MANAGED;
    return NO_ANNOTATION;
  }
  if (bytes_is(name, "art_jni_trampoline")) {
    *path |= AFTER_TRAMPOLINE;
    return ANNOTATION_COMMON;
  }
  if (kind == ART_NONE) return NO_ANNOTATION;
  if (kind == ART_RUNTIME) {
    if (!(*path & SEEN_MANAGED)) return NO_ANNOTATION;
    return is_interpreter(name) ? ANNOTATION_COMMON_INTERPRETER : ANNOTATION_COMMON;
  }
  *path |= SEEN_MANAGED;
  return kind == ART_AOT   ? ANNOTATION_AOT
         : kind == ART_JIT ? ANNOTATION_JIT
                           : ANNOTATION_INTERPRETED;
}

static bool has_android_frames(const Trace *trace) {
  for (ModuleId id = 1; id < trace->modules.count; id++) {
    if (trace->modules.items[id].art != ART_NONE) return true;
  }
  return false;
}

void shown_stacks_build(ShownStacks *shown, const Trace *trace, ArtMode mode) {
  *shown = (ShownStacks){.trace = trace};
  if (mode == ART_OFF || !has_android_frames(trace)) return;
  Context *context = trace->context;
  uint32_t count = trace->stacks.nodes.count + 1;
  StackId *ids = shown->rewritten_ids = NEW(context, StackId, count);
  uint8_t *paths = NEW(context, uint8_t, count);
  for (StackId stack = 1; stack < count && context_ok(context); stack++) {
    StackNode node = stacks_node(&trace->stacks, stack);
    paths[stack] = paths[node.caller];
    Annotation annotation = annotate(trace, trace_frame(trace, node.frame), &paths[stack]);
    if (mode == ART_HIDE && annotation >= ANNOTATION_COMMON) {
      ids[stack] = ids[node.caller];
      continue;
    }
    ShownFrame frame =
        mode == ART_HIDE ? node.frame : node.frame | (uint32_t)annotation << ANNOTATION_SHIFT;
    ids[stack] = stacks_intern(context, &shown->rewritten, ids[node.caller], frame);
  }
  memory_free(context, paths);
}

void shown_stacks_free(ShownStacks *shown) {
  stacks_free(shown->trace->context, &shown->rewritten);
  memory_free(shown->trace->context, shown->rewritten_ids);
}
