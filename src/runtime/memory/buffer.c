// The public operations on buffers.
#include "base/alloc.h"
#include "runtime/memory/storage.h"

// Takes over the reference to `storage`.
static bk_buffer *wrap(bk_context *context, bk_storage *storage, bk_error *error) {
  bk_buffer *buffer = bk_alloc(1, sizeof *buffer);
  if (!buffer) {
    bk_storage_drop(storage);
    bk_fail_memory(error);
    return NULL;
  }
  *buffer = (bk_buffer){bk_context_retain(context), storage, 1};
  return buffer;
}

bk_buffer *bk_buffer_create(bk_context *context, size_t bytes, bk_error *error) {
  bk_env_lock(context->env);
  bk_storage *storage = bk_storage_create(context, bytes, error);
  bk_buffer *buffer = storage ? wrap(context, storage, error) : NULL;
  bk_env_unlock(context->env);
  return buffer;
}

bk_buffer *bk_buffer_clone(bk_buffer *buffer, bk_error *error) {
  bk_env *env = buffer->context->env;
  bk_env_lock(env);
  bk_buffer *clone = wrap(buffer->context, bk_storage_retain(buffer->storage), error);
  bk_env_unlock(env);
  return clone;
}

void bk_buffer_release(bk_buffer *buffer) {
  if (!buffer) return;
  bk_env *env = buffer->context->env;
  bk_env_lock(env);
  if (--buffer->references == 0) {
    bk_storage_drop(buffer->storage);
    bk_context_drop(buffer->context);
    bk_free(buffer);
  }
  bk_env_unlock(env);
}

bool bk_buffer_read(bk_view from, void *to, bk_failure *failure) {
  bk_meter meter = {.context = from.buffer->context};
  bk_env_lock(meter.context->env);
  bk_storage *storage = bk_storage_retain(from.buffer->storage);
  bool read = bk_view_check(from, &failure->error);
  if (read) bk_storage_await(storage, NULL);
  read = read &&
         bk_storage_read(storage, from.offset, bk_place_at(to, 0), from.bytes, &meter, failure);
  bk_storage_drop(storage);
  bk_env_unlock(meter.context->env);
  return read;
}

static bool put(bk_place to, const void *from, size_t bytes, bk_meter *meter, bk_error *error) {
  if (!from) return bk_fill_zeros(to, bytes, error);
  return bk_transfer(to, bk_place_at(from, 0), bytes, meter, error);
}

// Fills a new storage, so that nothing is lost if this fails.
static bool fill_whole(bk_storage *storage, const void *from, bk_meter *meter, bk_error *error) {
  return !from ||
         bk_storage_fill(storage, storage->context->home, bk_place_at(from, 0), meter, error);
}

static bool fill_part(bk_storage *storage, bk_view view, const void *from, bk_meter *meter,
                      bk_failure *failure) {
  bk_storage *old = view.buffer->storage;
  if (!bk_doubt_check(NULL, &old->doubt, failure)) return false;
  bk_device *device = old->copies ? old->copies->heap->device : old->context->home;
  if (storage != old && !bk_storage_inherit(storage, old, device, meter, failure)) return false;
  bk_block *block = bk_storage_fetch(storage, device, meter, failure);
  if (!block) return false;
  if (!put(bk_place_in(block, view.offset), from, view.bytes, meter, &failure->error)) {
    bk_storage_distrust(block, failure);
    return false;
  }
  bk_storage_keep_only(storage, block);
  return true;
}

// Writes zeros where `from` is NULL.
static bool fill(bk_view view, const void *from, bk_failure *failure) {
  bk_buffer *buffer = view.buffer;
  bk_storage *old = buffer->storage;
  bool whole = view.bytes == old->bytes;
  if (!whole) bk_storage_await(old, NULL);
  bk_storage *storage = whole || old->references > 1
                            ? bk_storage_create(buffer->context, old->bytes, &failure->error)
                            : bk_storage_retain(old);
  if (!storage) return false;
  bk_meter meter = {.context = buffer->context};
  storage->pins++;
  old->pins += !whole;
  bool filled = whole ? fill_whole(storage, from, &meter, &failure->error)
                      : fill_part(storage, view, from, &meter, failure);
  storage->pins--;
  old->pins -= !whole;
  if (filled) buffer->storage = storage;
  bk_storage_drop(filled ? old : storage);
  return filled;
}

bool bk_buffer_write(bk_view to, const void *from, bk_failure *failure) {
  bk_env *env = to.buffer->context->env;
  bk_env_lock(env);
  bool written = bk_view_check(to, &failure->error) && (!to.bytes || fill(to, from, failure));
  bk_env_unlock(env);
  return written;
}

bool bk_buffer_clear(bk_view view, bk_failure *failure) {
  return bk_buffer_write(view, NULL, failure);
}
