#include "export/gzip_writer.h"

#include <zlib.h>

void gzip_writer_open(GzipWriter *writer, Output *output) {
  Context *context = output->buffer.context;
  *writer = (GzipWriter){{.context = context}, output, deflater_create(context)};
  /* Deflate, with no name or date, at its quickest, from no system in particular. */
  buffer_append(&output->buffer, BYTES("\x1f\x8b\x08\0\0\0\0\0\x04\xff"));
}

static void put_block(GzipWriter *writer, size_t size, bool is_last) {
  Bytes text = bytes_first(buffer_bytes(&writer->plain), writer->compressed + size);
  deflater_put_block(writer->deflater, text, writer->compressed, is_last, &writer->output->buffer);
  writer->checksum = (uint32_t)crc32_z(writer->checksum, text.data + writer->compressed, size);
  writer->total_size += (uint32_t)size;
  writer->compressed += size;
  output_flush_if_full(writer->output);
}

void gzip_writer_drain(GzipWriter *writer) {
  Buffer *plain = &writer->plain;
  if (plain->size - writer->compressed < DEFLATE_BLOCK_SIZE) return;
  while (plain->size - writer->compressed >= DEFLATE_BLOCK_SIZE && context_ok(plain->context))
    put_block(writer, DEFLATE_BLOCK_SIZE, false);
  if (!context_ok(plain->context)) {
    plain->size = writer->compressed = 0;
    return;
  }
  size_t forgotten = writer->compressed - DEFLATE_WINDOW;
  plain->size -= forgotten;
  writer->compressed = DEFLATE_WINDOW;
  memmove(plain->data, plain->data + forgotten, plain->size);
}

void gzip_writer_close(GzipWriter *writer) {
  Context *context = writer->plain.context;
  gzip_writer_drain(writer);
  if (context_ok(context)) put_block(writer, writer->plain.size - writer->compressed, true);
  const uint32_t trailer[] = {writer->checksum, writer->total_size};
  buffer_append(&writer->output->buffer, (Bytes){(const uint8_t *)trailer, sizeof trailer});
  memory_free(context, writer->deflater);
  buffer_free(&writer->plain);
}
