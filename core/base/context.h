/* The memory budget and the first failure, shared by everything that works on one trace.
 *
 * A failure sticks. Code that could not allocate carries on with an empty result (NULL, id 0), so
 * a loop need check context_ok only once a record. */
#ifndef TD_BASE_CONTEXT_H
#define TD_BASE_CONTEXT_H

#include "tracedrop.h"

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct {
  TdSettings settings;
  uint64_t memory_used;
  TdCode code;
  char message[640];
} Context;

static inline bool context_ok(const Context *context) { return context->code == TD_OK; }

/* Records a failure unless there is one already. Allocates nothing. Returns false. */
bool context_fail(Context *context, TdCode code, const char *format, ...) PRINTF_LIKE(3);
void context_clear(Context *context);

/* `count` zeroed items, or NULL after failing the context. */
void *memory_alloc(Context *context, size_t count, size_t item_size);
/* New bytes are not zeroed. On failure returns NULL and leaves `block` as it was. */
void *memory_resize(Context *context, void *block, size_t count, size_t item_size);
void memory_free(Context *context, void *block);

#define NEW(context, type, count) ((type *)memory_alloc(context, count, sizeof(type)))

#endif
