/* Something that takes a file's bytes from first to last. Unpackers are streams that feed others.
 */
#ifndef TD_UNPACK_STREAM_H
#define TD_UNPACK_STREAM_H

#include "base/bytes.h"
#include "base/context.h"

typedef struct Stream Stream;
struct Stream {
  void (*write)(Stream *stream, Bytes chunk);
  /* Ends the stream and frees it. After a failure of the context it only frees. */
  void (*close)(Stream *stream);
  bool satisfied; /* It has no use for more bytes. */
};

static inline void stream_write(Stream *stream, Bytes chunk) {
  if (stream && !stream->satisfied && chunk.size) stream->write(stream, chunk);
}

static inline void stream_close(Stream **stream) {
  if (*stream) (*stream)->close(*stream);
  *stream = NULL;
}

/* Where a container sends what it holds. It outlives the container. */
typedef struct Unpacked Unpacked;
struct Unpacked {
  Context *context;
  /* A stream for one file, or NULL to pass over it. `name` is empty where the container has none.
   */
  Stream *(*open)(Unpacked *unpacked, Bytes name);
  /* A sentence on what could not be unpacked. It comes before the file in question is closed. */
  void (*report)(Unpacked *unpacked, const char *problem);
};

void unpacked_report(Unpacked *unpacked, const char *format, ...) PRINTF_LIKE(2);

#endif
