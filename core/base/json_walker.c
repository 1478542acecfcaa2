#include "base/json_walker.h"

#include <assert.h>

#include "base/bounds.h"
#include "base/speed.h"

/* A call tree that is written as nested objects takes two levels for each frame. */
enum { MAX_DEPTH = 2 * LIMIT_STACK_DEPTH + 64 };

static const Bytes no_text = {(const uint8_t *)"", 0};

typedef struct JsonLevel {
  JsonPlace place;
  const JsonPath *item; /* In an array, the path of its items. */
} JsonLevel;

static inline uint32_t home_slot(JsonPlace parent, Bytes key) {
  uint32_t letters = key.size ? key.data[0] * 5U + key.data[key.size - 1] * 17U : 0;
  return (parent * 37U + (uint32_t)key.size * 11U + letters) % JSON_PATH_SLOTS;
}

/* Keys are so short that this loop beats a call to memcmp. */
static inline bool is_key(Bytes key, const char *known) {
  for (size_t i = 0; i < key.size; i++) {
    if (key.data[i] != (uint8_t)known[i]) return false;
  }
  return true;
}

static inline const JsonPath *find_path(const JsonWalker *walker, JsonPlace parent, Bytes key) {
  for (uint32_t at = home_slot(parent, key);; at = (at + 1) % JSON_PATH_SLOTS) {
    const JsonPath *path = walker->slots[at].path;
    if (!path) return NULL;
    if (walker->slots[at].key_size == key.size && path->parent == parent && is_key(key, path->key))
      return path;
  }
}

void json_walker_add_paths(JsonWalker *walker, const JsonPath *paths) {
  for (const JsonPath *path = paths; path->parent; path++) {
    walker->path_count++;
    assert(walker->path_count < JSON_PATH_SLOTS);
    Bytes key = path->key ? bytes_of(path->key) : NO_BYTES;
    uint32_t at = home_slot(path->parent, key);
    while (walker->slots[at].path) at = (at + 1) % JSON_PATH_SLOTS;
    walker->slots[at].path = path;
    walker->slots[at].key_size = key.size;
  }
  walker->next = find_path(walker, JSON_DOCUMENT, NO_BYTES);
}

static inline bool is_wanted(const JsonWalker *walker, JsonType type) {
  return walker->next && walker->next->types >> type & 1;
}

static inline void note_token(JsonWalker *walker) {
  walker->token_end = json_stream_offset(walker->stream);
}

static ALWAYS_INLINE int open_level(JsonWalker *walker, JsonType type) {
  note_token(walker);
  if (json_walker_depth(walker) == MAX_DEPTH) {
    walker->damage = "its JSON is nested deeper than any call stack within the limit";
    return false;
  }
  if (walker->skipped_depth || !is_wanted(walker, type)) {
    walker->skipped_depth++;
    return true;
  }
  JsonPlace place = walker->next->place;
  walker->next = type == JSON_ARRAY ? find_path(walker, place, NO_BYTES) : NULL;
  if (!VEC_PUSH(walker->context, &walker->levels, (JsonLevel){place, walker->next})) return false;
  walker->visit(walker->user, place, type, &no_text);
  return context_ok(walker->context);
}

static int close_level(void *user) {
  JsonWalker *walker = user;
  note_token(walker);
  if (walker->skipped_depth) {
    walker->skipped_depth--;
    return true;
  }
  uint32_t depth = --walker->levels.count;
  walker->next = depth ? walker->levels.items[depth - 1].item : NULL;
  walker->visit(walker->user, walker->levels.items[depth].place, JSON_END, &no_text);
  return context_ok(walker->context);
}

static ALWAYS_INLINE int take_value(JsonWalker *walker, JsonType type, Bytes text) {
  note_token(walker);
  if (!walker->skipped_depth && is_wanted(walker, type))
    walker->visit(walker->user, walker->next->place, type, &text);
  return true;
}

static int on_key(void *user, const uint8_t *text, size_t size) {
  JsonWalker *walker = user;
  note_token(walker);
  if (walker->skipped_depth) return true;
  JsonPlace parent = walker->levels.items[walker->levels.count - 1].place;
  walker->next = size ? find_path(walker, parent, (Bytes){text, size}) : NULL;
  return true;
}

static int on_null(void *walker) { return take_value(walker, JSON_NULL, NO_BYTES); }
static int on_boolean(void *walker, int value) {
  return take_value(walker, JSON_BOOL, bytes_of(value ? "true" : "false"));
}
static int on_number(void *walker, const char *text, size_t size) {
  return take_value(walker, JSON_NUMBER, (Bytes){(const uint8_t *)text, size});
}
static int on_string(void *walker, const uint8_t *text, size_t size) {
  return take_value(walker, JSON_STRING, (Bytes){text, size});
}
static int on_object(void *walker) { return open_level(walker, JSON_OBJECT); }
static int on_array(void *walker) { return open_level(walker, JSON_ARRAY); }

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = close_level,
    .yajl_start_array = on_array,
    .yajl_end_array = close_level,
};

void json_walker_init(JsonWalker *walker, Context *context, JsonVisitor visit, void *user) {
  *walker =
      (JsonWalker){context, visit, user, json_stream_with_callbacks(context, &callbacks, walker)};
}

void json_walker_free(JsonWalker *walker) {
  json_stream_destroy(walker->stream);
  VEC_FREE(walker->context, &walker->levels);
  walker->stream = NULL;
}

static void parse(JsonWalker *walker, Bytes text) {
  if (walker->damage || !context_ok(walker->context)) return;
  uint64_t token_end = walker->token_end;
  if (!json_stream_feed(walker->stream, text) && !walker->damage)
    walker->damage = "what follows is not valid JSON";
  walker->stalled = walker->token_end > token_end ? 0 : walker->stalled + text.size;
  if (walker->stalled > LIMIT_RECORD_SIZE / 2)
    walker->damage = "a string is longer than the limit of 128 MiB";
}

/* With each piece, yajl reads an unfinished string again from its start. So that a script's text
 * or a source map does not take quadratic time, the next piece is asked to double what it has. */
Parsed json_walker_feed(JsonWalker *walker, Bytes piece, uint64_t offset) {
  enum { SHORT_TOKEN = 4096 };
  parse(walker, piece);
  if (!walker->damage || !context_ok(walker->context))
    return (Parsed){piece.size, walker->stalled < SHORT_TOKEN ? 0 : walker->stalled};
  uint64_t accepted = walker->token_end;
  if (accepted < offset) return (Parsed){.damage = walker->damage, .taken_back = offset - accepted};
  return (Parsed){.used = accepted - offset, .damage = walker->damage};
}

uint32_t json_walker_depth(const JsonWalker *walker) {
  return walker->levels.count + walker->skipped_depth;
}

typedef struct {
  JsonPlace place;
  bool is_found;
} Search;

static void note_place(void *user, JsonPlace place, JsonType type, const Bytes *text) {
  (void)type;
  (void)text;
  Search *search = user;
  search->is_found |= place == search->place;
}

bool json_head_has(Bytes head, const JsonPath *paths, JsonPlace place) {
  Bytes text = bytes_trim(head);
  if (!bytes_starts(text, BYTES("{")) && !bytes_starts(text, BYTES("["))) return false;
  Context context = {0};
  Search search = {place, false};
  JsonWalker walker;
  json_walker_init(&walker, &context, note_place, &search);
  json_walker_add_paths(&walker, paths);
  parse(&walker, text);
  json_walker_free(&walker);
  return search.is_found;
}
