/* The text of /proc/kallsyms: lines of "address type name", then "[module]" for a module's. */
#ifndef TD_BASE_KALLSYMS_TEXT_H
#define TD_BASE_KALLSYMS_TEXT_H

#include "base/bytes.h"

typedef struct {
  uint64_t address;
  Bytes name;
  bool is_code;
  bool is_in_module;
} KallsymsLine;

/* False if `text` is not such a line. */
bool kallsyms_parse_line(Bytes text, KallsymsLine *line);

#endif
