/* A copy of /proc/kallsyms, or a System.map, which names a Linux kernel's frames. */
#include "base/kallsyms_text.h"
#include "base/sort.h"
#include "symbols/reader.h"

enum { PAGE_BYTES = 4096 };

typedef struct {
  uint64_t address;
  size_t name_at;   /* In `names`. */
  size_t name_size; /* 0: it is not code, and only ends the symbol before it. */
  bool is_in_module;
} KernelSymbol;

typedef struct {
  Lookup *lookup;
  ModuleId kernel;
  Bytes anchor;
  uint64_t anchor_address; /* In this file. */
  VEC(KernelSymbol) symbols;
  Buffer names;
} Kallsyms;

static bool sniff(Bytes text) {
  KallsymsLine line;
  return kallsyms_parse_line(text, &line);
}

static void *begin(Lookup *lookup) {
  const Trace *trace = lookup->trace;
  ModuleId kernel = 0;
  for (ModuleId id = 1; id < trace->modules.count && !kernel; id++) {
    if (bytes_is(trace_text(trace, trace->modules.items[id].name), "[kernel.kallsyms]"))
      kernel = id;
  }
  if (!kernel) {
    lookup->is_unmatched = true;
    lookup_refuse(lookup, "lists a Linux kernel's symbols, but the trace has no use for them.");
    return NULL;
  }
  Kallsyms *file = NEW(trace->context, Kallsyms, 1);
  if (!file) return NULL;
  *file = (Kallsyms){lookup, kernel, trace_text(trace, trace->modules.items[kernel].anchor_symbol),
                     .names.context = trace->context};
  return file;
}

static void read_line(void *reader, Bytes text) {
  Kallsyms *file = reader;
  KallsymsLine line;
  if (!kallsyms_parse_line(text, &line) || !line.address) return;
  if (!line.is_in_module && bytes_equal(line.name, file->anchor))
    file->anchor_address = line.address;
  Bytes name = line.is_code && !bytes_is(line.name, "_etext") ? line.name : NO_BYTES;
  VEC_PUSH(file->names.context, &file->symbols,
           (KernelSymbol){line.address, file->names.size, name.size, line.is_in_module});
  buffer_append(&file->names, name);
}

/* Of several at one address the last is used, as perf does, and code comes last. */
static int compare_symbols(const void *a, const void *b, const void *user) {
  (void)user;
  const KernelSymbol *left = a;
  const KernelSymbol *right = b;
  return left->address != right->address ? COMPARE(left->address, right->address)
                                         : COMPARE(left->name_size > 0, right->name_size > 0);
}

static bool add_shift(void *shift, const Module *module, uint64_t *address) {
  (void)module;
  *address += *(const uint64_t *)shift;
  return true;
}

/* A symbol lasts until the next. */
static void name_addresses(const Kallsyms *file, bool with_modules) {
  Lookup *lookup = file->lookup;
  const KernelSymbol *symbol = file->symbols.items;
  const KernelSymbol *last = symbol + file->symbols.count - 1;
  for (uint32_t i = lookup_first_from(lookup, symbol->address); i < lookup->addresses.count; i++) {
    uint64_t address = lookup->addresses.items[i].address;
    while (symbol < last && symbol[1].address <= address) symbol++;
    if (symbol == last && address - symbol->address >= PAGE_BYTES) return;
    if (symbol->is_in_module && !with_modules) continue;
    Bytes name =
        bytes_first(bytes_from(buffer_bytes(&file->names), symbol->name_at), symbol->name_size);
    lookup_name(lookup, i, &(SourceLine){.function = trace_string(lookup->trace, name)}, 1);
  }
}

/* The kernel moves by whole pages at each boot. Its modules move too, each on its own. */
static void finish(void *reader) {
  Kallsyms *file = reader;
  Lookup *lookup = file->lookup;
  const Trace *trace = lookup->trace;
  if (!file->symbols.count) {
    lookup_refuse(lookup,
                  "has only zeros for addresses, as the kernel hid them. Copy it again as root: "
                  "sudo cat /proc/kallsyms > kallsyms");
    return;
  }
  uint64_t recorded = trace->modules.items[file->kernel].anchor_address;
  bool is_anchored = recorded && file->anchor_address;
  uint64_t shift = is_anchored ? file->anchor_address - recorded : 0;
  if (shift % PAGE_BYTES) {
    lookup_refuse(lookup, "is of another kernel than the one that the trace was recorded on.");
    return;
  }
  if (shift) {
    lookup_warn(lookup,
                "is of another boot than the trace. Its names are right only if the kernel is the "
                "same build, and kernel modules stay unnamed.");
  } else if (!is_anchored) {
    lookup_warn(lookup,
                "cannot be checked against the trace. Its names are right only if it was copied "
                "during the same boot.");
  }
  for (ModuleId id = 1; id < trace->modules.count; id++) {
    const Module *module = &trace->modules.items[id];
    if (id == file->kernel || (!shift && module->addressing == ADDRESS_ABSOLUTE && !module->pid))
      lookup_select(lookup, id);
  }
  lookup_collect(lookup, add_shift, &shift);
  VEC_SORT(trace->context, &file->symbols, compare_symbols, NULL);
  name_addresses(file, !shift);
}

static void destroy(void *reader) {
  Kallsyms *file = reader;
  Context *context = file->names.context;
  VEC_FREE(context, &file->symbols);
  buffer_free(&file->names);
  memory_free(context, file);
}

const SymbolReader kallsyms_reader = {
    .sniff = sniff, .begin = begin, .read_line = read_line, .finish = finish, .destroy = destroy};
