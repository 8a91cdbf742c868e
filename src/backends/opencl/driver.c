// OpenCL's buffers and queue.
#include "backends/opencl/opencl.h"
#include "base/alloc.h"

// Integrated GPUs use host memory in place only when it is whole pages. Apple's are the largest.
enum { PAGE = 16384 };

static const bk_cl_device *device_of(const bk_gpu *gpu) { return (const bk_cl_device *)gpu; }
static bk_cl_memory *memory_at(bk_gpu_place place) { return (bk_cl_memory *)place.memory; }

static bool map(const bk_cl_device *d, bk_cl_memory *memory, bk_error *error) {
  int32_t code = CL_SUCCESS;
  char *host = d->cl.EnqueueMapBuffer(d->queue, memory->buffer, true, CL_MAP_READ | CL_MAP_WRITE, 0,
                                      memory->base.bytes, 0, NULL, NULL, &code);
  if (!bk_cl_check(code, "mapping a buffer", error)) return false;
  memory->base.host = host;  // a buffer over our own memory always maps to that
  memory->mapped = true;
  return true;
}

static bool unmap(const bk_cl_device *d, bk_cl_memory *memory, bk_error *error) {
  int32_t code =
      d->cl.EnqueueUnmapMemObject(d->queue, memory->buffer, memory->base.host, 0, NULL, NULL);
  memory->mapped = code != CL_SUCCESS;
  return bk_cl_check(code, "unmapping a buffer", error);
}

static bool lend(bk_gpu *gpu, bk_gpu_memory *shared, bool to_device, bk_error *error) {
  bk_cl_memory *memory = (bk_cl_memory *)shared;
  if (memory->mapped != to_device) return true;
  return (to_device ? unmap : map)(device_of(gpu), memory, error);
}

static void release(bk_gpu *gpu, bk_gpu_memory *released) {
  const bk_cl_device *d = device_of(gpu);
  bk_cl_memory *memory = (bk_cl_memory *)released;
  if (memory->mapped) unmap(d, memory, NULL);
  if (memory->buffer) d->cl.ReleaseMemObject(memory->buffer);
  bk_free(memory);
}

static bool zero(bk_gpu *gpu, bk_gpu_place place, size_t bytes, bk_error *error) {
  static const uint64_t zeros[2] = {0};
  const bk_cl_device *d = device_of(gpu);
  size_t pattern = sizeof zeros;
  while ((place.offset | bytes) % pattern) pattern /= 2;
  // Apple's driver mangles the data unless it is asked for an event.
  cl_object event = NULL;
  int32_t code = d->cl.EnqueueFillBuffer(d->queue, memory_at(place)->buffer, zeros, pattern,
                                         place.offset, bytes, 0, NULL, &event);
  if (code == CL_SUCCESS) d->cl.ReleaseEvent(event);
  return bk_cl_check(code, "clearing a buffer", error);
}

static bool create_buffer(const bk_cl_device *d, bk_cl_memory *memory, uint64_t flags, size_t bytes,
                          void *host, bk_error *error) {
  int32_t code = CL_SUCCESS;
  memory->buffer = d->cl.CreateBuffer(d->context, CL_MEM_READ_WRITE | flags, bytes, host, &code);
  if (code == CL_OUT_OF_RESOURCES) code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return bk_cl_check(code, "creating a buffer", error);
}

static void free_pages(cl_object buffer, void *pages) {
  (void)buffer;
  bk_free(pages);
}

// The pages must outlive any queued work, so the driver says when to free them.
static bool create_over_pages(const bk_cl_device *d, bk_cl_memory *memory, bk_error *error) {
  size_t bytes = (memory->base.bytes + PAGE - 1) / PAGE * PAGE;
  void *pages = bk_alloc_aligned(PAGE, bytes);
  if (!pages) return bk_fail_memory(error);
  if (create_buffer(d, memory, CL_MEM_USE_HOST_PTR, bytes, pages, error)) {
    int32_t code = d->cl.SetMemObjectDestructorCallback(memory->buffer, free_pages, pages);
    if (bk_cl_check(code, "sharing a buffer", error)) return true;
    d->cl.ReleaseMemObject(memory->buffer);
    memory->buffer = NULL;
  }
  bk_free(pages);
  return false;
}

static bool create(bk_gpu *gpu, bk_cl_memory *memory, bk_error *error) {
  const bk_cl_device *d = device_of(gpu);
  size_t bytes = (memory->base.bytes + 3) / 4 * 4;
  switch (memory->kind) {
    case BK_MEMORY_UNIFIED: return create_over_pages(d, memory, error) && map(d, memory, error);
    case BK_MEMORY_PINNED:
      return create_buffer(d, memory, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, error) &&
             map(d, memory, error);
    default:
      // Drivers allocate at first use. A small write makes a shortage show now, not in a launch.
      return create_buffer(d, memory, 0, bytes, NULL, error) &&
             zero(gpu, (bk_gpu_place){&memory->base, 0}, 4, error);
  }
}

static bk_gpu_memory *alloc(bk_gpu *gpu, size_t bytes, bk_memory_kind kind, bk_error *error) {
  bk_cl_memory *memory = bk_alloc(1, sizeof *memory);
  if (!memory) {
    bk_fail_memory(error);
    return NULL;
  }
  memory->base.bytes = bytes;
  memory->kind = kind;
  if (create(gpu, memory, error)) return &memory->base;
  release(gpu, &memory->base);
  return NULL;
}

// Where a command goes, what it waits for and what it gives.
typedef struct {
  cl_object queue;
  const cl_object *after;  // one event, or NULL
  cl_object *event;
} course;

static course in_order(const bk_gpu *gpu) { return (course){.queue = device_of(gpu)->queue}; }

static bool send(bk_gpu *gpu, course c, bk_gpu_place to, const void *from, size_t bytes, bool waits,
                 bk_error *error) {
  int32_t code =
      device_of(gpu)->cl.EnqueueWriteBuffer(c.queue, memory_at(to)->buffer, waits, to.offset, bytes,
                                            from, c.after != NULL, c.after, c.event);
  return bk_cl_check(code, "writing a buffer", error);
}

static bool fetch(bk_gpu *gpu, course c, bk_gpu_place from, void *to, size_t bytes, bool waits,
                  bk_error *error) {
  int32_t code =
      device_of(gpu)->cl.EnqueueReadBuffer(c.queue, memory_at(from)->buffer, waits, from.offset,
                                           bytes, to, c.after != NULL, c.after, c.event);
  return bk_cl_check(code, "reading a buffer", error);
}

static bool write_buffer(bk_gpu *gpu, bk_gpu_place to, const void *from, size_t bytes,
                         bk_error *error) {
  return send(gpu, in_order(gpu), to, from, bytes, true, error);
}

static bool read_buffer(bk_gpu *gpu, bk_gpu_place from, void *to, size_t bytes, bk_error *error) {
  return fetch(gpu, in_order(gpu), from, to, bytes, true, error);
}

static bool is_pinned(bk_gpu_place place) { return memory_at(place)->kind == BK_MEMORY_PINNED; }

// A mapped buffer may not take part in a copy, but drivers know its address to be pinned.
static bool copy_by(bk_gpu *gpu, course c, bk_gpu_place to, bk_gpu_place from, size_t bytes,
                    bk_error *error) {
  if (is_pinned(from))
    return send(gpu, c, to, from.memory->host + from.offset, bytes, false, error);
  if (is_pinned(to)) return fetch(gpu, c, from, to.memory->host + to.offset, bytes, false, error);
  int32_t code = device_of(gpu)->cl.EnqueueCopyBuffer(c.queue, memory_at(from)->buffer,
                                                      memory_at(to)->buffer, from.offset, to.offset,
                                                      bytes, c.after != NULL, c.after, c.event);
  return bk_cl_check(code, "copying a buffer", error);
}

static bool copy(bk_gpu *gpu, bk_gpu_place to, bk_gpu_place from, size_t bytes, bk_error *error) {
  return copy_by(gpu, in_order(gpu), to, from, bytes, error);
}

static void *copy_after(bk_gpu *gpu, void *fence, bk_gpu_place to, bk_gpu_place from, size_t bytes,
                        bk_error *error) {
  bk_cl_device *d = (bk_cl_device *)gpu;
  cl_object *queue = is_pinned(to) ? &d->downloads : &d->queue;
  if (is_pinned(from)) queue = &d->uploads;
  int32_t code = CL_SUCCESS;
  if (!*queue) *queue = d->cl.CreateCommandQueue(d->context, d->id, 0, &code);
  cl_object event = NULL;
  if (!bk_cl_check(code, "creating a queue", error) ||
      !copy_by(gpu, (course){*queue, fence ? &fence : NULL, &event}, to, from, bytes, error)) {
    return NULL;
  }
  // Another queue may wait only for what has been submitted.
  if (bk_cl_check(d->cl.Flush(*queue), "submitting work", error)) return event;
  d->cl.WaitForEvents(1, &event);
  d->cl.ReleaseEvent(event);
  return NULL;
}

static bool flush(bk_gpu *gpu, bk_error *error) {
  return bk_cl_check(device_of(gpu)->cl.Flush(device_of(gpu)->queue), "submitting work", error);
}

static void free_fence(bk_gpu *gpu, void *fence) { device_of(gpu)->cl.ReleaseEvent(fence); }

static void *set_fence(bk_gpu *gpu, bk_error *error) {
  const bk_cl_device *d = device_of(gpu);
  cl_object event = NULL;
  int32_t code = d->cl.EnqueueMarkerWithWaitList(d->queue, 0, NULL, &event);
  if (!bk_cl_check(code, "marking the queue", error)) return NULL;
  if (flush(gpu, error)) return event;
  free_fence(gpu, event);
  return NULL;
}

static bool wait_for(bk_gpu *gpu, void *fence, bk_error *error) {
  return bk_cl_check(device_of(gpu)->cl.WaitForEvents(1, &fence), "running queued work", error);
}

static bool finish(bk_gpu *gpu, bk_error *error) {
  return bk_cl_check(device_of(gpu)->cl.Finish(device_of(gpu)->queue), "running queued work",
                     error);
}

static void close_device(bk_gpu *gpu) {
  const bk_cl_device *d = device_of(gpu);
  finish(gpu, NULL);
  d->cl.ReleaseCommandQueue(d->queue);
  if (d->uploads) d->cl.ReleaseCommandQueue(d->uploads);
  if (d->downloads) d->cl.ReleaseCommandQueue(d->downloads);
  d->cl.ReleaseContext(d->context);
  bk_free(gpu);
}

const bk_driver bk_cl_driver = {
    .build = bk_cl_build,
    .save = bk_cl_save,
    .free_program = bk_cl_free_program,
    .dispatch = bk_cl_dispatch,
    .alloc = alloc,
    .release = release,
    .lend = lend,
    .write = write_buffer,
    .read = read_buffer,
    .copy = copy,
    .copy_after = copy_after,
    .zero = zero,
    .flush = flush,
    .fence = set_fence,
    .wait = wait_for,
    .free_fence = free_fence,
    .finish = finish,
    .close = close_device,
};
