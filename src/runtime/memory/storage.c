#include "runtime/memory/storage.h"

#include "base/alloc.h"
#include "runtime/launch/kernel.h"

bk_storage *bk_storage_create(bk_context *context, size_t bytes, bk_error *error) {
  bk_storage *storage = bk_alloc(1, sizeof *storage);
  if (!storage) {
    bk_fail_memory(error);
    return NULL;
  }
  storage->context = bk_context_retain(context);
  storage->bytes = bytes;
  storage->references = 1;
  bk_doubt_init(&storage->doubt);
  return storage;
}

void bk_storage_drop(bk_storage *storage) {
  if (!storage || --storage->references > 0) return;
  bk_storage_keep_only(storage, NULL);
  bk_doubt_clear(&storage->doubt);
  bk_kernel_drop(storage->producer);
  bk_context_drop(storage->context);
  bk_free(storage);
}

void bk_storage_await(bk_storage *storage, const void *self) {
  bk_env *env = storage->context->env;
  while (storage->pending && storage->pending != self) {
    bk_condvar_wait(&env->completed, &env->lock);
  }
}

bk_block *bk_storage_on(const bk_storage *storage, const bk_device *device) {
  bk_block *block = storage->copies;
  while (block && block->heap->device != device) block = block->next_copy;
  return block;
}

static void attach(bk_storage *storage, bk_block *block) {
  block->owner = storage;
  block->next_copy = storage->copies;
  storage->copies = block;
}

static void discard(bk_block *block) {
  bk_block **link = &block->owner->copies;
  while (*link != block) link = &(*link)->next_copy;
  *link = block->next_copy;
  bk_block_return(block);
}

void bk_storage_keep_only(bk_storage *storage, bk_block *block) {
  if (block && !block->owner) attach(storage, block);
  for (bk_block *copy = storage->copies; copy;) {
    bk_block *next = copy->next_copy;
    if (copy != block) discard(copy);
    copy = next;
  }
}

static bool is_only_copy(const bk_block *block) {
  return block->owner->copies == block && !block->next_copy;
}

void bk_storage_distrust(bk_block *block, const bk_failure *failure) {
  if (is_only_copy(block)) {
    bk_doubt_condemn(&block->owner->doubt, failure);
  } else {
    discard(block);
  }
}

static bk_block *nearest_copy(const bk_storage *storage, bk_place to) {
  bk_block *block = to.memory ? bk_storage_on(storage, to.device) : NULL;
  if (!block) block = bk_storage_on(storage, bk_host(storage->context->env->system));
  for (bk_block *copy = storage->copies; copy && !block; copy = copy->next_copy) {
    if (!copy->heap->device->failed || !copy->next_copy) block = copy;
  }
  return block;
}

bool bk_storage_read(bk_storage *storage, size_t offset, bk_place to, size_t bytes, bk_meter *meter,
                     bk_failure *failure) {
  if (!bk_doubt_check(&storage->context->env->faults, &storage->doubt, failure)) return false;
  if (storage->producer && !to.memory) {
    bk_kernel_note_read(storage->producer, (float)bytes / (float)storage->bytes);
    bk_kernel_drop(storage->producer);
    storage->producer = NULL;
  }
  bk_block *source = nearest_copy(storage, to);
  if (!source) return bk_fill_zeros(to, bytes, &failure->error);
  bk_block_touch(source);
  if (bk_transfer(to, bk_place_in(source, offset), bytes, meter, &failure->error)) return true;
  const bk_device *holder = source->heap->device;
  if (failure->error.status == BK_ERROR_DEVICE && holder->failed && is_only_copy(source)) {
    bk_error cause = failure->error;
    bk_fail(&failure->error, BK_ERROR_DEVICE, "this data was only on %s, which failed: %s",
            holder->info.name, cause.message);
  }
  return false;
}

static bk_block *copy_of(bk_storage *source, bk_context *context, bk_device *device,
                         bk_meter *meter, bk_failure *failure) {
  bk_block *block = bk_block_take(context, device, source->bytes, meter, &failure->error);
  if (!block) return NULL;
  size_t bytes = block->is_blank && !source->copies ? 0 : source->bytes;
  if (bk_storage_read(source, 0, bk_place_in(block, 0), bytes, meter, failure)) return block;
  bk_block_return(block);
  return NULL;
}

bk_block *bk_storage_fetch(bk_storage *storage, bk_device *device, bk_meter *meter,
                           bk_failure *failure) {
  bk_block *block = bk_storage_on(storage, device);
  if (block) {
    bk_block_touch(block);
    return block;
  }
  block = copy_of(storage, storage->context, device, meter, failure);
  if (!block) return NULL;
  attach(storage, block);
  storage->uses = 0;
  return block;
}

bool bk_storage_inherit(bk_storage *storage, bk_storage *source, bk_device *device, bk_meter *meter,
                        bk_failure *failure) {
  if (!source->copies) return bk_doubt_check(NULL, &source->doubt, failure);
  bk_block *block = copy_of(source, storage->context, device, meter, failure);
  if (!block) return false;
  bk_storage_keep_only(storage, block);
  storage->uses = source->uses;
  return true;
}

bool bk_storage_fill(bk_storage *storage, bk_device *device, bk_place from, bk_meter *meter,
                     bk_error *error) {
  if (!storage->bytes) return true;
  bk_block *block = bk_block_take(storage->context, device, storage->bytes, meter, error);
  if (!block) return false;
  bk_storage_keep_only(storage, block);
  return bk_transfer(bk_place_in(block, 0), from, storage->bytes, meter, error);
}

bool bk_storage_can_evict(const bk_block *block) {
  if (!block->owner || block->owner->pins) return false;
  return !block->heap->device->is_host || !is_only_copy(block);
}

bool bk_storage_evict(bk_block *block, bk_meter *meter) {
  // Held, because making room on the host may sweep its handle.
  bk_storage *storage = bk_storage_retain(block->owner);
  bk_env *env = storage->context->env;
  bk_failure failure;
  storage->pins++;
  bool saved = !is_only_copy(block) ||
               bk_storage_fetch(storage, bk_host(env->system), meter, &failure) ||
               storage->doubt.failure || storage->references == 1;
  storage->pins--;
  if (saved) discard(block);
  bk_storage_drop(storage);
  return saved;
}

bool bk_view_check(bk_view view, bk_error *error) {
  size_t bytes = view.buffer->storage->bytes;
  if (view.offset <= bytes && view.bytes <= bytes - view.offset) return true;
  return bk_fail(error, BK_ERROR_INVALID, "%zu bytes from %zu do not lie within a buffer of %zu",
                 view.bytes, view.offset, bytes);
}

bool bk_binding_check(bk_view view, size_t index, const bk_env *env, bk_error *error) {
  if (!view.buffer) return true;
  if (view.buffer->context->env == env) return bk_view_check(view, error);
  return bk_fail(error, BK_ERROR_INVALID, "buffer %zu belongs to another thread", index);
}
