/* Reads a JSON document that is in memory whole. Start with `Json json = {.context = context}`. */
#ifndef TD_BASE_JSON_READER_H
#define TD_BASE_JSON_READER_H

#include "base/buffer.h"

typedef enum { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } JsonType;

/* A value within the document. 0 is "absent", which reads as null wherever it is passed. */
typedef uint32_t JsonValue;

typedef struct {
  Context *context;
  Bytes text;
  void *tokens;
  uint32_t count;
  uint32_t capacity;
} Json;

/* Returns the root, or 0 if `text` is not JSON. `text` must outlive the use of its values. A Json
 * can be parsed into again. */
JsonValue json_parse(Json *json, Bytes text);
void json_free(Json *json);

JsonType json_type(const Json *json, JsonValue value);
JsonValue json_member(const Json *json, JsonValue object, const char *key);
/* The items of an array, or the keys of an object. A key's value is `key + 1`. */
JsonValue json_first(const Json *json, JsonValue parent);
JsonValue json_next(const Json *json, JsonValue parent, JsonValue item);
#define JSON_EACH(item, json, parent) \
  for (JsonValue item = json_first(json, parent); item; (item) = json_next(json, parent, item))

/* The value as it is written, a string without its quotes. */
Bytes json_raw(const Json *json, JsonValue value);
/* Appends a string with its escapes undone, and returns all of `out`. */
Bytes json_string(const Json *json, JsonValue value, Buffer *out);
bool json_bool(const Json *json, JsonValue value);
/* The number times 10^`exponent`, rounded and saturating; exact where a double is not. 0 for any
 * other type. */
int64_t json_scaled(const Json *json, JsonValue value, int exponent);
static inline int64_t json_integer(const Json *json, JsonValue value) {
  return json_scaled(json, value, 0);
}

#endif
