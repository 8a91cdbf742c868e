// The public operations on buffers.
#include "base/alloc.h"
#include "runtime/storage.h"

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
  bk_realm_lock(context->realm);
  bk_storage *storage = bk_storage_create(context, bytes, error);
  bk_buffer *buffer = storage ? wrap(context, storage, error) : NULL;
  bk_realm_unlock(context->realm);
  return buffer;
}

bk_buffer *bk_buffer_clone(bk_buffer *buffer, bk_error *error) {
  bk_realm *realm = buffer->context->realm;
  bk_realm_lock(realm);
  bk_buffer *clone = wrap(buffer->context, bk_storage_retain(buffer->storage), error);
  bk_realm_unlock(realm);
  return clone;
}

void bk_buffer_release(bk_buffer *buffer) {
  if (!buffer) return;
  bk_realm *realm = buffer->context->realm;
  bk_realm_lock(realm);
  if (--buffer->references == 0) {
    bk_storage_drop(buffer->storage);
    bk_context_drop(buffer->context);
    bk_free(buffer);
  }
  bk_realm_unlock(realm);
}

bool bk_buffer_read(bk_range from, void *to, bk_failure *failure) {
  bk_meter meter = {.context = from.buffer->context};
  bk_realm_lock(meter.context->realm);
  bk_storage *storage = bk_storage_retain(from.buffer->storage);
  bool read = bk_range_check(from, &failure->error);
  if (read) bk_storage_await(storage, NULL);
  read = read &&
         bk_storage_read(storage, from.offset, bk_place_at(to, 0), from.bytes, &meter, failure);
  bk_storage_drop(storage);
  bk_realm_unlock(meter.context->realm);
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

static bool fill_part(bk_storage *storage, bk_range range, const void *from, bk_meter *meter,
                      bk_failure *failure) {
  bk_storage *old = range.buffer->storage;
  if (!bk_doubt_check(NULL, &old->doubt, failure)) return false;
  bk_processor *processor = old->copies ? old->copies->heap->processor : old->context->home;
  if (storage != old && !bk_storage_inherit(storage, old, processor, meter, failure)) return false;
  bk_block *block = bk_storage_fetch(storage, processor, meter, failure);
  if (!block) return false;
  if (!put(bk_place_in(block, range.offset), from, range.bytes, meter, &failure->error)) {
    bk_storage_distrust(block, failure);
    return false;
  }
  bk_storage_keep_only(storage, block);
  return true;
}

// Writes zeros where `from` is NULL.
static bool fill(bk_range range, const void *from, bk_failure *failure) {
  bk_buffer *buffer = range.buffer;
  bk_storage *old = buffer->storage;
  bool whole = range.bytes == old->bytes;
  if (!whole) bk_storage_await(old, NULL);
  bk_storage *storage = whole || old->references > 1
                            ? bk_storage_create(buffer->context, old->bytes, &failure->error)
                            : bk_storage_retain(old);
  if (!storage) return false;
  bk_meter meter = {.context = buffer->context};
  storage->pins++;
  old->pins += !whole;
  bool filled = whole ? fill_whole(storage, from, &meter, &failure->error)
                      : fill_part(storage, range, from, &meter, failure);
  storage->pins--;
  old->pins -= !whole;
  if (filled) buffer->storage = storage;
  bk_storage_drop(filled ? old : storage);
  return filled;
}

bool bk_buffer_write(bk_range to, const void *from, bk_failure *failure) {
  bk_realm *realm = to.buffer->context->realm;
  bk_realm_lock(realm);
  bool written = bk_range_check(to, &failure->error) && (!to.bytes || fill(to, from, failure));
  bk_realm_unlock(realm);
  return written;
}

bool bk_buffer_clear(bk_range range, bk_failure *failure) {
  return bk_buffer_write(range, NULL, failure);
}
