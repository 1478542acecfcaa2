/* The fuzz targets. Each takes any bytes, and ends the program if it finds a fault. */
#ifndef TD_TESTS_FUZZ_TARGETS_H
#define TD_TESTS_FUZZ_TARGETS_H

#include "base/bytes.h"

typedef struct FuzzTarget {
  const char *name;
  void (*run)(const struct FuzzTarget *target, Bytes input);
  /* What tells this target's inputs from the others', where one `run` serves several. */
  const void *subject;
} FuzzTarget;

/* Ends with one that has no name. */
extern const FuzzTarget fuzz_targets[];

#endif
