#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Precedes each block, so that freeing it can give its size back to the budget. */
typedef struct {
  _Alignas(max_align_t) size_t size;
} BlockHeader;

bool context_fail(Context *context, TdCode code, const char *format, ...) {
  if (!context_ok(context)) return false;
  context->code = code;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(context->message, sizeof context->message, format, arguments);
  va_end(arguments);
  return false;
}

void context_clear(Context *context) {
  context->code = TD_OK;
  context->message[0] = '\0';
}

static void *reallocate(const Context *context, void *block, size_t size) {
  const TdSettings *settings = &context->settings;
  if (settings->reallocate) return settings->reallocate(settings->user, block, size);
  if (size) return realloc(block, size);
  free(block);
  return NULL;
}

static void *out_of_memory(Context *context) {
  context_fail(context, TD_NO_MEMORY,
               "There is not enough memory for this trace (%llu MiB in use).",
               (unsigned long long)(context->memory_used >> 20));
  return NULL;
}

void *memory_resize(Context *context, void *block, size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) {
    return out_of_memory(context);
  }
  BlockHeader *header = block ? (BlockHeader *)block - 1 : NULL;
  uint64_t used = context->memory_used - (header ? header->size : 0) + size;
  uint64_t budget = context->settings.memory_budget;
  if (budget && used > budget) {
    context_fail(context, TD_NO_MEMORY,
                 "There is not enough memory for this trace within the budget of %llu MiB.",
                 (unsigned long long)(budget >> 20));
    return NULL;
  }
  header = reallocate(context, header, sizeof *header + size);
  if (!header) return out_of_memory(context);
  header->size = size;
  context->memory_used = used;
  return header + 1;
}

void *memory_alloc(Context *context, size_t count, size_t item_size) {
  void *block = memory_resize(context, NULL, count, item_size);
  if (block) memset(block, 0, count * item_size);
  return block;
}

void memory_free(Context *context, void *block) {
  if (!block) return;
  BlockHeader *header = (BlockHeader *)block - 1;
  context->memory_used -= header->size;
  reallocate(context, header, 0);
}
