#include "base/arena.h"

#include <stdalign.h>
#include <string.h>

#include "base/alloc.h"

// So that AddressSanitizer sees each allocation's end.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
enum { GAP = 0 };
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

// WebAssembly has no setjmp, so there a failure ends the module's instance.
#ifdef __wasm__
typedef char jmp_buf;
#define SET_ESCAPE(arena) false
#define ESCAPE(arena) bk_abandon((arena)->error)
#else
#include <setjmp.h>
#define SET_ESCAPE(arena) setjmp((arena)->escape)
#define ESCAPE(arena) longjmp((arena)->escape, 1)
#endif

enum { BLOCK_BYTES = 120 * 1024, FIRST_CAPACITY = 32 };

typedef struct bk_arena_block {
  struct bk_arena_block *next;
  size_t size;
  alignas(max_align_t) unsigned char bytes[];
} block;

struct bk_arena {
  block *in_use, *spare, *lasting;
  size_t used;  // of the first block in use
  bk_error *error;
  jmp_buf escape;
};

static bool attempt(bk_arena *arena, void (*work)(bk_arena *, void *), void *context) {
  if (SET_ESCAPE(arena)) return false;
  work(arena, context);
  return true;
}

static void move_first(block **from, block **to) {
  block *moved = *from;
  *from = moved->next;
  moved->next = *to;
  *to = moved;
}

static void free_blocks(block *blocks) {
  while (blocks) {
    block *next = blocks->next;
    bk_free(blocks);
    blocks = next;
  }
}

bool bk_arena_run(void (*work)(bk_arena *arena, void *context), void *context, bk_error *error) {
  bk_arena arena = {.error = error};
  bool finished = attempt(&arena, work, context);
  free_blocks(arena.in_use);
  free_blocks(arena.spare);
  free_blocks(arena.lasting);
  return finished;
}

void bk_arena_give_up(bk_arena *arena, bk_status status, const char *message) {
  bk_fail(arena->error, status, "%s", message);
  ESCAPE(arena);
}

void bk_arena_out_of_memory(bk_arena *arena) {
  bk_fail_memory(arena->error);
  ESCAPE(arena);
}

static void add_block(bk_arena *arena, block **list, size_t size) {
  block *added = bk_realloc(NULL, 1, sizeof(block) + size);
  if (!added) bk_arena_out_of_memory(arena);
  added->next = *list;
  added->size = size;
  *list = added;
}

static void start_block(bk_arena *arena, size_t bytes) {
  block **fitting = &arena->spare;
  while (*fitting && (*fitting)->size < bytes) fitting = &(*fitting)->next;
  if (*fitting) {
    move_first(fitting, &arena->in_use);
  } else {
    add_block(arena, &arena->in_use, bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES);
  }
  ASAN_POISON_MEMORY_REGION(arena->in_use->bytes, arena->in_use->size);
  arena->used = 0;
}

static void *take(bk_arena *arena, size_t count, size_t size) {
  if (size && count > SIZE_MAX / 2 / size) bk_arena_out_of_memory(arena);
  size_t bytes = (count * size + GAP + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  if (!arena->in_use || bytes > arena->in_use->size - arena->used) start_block(arena, bytes);
  void *taken = arena->in_use->bytes + arena->used;
  arena->used += bytes;
  ASAN_UNPOISON_MEMORY_REGION(taken, count * size);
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

bk_arena_mark bk_arena_here(const bk_arena *arena) {
  return (bk_arena_mark){arena->in_use, arena->used};
}

void bk_arena_rewind(bk_arena *arena, bk_arena_mark mark) {
  while (arena->in_use != mark.block) {
    ASAN_POISON_MEMORY_REGION(arena->in_use->bytes, arena->in_use->size);
    move_first(&arena->in_use, &arena->spare);
  }
  arena->used = mark.used;
}

void *bk_arena_alloc_lasting(bk_arena *arena, size_t bytes) {
  add_block(arena, &arena->lasting, bytes);
  return memset(arena->lasting->bytes, 0, bytes);
}
