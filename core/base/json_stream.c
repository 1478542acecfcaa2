/* yajl does not check its allocations. So a failed one jumps out of yajl, back to `parse`, and the
 * stream keeps a list of yajl's blocks in order to free them whatever state it was left in. */
#include "base/json_stream.h"

#include <assert.h>
#include <setjmp.h>

#include "base/speed.h"

/* The parser, its lexer, their two buffers with a header each, and the stack of open brackets. */
enum { MAX_YAJL_BLOCKS = 7 };

struct JsonStream {
  Context *context;
  const yajl_callbacks *callbacks;
  void *callbacks_user;
  JsonHandler handler;
  void *user;
  yajl_handle parser;
  void *blocks[MAX_YAJL_BLOCKS];
  jmp_buf out_of_memory;
  uint64_t chunk_start;
  bool has_failed;
};

static void **slot_of(JsonStream *stream, const void *block) {
  size_t slot = 0;
  while (slot < MAX_YAJL_BLOCKS && stream->blocks[slot] != block) slot++;
  assert(slot < MAX_YAJL_BLOCKS);
  return &stream->blocks[slot];
}

static void *resize_block(void *user, void *block, size_t size) {
  JsonStream *stream = user;
  void **slot = slot_of(stream, block);
  void *resized = memory_resize(stream->context, block, size, 1);
  if (!resized) longjmp(stream->out_of_memory, 1);
  return *slot = resized;
}

static void *allocate_block(void *user, size_t size) { return resize_block(user, NULL, size); }

static void free_block(void *user, void *block) {
  JsonStream *stream = user;
  if (block) *slot_of(stream, block) = NULL;
  memory_free(stream->context, block);
}

static int report(void *user, JsonType type, Bytes text) {
  JsonStream *stream = user;
  return stream->handler(stream->user, type, text);
}

static int on_null(void *user) { return report(user, JSON_NULL, NO_BYTES); }
static int on_boolean(void *user, int value) {
  return report(user, JSON_BOOL, value ? BYTES("true") : BYTES("false"));
}
static int on_number(void *user, const char *text, size_t size) {
  return report(user, JSON_NUMBER, (Bytes){(const uint8_t *)text, size});
}
static int on_string(void *user, const uint8_t *text, size_t size) {
  return report(user, JSON_STRING, (Bytes){text, size});
}
static int on_key(void *user, const uint8_t *text, size_t size) {
  return report(user, JSON_KEY, (Bytes){text, size});
}
static int on_object(void *user) { return report(user, JSON_OBJECT, NO_BYTES); }
static int on_array(void *user) { return report(user, JSON_ARRAY, NO_BYTES); }
static int on_end(void *user) { return report(user, JSON_END, NO_BYTES); }

static const yajl_callbacks to_handler = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

JsonStream *json_stream_create(Context *context, JsonHandler handler, void *user) {
  JsonStream *stream = NEW(context, JsonStream, 1);
  if (stream) *stream = (JsonStream){context, &to_handler, stream, handler, user};
  return stream;
}

JsonStream *json_stream_with_callbacks(Context *context, const yajl_callbacks *callbacks,
                                       void *user) {
  JsonStream *stream = NEW(context, JsonStream, 1);
  if (stream) *stream = (JsonStream){context, callbacks, user};
  return stream;
}

void json_stream_destroy(JsonStream *stream) {
  if (!stream) return;
  for (size_t i = 0; i < MAX_YAJL_BLOCKS; i++) memory_free(stream->context, stream->blocks[i]);
  memory_free(stream->context, stream);
}

/* A `chunk` of NULL is the end of the text. */
static bool call_yajl(JsonStream *stream, const Bytes *chunk) {
  if (!stream->parser) {
    yajl_alloc_funcs allocator = {allocate_block, resize_block, free_block, stream};
    stream->parser = yajl_alloc(stream->callbacks, &allocator, stream->callbacks_user);
    /* One bad byte in a name must not cost the whole file. It is replaced when it is kept. */
    yajl_config(stream->parser, yajl_dont_validate_strings, 1);
  }
  if (!chunk) return yajl_complete_parse(stream->parser) == yajl_status_ok;
  yajl_status status = yajl_parse(stream->parser, chunk->data, chunk->size);
  stream->chunk_start += chunk->size;
  return status == yajl_status_ok;
}

static bool parse(JsonStream *stream, const Bytes *chunk) {
  if (stream->has_failed) return false;
  stream->has_failed = true;
  if (setjmp(stream->out_of_memory)) return false;
  stream->has_failed = !call_yajl(stream, chunk);
  return !stream->has_failed;
}

bool json_stream_feed(JsonStream *stream, Bytes chunk) { return parse(stream, &chunk); }
bool json_stream_finish(JsonStream *stream) { return parse(stream, NULL); }

uint64_t json_stream_offset(const JsonStream *stream) {
  return stream->chunk_start + yajl_get_bytes_consumed(stream->parser);
}

static bool take_sign(Bytes *rest) {
  bool negative = bytes_starts(*rest, BYTES("-"));
  if (negative || bytes_starts(*rest, BYTES("+"))) *rest = bytes_from(*rest, 1);
  return negative;
}

NOINLINE static int64_t scale_any_number(Bytes number, int exponent) {
  Bytes rest = number;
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
  bool is_negative_power = take_sign(&rest);
  uint64_t written_power;
  if (bytes_decimal(&rest, &written_power))
    power += (is_negative_power ? -1 : 1) * (int64_t)MIN(written_power, 400);
  for (; power < 0 && digits; power++) digits = (digits + (power == -1 ? 5 : 0)) / 10;
  for (; power > 0 && digits; power--) digits = digits > INT64_MAX / 10 ? INT64_MAX : digits * 10;
  int64_t magnitude = (int64_t)MIN(digits, (uint64_t)INT64_MAX);
  return negative ? -magnitude : magnitude;
}

/* Nearly every number in a trace is a short integer that is read as it is, or as microseconds. */
int64_t json_number_scaled(Bytes number, int exponent) {
  enum { SAFE_DIGITS = 15 };
  if (number.size > SAFE_DIGITS || (exponent != 0 && exponent != 3))
    return scale_any_number(number, exponent);
  int64_t value = 0;
  for (size_t i = 0; i < number.size; i++) {
    if (!is_digit(number.data[i])) return scale_any_number(number, exponent);
    value = value * 10 + (number.data[i] - '0');
  }
  return exponent ? value * 1000 : value;
}
