/* Drives a trace on through analysis, comparison and export. Answers must be well formed. */
#ifndef TD_TESTS_FUZZ_QUESTIONS_H
#define TD_TESTS_FUZZ_QUESTIONS_H

#include "model/trace.h"

/* Asks for the overview and for one more thing, which `choice` picks, since all would be slow.
 * Returns a hash of the answers. */
uint64_t ask_some(const Trace *trace, size_t choice);
/* Asks every query. `options` may be any text. */
void ask_with_options(const Trace *trace, const char *options);

#endif
