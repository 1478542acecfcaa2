/* What all of a comparison's queries share: their options, and their arithmetic. */
#include "analysis/compare/comparison.h"

#include <math.h>

StringId comparison_printf(Comparison *comparison, const char *format, ...) {
  Buffer text = {.context = comparison->context};
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  StringId id = comparison_string(comparison, buffer_bytes(&text));
  buffer_free(&text);
  return id;
}

StringId comparison_json_string(Comparison *comparison, const Options *options, JsonValue value) {
  if (json_type(&options->json, value) != JSON_STRING) return 0;
  Buffer text = {.context = comparison->context};
  StringId id = comparison_string(comparison, json_string(&options->json, value, &text));
  buffer_free(&text);
  return id;
}

/* Tags change only the frames, so a new pair needs no new aggregate. */
static void rename_processes(Comparison *comparison, Side *side, const Options *options,
                             const char *option) {
  const Json *json = &options->json;
  JsonValue list = json_member(json, options->root, option);
  if (json_type(json, list) != JSON_ARRAY && json_type(json, list) != JSON_NULL) {
    context_fail(comparison->context, TD_USAGE, "The option %s must be a list.", option);
    return;
  }
  Map renamed = {0};
  JSON_EACH(item, json, list) {
    StringId key = comparison_json_string(comparison, options, json_member(json, item, "key"));
    map_set(comparison->context, &renamed, key, item);
  }
  for (uint32_t i = 0; i < side->processes.count; i++) {
    SideProcess *process = &side->processes.items[i];
    JsonValue item = map_get(&renamed, process->key);
    StringId frame = comparison_json_string(comparison, options, json_member(json, item, "frame"));
    process->frame = frame ? frame : process->own_frame;
    process->tag = frame
                       ? comparison_json_string(comparison, options, json_member(json, item, "tag"))
                       : process->own_tag;
  }
  map_free(comparison->context, &renamed);
}

bool comparison_configure(Comparison *comparison, Options *options) {
  Side *sides = comparison->sides;
  comparison->is_per_second = option_choice(options, "unit", "rate|total") == 0 &&
                              sides[BEFORE].length_ns && sides[AFTER].length_ns;
  for (int side = 0; side < SIDES; side++) {
    comparison->seconds[side] =
        comparison->is_per_second ? (double)sides[side].length_ns / NS_PER_SECOND : 1;
    rename_processes(comparison, &sides[side], options,
                     side == BEFORE ? "beforeFrames" : "afterFrames");
  }
  return context_ok(comparison->context);
}

static double in_unit(const Comparison *comparison, double value) {
  return comparison->sides[BEFORE].kind == EVENT_COUNT ? value : value / 1e6;
}

double comparison_amount(const Comparison *comparison, int side, Cost cost) {
  return in_unit(comparison, (double)cost.value) / comparison->seconds[side];
}

/* Treats samples as Poisson arrivals at one rate, pooled over both runs. Each run's own rate would
 * call it certain that a short run has none of what it merely missed. */
static double standard_error(const Comparison *comparison, const Cost costs[SIDES]) {
  double rate = ((double)costs[BEFORE].value + (double)costs[AFTER].value) /
                (comparison->seconds[BEFORE] + comparison->seconds[AFTER]);
  double variance = 0;
  for (int side = 0; side < SIDES; side++) {
    Cost typical = costs[side].samples ? costs[side] : comparison->sides[side].cost;
    double weight = (double)typical.value / (double)MAX(typical.samples, 1);
    variance += rate * weight / comparison->seconds[side];
  }
  return in_unit(comparison, sqrt(variance));
}

Figures comparison_figures(const Comparison *comparison, const Cost costs[SIDES]) {
  Figures figures = {comparison_amount(comparison, BEFORE, costs[BEFORE]),
                     comparison_amount(comparison, AFTER, costs[AFTER])};
  double change = figures.after - figures.before;
  /* Equal rates over different lengths can differ in their last bits. */
  figures.change = fabs(change) > figures.before * 1e-12 ? change : 0;
  if (!side_counts_samples(&comparison->sides[BEFORE]) ||
      !side_counts_samples(&comparison->sides[AFTER])) {
    figures.verdict = VERDICT_UNKNOWN;
    return figures;
  }
  double error = standard_error(comparison, costs);
  figures.margin = 2 * error;
  if (figures.change == 0) return figures;
  figures.verdict = fabs(change) >= 2 * error ? VERDICT_POSSIBLE : VERDICT_NOISE;
  if (fabs(change) >= 3 * error) figures.verdict = VERDICT_CLEAR;
  return figures;
}

const char *verdict_name(Verdict verdict) {
  static const char *const names[] = {"same", "noise", "possible", "clear", "unknown"};
  return names[verdict];
}

Bytes comparison_unit(Comparison *comparison) {
  const Side *side = &comparison->sides[BEFORE];
  Bytes what = side->kind == EVENT_CPU ? BYTES("CPU ms") : BYTES("wall ms");
  if (side->kind == EVENT_COUNT) what = comparison_text(comparison, side->event);
  return comparison_text(comparison, comparison_printf(comparison, "%.*s%s", BYTES_ARGS(what),
                                                       comparison->is_per_second ? "/s" : ""));
}
