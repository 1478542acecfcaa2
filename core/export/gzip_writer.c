#include "export/gzip_writer.h"

#include "unpack/inflater.h"

enum { PIECE_SIZE = 128 << 10, GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };

void gzip_writer_open(GzipWriter *writer, Output *output) {
  Context *context = output->buffer.context;
  *writer = (GzipWriter){.plain.context = context,
                         .output = output,
                         .zlib = {.zalloc = zlib_allocate, .zfree = zlib_free, .opaque = context}};
  writer->is_open = deflateInit2(&writer->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                                 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
  if (!writer->is_open) context_fail(context, TD_NO_MEMORY, "zlib could not start.");
}

static void compress_plain(GzipWriter *writer, int flush) {
  z_stream *zlib = &writer->zlib;
  zlib->next_in = writer->plain.data;
  zlib->avail_in = (uInt)writer->plain.size;
  writer->plain.size = 0;
  do {
    zlib->next_out = buffer_room(&writer->output->buffer, PIECE_SIZE);
    if (!context_ok(writer->plain.context)) return;
    zlib->avail_out = PIECE_SIZE;
    deflate(zlib, flush);
    writer->output->buffer.size += PIECE_SIZE - zlib->avail_out;
    output_flush_if_full(writer->output);
  } while (zlib->avail_out == 0);
}

void gzip_writer_drain(GzipWriter *writer) {
  if (writer->plain.size >= PIECE_SIZE) compress_plain(writer, Z_NO_FLUSH);
}

void gzip_writer_close(GzipWriter *writer) {
  compress_plain(writer, Z_FINISH);
  if (writer->is_open) deflateEnd(&writer->zlib);
  buffer_free(&writer->plain);
}
