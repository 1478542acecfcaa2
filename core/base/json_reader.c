#include "base/json_reader.h"

#include "base/text.h"

typedef struct JsonNode {
  JsonType type;
  JsonValue parent;
  /* For an array or object with items, this is its last descendant. Otherwise it is the node
   * itself. */
  JsonValue last_descendant;
  size_t text_offset, text_size;
} JsonNode;

static JsonNode *node_of(const Json *json, JsonValue value) {
  return value && value <= json->nodes.count ? &json->nodes.items[value - 1] : NULL;
}

static bool add_token(void *user, JsonType type, Bytes text) {
  Json *json = user;
  if (type == JSON_END) {
    JsonNode *closed = node_of(json, json->innermost_open);
    closed->last_descendant = json->nodes.count;
    json->innermost_open = closed->parent;
    return true;
  }
  JsonNode node = {type, json->innermost_open, json->nodes.count + 1, json->texts.size};
  text_decode(&json->texts, text, TEXT_UTF8);
  node.text_size = json->texts.size - node.text_offset;
  if (!VEC_PUSH(json->context, &json->nodes, node)) return false;
  if (type == JSON_ARRAY || type == JSON_OBJECT) json->innermost_open = json->nodes.count;
  return context_ok(json->context);
}

JsonValue json_parse(Json *json, Bytes text) {
  json->texts.context = json->context;
  buffer_reset(&json->texts);
  json->nodes.count = json->innermost_open = 0;
  JsonStream *stream = json_stream_create(json->context, add_token, json);
  bool is_json = stream && json_stream_feed(stream, text) && json_stream_finish(stream);
  json_stream_destroy(stream);
  if (!is_json) json->nodes.count = 0;
  return is_json ? 1 : 0;
}

void json_free(Json *json) {
  VEC_FREE(json->context, &json->nodes);
  buffer_free(&json->texts);
}

JsonType json_type(const Json *json, JsonValue value) {
  const JsonNode *node = node_of(json, value);
  return node ? node->type : JSON_NULL;
}

JsonValue json_first(const Json *json, JsonValue parent) {
  const JsonNode *node = node_of(json, parent);
  return node && node->last_descendant > parent ? parent + 1 : 0;
}

JsonValue json_next(const Json *json, JsonValue parent, JsonValue item) {
  JsonValue value = json_type(json, item) == JSON_KEY ? item + 1 : item;
  JsonValue next = node_of(json, value)->last_descendant + 1;
  return next <= node_of(json, parent)->last_descendant ? next : 0;
}

JsonValue json_member(const Json *json, JsonValue object, const char *key) {
  if (json_type(json, object) != JSON_OBJECT) return 0;
  JSON_EACH(item, json, object) {
    if (bytes_is(json_text(json, item), key)) return item + 1;
  }
  return 0;
}

Bytes json_text(const Json *json, JsonValue value) {
  const JsonNode *node = node_of(json, value);
  if (!node) return NO_BYTES;
  return bytes_first(bytes_from(buffer_bytes(&json->texts), node->text_offset), node->text_size);
}

Bytes json_string(const Json *json, JsonValue value) {
  return json_type(json, value) == JSON_STRING ? json_text(json, value) : NO_BYTES;
}

bool json_bool(const Json *json, JsonValue value) {
  return json_type(json, value) == JSON_BOOL && bytes_is(json_text(json, value), "true");
}

int64_t json_scaled(const Json *json, JsonValue value, int exponent) {
  if (json_type(json, value) != JSON_NUMBER) return 0;
  return json_number_scaled(json_text(json, value), exponent);
}
