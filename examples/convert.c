/* Converts a trace to a gzipped pprof:
 *
 *   convert TRACE [OPTIONS_JSON] > profile.pb.gz
 */
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier): traces pass 2 GB. */

#include <stdio.h>
#include <stdlib.h>
#include <tracedrop.h>

static bool write_to(void *stream, const uint8_t *bytes, size_t size) {
  return fwrite(bytes, 1, size, stream) == size;
}

static TdCode read_file(TdTrace *trace, const char *name, FILE *file, uint64_t file_size) {
  static uint8_t buffer[1 << 17];
  TdRange range;
  TdCode code = td_begin(trace, name, file_size, NULL);
  while (code == TD_OK && td_wanted(trace, &range, 1)) {
    if (fseeko(file, (off_t)range.offset, SEEK_SET) != 0) break;
    size_t size = fread(buffer, 1, range.size < sizeof buffer ? range.size : sizeof buffer, file);
    if (size == 0) break;
    code = td_feed(trace, range.offset, buffer, size);
  }
  return code == TD_OK ? td_finish(trace) : code;
}

static bool convert(const char *name, FILE *file, const char *options) {
  off_t size = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : -1;
  TdTrace *trace = size < 0 ? NULL : td_create(NULL);
  TdCode code = trace ? read_file(trace, name, file, (uint64_t)size) : TD_BAD_INPUT;
  if (!trace || ferror(file)) {
    perror(name);
    code = TD_BAD_INPUT;
  } else {
    if (code == TD_OK) code = td_query(trace, "pprof", options, write_to, stdout);
    if (code != TD_OK) fprintf(stderr, "%s\n", td_error(trace));
  }
  if (trace) td_destroy(trace);
  return code == TD_OK;
}

int main(int argc, char **argv) {
  if (argc < 2 || argc > 3) {
    fputs("usage: convert TRACE [OPTIONS_JSON] > profile.pb.gz\n", stderr);
    return 2;
  }
  FILE *file = fopen(argv[1], "rb");
  if (!file) {
    perror(argv[1]);
    return EXIT_FAILURE;
  }
  bool converted = convert(argv[1], file, argc == 3 ? argv[2] : NULL);
  fclose(file);
  return converted && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
