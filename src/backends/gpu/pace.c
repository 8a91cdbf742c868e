// Watchdogs end a dispatch after as little as half a second. A device's peak speed says little
// about a kernel that waits for memory, so each starts on small slices, and those are timed.
#include <math.h>

#include "backends/gpu/internal.h"
#include "base/os.h"

enum { CAUTION = 64 };  // how much slower than its peak a device is taken to be, until timed

static const double SLICE_SECONDS = 0.1;

double bk_gpu_first_slice_work(const bk_gpu *gpu) {
  bool has_watchdog = gpu->device.info.type != BK_DEVICE_SOFTWARE;
  return has_watchdog ? gpu->slice_work / CAUTION : INFINITY;
}

bool bk_gpu_dispatch_timed(bk_gpu *gpu, bk_gpu_code *code, const bk_gpu_dispatch *dispatch,
                           double work, bool *is_steady, bk_error *error) {
  if (!bk_gpu_drain(gpu, error)) return false;
  double start = bk_now();
  if (!gpu->driver->dispatch(gpu, dispatch, error)) {
    if (error->status == BK_ERROR_DEVICE) bk_gpu_lose(gpu, error);
    return false;
  }
  double seconds = *dispatch->seconds > 0 ? *dispatch->seconds : bk_now() - start;
  double before = code->slice_work;
  // No more than the peak, since a slice's cells may have been the cheap ones.
  code->slice_work = fmin(work * SLICE_SECONDS / seconds, gpu->slice_work);
  *is_steady = code->slice_work > before / 2 && code->slice_work < before * 2;
  return true;
}
