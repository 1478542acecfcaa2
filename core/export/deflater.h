/* Deflate (RFC 1951) that takes the first match it finds. zlib's quickest level was the largest
 * single cost of an export: docs/performance.md compares the two. */
#ifndef TD_EXPORT_DEFLATER_H
#define TD_EXPORT_DEFLATER_H

#include "base/buffer.h"

enum { DEFLATE_WINDOW = 32 << 10, DEFLATE_BLOCK_SIZE = 128 << 10 };

typedef struct Deflater Deflater;

/* NULL after failing the context. Free it with memory_free. */
Deflater *deflater_create(Context *context);

/* Appends a block that holds `text` from `start` on, which is at most DEFLATE_BLOCK_SIZE bytes.
 * What comes before `start` must be the end of what earlier blocks held. */
void deflater_put_block(Deflater *deflater, Bytes text, size_t start, bool is_last, Buffer *out);

#endif
