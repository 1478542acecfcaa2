#include "model/expansion.h"

#include "base/bounds.h"

bool trace_count_unpacked(Trace *trace, size_t size) {
  Expansion *expansion = &trace->expansion;
  expansion->unpacked += size;
  return expansion->unpacked <= LIMIT_EXPANSION_ALLOWANCE + expansion->read * LIMIT_EXPANSION ||
         context_fail(trace->context, TD_BAD_INPUT,
                      "%s unpacks to more than the limit of %d times its size, as no real trace "
                      "does.",
                      expansion->file_name, LIMIT_EXPANSION);
}
