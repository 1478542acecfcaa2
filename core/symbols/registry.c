#include "symbols/reader.h"

extern const SymbolReader pdb_reader;
extern const SymbolReader elf_reader;
extern const SymbolReader breakpad_reader;
extern const SymbolReader kallsyms_reader;
extern const SymbolReader perf_map_reader;

/* Formats with a magic number come before those that are known by their shape. */
static const SymbolReader *const readers[] = {
    &pdb_reader, &elf_reader, &breakpad_reader, &kallsyms_reader, &perf_map_reader,
};

const SymbolReader *symbol_reader_for(Bytes head) {
  for (size_t i = 0; i < COUNT_OF(readers); i++) {
    if (readers[i]->sniff(head)) return readers[i];
  }
  return NULL;
}
