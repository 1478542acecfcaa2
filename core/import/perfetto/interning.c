/* InternedData. Entries become the trace's own ids at once, since a clear gives theirs new
 * meanings. */
#include "import/android.h"
#include "import/perfetto/perfetto.h"
#include "model/code.h"

enum { BREAKPAD_ID_SIZE = 33 };

static uint64_t entry_key(Table table, uint64_t iid) { return iid ^ (uint64_t)table << 59; }

static void define(Reader *reader, Table table, uint64_t iid, uint32_t value) {
  iid_table_set(reader->context, &reader->sequence->interned, entry_key(table, iid), value + 1);
}

bool interned_find(const Reader *reader, Table table, uint64_t iid, uint32_t *value) {
  uint32_t found = iid_table_get(&reader->sequence->interned, entry_key(table, iid));
  *value = found ? found - 1 : 0;
  return found || !iid;
}

KnownName known_name(Bytes name) {
  static const char *const names[] = {[NAME_PROFILE] = "Profile",
                                      [NAME_PROFILE_CHUNK] = "ProfileChunk",
                                      [NAME_PROCESS_NAME] = "process_name",
                                      [NAME_THREAD_NAME] = "thread_name",
                                      [NAME_DATA] = "data"};
  for (size_t i = NAME_OTHER + 1; i < COUNT_OF(names); i++) {
    if (bytes_is(name, names[i])) return (KnownName)i;
  }
  return NAME_OTHER;
}

/* Chrome writes a Breakpad id, which is text already. */
StringId perfetto_build_id(Reader *reader, Bytes id) {
  if (id.size != BREAKPAD_ID_SIZE)
    return build_id_from_bytes(reader->trace, bytes_first(id, LIMIT_STRING_SIZE));
  uint8_t lower[BREAKPAD_ID_SIZE];
  for (size_t i = 0; i < id.size; i++) lower[i] = to_lower(id.data[i]);
  return trace_string(reader->trace, (Bytes){lower, id.size});
}

static void intern_string(Reader *reader, Table table, Bytes entry) {
  uint64_t iid = 0;
  Bytes text = NO_BYTES;
  EACH_FIELD(field, reader, entry) {
    if (field.number == 1) iid = field.value;
    if (field.number == 2) text = field.bytes;
  }
  if (table == TABLE_EVENT_NAMES || table == TABLE_ANNOTATION_NAMES) {
    KnownName name = known_name(text);
    if (name) define(reader, table, iid, name);
  } else if (table == TABLE_BUILD_IDS) {
    define(reader, table, iid, perfetto_build_id(reader, text));
  } else {
    define(reader, table, iid, trace_string(reader->trace, text));
  }
}

static bool join_path(Reader *reader, Bytes mapping, Bytes *path) {
  Buffer *text = buffer_reset(&reader->text);
  EACH_FIELD(field, reader, mapping) {
    for (uint64_t iid; field.number == 7 && proto_next_number(&field, &iid);) {
      StringId part;
      if (!interned_find(reader, TABLE_MAPPING_PATHS, iid, &part)) return false;
      if (text->size > LIMIT_STRING_SIZE) continue;
      buffer_append_byte(text, '/');
      buffer_append(text, trace_text(reader->trace, part));
    }
  }
  *path = buffer_bytes(text);
  if (bytes_starts(*path, BYTES("//"))) *path = bytes_from(*path, 1);
  return true;
}

static void intern_mapping(Reader *reader, Table table, Bytes entry) {
  Trace *trace = reader->trace;
  Fields mapping = fields_of(reader, entry);
  Module module = {.addressing = ADDRESS_ELF};
  Bytes path;
  if (!join_path(reader, entry, &path)) return;
  (void)interned_find(reader, TABLE_BUILD_IDS, mapping.at[2].value, &module.build_id);
  module.path = trace_string(trace, path);
  module.art = android_mapping_kind(path);
  if (bytes_is(path, "/kernel")) module.addressing = ADDRESS_ABSOLUTE;
  if (bytes_ends_loosely(path, BYTES(".pdb"))) { /* Chrome names a Windows image by its PDB. */
    module.addressing = ADDRESS_RVA;
    module.debug_name = trace_string(trace, path_base_name(path));
  }
  define(reader, table, mapping.at[1].value,
         module.path || module.build_id ? module_intern(trace, module) : 0);
}

static void intern_frame(Reader *reader, Table table, Bytes entry) {
  uint64_t values[7] = {0};
  EACH_FIELD(field, reader, entry) {
    if (field.number < COUNT_OF(values)) values[field.number] = field.value;
  }
  Frame frame = {.address = values[4], .recorded.line = (uint32_t)values[6]};
  if (values[5]) (void)interned_find(reader, TABLE_SOURCE_PATHS, values[5], &frame.recorded.file);
  if (interned_find(reader, TABLE_FUNCTION_NAMES, values[2], &frame.recorded.function) &&
      interned_find(reader, TABLE_MAPPINGS, values[3], &frame.module)) {
    define(reader, table, values[1], frame_intern(reader->trace, frame));
  }
}

/* A loop of its own, so that its cache misses overlap. False if one is not defined. */
LOOP_BODY static bool find_frames(const Reader *reader, uint64_t *iids, uint32_t count) {
  bool has_all = true;
  for (uint32_t i = 0; i < count; i++) {
    FrameId frame;
    (void)interned_find(reader, TABLE_FRAMES, iids[i], &frame);
    iids[i] = frame;
    has_all &= frame != 0;
  }
  return has_all;
}

static void intern_callstack(Reader *reader, Table table, Bytes entry) {
  uint64_t iid = 0;
  reader->numbers.count = 0;
  EACH_FIELD(field, reader, entry) {
    if (field.number == 1) iid = field.value;
    for (uint64_t frame_iid; field.number == 2 && proto_next_number(&field, &frame_iid);)
      VEC_PUSH(reader->context, &reader->numbers, frame_iid);
  }
  uint32_t count = reader->numbers.count;
  if (!find_frames(reader, reader->numbers.items, count)) return;
  StackId stack = 0;
  if (reader->trace->load && load_skips_stack(reader->trace->load, &stack)) count = 0;
  for (uint32_t i = count - stack_depth_kept(reader->trace, count); i < count; i++)
    stack = stack_push(reader->trace, stack, (FrameId)reader->numbers.items[i]);
  define(reader, table, iid, stack);
}

/* An entry refers to those of earlier passes, which may come after it in the message. */
static const struct {
  uint32_t tables;
  void (*intern)(Reader *reader, Table table, Bytes entry);
} passes[] = {
    {1U << TABLE_EVENT_NAMES | 1U << TABLE_ANNOTATION_NAMES | 1U << TABLE_FUNCTION_NAMES |
         1U << TABLE_BUILD_IDS | 1U << TABLE_MAPPING_PATHS | 1U << TABLE_SOURCE_PATHS,
     intern_string},
    {1U << TABLE_MAPPINGS, intern_mapping},
    {1U << TABLE_FRAMES, intern_frame},
    {1U << TABLE_CALLSTACKS, intern_callstack},
};

void perfetto_intern(Reader *reader, Bytes data) {
  uint32_t present = 0;
  for (size_t i = 0; i < COUNT_OF(passes); i++) {
    if (i && !(present & passes[i].tables)) continue;
    EACH_FIELD(field, reader, data) {
      uint32_t table = field.number < 32 ? 1U << field.number : 0;
      present |= table;
      if (table & passes[i].tables) passes[i].intern(reader, (Table)field.number, field.bytes);
    }
  }
}
