#include "pprof/gzip_writer.h"

#include <zlib.h>

#include "unpack/inflater.h"

enum { BLOCK_SIZE = 128 << 10, GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };

void gzip_writer_open(GzipWriter *writer, Output *output) {
  Context *context = output->buffer.context;
  *writer = (GzipWriter){{.context = context}, output, NEW(context, z_stream, 1)};
  if (!writer->zlib) return;
  *writer->zlib = (z_stream){.zalloc = zlib_allocate, .zfree = zlib_free, .opaque = context};
  /* Compressing is much of a large export's time, and a profile shrinks well at any level. */
  if (deflateInit2(writer->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    context_fail(context, TD_NO_MEMORY, "zlib could not start.");
  }
}

void gzip_writer_open_uncompressed(GzipWriter *writer, Output *output) {
  *writer = (GzipWriter){{.context = output->buffer.context}, output};
}

static void write_block(GzipWriter *writer, Bytes block, int flush) {
  z_stream *zlib = writer->zlib;
  Buffer *packed = &writer->output->buffer;
  if (!context_ok(packed->context)) return;
  if (!zlib) {
    output_write(writer->output, block);
    return;
  }
  zlib->next_in = block.data;
  zlib->avail_in = (uInt)block.size;
  do {
    zlib->next_out = buffer_room(packed, BLOCK_SIZE);
    if (!zlib->next_out) break;
    zlib->avail_out = BLOCK_SIZE;
    deflate(zlib, flush);
    packed->size += BLOCK_SIZE - zlib->avail_out;
    output_flush_if_full(writer->output);
  } while (zlib->avail_out == 0);
}

/* zlib is given blocks of one size, so that what it writes cannot depend on how the bytes came. */
void gzip_writer_drain(GzipWriter *writer) {
  if (writer->plain.size < BLOCK_SIZE) return;
  Bytes rest = buffer_bytes(&writer->plain);
  for (; rest.size >= BLOCK_SIZE; rest = bytes_from(rest, BLOCK_SIZE))
    write_block(writer, bytes_first(rest, BLOCK_SIZE), Z_NO_FLUSH);
  memmove(writer->plain.data, rest.data, rest.size);
  writer->plain.size = rest.size;
}

GzipSizes gzip_writer_sizes(const GzipWriter *writer) {
  return (GzipSizes){writer->zlib->total_in, writer->zlib->total_out};
}

void gzip_writer_free(GzipWriter *writer) {
  if (writer->zlib) deflateEnd(writer->zlib);
  memory_free(writer->plain.context, writer->zlib);
  buffer_free(&writer->plain);
  writer->zlib = NULL;
}

void gzip_writer_close(GzipWriter *writer) {
  gzip_writer_drain(writer);
  write_block(writer, buffer_bytes(&writer->plain), Z_FINISH);
  gzip_writer_free(writer);
}
