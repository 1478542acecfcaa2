#include "symbols/source_map/source_map.h"

#include "base/sort.h"
#include "base/text.h"

/* Finding a column means walking its line, so the far end of a very long line is not looked at. */
enum { MAX_TEXT_COLUMN = 4096 };

/* The fields of a segment. Each is written as the change from the last segment that had it. */
enum { COLUMN, SOURCE, SOURCE_LINE, SOURCE_COLUMN, NAME, FIELD_COUNT };

/* A plain map, which is the whole file or one section of an index map. */
typedef struct {
  SourceMap *map;
  int64_t line, column_offset;
  uint32_t first_source;
  VEC(JsonValue) names;
  int64_t fields[FIELD_COUNT];
} Section;

/* A server may put the line )]}' first, so that the map cannot be run as a script. */
static Bytes without_guard(Bytes text) {
  if (bytes_starts(text, BYTES(")]}"))) bytes_line(&text);
  return text;
}

typedef struct {
  int depth;
  bool has_version, has_list, is_map;
} Signs;

/* It looks at keys alone, since a value may well reach past the head of the file. */
static bool note_sign(void *user, JsonType type, Bytes text) {
  Signs *signs = user;
  signs->depth += (type == JSON_OBJECT || type == JSON_ARRAY) - (type == JSON_END);
  if (type != JSON_KEY || signs->depth != 1) return true;
  signs->has_version |= bytes_is(text, "version");
  signs->has_list |=
      bytes_is(text, "sources") || bytes_is(text, "names") || bytes_is(text, "sections");
  signs->is_map = bytes_is(text, "mappings") || bytes_is(text, "sourcesContent") ||
                  (signs->has_version && signs->has_list);
  return !signs->is_map;
}

bool source_map_sniff(Bytes head) {
  TextHead storage;
  Bytes text = bytes_trim(without_guard(text_head(head, &storage)));
  if (!bytes_starts(text, BYTES("{"))) return false;
  Context context = {0};
  Signs signs = {0};
  JsonStream *stream = json_stream_create(&context, note_sign, &signs);
  if (stream) json_stream_feed(stream, text);
  json_stream_destroy(stream);
  return signs.is_map;
}

bool source_map_parse(SourceMap *map, Bytes file) {
  Json *json = &map->json;
  json->context = map->lookup->trace->context;
  Buffer decoded = {.context = json->context};
  TextEncoding encoding = text_take_byte_order_mark(&file);
  if (encoding != TEXT_UTF8) {
    text_decode(&decoded, file, encoding);
    file = buffer_bytes(&decoded);
  }
  map->root = json_parse(json, without_guard(file));
  buffer_free(&decoded);
  if (!map->root)
    return lookup_refuse(map->lookup, "is a source map that is cut short, or is not valid JSON.");
  JsonValue version = json_member(json, map->root, "version");
  if (version && json_number_scaled(json_text(json, version), 0) != 3)
    return lookup_refuse(map->lookup, "is not a source map of version 3, the only one in use.");
  return context_ok(json->context);
}

static JsonValue list_in(const Json *json, JsonValue object, const char *key) {
  JsonValue list = json_member(json, object, key);
  return json_type(json, list) == JSON_ARRAY ? list : 0;
}

static void read_lists(Section *section, JsonValue object) {
  SourceMap *map = section->map;
  const Json *json = &map->json;
  JsonValue root = json_member(json, object, "sourceRoot");
  JsonValue paths = list_in(json, object, "sources");
  JsonValue texts = list_in(json, object, "sourcesContent");
  JsonValue text = json_first(json, texts);
  JSON_EACH(path, json, paths) {
    VEC_PUSH(json->context, &map->sources, (MapSource){root, path, text});
    if (text) text = json_next(json, texts, text);
  }
  JsonValue names = list_in(json, object, "names");
  JSON_EACH(name, json, names) VEC_PUSH(json->context, &section->names, name);
  JsonValue ignored = list_in(json, object, "ignoreList");
  if (!ignored) ignored = list_in(json, object, "x_google_ignoreList");
  JSON_EACH(item, json, ignored) {
    int64_t index = json_type(json, item) == JSON_NUMBER ? json_integer(json, item) : -1;
    if (index >= 0 && index < map->sources.count - section->first_source)
      map->sources.items[section->first_source + index].is_ignore_listed = true;
  }
}

static int base64_digit(uint8_t c) {
  if (c >= 'A' && c <= 'Z') return c - 'A';
  if (c >= 'a' && c <= 'z') return c - 'a' + 26;
  if (is_digit(c)) return c - '0' + 52;
  return c == '+' ? 62 : c == '/' ? 63 : -1;
}

/* Each digit holds five bits, the lowest first, and a sixth that says that another follows. The
 * lowest bit of the whole is the sign. */
static bool take_vlq(Bytes *rest, int64_t *value) {
  enum { DIGIT_BITS = 5, CONTINUES = 1 << DIGIT_BITS, MAX_DIGITS = 7 };
  int64_t bits = 0;
  for (size_t i = 0; i < MIN(rest->size, (size_t)MAX_DIGITS); i++) {
    int digit = base64_digit(rest->data[i]);
    if (digit < 0) return false;
    bits |= (int64_t)(digit % CONTINUES) << (DIGIT_BITS * i);
    if (digit >= CONTINUES) continue;
    *value = bits & 1 ? -(bits >> 1) : bits >> 1;
    *rest = bytes_from(*rest, i + 1);
    return true;
  }
  return false;
}

/* Returns what is wrong with the segment, or NULL. */
static const char *add_segment(Section *section, Bytes text) {
  SourceMap *map = section->map;
  int64_t *fields = section->fields;
  int count = 0;
  for (int64_t change; text.size && count < FIELD_COUNT; count++) {
    if (!take_vlq(&text, &change)) return "is not made of base 64 numbers";
    fields[count] += change;
    if (fields[count] < 0 || fields[count] >= INT32_MAX) return "has a number out of range";
  }
  if (text.size || (count > SOURCE && count < NAME)) return "does not have 1, 4 or 5 fields";
  int64_t column = section->column_offset + fields[COLUMN];
  if (section->line >= INT32_MAX || column >= INT32_MAX) return "has a number out of range";
  Segment segment = {(uint32_t)section->line, (uint32_t)column, 0, (uint32_t)fields[SOURCE_LINE],
                     (uint32_t)fields[SOURCE_COLUMN]};
  if (count > SOURCE) {
    if (fields[SOURCE] >= map->sources.count - section->first_source)
      return "refers to a source that the map does not list";
    uint32_t row = section->first_source + (uint32_t)fields[SOURCE];
    if (json_string(&map->json, map->sources.items[row].path).size) segment.source = row + 1;
  }
  if (count > NAME) {
    if (fields[NAME] >= section->names.count) return "refers to a name that the map does not list";
    segment.name = section->names.items[fields[NAME]];
  }
  VEC_PUSH(map->json.context, &map->segments, segment);
  return NULL;
}

static void read_mappings(Section *section, Bytes mappings) {
  const SourceMap *map = section->map;
  for (; mappings.size && context_ok(map->json.context); section->line++) {
    for (Bytes line = bytes_split(&mappings, ';'); line.size && context_ok(map->json.context);) {
      Bytes segment = bytes_split(&line, ',');
      const char *problem = segment.size ? add_segment(section, segment) : NULL;
      if (problem) {
        lookup_refuse(map->lookup, "is a damaged source map: a segment for line %lld %s.",
                      (long long)section->line + 1, problem);
      }
    }
    section->fields[COLUMN] = section->column_offset = 0;
  }
}

static void read_section(SourceMap *map, JsonValue object, JsonValue offset) {
  const Json *json = &map->json;
  JsonValue mappings = json_member(json, object, "mappings");
  Section section = {map, json_integer(json, json_member(json, offset, "line")),
                     json_integer(json, json_member(json, offset, "column")), map->sources.count};
  if (json_type(json, mappings) != JSON_STRING) {
    lookup_refuse(map->lookup, object == map->root
                                   ? "is not a whole source map: it has no mappings."
                                   : "has a section without mappings of its own. A section that "
                                     "is an address, or has further sections, is not read.");
    return;
  }
  if (MIN(section.line, section.column_offset) < 0 ||
      MAX(section.line, section.column_offset) >= INT32_MAX) {
    lookup_refuse(map->lookup, "is a damaged source map: a section's offset is out of range.");
    return;
  }
  /* The section before this one does not reach into it. */
  if (offset) {
    VEC_PUSH(json->context, &map->segments,
             (Segment){(uint32_t)section.line, (uint32_t)section.column_offset});
  }
  read_lists(&section, object);
  read_mappings(&section, json_string(json, mappings));
  VEC_FREE(json->context, &section.names);
}

static uint64_t place_of(const Segment *segment) {
  return pack_ids(segment->line, segment->column);
}

static int compare_segments(const void *a, const void *b, const void *user) {
  (void)user;
  return COMPARE(place_of(a), place_of(b));
}

/* Of the segments at one place, the last with a name is kept, or else the last. */
static void put_in_order(SourceMap *map) {
  VEC_SORT(map->json.context, &map->segments, compare_segments, NULL);
  Segment *segments = map->segments.items;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < map->segments.count; i++) {
    if (!kept || place_of(&segments[kept - 1]) != place_of(&segments[i])) {
      segments[kept++] = segments[i];
    } else if (segments[i].name || !segments[kept - 1].name) {
      segments[kept - 1] = segments[i];
    }
  }
  map->segments.count = kept;
}

bool source_map_decode(SourceMap *map) {
  const Json *json = &map->json;
  JsonValue sections = list_in(json, map->root, "sections");
  if (!sections) read_section(map, map->root, 0);
  JSON_EACH(section, json, sections) {
    if (!context_ok(json->context)) break;
    read_section(map, json_member(json, section, "map"), json_member(json, section, "offset"));
  }
  if (context_ok(json->context)) put_in_order(map);
  return context_ok(json->context);
}

void source_map_free(SourceMap *map) {
  Context *context = map->lookup->trace->context;
  for (uint32_t i = 0; i < map->sources.count; i++)
    VEC_FREE(context, &map->sources.items[i].line_starts);
  VEC_FREE(context, &map->sources);
  VEC_FREE(context, &map->segments);
  map->json.context = map->json.texts.context = context;
  json_free(&map->json);
}

const Segment *source_map_find(const SourceMap *map, uint32_t line, uint32_t column) {
  uint32_t low = 0;
  for (uint32_t high = map->segments.count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (place_of(&map->segments.items[middle]) <= pack_ids(line, column)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low && map->segments.items[low - 1].line == line ? &map->segments.items[low - 1] : NULL;
}

Bytes source_map_text_at(SourceMap *map, const Segment *segment) {
  if (!segment->source || segment->source_column > MAX_TEXT_COLUMN) return NO_BYTES;
  MapSource *source = source_map_source(map, segment);
  Bytes text = json_string(&map->json, source->text);
  for (Bytes rest = source->line_starts.count ? NO_BYTES : text; rest.size; bytes_line(&rest)) {
    if (!VEC_PUSH(map->json.context, &source->line_starts, (uint32_t)(text.size - rest.size)))
      break;
  }
  if (segment->source_line >= source->line_starts.count) return NO_BYTES;
  text = bytes_from(text, source->line_starts.items[segment->source_line]);
  for (uint32_t units = 0; text.size && units < segment->source_column;) {
    uint8_t lead = text.data[0];
    size_t size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    units += size == 4 ? 2 : 1;
    text = bytes_from(text, size);
  }
  return text;
}

StringId source_map_file(SourceMap *map, const Segment *segment) {
  MapSource *source = source_map_source(map, segment);
  if (source->file) return source->file;
  Bytes root = bytes_first(json_string(&map->json, source->root), LIMIT_STRING_SIZE);
  Bytes path = json_string(&map->json, source->path);
  if (bytes_contains(path, BYTES("://"))) root = NO_BYTES;
  bool needs_slash = root.size && !bytes_ends(root, BYTES("/")) && !bytes_starts(path, BYTES("/"));
  /* A data URL is the source itself, which must not travel as a name. */
  if (bytes_starts(path, BYTES("data:"))) path = BYTES("data:");
  source->file = trace_printf(map->lookup->trace, "%.*s%s%.*s", BYTES_ARGS(root),
                              needs_slash ? "/" : "", BYTES_ARGS(path));
  return source->file;
}
