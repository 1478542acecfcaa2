/* What the recorders of Windows have in common. */
#ifndef TD_IMPORT_WINDOWS_H
#define TD_IMPORT_WINDOWS_H

#include "model/trace.h"

/* From the KTHREAD_STATE of a thread that leaves its CPU. STATE_UNKNOWN: it is gone. */
static inline ThreadState windows_state_after_switch(uint64_t state) {
  enum { READY = 1, RUNNING = 2, STANDBY = 3, TERMINATED = 4, DEFERRED_READY = 7 };
  if (state == READY || state == RUNNING || state == STANDBY || state == DEFERRED_READY)
    return STATE_READY;
  return state == TERMINATED ? STATE_UNKNOWN : STATE_BLOCKED;
}

/* The names that have been asked for. Zero is empty. */
typedef struct {
  StringId by_code[UINT8_MAX + 1];
} WindowsReasons;

/* The name of the kernel's reason for a wait, such as "WrQueue". */
StringId windows_wait_reason(Trace *trace, WindowsReasons *known, uint8_t code);

#endif
