/* Prefix codes as deflate wants them (RFC 1951, 3.2.2). */
#ifndef TD_EXPORT_HUFFMAN_H
#define TD_EXPORT_HUFFMAN_H

#include "base/context.h"

enum { HUFFMAN_MAX_SYMBOLS = 286, HUFFMAN_MAX_BITS = 15 };

typedef struct {
  uint16_t bits; /* The first to be sent is the lowest. */
  uint16_t size; /* 0: the symbol is not used. */
} HuffmanCode;

/* Gives a code to each of at least two `symbols` whose count is not 0. False: memory ran out. */
bool huffman_build(Context *context, const uint32_t *counts, uint32_t symbols, HuffmanCode *codes);

/* The lowest `size` bits, in the opposite order. */
static inline uint16_t reverse_bits(uint32_t bits, unsigned size) {
  uint32_t reversed = 0;
  for (unsigned i = 0; i < size; i++) reversed = reversed << 1 | (bits >> i & 1);
  return (uint16_t)reversed;
}

#endif
