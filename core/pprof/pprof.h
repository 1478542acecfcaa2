/* The two kinds of pprof that can be written. Each is gzipped, and goes out as it is made. */
#ifndef TD_PPROF_PPROF_H
#define TD_PPROF_PPROF_H

#include "base/output.h"
#include "profile/cache.h"

/* `profile` is not empty. */
void pprof_write(const Profile *profile, bool is_compressed, Output *output);

/* Writes the same bytes a piece at a time, so that a host with one thread can stop between two.
 * Piece 0 starts again, and the piece after the last is the only empty one. `cache` must hold the
 * profile, and keeps the writer. Once it has dropped that, only piece 0 can be asked for. */
void pprof_write_piece(ProfileCache *cache, const Profile *profile, int64_t piece, Output *output);

/* Writes what EtwToPprof would. It selects samples by that tool's rules, and so has no Profile. */
void etwtopprof_write(const Trace *trace, const Options *options, Output *output);

#endif
