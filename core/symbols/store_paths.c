#include "symbols/store_paths.h"

#include "base/guid.h"

#include <stdio.h>

enum { LONGEST_NAME = 200, LONGEST_ID = 128, LONGEST_PATH = 2 * LONGEST_NAME + LONGEST_ID + 32 };
enum { SHORTEST_ID = 8 };

typedef struct {
  StorePathVisitor visit;
  void *user;
} Visitor;

static void put(const Visitor *to, const char *layout, const char *format, ...) PRINTF_LIKE(3);
static void put(const Visitor *to, const char *layout, const char *format, ...) {
  char path[LONGEST_PATH];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(path, sizeof path, format, arguments);
  va_end(arguments);
  to->visit(to->user, layout, bytes_of(path));
}

/* In any folder, and with any extension, Windows opens a device for these. */
static bool is_device_name(Bytes name) {
  static const char *const devices[] = {"con", "prn", "aux", "nul", "conin$", "conout$"};
  Bytes stem = bytes_trim(bytes_split(&name, '.'));
  for (size_t i = 0; i < COUNT_OF(devices); i++) {
    if (bytes_equal_loosely(stem, bytes_of(devices[i]))) return true;
  }
  return stem.size == 4 && is_digit(stem.data[3]) &&
         (bytes_starts_loosely(stem, BYTES("com")) || bytes_starts_loosely(stem, BYTES("lpt")));
}

static bool is_safe_name(Bytes name) {
  if (name.size == 0 || name.size > LONGEST_NAME || is_device_name(name)) return false;
  /* Windows drops dots and spaces from the end of a name, and a two-tier store cuts one short. */
  if (strchr(". ", name.data[0]) || strchr(". ", name.data[name.size - 1])) return false;
  for (size_t i = 0; i < name.size; i++) {
    if (name.data[i] < ' ' || strchr("/\\:*?\"<>|\x7f", name.data[i])) return false;
  }
  return true;
}

static bool is_safe_id(Bytes id) {
  for (size_t i = 0; i < id.size; i++) {
    if (!is_digit(id.data[i]) && (id.data[i] < 'a' || id.data[i] > 'f')) return false;
  }
  return id.size >= SHORTEST_ID && id.size <= LONGEST_ID;
}

static char upper_hex(uint8_t digit) { return (char)(is_digit(digit) ? digit : digit - 'a' + 'A'); }

static Bytes first_two_letters(Bytes name) {
  size_t size = 0;
  for (int letters = 0; size < name.size; size++) {
    if ((name.data[size] & 0xC0) != 0x80 && letters++ == 2) break;
  }
  return bytes_first(name, size);
}

static Bytes without_extension(Bytes name) {
  for (size_t size = name.size; size-- > 0;) {
    if (name.data[size] == '.') return bytes_first(name, size);
  }
  return name;
}

static void put_pdb_spelling(const Visitor *to, const char *name, const char *id) {
  Bytes text = bytes_of(name);
  Bytes tier = first_two_letters(text);
  bool is_pdb = bytes_ends_loosely(text, BYTES(".pdb"));
  Bytes stem = is_pdb ? without_extension(text) : text;
  Bytes cabinet = bytes_first(text, text.size - 1);
  put(to, "symstore", "%s/%s/%s", name, id, name);
  put(to, "twoTier", "%.*s/%s/%s/%s", BYTES_ARGS(tier), name, id, name);
  put(to, "flat", "%s", name);
  put(to, "breakpad", "%s/%s/%.*s.sym", name, id, BYTES_ARGS(stem));
  put(to, "flat", "%.*s.sym", BYTES_ARGS(stem));
  if (!is_pdb) return;
  put(to, "symstore", "%s/%s/%.*s_", name, id, BYTES_ARGS(cabinet));
  put(to, "twoTier", "%.*s/%s/%s/%.*s_", BYTES_ARGS(tier), name, id, BYTES_ARGS(cabinet));
  put(to, "flat", "%.*s_", BYTES_ARGS(cabinet));
}

/* Static hosts mind case and Windows does not, so the name is also tried in lower case. */
static void put_pdb(const Visitor *to, Bytes stem, const char *extension, Bytes id) {
  if (!is_safe_name(stem)) return;
  char upper_id[LONGEST_ID + 1] = {0};
  for (size_t i = 0; i < id.size; i++) upper_id[i] = upper_hex(id.data[i]);
  char name[LONGEST_NAME + sizeof ".pdb"];
  snprintf(name, sizeof name, "%.*s%s", BYTES_ARGS(stem), extension);
  put_pdb_spelling(to, name, upper_id);
  bool differs = false;
  for (char *letter = name; *letter; letter++) {
    char lower = (char)to_lower((uint8_t)*letter);
    differs |= lower != *letter;
    *letter = lower;
  }
  if (differs) put_pdb_spelling(to, name, upper_id);
}

/* Breakpad prints the first 16 bytes as a GUID, which swaps its first three fields, then age 0. */
static void put_elf_breakpad(const Visitor *to, Bytes name, Bytes id) {
  char guid[GUID_DIGITS + 1] = {0};
  for (size_t i = 0; i < GUID_DIGITS; i++) guid[i] = upper_hex(guid_digit(id, i));
  put(to, "breakpad", "%.*s/%s0/%.*s.sym", BYTES_ARGS(name), guid, BYTES_ARGS(name));
}

static void put_elf(const Visitor *to, Bytes name, Bytes id) {
  /* A .sym goes first, since it alone gives lines. */
  if (is_safe_name(name)) {
    put_elf_breakpad(to, name, id);
    put(to, "flat", "%.*s.sym", BYTES_ARGS(name));
    put(to, "flat", "%.*s.debug", BYTES_ARGS(name));
  }
  Bytes rest = bytes_from(id, 2);
  put(to, "debuginfod", "buildid/%.*s/debuginfo", BYTES_ARGS(id));
  put(to, "gdb", ".build-id/%.2s/%.*s.debug", (const char *)id.data, BYTES_ARGS(rest));
  put(to, "debuginfod", "buildid/%.*s/executable", BYTES_ARGS(id));
  if (is_safe_name(name)) put(to, "flat", "%.*s", BYTES_ARGS(name));
}

void store_paths_visit(const Trace *trace, const Module *module, StorePathVisitor visit,
                       void *user) {
  Visitor to = {visit, user};
  Bytes id = trace_text(trace, module->build_id);
  Bytes name = path_base_name(trace_text(trace, module->name));
  if (!is_safe_id(id)) return;
  if (module->debug_name) {
    put_pdb(&to, path_base_name(trace_text(trace, module->debug_name)), "", id);
  } else if (module->addressing == ADDRESS_RVA || id.size % 2) {
    /* A pprof does not name the PDB. These are Chrome's habit and Microsoft's. */
    put_pdb(&to, name, ".pdb", id);
    if (without_extension(name).size < name.size) put_pdb(&to, without_extension(name), ".pdb", id);
  } else {
    put_elf(&to, name, id);
  }
}
