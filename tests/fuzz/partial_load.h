/* Reads a trace through tracedrop.h: its survey, then all of it, then a part. The part must hold
 * the samples that the whole has there. */
#ifndef TD_TESTS_PARTIAL_LOAD_H
#define TD_TESTS_PARTIAL_LOAD_H

#include "base/bytes.h"

void check_partial_load(Bytes input);

#endif
