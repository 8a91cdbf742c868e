// Moves bytes between any two places, and accounts for it.
#ifndef BK_RUNTIME_MEMORY_TRANSFER_H
#define BK_RUNTIME_MEMORY_TRANSFER_H

#include "runtime/memory/heap.h"

// In host memory when `memory` is NULL.
typedef struct {
  bk_device *device;
  bk_memory *memory;
  void *host;
  size_t offset;
} bk_place;

static inline bk_place bk_place_in(const bk_block *block, size_t offset) {
  return (bk_place){block->heap->device, block->memory, block->host, offset};
}

static inline bk_place bk_place_at(const void *host, size_t offset) {
  return (bk_place){.host = (void *)host, .offset = offset};
}

bool bk_transfer(bk_place to, bk_place from, size_t bytes, bk_meter *meter, bk_error *error);
bool bk_fill_zeros(bk_place place, size_t bytes, bk_error *error);

#endif
