// What the OpenCL and GL backends have in common. This layer implements bk_backend: it compiles,
// splits launches, packs arguments, stages transfers and bounds the queue. A bk_driver under it
// only makes the calls.
#ifndef BK_BACKENDS_GPU_GPU_H
#define BK_BACKENDS_GPU_GPU_H

#include "backends/backend.h"
#include "backends/gpu/quirks.h"
#include "compiler/gpu/print/shader.h"

typedef struct bk_gpu bk_gpu;

// The first member of each driver's own. Drivers allocate whole 32-bit words.
typedef struct bk_gpu_memory {
  size_t bytes;
  char *host;                         // of shared memory
  struct bk_gpu_memory *next_shared;  // the device's list of those
} bk_gpu_memory;

typedef struct {
  bk_gpu_memory *memory;
  size_t offset;
} bk_gpu_place;

typedef enum {
  BK_MEMORY_DEVICE,
  BK_MEMORY_PINNED,   // always mapped; the device copies to and from it, and never binds it
  BK_MEMORY_UNIFIED,  // mapped unless it is lent to the device, which binds it
} bk_memory_kind;

typedef struct {
  const char *source;
  const void *binary;  // when given, used instead of the source
  size_t binary_size;
  int32_t threads;       // in a group. On failure, lowered if smaller groups may work
  bool divides_exactly;  // or takes such a root, anywhere
} bk_gpu_build;

// What to try after a driver has refused groups of this size without saying what it would take.
static inline int32_t bk_gpu_smaller_group(int32_t threads) {
  enum { LEAST_WORTH_TRYING = 16 };
  return threads > LEAST_WORTH_TRYING ? threads / 2 : threads;
}

typedef struct {
  void *program;
  const bk_shader_layout *layout;
  bk_gpu_memory *const *bindings;
  const uint32_t *words;
  const int32_t *group;
  uint32_t groups[3];
  double *seconds;  // when given, wait and set it: negative if the driver cannot tell
} bk_gpu_dispatch;

// Commands run in order. None waits unless it says so.
typedef struct {
  // Optional: runs `job` where the driver wants to be called from, and waits for it. Compiling is
  // done `aside`, and may overlap the rest.
  void (*call)(bk_gpu *gpu, bool aside, void (*job)(void *), void *argument);

  void *(*build)(bk_gpu *gpu, bk_gpu_build *build, bk_error *error);
  void *(*save)(bk_gpu *gpu, void *program, size_t *size);  // for bk_free; NULL if it cannot
  void (*free_program)(bk_gpu *gpu, void *program);
  // Fails with BK_ERROR_DEVICE unless it is sure that nothing runs, and with BK_ERROR_COMPILE when
  // it may be only this program that the driver will not take.
  bool (*dispatch)(bk_gpu *gpu, const bk_gpu_dispatch *dispatch, bk_error *error);

  bk_gpu_memory *(*alloc)(bk_gpu *gpu, size_t bytes, bk_memory_kind kind, bk_error *error);
  void (*release)(bk_gpu *gpu, bk_gpu_memory *memory);
  // Optional. Taking memory back waits; without this entry, finishing the queue is enough.
  bool (*lend)(bk_gpu *gpu, bk_gpu_memory *memory, bool to_device, bk_error *error);
  bool (*write)(bk_gpu *gpu, bk_gpu_place to, const void *from, size_t bytes, bk_error *error);
  bool (*read)(bk_gpu *gpu, bk_gpu_place from, void *to, size_t bytes, bk_error *error);
  bool (*copy)(bk_gpu *gpu, bk_gpu_place to, bk_gpu_place from, size_t bytes, bk_error *error);
  bool (*zero)(bk_gpu *gpu, bk_gpu_place place, size_t bytes, bk_error *error);

  bool (*flush)(bk_gpu *gpu, bk_error *error);
  void *(*fence)(bk_gpu *gpu, bk_error *error);  // flushes too
  bool (*wait)(bk_gpu *gpu, void *fence, bk_error *error);
  void (*free_fence)(bk_gpu *gpu, void *fence);
  bool (*finish)(bk_gpu *gpu, bk_error *error);

  void (*close)(bk_gpu *gpu);  // frees `gpu`
} bk_driver;

// llvmpipe silently ends a thread's loops after so many iterations in all, and as silently ignores
// blocks that nest deeper than 80, of which bounds checks and helpers take a few.
enum { BK_LLVMPIPE_ITERATIONS = 65535, BK_LLVMPIPE_NESTING = 64 };

// No driver tells how many registers a thread has. Discrete GPUs give over a hundred.
static inline int32_t bk_gpu_tile_registers(bk_device_type type) {
  return type == BK_DEVICE_DISCRETE ? 64 : 16;
}

enum { BK_STAGING_SLOTS = 8, BK_STAGING_SLOT_BYTES = 512 * 1024 };

// The first member of each driver's own device.
struct bk_gpu {
  // The driver fills these in.
  bk_backend_device device;
  const bk_driver *driver;
  bk_shader_target target;
  bk_gpu_limits limits;
  uint32_t max_groups[3];  // in one dispatch
  double slice_work;       // the most operations in one dispatch: a tenth of a second at best
  bk_gpu_quirks quirks;
  bool can_share;  // has pinned and unified memory
  bool compiles_at_launch;

  // The rest starts as zeros.
  bk_error loss;   // why queued work failed, if any has
  void *throttle;  // a fence some way back in the queue
  int commands;    // since that fence
  size_t released_bytes;
  double unflushed_work;
  bk_gpu_memory *shared;
  bk_gpu_memory *scratch, *words;  // for packed views, and for words passed in memory
  bk_gpu_memory *handed_on;        // from one phase of a launch to the next
  bk_gpu_memory *staging;
  void *staging_fences[BK_STAGING_SLOTS];
  unsigned next_slot;
};

// Makes the failure the device's, whatever the driver put it down to. Gives false.
static inline bool bk_gpu_blame_device(bk_error *error) {
  if (error) error->status = BK_ERROR_DEVICE;
  return false;
}

// bk_backend's entries, but for `list` and `open`.
void bk_gpu_close(bk_backend_device *device);
bk_code *bk_gpu_compile(bk_backend_device *device, const bk_compile_request *request,
                        bk_error *error);
void bk_gpu_free_code(bk_backend_device *device, bk_code *code);
bool bk_gpu_can_fault(const bk_code *code);
bool bk_gpu_launch(bk_backend_device *device, bk_code *code, const bk_launch *launch,
                   bk_error *error);
bk_memory *bk_gpu_alloc(bk_backend_device *device, size_t bytes, bk_error *error);
bk_memory *bk_gpu_alloc_shared(bk_backend_device *device, size_t bytes, void **host,
                               bk_error *error);
bool bk_gpu_lend_shared(bk_backend_device *device, bk_memory *memory, bool to_device,
                        bk_error *error);
void bk_gpu_release(bk_backend_device *device, bk_memory *memory);
bool bk_gpu_write(bk_backend_device *device, bk_memory *to, size_t offset, const void *from,
                  size_t bytes, bk_error *error);
bool bk_gpu_read(bk_backend_device *device, bk_memory *from, size_t offset, void *to, size_t bytes,
                 bk_error *error);
bool bk_gpu_copy(bk_backend_device *device, bk_memory *to, size_t to_offset, bk_memory *from,
                 size_t from_offset, size_t bytes, bk_error *error);
bool bk_gpu_zero(bk_backend_device *device, bk_memory *memory, size_t offset, size_t bytes,
                 bk_error *error);
bool bk_gpu_finish(bk_backend_device *device, bk_error *error);

#define BK_GPU_ENTRIES                                                                        \
  .close = bk_gpu_close, .compile = bk_gpu_compile, .free_code = bk_gpu_free_code,            \
  .can_fault = bk_gpu_can_fault, .launch = bk_gpu_launch, .alloc = bk_gpu_alloc,              \
  .alloc_shared = bk_gpu_alloc_shared, .lend_shared = bk_gpu_lend_shared,                     \
  .release = bk_gpu_release, .write = bk_gpu_write, .read = bk_gpu_read, .copy = bk_gpu_copy, \
  .zero = bk_gpu_zero, .finish = bk_gpu_finish

#endif
