/* What the writer and the reader of our own pprofs agree on. docs/pprof.md describes the format. */
#ifndef TD_MODEL_PROFILE_FACTS_H
#define TD_MODEL_PROFILE_FACTS_H

#include <stdint.h>

/* A fact is a comment: this, the version, its kind, and a JSON object. */
#define FACT_PREFIX "# tracedrop "
enum { FACT_VERSION = 1 };

/* Tells whether the samples are still those that the facts describe. Part of the format: FNV-1a, a
 * number at a time. */
#define DIGEST_START 0xcbf29ce484222325ULL
static inline uint64_t digest_sample(uint64_t digest, uint32_t pid, uint32_t tid, int64_t value) {
  digest = (digest ^ ((uint64_t)pid << 32 | tid)) * 0x100000001b3ULL;
  return (digest ^ (uint64_t)value) * 0x100000001b3ULL;
}

/* As a number that any JSON reader holds exactly. */
static inline int64_t digest_finish(uint64_t digest) {
  return (int64_t)((digest ^ digest >> 32) & ((1ULL << 53) - 1));
}

#endif
