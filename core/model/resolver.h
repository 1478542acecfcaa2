/* Turns stacks of addresses into stacks of frames, for formats that record addresses.
 *
 * While reading, an importer interns stacks in `raw`. When all is read it notes `mappings` and
 * `methods`, seals, and resolves each sample's stack as of that sample's time. */
#ifndef TD_MODEL_RESOLVER_H
#define TD_MODEL_RESOLVER_H

#include "model/raw_stacks.h"
#include "model/regions.h"

/* Which addresses of a stack are not return addresses. */
typedef enum { EXACT_LEAF, EXACT_LEAF_OF_EACH_PART, EXACT_ALL } ExactAddresses;

typedef struct {
  Trace *trace;
  RawStacks raw;
  Regions mappings; /* These give a frame its module and address. */
  Regions methods;  /* These give it a name, and a module where no mapping does. */

  ExactAddresses exact;
  /* Addresses from here up are the kernel's. 0: those of a stack's kernel part are. */
  uint64_t kernel_start;
  bool methods_name_mapped_code;

  struct Resolved *addresses, *stacks;
  uint32_t cache_mask;
  VEC(const RawSegment *) path;
} Resolver;

void resolver_init(Resolver *resolver, Trace *trace);
void resolver_seal(Resolver *resolver);
void resolver_free(Resolver *resolver);

/* `kernel` runs on top of `user`. Either may be 0. */
StackId resolve_stack(Resolver *resolver, ProcessId process, Time time, RawStackId kernel,
                      RawStackId user);
/* A stack of one frame. `in_kernel` matters only when `kernel_start` is 0. */
StackId resolve_address(Resolver *resolver, ProcessId process, Time time, uint64_t address,
                        bool in_kernel);

#endif
