#include "backends/gpu/quirks.h"

#include <string.h>

static const double NANOSECOND = 1e-9;

bk_gpu_quirks bk_gpu_quirks_of(const char *name) {
  bk_gpu_quirks quirks = {.tick = NANOSECOND};
  // Mesa's v3d and panfrost map write-combined memory, and have no engine that copies buffers.
  quirks.maps_uncached = strstr(name, "V3D") || strstr(name, "Panfrost");
  // Arm's driver shares only memory of its own, which may map to a new address each time.
  quirks.copies_host_pages = strstr(name, "Mali") || strstr(name, "Immortalis");
  // Apple's OpenCL runs on Metal, which has 31 buffer slots, and gives times in Mach ticks. Mesa's
  // driver for the same chips adds their code name, as in "Apple M1 (G13G B1)".
  if (strstr(name, "Apple ") && !strchr(name, '(')) {
    quirks.max_arguments = 31;
    quirks.tick = NANOSECOND * 125 / 3;
  }
  return quirks;
}
