#include "runtime/memory/transfer.h"

#include <string.h>

#include "base/alloc.h"

static void *address_of(bk_place place) { return (char *)place.host + place.offset; }

static bool on_device(bk_place to, bk_place from, size_t bytes, bk_error *error) {
  bk_device *device = to.memory ? to.device : from.device;
  const bk_backend *backend = device->backend;
  bk_backend_device *handle = bk_device_enter(device);
  bool done = false;
  if (!to.memory) {
    done = backend->read(handle, from.memory, from.offset, address_of(to), bytes, error);
  } else if (!from.memory) {
    done = backend->write(handle, to.memory, to.offset, address_of(from), bytes, error);
  } else {
    done = backend->copy(handle, to.memory, to.offset, from.memory, from.offset, bytes, error);
  }
  device->has_queued = to.memory || !done;  // a read waits for all that was queued before it
  if (!done && error->status == BK_ERROR_DEVICE) device->failed = true;
  bk_device_leave(device);
  return done;
}

static bool between_devices(bk_place to, bk_place from, size_t bytes, bk_meter *meter,
                            bk_error *error) {
  void *staging = bk_alloc_aligned(64, bytes);
  if (!staging) return bk_fail_memory(error);
  bool done = bk_transfer(bk_place_at(staging, 0), from, bytes, meter, error) &&
              bk_transfer(to, bk_place_at(staging, 0), bytes, meter, error);
  bk_free(staging);
  return done;
}

bool bk_transfer(bk_place to, bk_place from, size_t bytes, bk_meter *meter, bk_error *error) {
  if (!bytes) return true;
  if (to.memory && from.memory && to.device != from.device) {
    return between_devices(to, from, bytes, meter, error);
  }
  bool profiling = meter->context->profile.running;
  double start = profiling ? bk_context_now(meter->context) : 0;
  if (!to.memory && !from.memory) {
    memcpy(address_of(to), address_of(from), bytes);
  } else if (!on_device(to, from, bytes, error)) {
    return false;
  }
  meter->bytes_copied += bytes;
  if (!profiling) return true;

  bk_device *device = bk_host(meter->context->env->system);
  if (to.memory || from.memory) device = to.memory ? to.device : from.device;
  if (to.memory && !bk_device_finish(device, error)) return false;
  bk_event_kind kind = to.memory ? BK_EVENT_UPLOAD : BK_EVENT_DOWNLOAD;
  if (!to.memory == !from.memory) kind = BK_EVENT_COPY;
  bk_profile_add(meter, kind, device, start, bytes, -1);
  return true;
}

bool bk_fill_zeros(bk_place place, size_t bytes, bk_error *error) {
  if (!bytes) return true;
  if (!place.memory) {
    memset(address_of(place), 0, bytes);
    return true;
  }
  bk_device *device = place.device;
  bk_backend_device *handle = bk_device_enter(device);
  bool done = device->backend->zero(handle, place.memory, place.offset, bytes, error);
  device->has_queued = true;
  bk_device_leave(device);
  return done;
}
