// Transfers that run beside the queue's launches. OpenCL does not let one queue write a buffer that
// another is using, even elsewhere in it. So each piece crosses the bus to or from a small buffer
// of its own, and the main queue copies between that and the array, at the speed of the card's
// memory.
#include <string.h>

#include "backends/gpu/internal.h"

static size_t piece_of(const bk_gpu *gpu, size_t done, size_t bytes) {
  return bytes - done < gpu->relay_bytes ? bytes - done : gpu->relay_bytes;
}

bool bk_gpu_open_relay(bk_gpu *gpu) {
  bk_gpu_relay *relay = &gpu->relay;
  if (relay->pinned) return true;
  for (int i = 0; i < BK_RELAY_SLOTS; i++) {
    if (!bk_gpu_reserve(gpu, &relay->slots[i].memory, gpu->relay_bytes, NULL)) return false;
  }
  // Allocating may have queued writes to them.
  if (!bk_gpu_drain(gpu, NULL)) return false;
  relay->pinned =
      gpu->driver->alloc(gpu, BK_RELAY_SLOTS * gpu->relay_bytes, BK_MEMORY_PINNED, NULL);
  return relay->pinned != NULL;
}

static bk_gpu_place pinned_part(const bk_gpu *gpu, const bk_gpu_relay_slot *slot) {
  return (bk_gpu_place){gpu->relay.pinned, (size_t)(slot - gpu->relay.slots) * gpu->relay_bytes};
}

static char *address_of(bk_gpu_place place) { return place.memory->host + place.offset; }

static bool vacate(bk_gpu *gpu, bk_gpu_relay_slot *slot, bk_error *error) {
  char *to = slot->to;
  slot->to = NULL;
  if (!bk_gpu_await(gpu, &slot->fence, error)) return false;
  if (to) memcpy(to, address_of(pinned_part(gpu, slot)), slot->bytes);
  return true;
}

static bk_gpu_relay_slot *next_slot(bk_gpu *gpu, bool is_download, bk_error *error) {
  enum { EACH_WAY = BK_RELAY_SLOTS / 2 };
  unsigned turn = gpu->relay.turns[is_download]++ % EACH_WAY;
  bk_gpu_relay_slot *slot = &gpu->relay.slots[is_download * EACH_WAY + turn];
  return vacate(gpu, slot, error) ? slot : NULL;
}

// The slot keeps the fence of whichever leg was queued last.
static bool pass(bk_gpu *gpu, bk_gpu_relay_slot *slot, bk_gpu_place to, bk_gpu_place from,
                 size_t bytes, bk_error *error) {
  bk_gpu_place own = {slot->memory, 0};
  slot->fence = gpu->driver->copy_after(gpu, NULL, own, from, bytes, error);
  void *last =
      slot->fence ? gpu->driver->copy_after(gpu, slot->fence, to, own, bytes, error) : NULL;
  if (!last) return false;
  gpu->driver->free_fence(gpu, slot->fence);
  slot->fence = last;
  return true;
}

bool bk_gpu_relay_up(bk_gpu *gpu, bk_gpu_place to, const char *from, size_t bytes,
                     bk_error *error) {
  for (size_t done = 0; done < bytes; done += gpu->relay_bytes) {
    size_t piece = piece_of(gpu, done, bytes);
    bk_gpu_relay_slot *slot = next_slot(gpu, false, error);
    if (!slot) return false;
    bk_gpu_place source = bk_gpu_find_pinned(gpu, from + done, piece);
    if (!source.memory) {
      source = pinned_part(gpu, slot);
      memcpy(address_of(source), from + done, piece);
    }
    if (!pass(gpu, slot, (bk_gpu_place){to.memory, to.offset + done}, source, piece, error))
      return false;
  }
  return true;
}

bool bk_gpu_relay_down(bk_gpu *gpu, bk_gpu_place from, char *to, size_t bytes, bk_error *error) {
  for (size_t done = 0; done < bytes; done += gpu->relay_bytes) {
    size_t piece = piece_of(gpu, done, bytes);
    bk_gpu_relay_slot *slot = next_slot(gpu, true, error);
    if (!slot) return false;
    bk_gpu_place direct = bk_gpu_find_pinned(gpu, to + done, piece);
    bk_gpu_place target = direct.memory ? direct : pinned_part(gpu, slot);
    if (!pass(gpu, slot, target, (bk_gpu_place){from.memory, from.offset + done}, piece, error))
      return false;
    slot->to = direct.memory ? NULL : to + done;
    slot->bytes = piece;
  }
  return true;
}

bool bk_gpu_finish_relay(bk_gpu *gpu, bk_error *error) {
  bool finished = true;
  for (int i = 0; i < BK_RELAY_SLOTS; i++)
    finished &= vacate(gpu, &gpu->relay.slots[i], finished ? error : NULL);
  return finished;
}

void bk_gpu_close_relay(bk_gpu *gpu) {
  for (bk_gpu_relay_slot *slot = gpu->relay.slots; slot < gpu->relay.slots + BK_RELAY_SLOTS;
       slot++) {
    if (slot->fence) gpu->driver->free_fence(gpu, slot->fence);
    if (slot->memory) gpu->driver->release(gpu, slot->memory);
  }
  if (gpu->relay.pinned) gpu->driver->release(gpu, gpu->relay.pinned);
}
