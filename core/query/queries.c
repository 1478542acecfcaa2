#include "query/queries.h"

#include "pprof/pprof.h"

static const struct {
  const char *name;
  Query query;
} queries[] = {
    {"aggregate", query_aggregate},
    {"callTree", query_call_tree},
    {"criticalPath", query_critical_path},
    {"etwtopprof", query_etwtopprof},
    {"flame", query_flame},
    {"functionStrip", query_function_strip},
    {"lines", query_lines},
    {"moduleCosts", query_module_costs},
    {"unnamedSelf", query_unnamed_self},
    {"modules", query_modules},
    {"moment", query_moment},
    {"overview", query_overview},
    {"parseTags", query_parse_tags},
    {"pathPieces", query_path_pieces},
    {"paths", query_paths},
    {"pprof", query_pprof},
    {"sliceLanes", query_slice_lanes},
    {"slices", query_slices},
    {"scripts", query_scripts},
    {"selection", query_selection},
    {"strips", query_strips},
    {"summary", query_summary},
    {"survey", query_survey},
    {"thread", query_thread},
    {"timeline", query_timeline},
    {"unwinding", query_unwinding},
    {"top", query_top},
    {"topCsv", query_top_csv},
    {"topMarkdown", query_top_markdown},
    {"waits", query_waits},
};

Query query_named(const char *name) {
  for (size_t i = 0; i < COUNT_OF(queries); i++) {
    if (strcmp(queries[i].name, name) == 0) return queries[i].query;
  }
  return NULL;
}

const Profile *request_profile(const Request *request) {
  const Profile *profile = cache_profile(request->cache, request->options);
  return profile && (profile->entries.count || profile_fail_empty(profile)) ? profile : NULL;
}

void query_pprof(const Request *request) {
  const Profile *profile = request_profile(request);
  if (!profile) return;
  int64_t piece = option_integer(request->options, "piece", -1);
  if (piece < 0) {
    pprof_write(profile, !option_bool(request->options, "uncompressed", false), request->output);
  } else {
    pprof_write_piece(request->cache, profile, piece, request->output);
  }
}

void query_etwtopprof(const Request *request) {
  etwtopprof_write(request->trace, request->options, request->output);
}
