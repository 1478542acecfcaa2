/* Runs readers over the symbol files within one file that the host gives. */
#ifndef TD_INPUT_SYMBOL_IMPORT_H
#define TD_INPUT_SYMBOL_IMPORT_H

#include "symbols/reader.h"
#include "unpack/stream.h"

typedef struct SymbolFile SymbolFile;

/* Start with `SymbolImport import = {.trace = trace}`. A file that is refused does not fail the
 * context, since others may be of use. */
typedef struct {
  Trace *trace;
  VEC(SymbolFile *) files;
  SymbolFile *by_ranges;
  uint64_t held_size;
  uint32_t used_count;
  StringId refusal;       /* Why the first file that was of no use was not. */
  VEC(StringId) problems; /* The same for all but those that are merely for other modules. */
} SymbolImport;

/* A stream for one file, or NULL. Before the trace is complete, the file is held until it is. */
Stream *symbol_import_open(SymbolImport *import, SymbolFormat format, Bytes name, Bytes head);

/* Reads a binary file by ranges in place of a stream. `head` is its start. */
void symbol_import_open_ranges(SymbolImport *import, SymbolFormat format, Bytes name, uint64_t size,
                               Bytes head);
size_t symbol_import_wanted(const SymbolImport *import, TdRange *ranges, size_t most);
void symbol_import_feed(SymbolImport *import, uint64_t offset, Bytes data);

/* Reads the files that were held, if there is a trace by now. */
void symbol_import_finish(SymbolImport *import);
/* Names the frames, unless the context has failed, and frees everything. */
void symbol_import_commit(SymbolImport *import);

#endif
