/* Parses JSON that arrives in pieces, with yajl, and reports each token as it is read. */
#ifndef TD_BASE_JSON_STREAM_H
#define TD_BASE_JSON_STREAM_H

#include <yajl/yajl_parse.h>

#include "base/bytes.h"
#include "base/context.h"

typedef enum {
  JSON_NULL,
  JSON_BOOL,
  JSON_NUMBER,
  JSON_STRING,
  JSON_ARRAY,
  JSON_OBJECT,
  JSON_KEY, /* The name of an object's next member. */
  JSON_END, /* Closes the innermost array or object. */
} JsonType;

/* `text` is a string or key with its escapes undone, or a number or boolean as it is written. It
 * may not be valid UTF-8, and lasts for the call. Returning false stops the parser. */
typedef bool (*JsonHandler)(void *user, JsonType type, Bytes text);

typedef struct JsonStream JsonStream;

/* NULL after failing the context. */
JsonStream *json_stream_create(Context *context, JsonHandler handler, void *user);
/* The same, with yajl's own callbacks, which spares a call for each token of a large file. */
JsonStream *json_stream_with_callbacks(Context *context, const yajl_callbacks *callbacks,
                                       void *user);
void json_stream_destroy(JsonStream *stream);

/* False once the text is not JSON, the handler has stopped the parser, or memory has run out. */
bool json_stream_feed(JsonStream *stream, Bytes chunk);
/* False if the document is not complete. */
bool json_stream_finish(JsonStream *stream);
/* From a callback: where its token ends. */
uint64_t json_stream_offset(const JsonStream *stream);

/* A number's text times 10^`exponent`, rounded and saturating. It is exact where a double is not,
 * as for nanoseconds that are written as fractional microseconds. */
int64_t json_number_scaled(Bytes number, int exponent);

#endif
