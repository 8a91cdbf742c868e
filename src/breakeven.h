// The core's public interface. From the outside in:
//   system   one for the process: devices, compiled programs, calibration
//   env      one for each calling thread, as in Node-API: what is made in it is that thread's alone
//   context  one for each GPU object: a choice of device, memory limits, pools, a queue
// A function that can fail returns false or NULL and fills its last argument.
#ifndef BK_BREAKEVEN_H
#define BK_BREAKEVEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct bk_system bk_system;
typedef struct bk_env bk_env;
typedef struct bk_context bk_context;
typedef struct bk_kernel bk_kernel;
typedef struct bk_buffer bk_buffer;
typedef struct bk_plan bk_plan;
typedef struct bk_shared bk_shared;
struct bk_backend;

enum { BK_NAME_SIZE = 64, BK_MAX_BACKENDS = 4, BK_DEVICES_PER_BACKEND = 8 };

// An error from running a kernel, or from reading what one wrote.
typedef struct {
  bk_error error;
  int32_t fault, detail;  // the operands of the `fail` instruction, for BK_ERROR_KERNEL
} bk_failure;

// ---- Systems and devices ----

typedef struct {
  const struct bk_backend *const *backends;  // NULL for the built-in ones; the host's comes first
  size_t backend_count;
  const char *cache_folder;  // NULL for no disk cache
  bool plain;                // compile without optional transformations
  double (*clock)(void);     // seconds; NULL for the system's
} bk_system_desc;

typedef struct {
  int id;  // backend * BK_DEVICES_PER_BACKEND + its position among that backend's devices
  const char *backend, *name, *type, *driver;
  uint64_t memory;
  bool unified_memory, has_f64, keeps_nan;
} bk_device_description;

bk_system *bk_system_create(const bk_system_desc *desc, bk_error *error);
// Waits for background work. Every env must have been destroyed.
void bk_system_destroy(bk_system *system);
// Whether any driver has been loaded, or is about to be.
bool bk_system_uses_drivers(const bk_system *system);
// Starts no more background work. True if another thread may still be inside a driver.
bool bk_system_prepare_exit(bk_system *system);
// The same, but waits for such threads to leave. No driver can be used afterwards.
void bk_system_shut_drivers(bk_system *system);

typedef struct {
  const char *name;    // as `mode` takes it
  const char *title;   // optional: of the driver's API
  const char *loader;  // optional: the Debian packages that it needs, whatever the GPU
} bk_backend_label;

// NULL past the last backend.
const bk_backend_label *bk_backend_at(const bk_system *system, size_t backend);
// Loads that backend's driver. When it has no devices, `why` says what is missing.
size_t bk_list_devices(bk_system *system, size_t backend,
                       bk_device_description devices[BK_DEVICES_PER_BACKEND], bk_error *why);

// ---- Envs and contexts ----

typedef struct {
  // Called on the env's thread before `bytes` are allocated, to release what has been dropped.
  // `urgent` means that the allocation will fail otherwise.
  void (*reclaim)(void *user, size_t bytes, bool urgent);
  // Optional. Asked now and then on the env's thread during a launch, which true cancels.
  bool (*is_abandoned)(void *user);
  void *user;
} bk_env_desc;

bk_env *bk_env_create(bk_system *system, const bk_env_desc *desc, bk_error *error);
// Cancels the work that was submitted with `user`, unless it has ended. If it has yet to start, its
// `done` is called before this returns.
void bk_env_stop(bk_env *env, const void *user);
// Cancels all work, and waits for it to end.
void bk_env_cancel(bk_env *env);
// Every context, kernel and buffer must have been released.
void bk_env_destroy(bk_env *env);
// Buffer memory held on all devices, pools included.
uint64_t bk_env_bytes(const bk_env *env);
// Moves the oldest warning into `warning`. False when there is none.
bool bk_env_take_warning(bk_env *env, bk_error *warning);

typedef struct {
  bool pinned;  // otherwise each launch is placed
  int device;
  int cpu_threads;        // 0 for all
  uint64_t memory_limit;  // 0 for the default
} bk_context_desc;

typedef struct {
  uint64_t live, pooled, peak, limit;
} bk_memory_figures;

bk_context *bk_context_create(bk_env *env, const bk_context_desc *desc, bk_error *error);
// Empties its pools. Its kernels, buffers and queued work stay valid.
void bk_context_release(bk_context *context);
bk_memory_figures bk_context_memory(bk_context *context);

// ---- Buffers ----

// A view of a buffer or, where `buffer` is NULL, of the caller's memory at `host`.
typedef struct {
  bk_buffer *buffer;
  void *host;
  size_t offset, bytes;
} bk_view;

// Reads as zeros, and takes no memory until it is written.
bk_buffer *bk_buffer_create(bk_context *context, size_t bytes, bk_error *error);
// Shares the bytes until either is written.
bk_buffer *bk_buffer_clone(bk_buffer *buffer, bk_error *error);
void bk_buffer_release(bk_buffer *buffer);
bool bk_buffer_write(bk_view to, const void *from, bk_failure *failure);
bool bk_buffer_read(bk_view from, void *to, bk_failure *failure);
bool bk_buffer_clear(bk_view view, bk_failure *failure);

// Zeroed memory at `*host` that the context's GPU reaches directly. NULL when it has none to give,
// in which case ordinary memory does as well.
bk_shared *bk_shared_create(bk_context *context, size_t bytes, void **host);
// May be called on any thread, and after the env has gone.
void bk_shared_release(bk_shared *shared);

// ---- Kernels ----

typedef struct {
  const uint32_t *words;  // encoded as docs/internals/ir.md describes
  size_t word_count;
  const char *name;
  bool wait;     // launches report their own faults, rather than leaving them to a later read
  bool general;  // in a plan: it is compiled for any sizes and parameters, and is not fused
  // What general code may still rest on: a bit for each axis's size, then each buffer's length.
  uint32_t steady;
} bk_kernel_desc;

typedef struct {
  int32_t size[3];
  const bk_view *bindings;  // they may overlap: all reads come first
  size_t binding_count;
  const double *params;
  size_t param_count;
} bk_call;

typedef enum {
  BK_REASON_PINNED,
  BK_REASON_NO_GPU,        // there is none, or none that can run this kernel
  BK_REASON_NOT_WORTH_IT,  // the work so far would not pay for starting a driver
  BK_REASON_PREPARING,     // a driver is starting or compiling in the background
  BK_REASON_FASTEST,
  BK_REASON_TRIAL,          // to correct the estimate for this device
  BK_REASON_REPRODUCIBLE,   // the kernel stays where it first ran
  BK_REASON_FALLBACK,       // `rival` failed
  BK_REASON_NEEDS_DOUBLES,  // which `rival` lacks
  BK_REASON_AUDIT,          // `rival` ran it too, to have its result checked
} bk_reason;

typedef struct {
  int device, rival;  // `rival` is the next best, or -1
  int cpu_threads;    // 0 for all
  bk_reason reason;
  double seconds, rival_seconds;  // as estimated
  double single_seconds;  // of work in double, on the best GPU were it in single; otherwise 0
  uint64_t bytes_copied;
} bk_report;

bk_kernel *bk_kernel_create(bk_context *context, const bk_kernel_desc *desc, bk_error *error);
void bk_kernel_release(bk_kernel *kernel);

// The caller's memory is finished with on return. Work on buffers may stay queued on a device.
bool bk_kernel_launch(bk_kernel *kernel, const bk_call *call, bk_report *report,
                      bk_failure *failure);

// Called on another thread. `failure` is NULL on success.
typedef void (*bk_completion)(void *user, const bk_report *report, const bk_failure *failure);

// Takes a snapshot of what the call reads, and runs it on another thread, after whatever writes
// that. Memory that it writes must stay valid until `done`, which is called if and only if this
// succeeds.
bool bk_kernel_submit(bk_kernel *kernel, const bk_call *call, bk_completion done, void *user,
                      bk_failure *failure);

// ---- Plans ----

typedef enum {
  BK_PLAN_TEMPORARY,  // holds anything at all until it is written
  BK_PLAN_INPUT,
  BK_PLAN_OUTPUT,  // likewise; it overlaps nothing, and the plan writes all of it
  BK_PLAN_CONSTANT,
  BK_PLAN_STATE,
  BK_PLAN_ROLES,
} bk_plan_role;

typedef enum { BK_STEP_LAUNCH, BK_STEP_REPEAT, BK_STEP_END, BK_STEP_KINDS } bk_step_kind;

enum { BK_PLAN_MAX_REGISTERS = 1 << 20 };

// The script is the counts of buffers, steps and registers; then each buffer's role and size, with
// inputs and outputs first; then each step's kind and its fields:
//   launch  its kernel; what to add to its fault codes; three sizes; a buffer, an offset and a size
//           for each binding; a number for each parameter
//   repeat  the register that counts its iterations from 0; the number of iterations
// A number is 1 + a register, or 0; whether that is a seed, which changes when read; and a value.
typedef struct {
  const double *script;
  size_t script_length;
  const bk_kernel_desc *kernels;
  size_t kernel_count;
  const bk_view *kept;  // buffers for the constants and states in order, which the plan holds
  size_t kept_count;
} bk_plan_desc;

typedef struct {
  const bk_view *bindings;  // the inputs and outputs
  size_t binding_count;
  const double *registers;
  size_t register_count;
} bk_plan_call;

typedef struct {
  uint32_t launches;
  uint64_t temporary_bytes;
} bk_plan_summary;

bk_plan *bk_plan_create(bk_context *context, const bk_plan_desc *desc, bk_error *error);
// Queued runs still finish.
void bk_plan_release(bk_plan *plan);
bk_plan_summary bk_plan_summarise(const bk_plan *plan);

// As for kernels. A failure's `fault` is 0 unless it comes from a kernel that waits.
bool bk_plan_run(bk_plan *plan, const bk_plan_call *call, bk_report *report, bk_failure *failure);
// Until `done`, its outputs and states must not be read or written.
bool bk_plan_submit(bk_plan *plan, const bk_plan_call *call, bk_completion done, void *user,
                    bk_failure *failure);

// ---- Explanations ----

// What the compiler can write for, on any host. NULL past the last.
const char *bk_target_name(size_t index);
// The one that this machine's processor runs, or NULL.
const char *bk_host_target_name(const bk_system *system);

typedef struct {
  const uint32_t *words;  // as for a kernel
  size_t word_count;
  const double *facts;  // three sizes, each binding's length and each parameter; NaN if unknown
  size_t fact_count;
  const char *target;
  const char *ir_after;  // a pass's name, "all", or "" for no IR
  bool wants_code;
} bk_explain_desc;

// Compiles, and gives the JSON of compiler/explain.h. Runs nothing.
char *bk_explain(const bk_system *system, const bk_explain_desc *desc, bk_error *error);
void bk_explanation_free(char *text);

// A launch that is left after a plan has been optimised. It lasts only for the visit.
typedef struct {
  const char *name;
  const uint32_t *words;
  size_t word_count;
  const double *facts;
  size_t fact_count;
  const uint32_t *buffers;  // the script's, for each binding
  size_t buffer_count;
  bool general;  // so it is not compiled for those facts
} bk_fused_launch;

// False when out of memory.
typedef bool (*bk_launch_visitor)(void *user, const bk_fused_launch *launch);
bool bk_plan_each_launch(const bk_plan *plan, bk_launch_visitor visit, void *user, bk_error *error);

// ---- Profiles ----

typedef enum {
  BK_EVENT_KERNEL,
  BK_EVENT_COMPILE,
  BK_EVENT_UPLOAD,
  BK_EVENT_DOWNLOAD,
  BK_EVENT_COPY,
} bk_event_kind;

typedef struct {
  bk_event_kind kind;
  int device;
  char name[BK_NAME_SIZE];
  double start, seconds;  // `start` is counted from bk_profile_start
  double device_seconds;  // negative where the driver does not tell
  uint64_t bytes;
} bk_event;

// While a profile runs, each launch waits for its device.
void bk_profile_start(bk_context *context);
// The events stay valid until the next start, or the context's release.
const bk_event *bk_profile_stop(bk_context *context, size_t *count);

#endif
