// Memory for one compilation, freed all at once. A failure unwinds to bk_arena_run, so code that
// works in an arena checks no allocation and must own nothing else.
#ifndef BK_BASE_ARENA_H
#define BK_BASE_ARENA_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct bk_arena bk_arena;

// False when `work` ran out of memory or gave up.
bool bk_arena_run(void (*work)(bk_arena *arena, void *context), void *context, bk_error *error);

_Noreturn void bk_arena_give_up(bk_arena *arena, bk_status status, const char *message);
_Noreturn void bk_arena_out_of_memory(bk_arena *arena);

#ifdef __wasm__
// Where those two end up. The binding defines it.
_Noreturn void bk_abandon(const bk_error *error);
#endif

void *bk_arena_alloc(bk_arena *arena, size_t count, size_t size);  // zeroed

// Gives `items` if it has room for one more than `count`, or else a larger copy. The old block
// stays readable.
void *bk_arena_grow(bk_arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size);

// Rewinding to a mark takes back what was allocated since, which spares touching fresh pages.
typedef struct {
  struct bk_arena_block *block;
  size_t used;
} bk_arena_mark;

bk_arena_mark bk_arena_here(const bk_arena *arena);
void bk_arena_rewind(bk_arena *arena, bk_arena_mark mark);
void *bk_arena_alloc_lasting(bk_arena *arena, size_t bytes);  // zeroed, and never taken back

#define BK_NEW(arena, type, count) ((type *)bk_arena_alloc(arena, count, sizeof(type)))

#define BK_LIST(type)  \
  struct {             \
    type *items;       \
    uint32_t count;    \
    uint32_t capacity; \
  }

#define BK_PUSH(arena, list, ...)                                                                \
  ((list).items =                                                                                \
       bk_arena_grow(arena, (list).items, (list).count, &(list).capacity, sizeof *(list).items), \
   (list).items[(list).count++] = (__VA_ARGS__))

#endif
