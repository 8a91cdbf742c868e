// Drivers queue without limit, and what is queued keeps released buffers alive. So every so often
// the host waits for a fence that it set one period earlier, which leaves the device work to do.
#include "backends/gpu/internal.h"

enum {
  COMMANDS_PER_PERIOD = 64,
  RELEASED_BYTES_PER_PERIOD = 32 << 20,
  FLUSHES_PER_SLICE = 4096,  // so work is submitted once it would take some tens of microseconds
};

void bk_gpu_lose(bk_gpu *gpu, const bk_error *cause) {
  if (!gpu->loss.status) bk_fail(&gpu->loss, BK_ERROR_DEVICE, "%s", cause->message);
}

bool bk_gpu_is_sound(const bk_gpu *gpu, bk_error *error) {
  if (gpu->loss.status && error) *error = gpu->loss;
  return !gpu->loss.status;
}

bool bk_gpu_await(bk_gpu *gpu, void **fence, bk_error *error) {
  if (!*fence) return true;
  bk_error cause;
  if (!gpu->driver->wait(gpu, *fence, &cause)) bk_gpu_lose(gpu, &cause);
  if (!bk_gpu_is_sound(gpu, error)) return false;
  gpu->driver->free_fence(gpu, *fence);
  *fence = NULL;
  return true;
}

static void start_period(bk_gpu *gpu) {
  gpu->commands = 0;
  gpu->released_bytes = 0;
  gpu->unflushed_work = 0;
}

bool bk_gpu_queued(bk_gpu *gpu, double work, bk_error *error) {
  gpu->unflushed_work += work;
  if (++gpu->commands >= COMMANDS_PER_PERIOD || gpu->released_bytes >= RELEASED_BYTES_PER_PERIOD) {
    if (!bk_gpu_await(gpu, &gpu->throttle, error)) return false;
    start_period(gpu);
    gpu->throttle = gpu->driver->fence(gpu, error);
    return gpu->throttle != NULL;
  }
  if (gpu->unflushed_work < gpu->slice_work / FLUSHES_PER_SLICE) return true;
  gpu->unflushed_work = 0;
  return gpu->driver->flush(gpu, error);
}

bool bk_gpu_drain(bk_gpu *gpu, bk_error *error) {
  start_period(gpu);
  bk_error cause;
  if (!gpu->driver->finish(gpu, &cause)) bk_gpu_lose(gpu, &cause);
  return bk_gpu_is_sound(gpu, error);
}
