#include "export/queries.h"

static const struct {
  const char *name;
  Query query;
} queries[] = {
    {"overview", query_overview},    {"summary", query_summary},
    {"modules", query_modules},      {"moduleCosts", query_module_costs},
    {"parseTags", query_parse_tags}, {"pprof", query_pprof},
<<<<<<< HEAD
    {"aggregate", query_aggregate},  {"thread", query_thread},
=======
    {"flame", query_flame},          {"strips", query_strips},
    {"aggregate", query_aggregate},
>>>>>>> b63deac (Add the flame graph, the function table and the CPU strips)
};

Query query_named(const char *name) {
  for (size_t i = 0; i < COUNT_OF(queries); i++) {
    if (strcmp(queries[i].name, name) == 0) return queries[i].query;
  }
  return NULL;
}
