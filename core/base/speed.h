/* Two things that hot loops need in WebAssembly. */
#ifndef TD_BASE_SPEED_H
#define TD_BASE_SPEED_H

#include <stdint.h>

/* For the body of a long loop. Engines optimise a function only for its next call, so a loop that
 * is entered once runs as first-draft code to its end, with all that was inlined into it. */
#define LOOP_BODY __attribute__((noinline))

/* Brings `address` into the cache. WebAssembly has no prefetch, but a tight loop of these waits for
 * all its misses at once, which is about ten times quicker than meeting them one by one. */
static inline void warm(const void *address) { (void)*(const volatile uint8_t *)address; }

#endif
