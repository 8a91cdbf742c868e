// Where a driver is reported to depart from what its API suggests, and no query tells.
#ifndef BK_BACKENDS_GPU_QUIRKS_H
#define BK_BACKENDS_GPU_QUIRKS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  // Reading a mapped buffer is many times slower than reading ordinary memory, and the driver
  // copies between buffers by doing just that.
  bool maps_uncached;
  // OpenCL copies a buffer over the host's own pages each time that it changes hands.
  bool copies_host_pages;
  uint32_t max_arguments;  // of an OpenCL kernel; 0 where only their total size is limited
  double tick;             // seconds in a unit of OpenCL's profiling clock
} bk_gpu_quirks;

// By the device's name, which is much the same in OpenCL and GL.
bk_gpu_quirks bk_gpu_quirks_of(const char *name);

#endif
