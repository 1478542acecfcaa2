#include "base/arena.h"

enum { ARENA_BLOCK_SIZE = 64 << 10 };

struct ArenaBlock {
  struct ArenaBlock *older;
  uint64_t words[];
};

void *arena_alloc(Context *context, Arena *arena, size_t size) {
  size_t words = size / 8 + (size % 8 != 0 || size == 0);
  if (words > arena->left / 8) {
    size_t block_words = MAX(words, ARENA_BLOCK_SIZE / 8);
    struct ArenaBlock *block = memory_resize(context, NULL, block_words + 1, 8);
    if (!block) return NULL;
    block->older = arena->newest;
    *arena = (Arena){block, (uint8_t *)block->words, block_words * 8};
  }
  arena->next += words * 8;
  arena->left -= words * 8;
  return arena->next - words * 8;
}

void arena_free(Context *context, Arena *arena) {
  for (struct ArenaBlock *block = arena->newest, *older; block; block = older) {
    older = block->older;
    memory_free(context, block);
  }
  *arena = (Arena){0};
}
