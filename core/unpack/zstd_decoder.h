/* The zstd library's streaming decoder, within the memory budget. */
#ifndef TD_UNPACK_ZSTD_DECODER_H
#define TD_UNPACK_ZSTD_DECODER_H

#include "unpack/inflater.h"

typedef struct ZstdDecoder ZstdDecoder;

/* NULL after failing the context. */
ZstdDecoder *zstd_decoder_create(Context *context);
void zstd_decoder_destroy(ZstdDecoder *decoder);
/* Forgets a frame that is unfinished or damaged. */
void zstd_decoder_reset(ZstdDecoder *decoder);

/* Passes on all that `input` gives, over any number of frames, unless `out` is satisfied first.
 * INFLATE_ENDED: the input ends with a frame. */
InflateResult zstd_decoder_feed(ZstdDecoder *decoder, Bytes input, Stream *out);

#endif
