#include "import/perfetto/clocks.h"

typedef struct {
  uint64_t ns;
  uint64_t offset; /* To the primary clock, from `ns` on. */
} ClockPoint;

typedef struct ClockHistory {
  VEC(ClockPoint) points;
} ClockHistory;

static bool is_private(uint32_t id) { return id >= 64 && id < 128; }
static uint64_t reading_ns(const ClockReading *reading) {
  return reading->ticks * reading->unit_ns;
}

static ClockHistory *history_of(const Clocks *clocks, uint32_t machine, uint32_t clock) {
  uint32_t row = map_get(&clocks->history_by_key, pack_ids(machine, clock));
  ClockHistory *history = row ? &clocks->histories.items[row - 1] : NULL;
  return history && history->points.count ? history : NULL;
}

/* By the last snapshot up to that time, else the first. */
static uint64_t history_convert(const ClockHistory *history, uint64_t ns) {
  uint32_t low = 0;
  for (uint32_t high = history->points.count; high - low > 1;) {
    uint32_t middle = low + (high - low) / 2;
    *(history->points.items[middle].ns <= ns ? &low : &high) = middle;
  }
  return ns + history->points.items[low].offset;
}

static void add_point(Clocks *clocks, uint32_t machine, uint32_t clock, ClockPoint point) {
  ClockHistory *history = history_of(clocks, machine, clock);
  if (!history) {
    if (!VEC_PUSH(clocks->context, &clocks->histories, (ClockHistory){0})) return;
    map_set(clocks->context, &clocks->history_by_key, pack_ids(machine, clock),
            clocks->histories.count);
    history = &clocks->histories.items[clocks->histories.count - 1];
  } else if (point.ns < history->points.items[history->points.count - 1].ns) {
    return;
  }
  VEC_PUSH(clocks->context, &history->points, point);
}

static PrivateClock *private_clock(PrivateClocks *own, uint32_t id) {
  for (uint32_t i = 0; i < own->count; i++) {
    if (own->items[i].latest.id == id) return &own->items[i];
  }
  return NULL;
}

/* The primary clock, else one that converts to it, else any that is the machine's. */
static const ClockReading *anchor_of(const Clocks *clocks, uint32_t machine,
                                     const ClockReading *readings, size_t count) {
  const ClockReading *anchor = NULL;
  for (const ClockReading *reading = readings; reading < readings + count; reading++) {
    if (reading->id == clocks->primary) return reading;
    if (!is_private(reading->id) && (!anchor || history_of(clocks, machine, reading->id)))
      anchor = reading;
  }
  return anchor;
}

void clocks_add_snapshot(Clocks *clocks, uint32_t machine, PrivateClocks *own,
                         const ClockReading *readings, size_t count) {
  const ClockReading *anchor = anchor_of(clocks, machine, readings, count);
  uint64_t anchor_ns = anchor ? reading_ns(anchor) : 0;
  const ClockHistory *history = anchor ? history_of(clocks, machine, anchor->id) : NULL;
  bool is_primary = anchor && anchor->id == clocks->primary;
  bool converts = is_primary || history;
  uint64_t primary_ns = history && !is_primary ? history_convert(history, anchor_ns) : anchor_ns;
  for (const ClockReading *reading = readings; reading < readings + count; reading++) {
    uint64_t ns = reading_ns(reading);
    if (is_private(reading->id)) {
      PrivateClock clock = {*reading, anchor ? anchor->id : reading->id,
                            anchor ? anchor_ns - ns : 0};
      PrivateClock *known = private_clock(own, reading->id);
      if (known) *known = clock;
      if (!known) VEC_PUSH(clocks->context, own, clock);
    } else if (converts && reading != anchor) {
      add_point(clocks, machine, reading->id, (ClockPoint){ns, primary_ns - ns});
    }
  }
}

void clocks_set_host_offset(Clocks *clocks, uint32_t machine, uint64_t offset) {
  while (clocks->to_host.count <= machine) {
    if (!VEC_PUSH(clocks->context, &clocks->to_host, 0)) return;
  }
  clocks->to_host.items[machine] = offset;
}

void private_clocks_advance(PrivateClocks *own, uint32_t *clock, uint64_t *ticks) {
  PrivateClock *known = private_clock(own, *clock);
  if (!known) return;
  known->latest.ticks = *ticks + (known->latest.is_incremental ? known->latest.ticks : 0);
  *ticks = reading_ns(&known->latest) + known->offset;
  *clock = known->base;
}

uint64_t clocks_convert(Clocks *clocks, uint32_t machine, uint32_t clock, uint64_t ns) {
  if (clock && clock != clocks->primary) {
    const ClockHistory *history = history_of(clocks, machine, clock);
    if (history) ns = history_convert(history, ns);
    clocks->has_guessed |= !history;
  }
  return machine < clocks->to_host.count ? ns + clocks->to_host.items[machine] : ns;
}

void clocks_free(Clocks *clocks) {
  for (uint32_t i = 0; i < clocks->histories.count; i++)
    VEC_FREE(clocks->context, &clocks->histories.items[i].points);
  VEC_FREE(clocks->context, &clocks->histories);
  VEC_FREE(clocks->context, &clocks->to_host);
  map_free(clocks->context, &clocks->history_by_key);
}
