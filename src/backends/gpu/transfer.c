// Moves bytes between the host and a device by the quickest way open:
// - from or to pinned memory, the device copies directly;
// - on a discrete GPU, other memory passes through a ring of pinned slots, so that the host fills
//   or empties one while the device moves another;
// - a small upload takes the ring on any device, as it then need not wait for queued work;
// - anything else is left to the driver.
#include <string.h>

#include "backends/gpu/internal.h"

enum { SMALL_UPLOAD = 64 * 1024 };

bk_gpu_place bk_gpu_find_pinned(const bk_gpu *gpu, const char *host, size_t bytes) {
  bk_gpu_memory *first = gpu->device.info.unified_memory ? NULL : gpu->shared;
  for (bk_gpu_memory *memory = first; memory; memory = memory->next_shared) {
    size_t offset = (uintptr_t)host - (uintptr_t)memory->host;
    if (offset < memory->bytes && bytes <= memory->bytes - offset) {
      return (bk_gpu_place){memory, offset};
    }
  }
  return (bk_gpu_place){0};
}

static bool has_ring(bk_gpu *gpu) {
  if (!gpu->staging && gpu->can_share) {
    size_t bytes = (size_t)BK_STAGING_SLOTS * BK_STAGING_SLOT_BYTES;
    gpu->staging = gpu->driver->alloc(gpu, bytes, BK_MEMORY_PINNED, NULL);
  }
  return gpu->staging != NULL;
}

static bk_gpu_place slot_place(const bk_gpu *gpu, size_t slot) {
  return (bk_gpu_place){gpu->staging, slot % BK_STAGING_SLOTS * BK_STAGING_SLOT_BYTES};
}

static void **slot_fence(bk_gpu *gpu, size_t slot) {
  return &gpu->staging_fences[slot % BK_STAGING_SLOTS];
}

static size_t chunk_at(size_t done, size_t bytes) {
  return bytes - done < BK_STAGING_SLOT_BYTES ? bytes - done : BK_STAGING_SLOT_BYTES;
}

// A slot without a fence counts as free, so if none can be had the copy must be over first.
static bool copy_fenced(bk_gpu *gpu, bk_gpu_place to, bk_gpu_place from, size_t bytes, void **fence,
                        bk_error *error) {
  if (gpu->driver->copy(gpu, to, from, bytes, error)) *fence = gpu->driver->fence(gpu, error);
  if (!*fence) bk_gpu_drain(gpu, NULL);
  return *fence != NULL;
}

static bool upload_staged(bk_gpu *gpu, bk_gpu_place to, const char *from, size_t bytes,
                          bk_error *error) {
  for (size_t done = 0; done < bytes; done += BK_STAGING_SLOT_BYTES) {
    bk_gpu_place slot = slot_place(gpu, gpu->next_slot);
    void **fence = slot_fence(gpu, gpu->next_slot++);
    size_t chunk = chunk_at(done, bytes);
    if (!bk_gpu_await(gpu, fence, error)) return false;
    memcpy(slot.memory->host + slot.offset, from + done, chunk);
    bk_gpu_place target = {to.memory, to.offset + done};
    if (!copy_fenced(gpu, target, slot, chunk, fence, error)) return false;
  }
  return true;
}

static bool download_staged(bk_gpu *gpu, bk_gpu_place from, char *to, size_t bytes,
                            bk_error *error) {
  size_t chunks = (bytes + BK_STAGING_SLOT_BYTES - 1) / BK_STAGING_SLOT_BYTES, requested = 0;
  for (size_t received = 0; received < chunks; received++) {
    for (; requested < chunks && requested < received + BK_STAGING_SLOTS; requested++) {
      size_t start = requested * BK_STAGING_SLOT_BYTES;
      bk_gpu_place source = {from.memory, from.offset + start};
      void **fence = slot_fence(gpu, requested);
      // The queue is in order, so this copy's fence stands for whatever used the slot before.
      if (*fence) gpu->driver->free_fence(gpu, *fence);
      *fence = NULL;
      if (!copy_fenced(gpu, slot_place(gpu, requested), source, chunk_at(start, bytes), fence,
                       error)) {
        return false;
      }
    }
    if (!bk_gpu_await(gpu, slot_fence(gpu, received), error)) return false;
    size_t start = received * BK_STAGING_SLOT_BYTES;
    memcpy(to + start, gpu->staging->host + slot_place(gpu, received).offset,
           chunk_at(start, bytes));
  }
  return true;
}

bool bk_gpu_upload(bk_gpu *gpu, bk_gpu_place to, const char *from, size_t bytes, bk_error *error) {
  bk_gpu_place pinned = bk_gpu_find_pinned(gpu, from, bytes);
  if (pinned.memory && bytes > SMALL_UPLOAD) {
    return gpu->driver->copy(gpu, to, pinned, bytes, error) && bk_gpu_drain(gpu, error);
  }
  if ((bytes <= SMALL_UPLOAD || !gpu->device.info.unified_memory) && has_ring(gpu)) {
    return upload_staged(gpu, to, from, bytes, error);
  }
  return gpu->driver->write(gpu, to, from, bytes, error) &&
         bk_gpu_queued(gpu, (double)bytes, error);
}

bool bk_gpu_download(bk_gpu *gpu, bk_gpu_place from, char *to, size_t bytes, bk_error *error) {
  bk_gpu_place pinned = bk_gpu_find_pinned(gpu, to, bytes);
  if (pinned.memory) {
    return gpu->driver->copy(gpu, pinned, from, bytes, error) && bk_gpu_drain(gpu, error);
  }
  if (!gpu->device.info.unified_memory && has_ring(gpu)) {
    return download_staged(gpu, from, to, bytes, error);
  }
  return gpu->driver->read(gpu, from, to, bytes, error);
}
