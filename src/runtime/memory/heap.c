#include "runtime/memory/heap.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "runtime/memory/storage.h"

enum { HOST_ALIGNMENT = 64, MAX_POOLED_BLOCKS = 256, POOL_BYTES = 64 << 20 };

uint64_t bk_heap_limit(const bk_context *context, const bk_device *device) {
  // For a context pinned to a GPU the host is only where buffers spill, and keeps its own limit.
  bool is_spill_space = device->is_host && !context->home->is_host;
  if (context->memory_limit && !is_spill_space) return context->memory_limit;
  uint64_t half_of_host = context->env->system->host_memory / 2;
  uint64_t most_of_device = device->info.memory / 4 * 3;
  if (device->is_host || !most_of_device) return half_of_host;
  bool takes_from_host = device->info.unified_memory;
  return takes_from_host && half_of_host < most_of_device ? half_of_host : most_of_device;
}

static bk_heap *heap_of(bk_context *context, bk_device *device) {
  if (context->heaps[device->id]) return context->heaps[device->id];
  bk_heap *heap = bk_alloc(1, sizeof *heap);
  if (!heap) return NULL;
  heap->context = context;
  heap->device = device;
  heap->limit = bk_heap_limit(context, device);
  bk_list_init(&heap->link);
  bk_list_init(&heap->used);
  bk_list_init(&heap->pool);
  bk_list_move_to_front(&context->env->heaps, &heap->link);
  return context->heaps[device->id] = heap;
}

void bk_heap_destroy(bk_heap *heap) {
  if (!heap) return;
  bk_heap_trim(heap, 0);
  bk_list_remove(&heap->link);
  bk_free(heap);
}

// Aligned by hand: glibc cannot fit an aligned block into the hole that an equal one has left.
static void allocate_on_host(bk_block *block, size_t bytes) {
  enum { ALWAYS_MAPPED = 32 << 20 };  // from this size on, fresh pages make zeros cost nothing
  block->is_blank = bytes >= ALWAYS_MAPPED;
  size_t room = bytes + HOST_ALIGNMENT;
  char *start = block->is_blank ? bk_alloc(room, 1) : bk_alloc_aligned(sizeof(void *), room);
  block->allocation = start;
  if (!start) return;
  block->host = start + -(uintptr_t)start % HOST_ALIGNMENT;
  bk_advise_large(block->host, bytes);
}

static bk_block *allocate(bk_heap *heap, size_t bytes, bk_error *error) {
  bk_device *device = heap->device;
  bk_block *block = bk_alloc(1, sizeof *block);
  bk_fail_memory(error);
  if (!block) return NULL;
  if (device->is_host) {
    allocate_on_host(block, bytes);
  } else {
    block->memory = device->backend->alloc(bk_device_enter(device), bytes, error);
    bk_device_leave(device);
  }
  if (!block->host && !block->memory) {
    bk_free(block);
    return NULL;
  }
  block->heap = heap;
  block->capacity = bytes;
  bk_list_init(&block->link);
  heap->context->env->bytes += bytes;
  return block;
}

static void leave_pool(bk_block *block) {
  bk_list_remove(&block->link);
  block->heap->pooled -= block->capacity;
  block->heap->pool_count--;
}

static void free_block(bk_block *block) {
  bk_device *device = block->heap->device;
  if (block->memory) {
    bk_device_release(device, block->memory, block->capacity);
  }
  block->heap->context->env->bytes -= block->capacity;
  bk_free(block->allocation);
  bk_free(block);
}

void bk_heap_trim(bk_heap *heap, uint64_t bytes) {
  for (bk_link *link = heap->pool.previous;
       heap->pooled > bytes || heap->pool_count > MAX_POOLED_BLOCKS;) {
    bk_block *oldest = BK_CONTAINER(link, bk_block, link);
    link = link->previous;
    leave_pool(oldest);
    free_block(oldest);
  }
}

// The most recent block that wastes at most an eighth, since it is likeliest to be in a cache.
static bk_block *reuse(bk_heap *heap, size_t bytes) {
  for (bk_link *link = heap->pool.next; link != &heap->pool; link = link->next) {
    bk_block *block = BK_CONTAINER(link, bk_block, link);
    if (block->capacity < bytes || block->capacity - bytes > bytes / 8) continue;
    leave_pool(block);
    return block;
  }
  return NULL;
}

// True if that freed anything.
static bool empty_all_pools(const bk_heap *needy) {
  bk_link *heaps = &needy->context->env->heaps;
  bool freed = false;
  for (bk_link *link = heaps->next; link != heaps; link = link->next) {
    bk_heap *heap = BK_CONTAINER(link, bk_heap, link);
    if (heap->device != needy->device) continue;
    freed |= heap->pooled > 0;
    bk_heap_trim(heap, 0);
  }
  return freed;
}

static bool evict_oldest(bk_heap *heap, bk_meter *meter) {
  for (bk_link *link = heap->used.previous; link != &heap->used; link = link->previous) {
    bk_block *block = BK_CONTAINER(link, bk_block, link);
    if (bk_storage_can_evict(block)) return bk_storage_evict(block, meter);
  }
  return false;
}

static void describe_shortage(const bk_heap *heap, size_t bytes, bk_error *error) {
  size_t count = 0;
  for (const bk_link *link = heap->used.next; link != &heap->used; link = link->next) count++;
  bool at_limit = heap->live + bytes > heap->limit;
  bk_fail(error, BK_ERROR_MEMORY,
          "no room for %zu more bytes on %s: %zu buffers hold %" PRIu64
          " bytes there, %s limit of %" PRIu64 ". Delete textures that are no longer needed%s",
          bytes, heap->device->is_host ? "the host" : heap->device->info.name, count, heap->live,
          at_limit ? "against a" : "and memory ran out below the", heap->limit,
          at_limit ? ", or raise memoryLimit" : "");
}

static bk_block *obtain(bk_heap *heap, size_t bytes, bk_meter *meter, bk_error *error) {
  bk_env *env = heap->context->env;
  bk_env_reclaim(env, bytes, false);
  for (bool urged = false; bytes <= heap->limit;) {
    bk_block *block = reuse(heap, bytes);
    if (block) return block;
    if (heap->live + bytes <= heap->limit) {
      bk_heap_trim(heap, heap->limit - heap->live - bytes);
      block = allocate(heap, bytes, error);
      if (block || error->status != BK_ERROR_MEMORY) return block;
      if (empty_all_pools(heap)) continue;
    }
    if (evict_oldest(heap, meter)) continue;
    if (urged) break;
    urged = true;
    bk_env_reclaim(env, bytes, true);
  }
  describe_shortage(heap, bytes, error);
  return NULL;
}

bk_block *bk_block_take(bk_context *context, bk_device *device, size_t bytes, bk_meter *meter,
                        bk_error *error) {
  if (!device->is_host && bytes > device->info.max_buffer) {
    bk_fail(error, BK_ERROR_LIMIT, "a buffer of %zu bytes is past %s's limit of %" PRIu64, bytes,
            device->info.name, device->info.max_buffer);
    return NULL;
  }
  bk_heap *heap = heap_of(context, device);
  if (!heap) {
    bk_fail_memory(error);
    return NULL;
  }
  bk_block *block = reuse(heap, bytes);
  if (!block) block = obtain(heap, bytes, meter, error);
  if (!block) return NULL;
  bk_block_touch(block);
  heap->live += block->capacity;
  context->live += block->capacity;
  if (heap->live > heap->peak) heap->peak = heap->live;
  if (context->live > context->peak) context->peak = context->live;
  return block;
}

void bk_block_return(bk_block *block) {
  bk_heap *heap = block->heap;
  block->owner = NULL;
  block->next_copy = NULL;
  block->is_blank = false;
  heap->live -= block->capacity;
  heap->context->live -= block->capacity;
  bk_list_move_to_front(&heap->pool, &block->link);
  heap->pooled += block->capacity;
  heap->pool_count++;
  // Room for the arguments and result of a call, however large they are.
  uint64_t keep = POOL_BYTES + 3 * (uint64_t)block->capacity;
  bk_heap_trim(heap, heap->context->released ? 0 : keep);
}
