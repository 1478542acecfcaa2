/* The three compressions of Windows, as [MS-XCA] defines them.
 *
 * Each expands `packed` into `size` bytes at `out` and returns how many it made: fewer where the
 * data is cut short or damaged. `out` must have LZ_SLACK more bytes, which may be overwritten. */
#ifndef TD_UNPACK_WINDOWS_LZ_H
#define TD_UNPACK_WINDOWS_LZ_H

#include "base/bytes.h"

enum { LZ_SLACK = 64 };

size_t lznt1_expand(Bytes packed, uint8_t *out, size_t size);
size_t xpress_expand(Bytes packed, uint8_t *out, size_t size);
size_t xpress_huffman_expand(Bytes packed, uint8_t *out, size_t size);

#endif
