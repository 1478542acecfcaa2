/* What the enums in Chrome's descriptors stand for. Each gives "" for a value that is not known. */
#ifndef TD_IMPORT_PERFETTO_CHROME_NAMES_H
#define TD_IMPORT_PERFETTO_CHROME_NAMES_H

#include "base/bytes.h"

Bytes chrome_process_name(uint64_t type);
Bytes chrome_thread_name(uint64_t type);
/* The type, spelled as --type is, that a name such as "GPU Process" states. */
Bytes chrome_type_of_name(Bytes name);

#endif
