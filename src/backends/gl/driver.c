// GL's buffers and queue. The host never writes or maps a storage buffer itself, as drivers answer
// that by moving it to slow memory for good: bytes pass through buffers of their own. But where
// mappings are uncached there is only slow memory, and each such buffer would be one more pass.
#include <string.h>

#include "backends/gl/gl.h"
#include "base/alloc.h"

enum { TRANSFER_BYTES = 8 << 20, ZERO_BYTES = 64 * 1024 };

// A part of any buffer, by GL's name for it.
typedef struct {
  uint32_t buffer;
  size_t offset;
} part;

static part part_at(bk_gpu_place place, size_t further) {
  return (part){((bk_gl_memory *)place.memory)->buffer, place.offset + further};
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void call(bk_gpu *gpu, bool aside, void (*job)(void *), void *argument) {
  bk_gl_device *d = (bk_gl_device *)gpu;
  bk_gl_context_call(aside && d->compiler ? d->compiler : d->context, job, argument);
}

// After a wait. A reset ends every wait as if the work were done, and Mesa may raise no error until
// it is asked.
static bool check_waited(const bk_gpu *gpu, const char *doing, bk_error *error) {
  const bk_gl_device *d = (const bk_gl_device *)gpu;
  bool was_reset = d->tells_of_resets && d->gl.glGetGraphicsResetStatusEXT();
  if (!bk_gl_check(&d->gl, doing, error)) return false;
  return !was_reset || bk_fail(error, BK_ERROR_DEVICE, "the GPU was reset while GL was %s", doing);
}

static void delete_buffer(const bk_gl_api *gl, uint32_t buffer) {
  gl->glDeleteBuffers(1, &buffer);
  bk_gl_check(gl, "deleting a buffer", NULL);
}

// Gives the buffer, bound for writing, or 0. GL carries on after an error, so each step that would
// otherwise reach some other buffer comes after a check.
static uint32_t create_buffer(const bk_gl_api *gl, size_t bytes, const void *data, uint32_t usage,
                              bool persistent, bk_error *error) {
  uint32_t buffer = 0;
  gl->glGenBuffers(1, &buffer);
  gl->glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
  if (bk_gl_check(gl, "creating a buffer", error)) {
    (persistent ? gl->glBufferStorageEXT : gl->glBufferData)(GL_COPY_WRITE_BUFFER, (intptr_t)bytes,
                                                             data, usage);
    if (bk_gl_check(gl, "creating a buffer", error)) return buffer;
  }
  delete_buffer(gl, buffer);
  return 0;
}

static void *map_bound(const bk_gl_api *gl, size_t offset, size_t bytes, uint32_t access,
                       bk_error *error) {
  void *host =
      gl->glMapBufferRange(GL_COPY_WRITE_BUFFER, (intptr_t)offset, (intptr_t)bytes, access);
  if (!bk_gl_check(gl, "mapping a buffer", error)) return NULL;
  if (!host) bk_fail(error, BK_ERROR_MEMORY, "GL could not map a buffer");
  return host;
}

// Reads the part into `to` or, without that, writes it: from `from`, or else with zeros.
static bool access_mapped(const bk_gl_api *gl, part at, void *to, const void *from, size_t bytes,
                          bk_error *error) {
  gl->glBindBuffer(GL_COPY_WRITE_BUFFER, at.buffer);
  if (!bk_gl_check(gl, "mapping a buffer", error)) return false;
  void *mapped = map_bound(gl, at.offset, bytes, to ? GL_MAP_READ_BIT : GL_MAP_WRITE_BIT, error);
  if (!mapped) return false;
  if (to) {
    memcpy(to, mapped, bytes);
  } else if (from) {
    memcpy(mapped, from, bytes);
  } else {
    memset(mapped, 0, bytes);
  }
  bool intact = gl->glUnmapBuffer(GL_COPY_WRITE_BUFFER);
  return bk_gl_check(gl, "unmapping a buffer", error) &&
         (intact || bk_fail(error, BK_ERROR_DEVICE, "GL lost a buffer while it was mapped"));
}

static bool copy_parts(const bk_gl_api *gl, part to, part from, size_t bytes, bk_error *error) {
  gl->glBindBuffer(GL_COPY_READ_BUFFER, from.buffer);
  gl->glBindBuffer(GL_COPY_WRITE_BUFFER, to.buffer);
  if (!bk_gl_check(gl, "copying a buffer", error)) return false;
  gl->glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, (intptr_t)from.offset,
                          (intptr_t)to.offset, (intptr_t)bytes);
  return bk_gl_check(gl, "copying a buffer", error);
}

static void release(bk_gpu *gpu, bk_gpu_memory *memory) {
  delete_buffer(bk_gl_of(gpu), ((bk_gl_memory *)memory)->buffer);
  bk_free(memory);
}

static bk_gpu_memory *alloc(bk_gpu *gpu, size_t bytes, bk_memory_kind kind, bk_error *error) {
  const uint32_t access =
      GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT_EXT | GL_MAP_COHERENT_BIT_EXT;
  const bk_gl_api *gl = bk_gl_of(gpu);
  bk_gl_memory *memory = bk_alloc(1, sizeof *memory);
  if (!memory) {
    bk_fail_memory(error);
    return NULL;
  }
  bool shared = kind != BK_MEMORY_DEVICE;
  memory->base.bytes = bytes;
  memory->buffer =
      create_buffer(gl, (bytes + 3) / 4 * 4, NULL,
                    shared ? access | GL_CLIENT_STORAGE_BIT_EXT : GL_STATIC_COPY, shared, error);
  if (memory->buffer && shared) memory->base.host = map_bound(gl, 0, bytes, access, error);
  if (memory->buffer && (!shared || memory->base.host)) return &memory->base;
  release(gpu, &memory->base);
  return NULL;
}

static bool write_buffer(bk_gpu *gpu, bk_gpu_place to, const void *from, size_t bytes,
                         bk_error *error) {
  const bk_gl_api *gl = bk_gl_of(gpu);
  if (gpu->quirks.maps_uncached) return access_mapped(gl, part_at(to, 0), NULL, from, bytes, error);
  for (size_t done = 0; done < bytes; done += TRANSFER_BYTES) {
    size_t chunk = least(bytes - done, TRANSFER_BYTES);
    uint32_t carrier =
        create_buffer(gl, chunk, (const char *)from + done, GL_STREAM_DRAW, false, error);
    bool sent = carrier && copy_parts(gl, part_at(to, done), (part){carrier, 0}, chunk, error);
    delete_buffer(gl, carrier);
    gpu->released_bytes += chunk;
    if (!sent) return false;
  }
  return true;
}

static bool read_carried(const bk_gl_api *gl, bk_gpu_place from, char *to, size_t bytes,
                         bk_error *error) {
  part carrier = {
      create_buffer(gl, least(bytes, TRANSFER_BYTES), NULL, GL_STREAM_READ, false, error), 0};
  bool fine = carrier.buffer != 0;
  for (size_t done = 0; fine && done < bytes; done += TRANSFER_BYTES) {
    size_t chunk = least(bytes - done, TRANSFER_BYTES);
    fine = copy_parts(gl, carrier, part_at(from, done), chunk, error) &&
           access_mapped(gl, carrier, to + done, NULL, chunk, error);
  }
  delete_buffer(gl, carrier.buffer);
  return fine;
}

static bool read_buffer(bk_gpu *gpu, bk_gpu_place from, void *to, size_t bytes, bk_error *error) {
  const bk_gl_api *gl = bk_gl_of(gpu);
  bool fine = gpu->quirks.maps_uncached
                  ? access_mapped(gl, part_at(from, 0), to, NULL, bytes, error)
                  : read_carried(gl, from, to, bytes, error);
  return fine && check_waited(gpu, "reading a buffer", error);
}

static bool copy(bk_gpu *gpu, bk_gpu_place to, bk_gpu_place from, size_t bytes, bk_error *error) {
  return copy_parts(bk_gl_of(gpu), part_at(to, 0), part_at(from, 0), bytes, error);
}

// OpenGL ES cannot clear a buffer, so some zeros are copied in and then doubled.
static bool zero(bk_gpu *gpu, bk_gpu_place place, size_t bytes, bk_error *error) {
  static char zeros[ZERO_BYTES];  // not const, which would put them in the binary
  bk_gl_device *d = (bk_gl_device *)gpu;
  if (gpu->quirks.maps_uncached) {
    return access_mapped(&d->gl, part_at(place, 0), NULL, NULL, bytes, error);
  }
  if (!d->zeros) d->zeros = create_buffer(&d->gl, ZERO_BYTES, zeros, GL_STATIC_DRAW, false, error);
  bool fine = d->zeros && copy_parts(&d->gl, part_at(place, 0), (part){d->zeros, 0},
                                     least(bytes, ZERO_BYTES), error);
  for (size_t done = ZERO_BYTES; fine && done < bytes; done *= 2) {
    fine = copy_parts(&d->gl, part_at(place, done), part_at(place, 0), least(done, bytes - done),
                      error);
  }
  return fine;
}

static bool flush(bk_gpu *gpu, bk_error *error) {
  bk_gl_of(gpu)->glFlush();
  return bk_gl_check(bk_gl_of(gpu), "submitting work", error);
}

static void free_fence(bk_gpu *gpu, void *fence) {
  bk_gl_of(gpu)->glDeleteSync(fence);
  bk_gl_check(bk_gl_of(gpu), "deleting a fence", NULL);
}

static void *set_fence(bk_gpu *gpu, bk_error *error) {
  void *fence = bk_gl_of(gpu)->glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  if (flush(gpu, error)) return fence;
  free_fence(gpu, fence);
  return NULL;
}

static bool wait_for(bk_gpu *gpu, void *fence, bk_error *error) {
  enum { SECOND = 1000000000 };
  const bk_gl_api *gl = bk_gl_of(gpu);
  uint32_t outcome = GL_TIMEOUT_EXPIRED;
  while (outcome == GL_TIMEOUT_EXPIRED) {
    outcome = gl->glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, SECOND);
    if (!check_waited(gpu, "running queued work", error)) return false;
  }
  return outcome != GL_WAIT_FAILED ||
         bk_fail(error, BK_ERROR_DEVICE, "GL could not wait for its work");
}

static bool finish(bk_gpu *gpu, bk_error *error) {
  bk_gl_of(gpu)->glFinish();
  return check_waited(gpu, "running queued work", error);
}

static void delete_zeros(void *argument) {
  const bk_gl_device *d = argument;
  delete_buffer(&d->gl, d->zeros);
}

static void close_device(bk_gpu *gpu) {
  bk_gl_device *d = (bk_gl_device *)gpu;
  if (d->zeros) bk_gl_context_call(d->context, delete_zeros, d);
  bk_gl_context_destroy(d->compiler);
  bk_gl_context_destroy(d->context);
  bk_free(d);
}

const bk_driver bk_gl_driver = {
    .call = call,
    .build = bk_gl_build,
    .save = bk_gl_save,
    .free_program = bk_gl_free_program,
    .dispatch = bk_gl_dispatch,
    .alloc = alloc,
    .release = release,
    .write = write_buffer,
    .read = read_buffer,
    .copy = copy,
    .zero = zero,
    .flush = flush,
    .fence = set_fence,
    .wait = wait_for,
    .free_fence = free_fence,
    .finish = finish,
    .close = close_device,
};
