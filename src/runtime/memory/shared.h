// Memory from `gpu.alloc`: at a fixed host address, and within direct reach of one device.
#ifndef BK_RUNTIME_MEMORY_SHARED_H
#define BK_RUNTIME_MEMORY_SHARED_H

#include "runtime/system.h"

struct bk_shared {
  bk_system *system;
  bk_link link;
  bk_device *device;
  bk_memory *memory;
  char *host;
  size_t bytes;
};

// The region of that device's which holds all of these bytes, or NULL.
bk_shared *bk_shared_find(bk_system *system, const bk_device *device, const void *host,
                          size_t bytes);
// Handing it back waits for the device.
bool bk_shared_lend(bk_shared *shared, bool to_device, bk_error *error);

#endif
