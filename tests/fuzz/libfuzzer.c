/* libFuzzer's entry to the target that TRACEDROP_FUZZ_TARGET names. */
#include <stdlib.h>

#include "support/check.h"
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const FuzzTarget *target;
  if (!target) {
    const char *name = getenv("TRACEDROP_FUZZ_TARGET");
    target = fuzz_targets;
    while (name && target->name && strcmp(target->name, name) != 0) target++;
    CHECK(name && target->name);
  }
  target->run(target, (Bytes){data, size});
  return 0;
}
