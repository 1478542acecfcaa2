/* Compresses with zlib on the way to an Output. The same bytes in always give the same bytes out.
 */
#ifndef TD_PPROF_GZIP_WRITER_H
#define TD_PPROF_GZIP_WRITER_H

#include "base/output.h"

typedef struct {
  Buffer plain; /* Append here, and call gzip_writer_drain now and then. */
  Output *output;
  struct z_stream_s *zlib;
} GzipWriter;

void gzip_writer_open(GzipWriter *writer, Output *output);
/* Passes the bytes on as they are, for a host that compresses them on another thread. */
void gzip_writer_open_uncompressed(GzipWriter *writer, Output *output);
void gzip_writer_drain(GzipWriter *writer);
/* The bytes that zlib has taken and given so far. */
typedef struct {
  uint64_t plain, packed;
} GzipSizes;
GzipSizes gzip_writer_sizes(const GzipWriter *writer);
/* Frees a writer that is not to be closed. After gzip_writer_close it does nothing. */
void gzip_writer_free(GzipWriter *writer);
/* Writes the rest, unless the context has failed, and frees the writer. */
void gzip_writer_close(GzipWriter *writer);

#endif
