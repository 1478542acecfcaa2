/* Our own deflate, read back by zlib, which also checks the trailer's checksum and size. */
#include "export/gzip_writer.h"

#include <zlib.h>

#include "base/hash.h"
#include "export/huffman.h"
#include "support/check.h"

enum { LONGEST = 3 * DEFLATE_BLOCK_SIZE + 1000 };

static bool keep(void *buffer, const uint8_t *bytes, size_t size) {
  buffer_append(buffer, (Bytes){bytes, size});
  return true;
}

static void compress_in_pieces(Bytes text, size_t piece, Buffer *packed) {
  Context context = {0};
  Output output = {{.context = &context}, keep, buffer_reset(packed)};
  GzipWriter writer;
  gzip_writer_open(&writer, &output);
  for (; text.size; text = bytes_from(text, piece)) {
    buffer_append(&writer.plain, bytes_first(text, piece));
    gzip_writer_drain(&writer);
  }
  gzip_writer_close(&writer);
  output_flush(&output);
  buffer_free(&output.buffer);
  CHECK(context_ok(&context));
  CHECK_INT(context.memory_used, 0);
}

/* Returns the compressed size. */
static size_t check_round_trip(const uint8_t *data, size_t size) {
  static uint8_t unpacked[LONGEST];
  Context context = {0};
  Buffer whole = {.context = &context};
  Buffer pieces = {.context = &context};
  compress_in_pieces((Bytes){data, size}, SIZE_MAX, &whole);
  compress_in_pieces((Bytes){data, size}, 999, &pieces);
  CHECK(bytes_equal(buffer_bytes(&whole), buffer_bytes(&pieces)));

  z_stream zlib = {.next_in = whole.data,
                   .avail_in = (uInt)whole.size,
                   .next_out = unpacked,
                   .avail_out = sizeof unpacked};
  CHECK_INT(inflateInit2(&zlib, MAX_WBITS + 16), Z_OK);
  CHECK_INT(inflate(&zlib, Z_FINISH), Z_STREAM_END);
  CHECK_INT(zlib.avail_in, 0);
  CHECK(bytes_equal((Bytes){unpacked, zlib.total_out}, (Bytes){data, size}));
  inflateEnd(&zlib);
  buffer_free(&whole);
  buffer_free(&pieces);
  return zlib.total_in;
}

static uint8_t text[LONGEST];

static void fill_with_noise(void) {
  for (size_t i = 0; i < LONGEST; i++) text[i] = (uint8_t)hash_u64(i + 1);
}

static void test_sizes_around_the_edges(void) {
  for (size_t i = 0; i < LONGEST; i++) text[i] = (uint8_t)(hash_u64(i / 3 % 500) % 5);
  for (size_t size = 0; size < 300; size++) check_round_trip(text, size);
  for (size_t size = DEFLATE_BLOCK_SIZE - 4; size <= DEFLATE_BLOCK_SIZE + 4; size++)
    check_round_trip(text, size);
}

static void test_noise_hardly_grows(void) {
  fill_with_noise();
  CHECK(check_round_trip(text, LONGEST) < LONGEST + LONGEST / 200);
}

/* Only the first period is noise, as long as it fits into the window. */
static void test_repeats_at_each_distance(void) {
  static const size_t periods[] = {
      1, 2, 3, 5, 257, 258, 5000, DEFLATE_WINDOW, DEFLATE_WINDOW + 1, 65536};
  for (size_t i = 0; i < COUNT_OF(periods); i++) {
    fill_with_noise();
    for (size_t at = periods[i]; at < LONGEST; at++) text[at] = text[at - periods[i]];
    size_t size = check_round_trip(text, LONGEST);
    CHECK(periods[i] > DEFLATE_WINDOW ? size > LONGEST / 2 : size < periods[i] + LONGEST / 8);
  }
}

static void test_matches_of_each_length(void) {
  fill_with_noise();
  size_t at = 1000;
  for (size_t length = 3; length <= 600; at += length++ + 7)
    memcpy(text + at, text + at - 700, length);
  check_round_trip(text, LONGEST);
}

/* Fibonacci counts give the deepest tree, which here would have 29 levels. */
static void test_codes_are_limited_and_complete(void) {
  Context context = {0};
  uint32_t counts[30] = {1, 1};
  HuffmanCode codes[30];
  for (size_t i = 2; i < COUNT_OF(counts); i++) counts[i] = counts[i - 1] + counts[i - 2];
  CHECK(huffman_build(&context, counts, COUNT_OF(counts), codes));
  uint32_t space = 0;
  for (size_t i = 0; i < COUNT_OF(codes); i++) {
    CHECK(codes[i].size >= 1 && codes[i].size <= HUFFMAN_MAX_BITS);
    space += 1U << (HUFFMAN_MAX_BITS - codes[i].size);
  }
  CHECK_INT(space, 1 << HUFFMAN_MAX_BITS);
}

int main(void) {
  test_sizes_around_the_edges();
  test_noise_hardly_grows();
  test_repeats_at_each_distance();
  test_matches_of_each_length();
  test_codes_are_limited_and_complete();
  return 0;
}
