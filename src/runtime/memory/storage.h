// Where a buffer's bytes are. A storage has a block on each device that holds them, and every one
// is current: a write on one device returns the others to their pools. With no block at all it
// reads as zeros. Clones and queued launches share a storage, so only a sole holder may write it.
#ifndef BK_RUNTIME_MEMORY_STORAGE_H
#define BK_RUNTIME_MEMORY_STORAGE_H

#include "runtime/memory/transfer.h"

typedef struct bk_storage {
  bk_context *context;  // whose heaps its blocks come from
  size_t bytes;
  int references;
  int pins;  // while above 0, no block is evicted
  bk_block *copies;
  const void *pending;  // the queued job that has yet to write it
  int pending_lane;     // and where that is queued
  bk_doubt doubt;
  float uses;           // launches that it and what it came from have had since they last moved
  bk_kernel *producer;  // which learns whether the host reads its results
} bk_storage;

struct bk_buffer {
  bk_context *context;
  bk_storage *storage;
  int references;  // its maker's, and those of plans
};

static inline bk_buffer *bk_buffer_retain(bk_buffer *buffer) {
  buffer->references++;
  return buffer;
}

bk_storage *bk_storage_create(bk_context *context, size_t bytes, bk_error *error);
static inline bk_storage *bk_storage_retain(bk_storage *storage) {
  storage->references++;
  return storage;
}
void bk_storage_drop(bk_storage *storage);

// Lets go of the lock until no job other than `self` is still to write it.
void bk_storage_await(bk_storage *storage, const void *self);

// Its block there, or NULL.
bk_block *bk_storage_on(const bk_storage *storage, const bk_device *device);
// Its block there, made and filled if need be. The storage must be pinned and not empty.
bk_block *bk_storage_fetch(bk_storage *storage, bk_device *device, bk_meter *meter,
                           bk_failure *failure);
// Copies a view of it to any place, from its nearest block.
bool bk_storage_read(bk_storage *storage, size_t offset, bk_place to, size_t bytes, bk_meter *meter,
                     bk_failure *failure);
// Gives a new `storage` the bytes of `source`, in a block on `device`. Both must be pinned.
bool bk_storage_inherit(bk_storage *storage, bk_storage *source, bk_device *device, bk_meter *meter,
                        bk_failure *failure);
// Gives a new `storage` the bytes at `from`, in a block on `device`.
bool bk_storage_fill(bk_storage *storage, bk_device *device, bk_place from, bk_meter *meter,
                     bk_error *error);
// Makes `block`, its own or scratch from its context, the only one. NULL makes it zeros.
void bk_storage_keep_only(bk_storage *storage, bk_block *block);
// After a write to `block` that failed halfway: drops the block, or condemns a storage that has
// no other.
void bk_storage_distrust(bk_block *block, const bk_failure *failure);

bool bk_storage_can_evict(const bk_block *block);
// Returns a storage's block to the pool, after copying it to the host if it is the only one.
bool bk_storage_evict(bk_block *block, bk_meter *meter);

// False for a view that does not lie within its buffer.
bool bk_view_check(bk_view view, bk_error *error);
// The same for binding `index` of a call, which may be the caller's memory but not another env's.
bool bk_binding_check(bk_view view, size_t index, const bk_env *env, bk_error *error);

#endif
