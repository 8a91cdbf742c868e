// One context's memory on one device: blocks in use, a pool of free ones, and the limit on both.
#ifndef BK_RUNTIME_MEMORY_HEAP_H
#define BK_RUNTIME_MEMORY_HEAP_H

#include "runtime/env.h"

typedef struct bk_heap {
  bk_context *context;
  bk_device *device;
  bk_link link;        // in its env
  bk_link used, pool;  // of blocks, most recent first
  size_t pool_count;
  uint64_t live, pooled, peak, limit;
} bk_heap;

typedef struct bk_block {
  bk_heap *heap;
  bk_link link;
  size_t capacity;
  void *allocation, *host;  // on the host; elsewhere `memory`
  bk_memory *memory;
  bool is_blank;             // it held zeros when it was taken
  struct bk_storage *owner;  // NULL for scratch memory
  struct bk_block *next_copy;
} bk_block;

uint64_t bk_heap_limit(const bk_context *context, const bk_device *device);
void bk_heap_destroy(bk_heap *heap);
// Frees the oldest pooled blocks until at most `bytes` are left.
void bk_heap_trim(bk_heap *heap, uint64_t bytes);

// A block of at least `bytes`, which is above 0, holding anything. To stay within the limit it
// sweeps, empties the pool and spills storages that are not pinned.
bk_block *bk_block_take(bk_context *context, bk_device *device, size_t bytes, bk_meter *meter,
                        bk_error *error);
void bk_block_return(bk_block *block);

static inline void bk_block_touch(bk_block *block) {
  bk_list_move_to_front(&block->heap->used, &block->link);
}

#endif
