// bk_backend's entries. Each becomes one call, which is carried to where the driver may be used.
#include "backends/gpu/internal.h"
#include "backends/gpu/library.h"
#include "base/deep_stack.h"

typedef enum {
  QUEUES,
  WAITS,     // so it may be the one call that learns of an earlier command's failure
  FREES,     // even on a lost device
  COMPILES,  // aside, overlapping the others
} manner;

typedef struct call {
  bool (*perform)(struct call *c);
  manner manner;
  bk_gpu *gpu;
  bk_error *error;
  bk_gpu_place to, from;
  size_t bytes;
  const void *given;  // bytes to write, a request or a launch
  void *result;       // where to read to, new memory, or the code
  bool flag;          // allocate shared memory; lend to the device
  bool done;
} call;

static void perform(void *argument) {
  call *c = argument;
  if (c->manner < FREES && !bk_gpu_is_sound(c->gpu, c->error)) return;
  c->done = c->perform(c);
  if (!c->done && c->manner == WAITS && c->error->status == BK_ERROR_DEVICE) {
    bk_gpu_lose(c->gpu, c->error);
  }
}

static bool make(bk_backend_device *device, call *c, bk_error *error) {
  if (!bk_library_enter(error)) return false;
  c->gpu = (bk_gpu *)device;
  bk_error unwanted;
  c->error = error ? error : &unwanted;
  if (c->gpu->driver->call) {
    c->gpu->driver->call(c->gpu, c->manner == COMPILES, perform, c);
  } else if (c->manner == COMPILES) {
    bk_run_on_deep_stack(perform, c);
  } else {
    perform(c);
  }
  c->error = NULL;
  bk_library_leave();
  return c->done;
}

static bk_gpu_place place(bk_memory *memory, size_t offset) {
  return (bk_gpu_place){(bk_gpu_memory *)memory, offset};
}

static bool holds(bk_gpu_place at, size_t bytes, bk_error *error) {
  return (at.offset <= at.memory->bytes && bytes <= at.memory->bytes - at.offset) ||
         bk_fail(error, BK_ERROR_INVALID, "a transfer reaches outside its buffer");
}

static bool compile_code(call *c) {
  c->result = bk_gpu_phased_create(c->gpu, c->given, c->error);
  return c->result != NULL;
}

bk_code *bk_gpu_compile(bk_backend_device *device, const bk_compile_request *request,
                        bk_error *error) {
  call c = {compile_code, COMPILES, .given = request};
  return make(device, &c, error) ? c.result : NULL;
}

static bool free_code(call *c) {
  bk_gpu_phased_free(c->gpu, c->result);
  return true;
}

// Not aside, where it would wait for a compilation.
void bk_gpu_free_code(bk_backend_device *device, bk_code *code) {
  make(device, &(call){free_code, FREES, .result = code}, NULL);
}

static bool launch_code(call *c) {
  return bk_gpu_phased_run(c->gpu, c->result, c->given, c->error);
}

bool bk_gpu_launch(bk_backend_device *device, bk_code *code, const bk_launch *launch,
                   bk_error *error) {
  call c = {launch_code, launch->device_seconds ? WAITS : QUEUES, .given = launch, .result = code};
  return make(device, &c, error);
}

static bool allocate(call *c) {
  bk_gpu *gpu = c->gpu;
  const bk_device_info *info = &gpu->device.info;
  if (c->bytes > info->max_buffer) {
    return bk_fail(c->error, BK_ERROR_LIMIT, "%s holds at most %llu bytes in one buffer, not %zu",
                   info->name, (unsigned long long)info->max_buffer, c->bytes);
  }
  if (c->flag && (!gpu->can_share || gpu->quirks.copies_host_pages)) {
    return bk_fail(c->error, BK_ERROR_UNSUPPORTED, "%s cannot share memory", info->name);
  }
  bk_memory_kind shared = info->unified_memory ? BK_MEMORY_UNIFIED : BK_MEMORY_PINNED;
  bk_memory_kind kind = c->flag ? shared : BK_MEMORY_DEVICE;
  size_t bytes = c->bytes ? c->bytes : 1;
  bk_gpu_memory *memory = gpu->driver->alloc(gpu, bytes, kind, c->error);
  // Released buffers only give up their room once the queue has passed them.
  if (!memory && bk_gpu_drain(gpu, NULL)) memory = gpu->driver->alloc(gpu, bytes, kind, c->error);
  if (memory && c->flag) {
    memory->next_shared = gpu->shared;
    gpu->shared = memory;
  }
  c->result = memory;
  return memory != NULL;
}

bk_memory *bk_gpu_alloc(bk_backend_device *device, size_t bytes, bk_error *error) {
  call c = {allocate, .bytes = bytes};
  return make(device, &c, error) ? c.result : NULL;
}

bk_memory *bk_gpu_alloc_shared(bk_backend_device *device, size_t bytes, void **host,
                               bk_error *error) {
  call c = {allocate, .bytes = bytes, .flag = true};
  if (!make(device, &c, error) || !c.result) return NULL;
  *host = ((bk_gpu_memory *)c.result)->host;
  return c.result;
}

static bool lend(call *c) {
  if (!c->gpu->device.info.unified_memory) return true;
  if (c->gpu->driver->lend) return c->gpu->driver->lend(c->gpu, c->to.memory, c->flag, c->error);
  return c->flag || bk_gpu_drain(c->gpu, c->error);
}

bool bk_gpu_lend_shared(bk_backend_device *device, bk_memory *memory, bool to_device,
                        bk_error *error) {
  return make(device, &(call){lend, WAITS, .to = place(memory, 0), .flag = to_device}, error);
}

static bool release(call *c) {
  bk_gpu_memory *memory = c->to.memory, **link = &c->gpu->shared;
  if (memory->host) {
    while (*link != memory) link = &(*link)->next_shared;
    *link = memory->next_shared;
  }
  c->gpu->released_bytes += memory->bytes;
  c->gpu->driver->release(c->gpu, memory);
  return true;
}

void bk_gpu_release(bk_backend_device *device, bk_memory *memory) {
  make(device, &(call){release, FREES, .to = place(memory, 0)}, NULL);
}

static bool upload(call *c) {
  return holds(c->to, c->bytes, c->error) &&
         bk_gpu_upload(c->gpu, c->to, c->given, c->bytes, c->error);
}

bool bk_gpu_write(bk_backend_device *device, bk_memory *to, size_t offset, const void *from,
                  size_t bytes, bk_error *error) {
  call c = {upload, WAITS, .to = place(to, offset), .given = from, .bytes = bytes};
  return !bytes || make(device, &c, error);
}

static bool download(call *c) {
  return holds(c->from, c->bytes, c->error) &&
         bk_gpu_download(c->gpu, c->from, c->result, c->bytes, c->error);
}

bool bk_gpu_read(bk_backend_device *device, bk_memory *from, size_t offset, void *to, size_t bytes,
                 bk_error *error) {
  call c = {download, WAITS, .from = place(from, offset), .result = to, .bytes = bytes};
  return !bytes || make(device, &c, error);
}

static bool copy(call *c) {
  return holds(c->to, c->bytes, c->error) && holds(c->from, c->bytes, c->error) &&
         c->gpu->driver->copy(c->gpu, c->to, c->from, c->bytes, c->error) &&
         bk_gpu_queued(c->gpu, (double)c->bytes, c->error);
}

bool bk_gpu_copy(bk_backend_device *device, bk_memory *to, size_t to_offset, bk_memory *from,
                 size_t from_offset, size_t bytes, bk_error *error) {
  call c = {copy, .to = place(to, to_offset), .from = place(from, from_offset), .bytes = bytes};
  return !bytes || make(device, &c, error);
}

static bool zero(call *c) {
  return holds(c->to, c->bytes, c->error) &&
         c->gpu->driver->zero(c->gpu, c->to, c->bytes, c->error) &&
         bk_gpu_queued(c->gpu, (double)c->bytes, c->error);
}

bool bk_gpu_zero(bk_backend_device *device, bk_memory *memory, size_t offset, size_t bytes,
                 bk_error *error) {
  return !bytes || make(device, &(call){zero, .to = place(memory, offset), .bytes = bytes}, error);
}

static bool finish(call *c) { return bk_gpu_drain(c->gpu, c->error); }

bool bk_gpu_finish(bk_backend_device *device, bk_error *error) {
  return make(device, &(call){finish, .manner = WAITS}, error);
}

static bool release_own(call *c) {
  bk_gpu *gpu = c->gpu;
  bk_gpu_drain(gpu, NULL);
  if (gpu->throttle) gpu->driver->free_fence(gpu, gpu->throttle);
  for (int slot = 0; slot < BK_STAGING_SLOTS; slot++) {
    if (gpu->staging_fences[slot]) gpu->driver->free_fence(gpu, gpu->staging_fences[slot]);
  }
  bk_gpu_memory *own[] = {gpu->scratch, gpu->words, gpu->handed_on, gpu->staging};
  for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
    if (own[i]) gpu->driver->release(gpu, own[i]);
  }
  return true;
}

void bk_gpu_close(bk_backend_device *device) {
  if (!make(device, &(call){release_own, .manner = FREES}, NULL) || !bk_library_enter(NULL)) return;
  bk_gpu *gpu = (bk_gpu *)device;
  gpu->driver->close(gpu);
  bk_library_leave();
}
