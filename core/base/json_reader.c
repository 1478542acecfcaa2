#include "base/json_reader.h"

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

#include "base/unicode.h"
#include "base/vec.h"

static const jsmntok_t *token_of(const Json *json, JsonValue value) {
  return value && value <= json->count ? (const jsmntok_t *)json->tokens + value - 1 : NULL;
}

JsonValue json_parse(Json *json, Bytes text) {
  json->text = text;
  json->count = 0;
  if (text.size > INT32_MAX) return 0;
  jsmn_parser parser;
  jsmn_init(&parser);
  int count = JSMN_ERROR_NOMEM;
  for (uint64_t wanted = 64; count == JSMN_ERROR_NOMEM; wanted = (uint64_t)json->capacity * 2) {
    if (wanted > json->capacity &&
        !vec_grow(json->context, &json->tokens, &json->capacity, wanted, sizeof(jsmntok_t))) {
      return 0;
    }
    count = jsmn_parse(&parser, (const char *)text.data, text.size, json->tokens, json->capacity);
  }
  if (count <= 0) return 0;
  json->count = (uint32_t)count;
  return 1;
}

void json_free(Json *json) {
  if (json->tokens) memory_free(json->context, json->tokens);
  *json = (Json){.context = json->context};
}

Bytes json_raw(const Json *json, JsonValue value) {
  const jsmntok_t *token = token_of(json, value);
  if (!token) return NO_BYTES;
  return bytes_from(bytes_first(json->text, (size_t)token->end), (size_t)token->start);
}

JsonType json_type(const Json *json, JsonValue value) {
  const jsmntok_t *token = token_of(json, value);
  if (!token) return JSON_NULL;
  if (token->type == JSMN_OBJECT) return JSON_OBJECT;
  if (token->type == JSMN_ARRAY) return JSON_ARRAY;
  if (token->type == JSMN_STRING) return JSON_STRING;
  uint8_t first = json->text.data[token->start];
  return first == 'n' ? JSON_NULL : first == 't' || first == 'f' ? JSON_BOOL : JSON_NUMBER;
}

JsonValue json_next(const Json *json, JsonValue parent, JsonValue item) {
  int end = token_of(json, parent)->end;
  for (const jsmntok_t *token; (token = token_of(json, ++item)) && token->start < end;) {
    if (token->parent == (int)parent - 1) return item;
  }
  return 0;
}

JsonValue json_first(const Json *json, JsonValue parent) {
  return json_type(json, parent) >= JSON_ARRAY ? json_next(json, parent, parent) : 0;
}

JsonValue json_member(const Json *json, JsonValue object, const char *key) {
  if (json_type(json, object) != JSON_OBJECT) return 0;
  JSON_EACH(item, json, object) {
    if (token_of(json, item)->size && bytes_is(json_raw(json, item), key)) return item + 1;
  }
  return 0;
}

/* Takes a run of \uXXXX escapes, so that surrogate pairs stay together. jsmn checked the digits. */
static Bytes unescape_units(Bytes rest, Buffer *out) {
  uint16_t units[2];
  size_t count = 0;
  do {
    unsigned unit = 0;
    for (size_t i = 2; i < 6; i++) {
      uint8_t digit = to_lower(rest.data[i]);
      unit = unit << 4 | (unsigned)(is_digit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    units[count++] = (uint16_t)unit;
    rest = bytes_from(rest, 6);
  } while (count < 2 && (units[0] & 0xfc00) == 0xd800 && rest.size >= 6 &&
           bytes_starts(rest, BYTES("\\u")));
  utf8_append_utf16(out, (Bytes){(const uint8_t *)units, count * 2}, TEXT_UTF16_LE);
  return rest;
}

Bytes json_string(const Json *json, JsonValue value, Buffer *out) {
  Bytes rest = json_type(json, value) == JSON_STRING ? json_raw(json, value) : NO_BYTES;
  for (;;) {
    Bytes plain = bytes_first(rest, bytes_find(rest, BYTES("\\")));
    utf8_append_repaired(out, plain);
    rest = bytes_from(rest, plain.size);
    if (rest.size < 2) return buffer_bytes(out);
    if (rest.data[1] == 'u' && rest.size >= 6) {
      rest = unescape_units(rest, out);
    } else {
      size_t control = bytes_find(BYTES("bfnrt"), (Bytes){rest.data + 1, 1});
      buffer_append_byte(out,
                         control == NOT_FOUND ? rest.data[1] : (uint8_t) "\b\f\n\r\t"[control]);
      rest = bytes_from(rest, 2);
    }
  }
}

bool json_bool(const Json *json, JsonValue value) {
  return json_type(json, value) == JSON_BOOL && bytes_is(json_raw(json, value), "true");
}

static bool take_sign(Bytes *rest) {
  bool negative = bytes_starts(*rest, BYTES("-"));
  if (negative || bytes_starts(*rest, BYTES("+"))) *rest = bytes_from(*rest, 1);
  return negative;
}

int64_t json_scaled(const Json *json, JsonValue value, int exponent) {
  if (json_type(json, value) != JSON_NUMBER) return 0;
  Bytes rest = json_raw(json, value);
  bool negative = take_sign(&rest);
  uint64_t digits = 0;
  int64_t power = exponent;
  for (bool fraction = false; rest.size; rest = bytes_from(rest, 1)) {
    if (rest.data[0] == '.') {
      fraction = true;
    } else if (!is_digit(rest.data[0])) {
      break;
    } else if (digits < UINT64_MAX / 10 - 1) {
      digits = digits * 10 + (uint64_t)(rest.data[0] - '0');
      power -= fraction;
    } else {
      power += !fraction;
    }
  }
  rest = bytes_from(rest, 1);
  bool shrinks = take_sign(&rest);
  uint64_t written;
  if (bytes_decimal(&rest, &written)) power += (shrinks ? -1 : 1) * (int64_t)MIN(written, 400);
  for (; power < 0 && digits; power++) digits = (digits + (power == -1 ? 5 : 0)) / 10;
  for (; power > 0 && digits; power--) digits = digits > INT64_MAX / 10 ? INT64_MAX : digits * 10;
  int64_t size = (int64_t)MIN(digits, (uint64_t)INT64_MAX);
  return negative ? -size : size;
}
