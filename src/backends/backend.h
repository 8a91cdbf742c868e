// The one interface between the runtime and whatever runs kernels: simd, OpenCL, GL or a test's
// simulated device. The runtime asks about capabilities and never about names.
//
// Any thread may call in. The runtime makes one call at a time on a device, except that `compile`
// and `free_code` may overlap the others, and a host device takes launches from many threads.
#ifndef BK_BACKENDS_BACKEND_H
#define BK_BACKENDS_BACKEND_H

#include "base/stop.h"
#include "breakeven.h"
#include "compiler/ir/ir.h"

typedef enum {
  BK_DEVICE_CPU,
  BK_DEVICE_INTEGRATED,
  BK_DEVICE_DISCRETE,
  BK_DEVICE_SOFTWARE,
} bk_device_type;

typedef struct {
  char name[128];
  char driver[192];  // platform and driver versions: part of every cache key
  bk_device_type type;
  uint64_t memory;      // bytes
  uint64_t max_buffer;  // bytes in one buffer
  uint64_t loop_limit;  // iterations after which the driver cuts a thread short; 0 for none
  bool unified_memory;
  bool has_f64;
  bool keeps_nan;
} bk_device_info;

typedef struct bk_backend bk_backend;
typedef struct bk_code bk_code;      // each backend casts to its own struct
typedef struct bk_memory bk_memory;  // likewise

// The first member of each backend's own device.
typedef struct {
  const bk_backend *backend;
  bk_device_info info;
} bk_backend_device;

// A launch's view of a buffer: in `host` for a host backend, otherwise in `memory`.
// Nothing outside the view is written. Written views overlap no other view of the launch.
typedef struct {
  bk_memory *memory;  // may be NULL when `length` is 0
  void *host;
  size_t offset;   // in bytes, a multiple of the element's size
  int32_t length;  // in elements
} bk_device_view;

typedef struct {
  int32_t size[3];  // threads along x, y and z, each at least 1
  const bk_device_view *views;
  const bk_scalar *params;
  // Where code that `can_fault` writes its bk_fault, as two i32 that the caller has zeroed.
  bk_device_view fault;
  int cpu_threads;  // at most this many; 0 for all that the process may use
  bk_stop *stop;    // optional. The launch then fails with BK_ERROR_CANCELLED, partly written
  double *device_seconds;  // optional; makes the launch wait. Negative when not measurable
  bool
      *was_recompiled;  // optional. Set if later launches will run other code than earlier ones did
} bk_launch;

// Where a backend may keep driver binaries. It builds the complete key; a miss is never an error.
typedef struct bk_binary_cache {
  void *(*load)(const struct bk_binary_cache *cache, const void *key, size_t key_size,
                size_t *size);  // release with bk_free
  void (*store)(const struct bk_binary_cache *cache, const void *key, size_t key_size,
                const void *data, size_t size);
} bk_binary_cache;

typedef struct {
  const bk_ir *ir;               // validated; borrowed for the call only
  const bk_facts *facts;         // true of every launch of this code
  const bk_binary_cache *cache;  // optional; it outlives the code
  bool plain;                    // skip every optional transformation, for testing them
} bk_compile_request;

struct bk_backend {
  bk_backend_label label;
  // Works in the caller's memory, finishes a launch before returning, and has no memory entries.
  bool is_host;

  // Loads the driver. Gives the number of devices described; when that is 0, `why` says what is
  // missing.
  size_t (*list)(bk_device_info *devices, size_t capacity, bk_error *why);
  bk_backend_device *(*open)(size_t index, bk_error *error);
  void (*close)(bk_backend_device *device);

  // Optional: what it compiles for, as compiler/targets.h names it, or NULL.
  const char *(*target_name)(void);
  bk_code *(*compile)(bk_backend_device *device, const bk_compile_request *request,
                      bk_error *error);
  void (*free_code)(bk_backend_device *device, bk_code *code);
  bool (*can_fault)(const bk_code *code);
  // Queues the launch, in order. The queue is bounded: this waits when it is far ahead. On a GPU, a
  // failure other than BK_ERROR_DEVICE means that nothing was written.
  bool (*launch)(bk_backend_device *device, bk_code *code, const bk_launch *launch,
                 bk_error *error);

  bk_memory *(*alloc)(bk_backend_device *device, size_t bytes, bk_error *error);
  // Optional: memory with a fixed host address. On a unified-memory device it can be bound to a
  // launch as it is; elsewhere `write` and `read` reach that address at full speed.
  bk_memory *(*alloc_shared)(bk_backend_device *device, size_t bytes, void **host, bk_error *error);
  // Optional with it: hands shared memory to the device before launches, or back to the host.
  bool (*lend_shared)(bk_backend_device *device, bk_memory *memory, bool to_device,
                      bk_error *error);
  void (*release)(bk_backend_device *device, bk_memory *memory);  // safe while queued work uses it

  // `write` and `read` are done with the host's memory when they return.
  bool (*write)(bk_backend_device *device, bk_memory *to, size_t offset, const void *from,
                size_t bytes, bk_error *error);
  bool (*read)(bk_backend_device *device, bk_memory *from, size_t offset, void *to, size_t bytes,
               bk_error *error);
  // The two ranges must not overlap.
  bool (*copy)(bk_backend_device *device, bk_memory *to, size_t to_offset, bk_memory *from,
               size_t from_offset, size_t bytes, bk_error *error);
  bool (*zero)(bk_backend_device *device, bk_memory *memory, size_t offset, size_t bytes,
               bk_error *error);
  bool (*finish)(bk_backend_device *device, bk_error *error);
};

extern const bk_backend bk_simd_backend;
extern const bk_backend bk_opencl_backend;
extern const bk_backend bk_gl_backend;

#endif
