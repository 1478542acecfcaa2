#ifndef TD_IMPORT_WINDOWS_H
#define TD_IMPORT_WINDOWS_H

#include "model/trace.h"

/* The name of the kernel's reason for a wait, such as "WrQueue". */
StringId windows_wait_reason(Trace *trace, uint8_t code);

#endif
