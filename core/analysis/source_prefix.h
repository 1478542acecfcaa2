/* Takes the build machine's folders off source file names, by the user's regular expression. */
#ifndef TD_ANALYSIS_SOURCE_PREFIX_H
#define TD_ANALYSIS_SOURCE_PREFIX_H

#include <regex.h>

#include "base/buffer.h"

typedef struct {
  bool is_compiled;
  regex_t regex;
  uint64_t cost_per_byte, cost_so_far;
} SourcePrefix;

/* Fails the context with TD_USAGE if `pattern` is wrong, or could take very long to match. */
void source_prefix_compile(SourcePrefix *prefix, Context *context, Bytes pattern);
void source_prefix_free(SourcePrefix *prefix);

/* Fills `out` with `path`, its backslashes turned to slashes and the first match removed. Fails
 * the context with TD_USAGE once the paths together could take very long. */
Bytes source_prefix_strip(SourcePrefix *prefix, Bytes path, Buffer *out);

#endif
