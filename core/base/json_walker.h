/* Streams a JSON document of any size, and reports only the values that a table of paths names.
 *
 * A place is a small number that stands for a path, such as "the url of a node's call frame". The
 * table says which place each member or item of a place is. Values with no place are skipped. */
#ifndef TD_BASE_JSON_WALKER_H
#define TD_BASE_JSON_WALKER_H

#include "base/buffer.h"
#include "base/framer.h"
#include "base/json_stream.h"
#include "base/vec.h"

typedef uint8_t JsonPlace;
/* The whole document is given as the only item of JSON_DOCUMENT. A reader numbers its own places
 * from the last of these. */
enum { JSON_NO_PLACE, JSON_DOCUMENT, JSON_FIRST_PLACE };

typedef struct {
  JsonPlace parent;
  const char *key; /* NULL stands for each item of an array. */
  JsonPlace place;
  unsigned types; /* The JSON_TYPE bits of the values that are wanted. */
} JsonPath;

#define JSON_TYPE(name) (1U << JSON_##name)

/* An array or object is reported when it opens, and again as JSON_END with the same place. `text`
 * is a pointer because WebAssembly is slow to copy a struct for an indirect call. */
typedef void (*JsonVisitor)(void *user, JsonPlace place, JsonType type, const Bytes *text);

enum { JSON_PATH_SLOTS = 256 };

typedef struct {
  Context *context;
  JsonVisitor visit;
  void *user;
  JsonStream *stream;
  struct {
    const JsonPath *path;
    size_t key_size;
  } slots[JSON_PATH_SLOTS];
  uint32_t path_count;
  VEC(struct JsonLevel) levels; /* The open arrays and objects that have a place. */
  uint32_t skipped_depth;       /* How many more are open within the innermost of those. */
  const JsonPath *next;         /* The path of the value that comes next, or NULL. */
  /* Where the last token ends. The place that yajl gives for an error depends on where the pieces
   * end, and this does not. */
  uint64_t token_end;
  uint64_t stalled; /* The bytes that were parsed since the last piece that ended a token. */
  const char *damage;
} JsonWalker;

void json_walker_init(JsonWalker *walker, Context *context, JsonVisitor visit, void *user);
/* `paths` ends with a row of zeros, and must outlive the walker. */
void json_walker_add_paths(JsonWalker *walker, const JsonPath *paths);
void json_walker_free(JsonWalker *walker);

/* Takes the next piece, which is at `offset` in the file, as an importer's `parse` does. */
Parsed json_walker_feed(JsonWalker *walker, Bytes piece, uint64_t offset);
/* How many arrays and objects are open. A number that the file ends within is never reported,
 * since it may have lost digits. */
uint32_t json_walker_depth(const JsonWalker *walker);

/* Whether the start of a file has a value at any of the paths whose place is `place`. */
bool json_head_has(Bytes head, const JsonPath *paths, JsonPlace place);

#endif
