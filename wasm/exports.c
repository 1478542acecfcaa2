/* The calls that JavaScript cannot make directly, since they take a struct or a callback.
 * cmake/module.cmake exports the rest of tracedrop.h as it is. */
#include <stdlib.h>

#include "pprof/gzip_writer.h"
#include "tracedrop.h"

#ifdef __wasm__
#include <malloc.h>
#define HOST_IMPORT(name) __attribute__((import_module("host"), import_name(name)))
#else
#define HOST_IMPORT(name)
#endif

HOST_IMPORT("write") bool host_write(void *user, const uint8_t *bytes, size_t size);

TdTrace *td_wasm_create(uint64_t memory_budget);
TdCode td_wasm_query(TdTrace *trace, const char *query, const char *options);

/* Compresses an uncompressed pprof into the bytes that the query would have given. It lasts as long
 * as the instance. */
typedef struct {
  Context context;
  Output output;
  GzipWriter writer;
} Gzip;

Gzip *td_wasm_gzip_open(void);
/* A `size` of 0 ends the stream. Returns false once anything has failed. */
bool td_wasm_gzip(Gzip *gzip, const uint8_t *bytes, size_t size);

TdTrace *td_wasm_create(uint64_t memory_budget) {
#ifdef __wasm__
  /* Each growth of the memory can cost the engine a garbage collection, so grow in big steps. */
  mallopt(M_GRANULARITY, 32 << 20);
#endif
  const TdSettings settings = {.memory_budget = memory_budget};
  return td_create(&settings);
}

TdCode td_wasm_query(TdTrace *trace, const char *query, const char *options) {
  return td_query(trace, query, options, host_write, NULL);
}

Gzip *td_wasm_gzip_open(void) {
  Gzip *gzip = calloc(1, sizeof *gzip);
  if (!gzip) return NULL;
  gzip->output = (Output){{.context = &gzip->context}, host_write};
  gzip_writer_open(&gzip->writer, &gzip->output);
  return gzip;
}

bool td_wasm_gzip(Gzip *gzip, const uint8_t *bytes, size_t size) {
  if (size) {
    buffer_append(&gzip->writer.plain, (Bytes){bytes, size});
    gzip_writer_drain(&gzip->writer);
  } else {
    gzip_writer_close(&gzip->writer);
    output_flush(&gzip->output);
  }
  return context_ok(&gzip->context);
}
