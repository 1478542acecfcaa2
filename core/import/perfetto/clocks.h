/* Converts the clocks of a Perfetto trace to its primary one, by the snapshots read so far.
 * Times are nanoseconds, and wrap around. */
#ifndef TD_IMPORT_PERFETTO_CLOCKS_H
#define TD_IMPORT_PERFETTO_CLOCKS_H

#include "base/map.h"
#include "base/vec.h"

enum { CLOCK_ID_REALTIME = 1, CLOCK_ID_MONOTONIC = 3, CLOCK_ID_BOOTTIME = 6 };

typedef struct {
  uint32_t id;
  uint64_t ticks;
  uint64_t unit_ns;
  bool is_incremental;
} ClockReading;

/* One of the clocks 64 to 127, which belong to a sequence. */
typedef struct {
  ClockReading latest;
  uint32_t base; /* The machine's clock that `offset` leads to. */
  uint64_t offset;
} PrivateClock;

typedef VEC(PrivateClock) PrivateClocks;

typedef struct {
  Context *context;
  uint32_t primary;
  bool is_primary_fixed;
  bool has_guessed; /* A clock had no snapshot, and was taken for the primary one. */
  VEC(struct ClockHistory) histories;
  Map history_by_key;
  VEC(uint64_t) to_host; /* By machine. */
} Clocks;

/* `readings` were taken at one moment. */
void clocks_add_snapshot(Clocks *clocks, uint32_t machine, PrivateClocks *own,
                         const ClockReading *readings, size_t count);
void clocks_set_host_offset(Clocks *clocks, uint32_t machine, uint64_t offset);

/* Turns a packet's timestamp into nanoseconds on one of the machine's clocks. Call it once for
 * each packet, since an incremental clock adds them up. */
void private_clocks_advance(PrivateClocks *own, uint32_t *clock, uint64_t *ticks);
/* Clock 0 is the primary one. */
uint64_t clocks_convert(Clocks *clocks, uint32_t machine, uint32_t clock, uint64_t ns);
void clocks_free(Clocks *clocks);

#endif
