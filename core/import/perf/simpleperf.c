/* The symbol tables that simpleperf embeds, which name frames without any symbol file. */
#include "base/kallsyms_text.h"
#include "base/proto_reader.h"
#include "base/sort.h"
#include "import/perf/perf.h"

static void add_symbol(Perf *perf, uint64_t address, uint64_t size, Bytes name) {
  PerfSymbol symbol = {address, (uint32_t)MIN(size, UINT32_MAX), trace_string(perf->trace, name)};
  VEC_PUSH(perf->context, &perf->symbols, symbol);
}

static int compare_symbols(const void *a, const void *b, const void *user) {
  (void)user;
  return COMPARE(((const PerfSymbol *)a)->address, ((const PerfSymbol *)b)->address);
}

/* The table's symbols are those added since `table.first`. Returns its number. */
static uint32_t add_table(Perf *perf, PerfTable table) {
  table.end = perf->symbols.count;
  if (table.end > table.first) {
    sort_stable(perf->context, perf->symbols.items + table.first, table.end - table.first,
                sizeof(PerfSymbol), compare_symbols, NULL);
  }
  return VEC_PUSH(perf->context, &perf->tables, table) ? perf->tables.count : 0;
}

static void add_file(Perf *perf, Bytes path, PerfTable table) {
  map_set(perf->context, &perf->table_by_path, trace_string(perf->trace, path),
          add_table(perf, table));
}

bool simpleperf_read_files(Perf *perf, Bytes content) {
  Cursor files = cursor_over(content);
  while (cursor_left(&files) && context_ok(perf->context)) {
    Cursor file = cursor_over(cursor_bytes(&files, cursor_u32(&files)));
    Bytes path = cursor_cstring(&file);
    PerfTable table = {.type = cursor_u32(&file), .first = perf->symbols.count};
    table.lowest_address = cursor_u64(&file);
    for (uint32_t left = cursor_u32(&file); left && !file.overrun; left--) {
      uint64_t address = cursor_u64(&file);
      uint32_t size = cursor_u32(&file);
      add_symbol(perf, address, size, cursor_cstring(&file));
    }
    if (file.overrun) return false;
    table.lowest_offset = cursor_left(&file) >= 8 ? cursor_u64(&file) : UINT64_MAX;
    add_file(perf, path, table);
  }
  return true;
}

/* Field `number` of a message, which is 0 and empty if it is left out. */
static ProtoField field_of(Bytes bytes, uint32_t number) {
  Cursor message = cursor_over(bytes);
  for (ProtoField field; proto_next(&message, &field);) {
    if (field.number == number) return field;
  }
  return (ProtoField){.bytes = NO_BYTES};
}

bool simpleperf_read_proto_files(Perf *perf, Bytes content) {
  enum { PATH = 1, TYPE = 2, LOWEST_ADDRESS = 3, SYMBOL = 4, ELF = 6, KERNEL_MODULE = 7 };
  enum { SYMBOL_ADDRESS = 1, SYMBOL_SIZE = 2, SYMBOL_NAME = 3, OFFSET = 1 };
  Cursor files = cursor_over(content);
  while (cursor_left(&files) && context_ok(perf->context)) {
    Cursor file = cursor_over(cursor_bytes(&files, cursor_u32(&files)));
    Bytes path = NO_BYTES;
    PerfTable table = {.first = perf->symbols.count};
    for (ProtoField field; proto_next(&file, &field);) {
      if (field.number == PATH) path = field.bytes;
      if (field.number == TYPE) table.type = (uint32_t)field.value;
      if (field.number == LOWEST_ADDRESS) table.lowest_address = field.value;
      if (field.number == ELF || field.number == KERNEL_MODULE)
        table.lowest_offset = field_of(field.bytes, OFFSET).value;
      if (field.number == SYMBOL) {
        add_symbol(perf, field_of(field.bytes, SYMBOL_ADDRESS).value,
                   field_of(field.bytes, SYMBOL_SIZE).value,
                   field_of(field.bytes, SYMBOL_NAME).bytes);
      }
    }
    if (file.overrun || files.overrun) return false;
    add_file(perf, path, table);
  }
  return true;
}

void simpleperf_read_kallsyms(Perf *perf, Bytes text) {
  PerfTable table = {.type = TABLE_KERNEL, .first = perf->symbols.count};
  perf->is_simpleperf = true;
  while (text.size && context_ok(perf->context)) {
    KallsymsLine line;
    /* Each lasts until the next. */
    if (kallsyms_parse_line(bytes_line(&text), &line) && line.is_code && line.address)
      add_symbol(perf, line.address, UINT32_MAX, line.name);
  }
  perf->kallsyms_table = add_table(perf, table);
}

StringId simpleperf_symbol_at(const Perf *perf, uint32_t table, uint64_t address) {
  if (!table) return 0;
  uint32_t first = perf->tables.items[table - 1].first;
  uint32_t low = first;
  for (uint32_t high = perf->tables.items[table - 1].end; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (perf->symbols.items[middle].address <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == first) return 0;
  const PerfSymbol *symbol = &perf->symbols.items[low - 1];
  return address - symbol->address < symbol->size ? symbol->name : 0;
}

static StringId name_of(const Perf *perf, const Frame *frame) {
  const Module *module = &perf->trace->modules.items[frame->module];
  uint32_t number = map_get(&perf->table_by_module, frame->module);
  uint64_t address = frame->address;
  if (number && module->addressing == ADDRESS_FILE_OFFSET) {
    const PerfTable *table = &perf->tables.items[number - 1];
    if (table->type == TABLE_ELF) address += table->lowest_address - table->lowest_offset;
  }
  StringId name = simpleperf_symbol_at(perf, number, address);
  bool is_kernel = frame->module && module->addressing == ADDRESS_ABSOLUTE && !module->pid;
  return name || !is_kernel ? name : simpleperf_symbol_at(perf, perf->kallsyms_table, address);
}

void simpleperf_name_frames(Perf *perf) {
  for (FrameId id = 1; perf->tables.count && id < perf->trace->frames.count; id++) {
    Frame *frame = trace_frame(perf->trace, id);
    if (!frame->recorded.function) frame->recorded.function = name_of(perf, frame);
  }
}
