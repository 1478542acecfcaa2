/* Parsing, freeing and the cache key each walk the generated rows, which say where an option's
 * field is and what type it has. Only the rules between options are written out here. */
#include "profile/options.h"

#include <assert.h>
#include <stddef.h>

#include "base/pattern.h"
#include "profile/option_names.h"
#include "profile/tag_rule.h"

/* wasm/api/option-types.ts explains these. */
typedef enum {
  OPTION_SWITCH,
  OPTION_BOOLEAN,
  OPTION_TEXT,
  OPTION_PATTERN,
  OPTION_CHOICE,
  OPTION_INTEGER,
  OPTION_NUMBER,
  OPTION_SECONDS,
  OPTION_TEXTS,
  OPTION_INTEGERS,
  OPTION_PIDS,
  OPTION_TAGS,
} OptionType;

typedef struct {
  const char *name;
  OptionType type;
  unsigned stage;
  size_t value_offset, has_offset;
  const char *choices;
  double min, max;
} OptionRow;

static const OptionRow rows[] = {OPTION_ROWS};

/* Each type's form in JSON, and the size of its field unless the field points to the value. */
static const struct {
  JsonType json;
  size_t size;
} types[] = {
    [OPTION_SWITCH] = {JSON_BOOL, sizeof(bool)},
    [OPTION_BOOLEAN] = {JSON_BOOL, sizeof(bool)},
    [OPTION_TEXT] = {JSON_STRING},
    [OPTION_PATTERN] = {JSON_STRING},
    [OPTION_CHOICE] = {JSON_STRING, sizeof(int)},
    [OPTION_INTEGER] = {JSON_NUMBER, sizeof(int64_t)},
    [OPTION_NUMBER] = {JSON_NUMBER, sizeof(double)},
    [OPTION_SECONDS] = {JSON_NUMBER, sizeof(Time)},
    [OPTION_TEXTS] = {JSON_ARRAY},
    [OPTION_INTEGERS] = {JSON_ARRAY},
    [OPTION_PIDS] = {JSON_ARRAY},
    [OPTION_TAGS] = {JSON_ARRAY},
};

/* Returns `value`, or 0 if it is absent, null or, after failing the context, of another type. */
static JsonValue typed(const Options *options, JsonValue value, const char *name, JsonType type) {
  static const char *const words[] = {"null", "true or false", "a number",
                                      "text", "a list",        "an object"};
  JsonType found = json_type(&options->json, value);
  if (found != type && found != JSON_NULL) {
    context_fail(options->context, TD_USAGE, "The option %s must be %s.", name, words[type]);
  }
  return found == type ? value : 0;
}

JsonValue option_json(const Options *options, const char *name, JsonType type) {
  assert(option_name_is_known(bytes_of(name)) && "Add the name to wasm/api/option-table.mjs.");
  return typed(options, json_member(&options->json, options->root, name), name, type);
}

bool option_bool(const Options *options, const char *name, bool otherwise) {
  JsonValue value = option_json(options, name, JSON_BOOL);
  return value ? json_bool(&options->json, value) : otherwise;
}

int64_t option_integer(const Options *options, const char *name, int64_t otherwise) {
  JsonValue value = option_json(options, name, JSON_NUMBER);
  return value ? json_integer(&options->json, value) : otherwise;
}

Bytes option_text(const Options *options, const char *name, Bytes otherwise) {
  JsonValue value = option_json(options, name, JSON_STRING);
  return value ? json_string(&options->json, value) : otherwise;
}

int option_choice(const Options *options, const char *name, const char *choices) {
  Bytes rest = bytes_of(choices);
  Bytes value = option_text(options, name, bytes_split(&rest, '|'));
  rest = bytes_of(choices);
  for (int index = 0; rest.size; index++) {
    if (bytes_equal(bytes_split(&rest, '|'), value)) return index;
  }
  context_fail(options->context, TD_USAGE, "The option %s must be one of %s.", name, choices);
  return 0;
}

bool process_key_parse(Bytes *text, ProcessKey *key) {
  uint64_t pid;
  uint64_t lifetime = 0;
  if (!bytes_decimal(text, &pid) || pid > UINT32_MAX) return false;
  if (bytes_starts(*text, BYTES("#"))) {
    *text = bytes_from(*text, 1);
    if (!bytes_decimal(text, &lifetime) || lifetime == 0 || lifetime > UINT32_MAX) return false;
  }
  *key = (ProcessKey){(uint32_t)pid, (uint32_t)lifetime};
  return true;
}

void process_key_print(Buffer *out, ProcessKey key) {
  buffer_printf(out, key.lifetime ? "%u#%u" : "%u", key.pid, key.lifetime);
}

static ProcessKey read_process_key(const Options *options, JsonValue value) {
  Bytes text = json_text(&options->json, value);
  Bytes rest = bytes_trim(text);
  ProcessKey key = {0};
  if (!process_key_parse(&rest, &key) || rest.size) {
    context_fail(options->context, TD_USAGE, "\"%.*s\" is not a pid, such as 8328 or 8328#2.",
                 BYTES_ARGS(bytes_first(text, 100)));
  }
  return key;
}

static Tag read_tag(const Options *options, JsonValue item) {
  const Json *json = &options->json;
  ProcessKey process = read_process_key(options, json_member(json, item, "process"));
  JsonValue text = typed(options, json_member(json, item, "tag"), "tag", JSON_STRING);
  Tag tag = {process, bytes_trim(json_string(json, text))};
  if (tag.tag.size > MAX_TAG_SIZE)
    context_fail(options->context, TD_USAGE, "A tag is past the limit of %d bytes.", MAX_TAG_SIZE);
  return tag;
}

/* Reads a number to six decimals. One that fails the context reads as 0. */
static double read_number(const Options *options, const OptionRow *row, JsonValue value) {
  int64_t millionths = json_scaled(&options->json, value, 6);
  double number = (double)millionths / 1e6;
  bool must_be_whole = row->type != OPTION_NUMBER;
  if (json_type(&options->json, value) == JSON_NUMBER && number >= row->min && number <= row->max &&
      !(must_be_whole && millionths % 1000000))
    return number;
  context_fail(options->context, TD_USAGE, "The option %s takes %snumbers from %.12g to %.12g.",
               row->name, must_be_whole ? "whole " : "", row->min, row->max);
  return 0;
}

/* Sets the field to `value`, or adds `value` to it if it is a list. */
static void store(Options *options, const OptionRow *row, JsonValue value) {
  Context *context = options->context;
  const Json *json = &options->json;
  void *field = (char *)options + row->value_offset;
  Bytes text = json_string(json, value);
  switch (row->type) {
    case OPTION_SWITCH:
    case OPTION_BOOLEAN:
      *(bool *)field = json_bool(json, value);
      break;
    case OPTION_TEXT:
    case OPTION_PATTERN:
      *(Bytes *)field = text;
      /* A wrong pattern is refused now, and not after gigabytes have been read. */
      if (row->type == OPTION_PATTERN && text.size)
        pattern_free(pattern_compile(context, text, PATTERN_EXACT_CASE, row->name));
      break;
    case OPTION_CHOICE:
      *(int *)field = option_choice(options, row->name, row->choices);
      break;
    case OPTION_INTEGER:
      *(int64_t *)field = (int64_t)read_number(options, row, value);
      break;
    case OPTION_NUMBER:
      *(double *)field = read_number(options, row, value);
      break;
    case OPTION_SECONDS: {
      Time time = json_scaled(json, value, 9);
      *(Time *)field = MAX(TIME_BEFORE, MIN(time, TIME_AFTER));
      break;
    }
    case OPTION_TEXTS:
      if (json_type(json, value) != JSON_STRING)
        context_fail(context, TD_USAGE, "The option %s must be a list of texts.", row->name);
      VEC_PUSH(context, (TextList *)field, text);
      break;
    case OPTION_INTEGERS:
      VEC_PUSH(context, (IntegerList *)field, (int64_t)read_number(options, row, value));
      break;
    case OPTION_PIDS:
      if (bytes_is(text, UNKNOWN_PROCESS_KEY)) {
        ((ProcessKeys *)field)->has_unknown = true;
      } else {
        VEC_PUSH(context, (ProcessKeys *)field, read_process_key(options, value));
      }
      break;
    case OPTION_TAGS:
      VEC_PUSH(context, (TagList *)field, read_tag(options, value));
      break;
  }
}

static void read_row(Options *options, const OptionRow *row) {
  JsonValue value = option_json(options, row->name, types[row->type].json);
  if (!value) return;
  *((bool *)options + row->has_offset) = true;
  if (types[row->type].json == JSON_ARRAY) {
    JSON_EACH(item, &options->json, value) store(options, row, item);
  } else {
    store(options, row, value);
  }
}

static void combine_options(Options *options) {
  Context *context = options->context;
  options->process_ids |= options->thread_ids;
  options->only_thread = option_integer(options, "onlyThread", 0);
  options->range = (TimeRange){options->time_start, options->time_end};
  options->load = (LoadOptions){{options->load_start, options->load_end},
                                options->has_load_pids,
                                options->load_pids.has_unknown,
                                options->load_pids};
  if (options->time_end < options->time_start)
    context_fail(context, TD_USAGE, "The time range ends before it starts.");
  if (options->load_end < options->load_start)
    context_fail(context, TD_USAGE, "The range to load ends before it starts.");
  TagRule rule;
  for (uint32_t i = 0; i < options->tag_rules.count; i++)
    tag_rule_parse(context, options->tag_rules.items[i], &rule);
  bool has_tags = options->tag_rules.count > 0;
  for (uint32_t i = 0; i < options->tags.count; i++)
    has_tags |= options->tags.items[i].tag.size > 0;
  if (has_tags && options->process_ids) {
    context_fail(context, TD_USAGE,
                 "Tags and the options that include ids exclude each other: a tag makes two runs "
                 "line up, and an id in the same frame would keep them apart.");
  }
}

bool options_parse(Options *options, Context *context, const char *text) {
  *options = (Options){.context = context, .text = text, OPTION_DEFAULTS};
  options->json.context = options->warnings.context = context;
  options->time_start = options->load_start = TIME_BEFORE;
  options->time_end = options->load_end = TIME_AFTER;
  options->root = json_parse(&options->json, bytes_of(text && *text ? text : "{}"));
  if (json_type(&options->json, options->root) != JSON_OBJECT) {
    return context_fail(context, TD_USAGE, "The options must be a JSON object.");
  }
  for (size_t i = 0; i < COUNT_OF(rows); i++) read_row(options, &rows[i]);
  options->is_for_comparison = option_bool(options, "forComparison", false);
  combine_options(options);
  warn_of_unknown_options(options);
  return context_ok(context);
}

void options_free(Options *options) {
  Context *context = options->context;
  json_free(&options->json);
  buffer_free(&options->warnings);
  for (size_t i = 0; i < COUNT_OF(rows); i++) {
    void *field = (char *)options + rows[i].value_offset;
    if (rows[i].type == OPTION_TEXTS) VEC_FREE(context, (TextList *)field);
    if (rows[i].type == OPTION_INTEGERS) VEC_FREE(context, (IntegerList *)field);
    if (rows[i].type == OPTION_PIDS) VEC_FREE(context, (ProcessKeys *)field);
    if (rows[i].type == OPTION_TAGS) VEC_FREE(context, (TagList *)field);
  }
}

/* The size comes first, so that no two sequences of values give the same key. */
static void append_sized(Buffer *key, const void *data, size_t size) {
  buffer_append(key, (Bytes){(const uint8_t *)&size, sizeof size});
  if (size) buffer_append(key, (Bytes){data, size});
}

static void append_field(Buffer *key, OptionType type, const void *field) {
  if (type == OPTION_TEXT || type == OPTION_PATTERN) {
    const Bytes *text = field;
    append_sized(key, text->data, text->size);
  } else if (type == OPTION_TEXTS) {
    const TextList *texts = field;
    append_sized(key, &texts->count, sizeof texts->count);
    for (uint32_t i = 0; i < texts->count; i++)
      append_sized(key, texts->items[i].data, texts->items[i].size);
  } else if (type == OPTION_INTEGERS) {
    const IntegerList *integers = field;
    append_sized(key, integers->items, integers->count * sizeof(int64_t));
  } else if (type == OPTION_PIDS) {
    const ProcessKeys *pids = field;
    buffer_append_byte(key, pids->has_unknown);
    append_sized(key, pids->items, pids->count * sizeof(ProcessKey));
  } else if (type == OPTION_TAGS) {
    const TagList *tags = field;
    append_sized(key, &tags->count, sizeof tags->count);
    for (uint32_t i = 0; i < tags->count; i++) {
      append_sized(key, &tags->items[i].process, sizeof(ProcessKey));
      append_sized(key, tags->items[i].tag.data, tags->items[i].tag.size);
    }
  } else {
    append_sized(key, field, types[type].size);
  }
}

void options_key(const Options *options, unsigned stages, Buffer *out) {
  for (size_t i = 0; i < COUNT_OF(rows); i++) {
    if (!(rows[i].stage & stages)) continue;
    /* An absent option can differ from its default: a pprof's own setting then counts. */
    buffer_append_byte(out, *((const bool *)options + rows[i].has_offset));
    append_field(out, rows[i].type, (const char *)options + rows[i].value_offset);
  }
  if (stages & OPTIONS_SELECTION) {
    append_sized(out, &options->range, sizeof options->range);
    append_sized(out, &options->only_thread, sizeof options->only_thread);
    buffer_append_byte(out, options->is_for_comparison);
  }
}
