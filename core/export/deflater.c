#include "export/deflater.h"

#include <assert.h>

#include "base/speed.h"
#include "export/huffman.h"

/* Deflate allows 3 to 258, but 3 seldom pays and 258 has a symbol of its own. */
enum { SHORTEST_MATCH = 4, LONGEST_MATCH = 257 };
enum { END_OF_BLOCK = 256, LITERAL_SYMBOLS = 286, DISTANCE_SYMBOLS = 30, HASH_BITS = 14 };

typedef struct {
  uint32_t literals_before;
  uint16_t length, distance;
} Match;

typedef struct {
  uint8_t *at;
  uint64_t bits; /* Those that fill no byte yet. */
  unsigned size;
} BitWriter;

struct Deflater {
  uint16_t last_seen[1 << HASH_BITS]; /* Where four bytes were, modulo 65,536. */
  uint16_t position;                  /* Of the next block, likewise. */
  BitWriter pending;
  uint32_t literal_counts[LITERAL_SYMBOLS], distance_counts[DISTANCE_SYMBOLS];
  HuffmanCode literal_codes[LITERAL_SYMBOLS], distance_codes[DISTANCE_SYMBOLS];
  Match matches[DEFLATE_BLOCK_SIZE / SHORTEST_MATCH + 1]; /* The last has the length 0. */
};

/* A length or a distance is a symbol, and further bits that follow its code. */
typedef struct {
  unsigned symbol, extra, extra_size;
} Ranged;

/* Each power of two is divided among 2^`precision` symbols. */
static inline Ranged ranged(unsigned value, unsigned precision, unsigned first_symbol) {
  unsigned size = 31 - (unsigned)__builtin_clz(value | 1U << precision) - precision;
  return (Ranged){first_symbol + (size << precision) + (value >> size), value & ((1U << size) - 1),
                  size};
}

static inline Ranged length_of(Match match) {
  return ranged(match.length - 3U, 2, END_OF_BLOCK + 1);
}
static inline Ranged distance_of(Match match) { return ranged(match.distance - 1U, 1, 0); }

Deflater *deflater_create(Context *context) {
  Deflater *deflater = memory_resize(context, NULL, 1, sizeof *deflater);
  if (deflater) memset(deflater, 0, offsetof(Deflater, matches));
  return deflater;
}

static inline size_t common_length(const uint8_t *a, const uint8_t *b, size_t most) {
  size_t length = SHORTEST_MATCH;
  for (; length + 8 <= most; length += 8) {
    uint64_t difference = load_u64(a + length) ^ load_u64(b + length);
    if (difference) return length + (size_t)__builtin_ctzll(difference) / 8;
  }
  return length;
}

LOOP_BODY static void find_matches(Deflater *deflater, Bytes text, size_t start) {
  const uint8_t *data = text.data;
  size_t shift = deflater->position - start;
  Match *match = deflater->matches;
  size_t matched_to = start;
  size_t at = start;
  while (at + SHORTEST_MATCH <= text.size) {
    uint32_t word = load_u32(data + at);
    uint16_t *seen = &deflater->last_seen[word * 0x9e3779b1U >> (32 - HASH_BITS)];
    size_t distance = (uint16_t)(at + shift - *seen);
    *seen = (uint16_t)(at + shift);
    /* One test decides, since two would each be hard to guess. */
    size_t back = distance & -(size_t)(distance <= MIN(at, DEFLATE_WINDOW));
    if ((load_u32(data + at - back) ^ word) | (back == 0)) {
      deflater->literal_counts[word & 0xff]++;
      at++;
      continue;
    }
    size_t length = common_length(data + at, data + at - back, MIN(text.size - at, LONGEST_MATCH));
    *match = (Match){(uint32_t)(at - matched_to), (uint16_t)length, (uint16_t)back};
    deflater->literal_counts[length_of(*match).symbol]++;
    deflater->distance_counts[distance_of(*match++).symbol]++;
    matched_to = at += length;
  }
  for (; at < text.size; at++) deflater->literal_counts[data[at]]++;
  *match = (Match){(uint32_t)(at - matched_to), 0, 0};
  deflater->position = (uint16_t)(at + shift);
}

/* It touches a whole word. */
static inline void put_bits(BitWriter *writer, uint64_t bits, unsigned size) {
  writer->bits |= bits << writer->size;
  writer->size += size;
  memcpy(writer->at, &writer->bits, sizeof writer->bits);
  writer->at += writer->size / 8;
  writer->bits >>= writer->size & ~7U;
  writer->size &= 7;
}

static inline void put_ranged(BitWriter *writer, const HuffmanCode *codes, Ranged value) {
  HuffmanCode code = codes[value.symbol];
  put_bits(writer, code.bits | value.extra << code.size, code.size + value.extra_size);
}

/* Each code's size is sent in four bits. Packing those too would save a thousandth. */
static void put_codes(Deflater *deflater, bool is_last) {
  enum { OWN_CODES = 2, SIZE_SYMBOLS = 19, REPEAT_SYMBOLS = 3, SIZE_BITS = 4 };
  BitWriter *writer = &deflater->pending;
  put_bits(writer, OWN_CODES << 1 | is_last, 3);
  put_bits(writer, LITERAL_SYMBOLS - 257, 5);
  put_bits(writer, DISTANCE_SYMBOLS - 1, 5);
  put_bits(writer, SIZE_SYMBOLS - 4, 4);
  for (int i = 0; i < SIZE_SYMBOLS; i++) put_bits(writer, i < REPEAT_SYMBOLS ? 0 : SIZE_BITS, 3);
  for (int i = 0; i < LITERAL_SYMBOLS; i++)
    put_bits(writer, reverse_bits(deflater->literal_codes[i].size, SIZE_BITS), SIZE_BITS);
  for (int i = 0; i < DISTANCE_SYMBOLS; i++)
    put_bits(writer, reverse_bits(deflater->distance_codes[i].size, SIZE_BITS), SIZE_BITS);
}

LOOP_BODY static void put_matches(Deflater *deflater, const uint8_t *data) {
  BitWriter writer = deflater->pending;
  const HuffmanCode *codes = deflater->literal_codes;
  for (const Match *next = deflater->matches;; next++) {
    Match match = *next;
    for (const uint8_t *end = data + match.literals_before; data < end; data++)
      put_bits(&writer, codes[*data].bits, codes[*data].size);
    if (match.length == 0) break;
    put_ranged(&writer, codes, length_of(match));
    put_ranged(&writer, deflater->distance_codes, distance_of(match));
    data += match.length;
  }
  put_bits(&writer, codes[END_OF_BLOCK].bits, codes[END_OF_BLOCK].size);
  deflater->pending = writer;
}

void deflater_put_block(Deflater *deflater, Bytes text, size_t start, bool is_last, Buffer *out) {
  /* A literal takes at most 15 bits, and a match of four bytes or more at most 48. */
  enum { MOST_BYTES_PER_BYTE = 2, ROOM_FOR_CODES = 256 };
  assert(start <= text.size && text.size - start <= DEFLATE_BLOCK_SIZE);
  memset(deflater->literal_counts, 0, sizeof deflater->literal_counts);
  memset(deflater->distance_counts, 0, sizeof deflater->distance_counts);
  deflater->literal_counts[END_OF_BLOCK] = 1;
  find_matches(deflater, text, start);

  Context *context = out->context;
  uint8_t *room = buffer_room(out, (text.size - start) * MOST_BYTES_PER_BYTE + ROOM_FOR_CODES);
  if (!room ||
      !huffman_build(context, deflater->literal_counts, LITERAL_SYMBOLS, deflater->literal_codes) ||
      !huffman_build(context, deflater->distance_counts, DISTANCE_SYMBOLS,
                     deflater->distance_codes)) {
    return;
  }
  deflater->pending.at = room;
  put_codes(deflater, is_last);
  put_matches(deflater, text.data + start);
  if (is_last) put_bits(&deflater->pending, 0, -deflater->pending.size & 7);
  out->size += (size_t)(deflater->pending.at - room);
}
