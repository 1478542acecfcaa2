#include "unpack/zstd_decoder.h"

#define ZSTD_STATIC_LINKING_ONLY /* For the allocator. */
#include <zstd.h>

enum { OUTPUT_SIZE = 128 << 10 };

struct ZstdDecoder {
  Context *context;
  ZSTD_DStream *zstd;
  uint8_t output[OUTPUT_SIZE];
};

static void *allocate(void *context, size_t size) { return memory_resize(context, NULL, size, 1); }

ZstdDecoder *zstd_decoder_create(Context *context) {
  ZstdDecoder *decoder = allocate(context, sizeof *decoder);
  if (!decoder) return NULL;
  decoder->context = context;
  decoder->zstd = ZSTD_createDStream_advanced((ZSTD_customMem){allocate, zlib_free, context});
  if (decoder->zstd) return decoder;
  memory_free(context, decoder);
  return NULL;
}

void zstd_decoder_destroy(ZstdDecoder *decoder) {
  if (!decoder) return;
  ZSTD_freeDStream(decoder->zstd);
  memory_free(decoder->context, decoder);
}

void zstd_decoder_reset(ZstdDecoder *decoder) {
  ZSTD_DCtx_reset(decoder->zstd, ZSTD_reset_session_only);
}

InflateResult zstd_decoder_feed(ZstdDecoder *decoder, Bytes input, Stream *out) {
  ZSTD_inBuffer in = {input.data, input.size, 0};
  for (;;) {
    ZSTD_outBuffer made = {decoder->output, OUTPUT_SIZE, 0};
    size_t result = ZSTD_decompressStream(decoder->zstd, &made, &in);
    if (ZSTD_isError(result)) return INFLATE_DAMAGED;
    stream_write(out, (Bytes){decoder->output, made.pos});
    if (result == 0 && in.pos == in.size) return INFLATE_ENDED;
    bool is_drained = in.pos == in.size && made.pos < OUTPUT_SIZE;
    if (is_drained || out->satisfied || !context_ok(decoder->context)) return INFLATE_MORE;
  }
}
