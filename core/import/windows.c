#include "import/windows.h"

/* KWAIT_REASON */
static const char *const wait_reasons[] = {"Executive",
                                           "FreePage",
                                           "PageIn",
                                           "PoolAllocation",
                                           "DelayExecution",
                                           "Suspended",
                                           "UserRequest",
                                           "WrExecutive",
                                           "WrFreePage",
                                           "WrPageIn",
                                           "WrPoolAllocation",
                                           "WrDelayExecution",
                                           "WrSuspended",
                                           "WrUserRequest",
                                           "WrEventPair",
                                           "WrQueue",
                                           "WrLpcReceive",
                                           "WrLpcReply",
                                           "WrVirtualMemory",
                                           "WrPageOut",
                                           "WrRendezvous",
                                           "WrKeyedEvent",
                                           "WrTerminated",
                                           "WrProcessInSwap",
                                           "WrCpuRateControl",
                                           "WrCalloutStack",
                                           "WrKernel",
                                           "WrResource",
                                           "WrPushLock",
                                           "WrMutex",
                                           "WrQuantumEnd",
                                           "WrDispatchInt",
                                           "WrPreempted",
                                           "WrYieldExecution",
                                           "WrFastMutex",
                                           "WrGuardedMutex",
                                           "WrRundown",
                                           "WrAlertByThreadId",
                                           "WrDeferredPreempt",
                                           "WrPhysicalFault",
                                           "WrIoRing",
                                           "WrMdlCache",
                                           "WrRcu"};

StringId windows_wait_reason(Trace *trace, WindowsReasons *known, uint8_t code) {
  StringId *name = &known->by_code[code];
  if (*name) return *name;
  return *name = code < COUNT_OF(wait_reasons) ? trace_string(trace, bytes_of(wait_reasons[code]))
                                               : trace_printf(trace, "Reason %u", code);
}
