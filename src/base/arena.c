#include "base/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <string.h>

#include "base/alloc.h"

enum { BLOCK_BYTES = 64 * 1024, FIRST_CAPACITY = 32 };

typedef struct block {
  struct block *previous;
  alignas(max_align_t) unsigned char bytes[];
} block;

struct bk_arena {
  block *blocks;
  unsigned char *next;
  size_t left;
  bk_error *error;
  jmp_buf escape;
};

static bool attempt(bk_arena *arena, void (*work)(bk_arena *, void *), void *context) {
  if (setjmp(arena->escape)) return false;
  work(arena, context);
  return true;
}

bool bk_arena_run(void (*work)(bk_arena *arena, void *context), void *context, bk_error *error) {
  bk_arena arena = {.error = error};
  bool finished = attempt(&arena, work, context);
  while (arena.blocks) {
    block *previous = arena.blocks->previous;
    bk_free(arena.blocks);
    arena.blocks = previous;
  }
  return finished;
}

void bk_arena_give_up(bk_arena *arena, bk_status status, const char *message) {
  bk_fail(arena->error, status, "%s", message);
  longjmp(arena->escape, 1);
}

void bk_arena_out_of_memory(bk_arena *arena) {
  bk_fail_memory(arena->error);
  longjmp(arena->escape, 1);
}

static unsigned char *add_block(bk_arena *arena, size_t bytes) {
  block *added = bk_realloc(NULL, 1, sizeof(block) + bytes);
  if (!added) bk_arena_out_of_memory(arena);
  added->previous = arena->blocks;
  arena->blocks = added;
  return added->bytes;
}

static void *take(bk_arena *arena, size_t count, size_t size) {
  if (size && count > SIZE_MAX / 2 / size) bk_arena_out_of_memory(arena);
  size_t bytes = (count * size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  if (bytes > BLOCK_BYTES / 4) return add_block(arena, bytes);
  if (!arena->next || bytes > arena->left) {
    arena->next = add_block(arena, BLOCK_BYTES);
    arena->left = BLOCK_BYTES;
  }
  void *taken = arena->next;
  arena->next += bytes;
  arena->left -= bytes;
  return taken;
}

void *bk_arena_alloc(bk_arena *arena, size_t count, size_t size) {
  return memset(take(arena, count, size), 0, count * size);
}

void *bk_arena_grow(bk_arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size) {
  if (count < *capacity) return items;
  *capacity = count ? 2 * count : FIRST_CAPACITY;
  void *grown = take(arena, *capacity, size);
  return count ? memcpy(grown, items, count * size) : grown;
}
