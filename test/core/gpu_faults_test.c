// Fails each driver call, and each allocation, in turn. Every outcome must be the right answer or
// an error with a message; the device must go on working unless a wait failed, and nothing may be
// left behind.
#include <stdio.h>
#include <string.h>

#include "backends/gl/gl.h"
#include "backends/gpu/library.h"
#include "base/alloc.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/ir_text.h"
#include "support/memory_cache.h"
#include "support/shim.h"

// More arrays than four bindings, an empty one, and a fault.
static const char program[] =
    "input f32; input u8; input i32; output f32; update i32\n"
    "%x = thread 0; %a = load 0 %x; %b = load 1 %x; %c = load 2 %x; %d = add %b %c\n"
    "store 3 %x %a; atomic_add 4 %x %d; fail 3 %x";

static bk_backend_device *device;
static test_case *sample;
static bk_code *compiled;
static atomic_long allocations_left;

static bool allocation_fails(void) { return --allocations_left == 0; }

static void arm(bool allocations, long position) {
  allocations_left = allocations ? position : -1;
  test_shim.failed = NULL;
  test_shim.fail_at = allocations ? 0 : test_shim.calls + position;
  bk_alloc_set_fault_hook(allocation_fails);
}

// Whether the fault was reached. The real driver has lost nothing, so the device may carry on.
static bool disarm(bool allocations) {
  bk_alloc_set_fault_hook(NULL);
  test_shim.fail_at = 0;
  ((bk_gpu *)device)->loss.status = BK_OK;
  return allocations ? allocations_left <= 0 : test_shim.failed != NULL;
}

// `attempt` checks its own answer, and gives false on an error.
static void sweep(bool (*attempt)(bk_error *error)) {
  long errors = 0;
  for (int allocations = 0; allocations < 2; allocations++) {
    bool reached = true;
    for (long position = 1; reached; position++) {
      bk_error error = {0};
      arm(allocations, position);
      bool succeeded = attempt(&error);
      reached = disarm(allocations);
      errors += !succeeded;
      if (CHECK(succeeded || (reached && error.status != BK_OK && error.message[0]))) continue;
      printf("  at %ld (%s): %s\n", position, test_shim.failed ? test_shim.failed : "allocation",
             error.message);
      return;
    }
  }
  CHECK(errors > 0);
}

static bool open_another(bk_error *error) {
  bk_backend_device *other = device->backend->open(0, error);
  if (!other) return false;
  CHECK(!strcmp(other->info.name, device->info.name));
  CHECK(other->info.max_buffer == device->info.max_buffer &&
        other->info.keeps_nan == device->info.keeps_nan);
  other->backend->close(other);
  return true;
}

static bool list_devices(bk_error *error) {
  bk_device_info listed[4];
  return device->backend->list(listed, 4, error) > 0;
}

static void while_opening(bk_backend_device *opened) {
  device = opened;
  sweep(open_another);
  // Listing makes the same calls as opening, after some of its own.
  for (long position = 1; position <= 6; position++) {
    bk_error error = {0};
    arm(false, position);
    CHECK(list_devices(&error) || error.message[0]);
    CHECK(disarm(false));
  }
  CHECK(list_devices(NULL));
}

static bool compare(test_options options, bk_error *error) {
  test_outcome outcome = test_compare(device, sample, options, error);
  CHECK(outcome != TEST_DIFFERS);
  return outcome != TEST_REFUSED;
}

static void begin(bk_backend_device *opened) {
  device = opened;
  sample = test_case_parse(program, (int32_t[]){700, 1, 1}, (int32_t[]){700, 99, 0, 700, 650});
}

static test_memory_cache cache;
static bool keeps_cache;

static bool compile(bk_error *error) {
  if (!keeps_cache) test_memory_cache_free(&cache);
  bk_compile_request request = {.ir = sample->ir, .cache = &cache.base};
  bk_code *code = device->backend->compile(device, &request, error);
  if (code) device->backend->free_code(device, code);
  return code != NULL;
}

static void while_compiling(bk_backend_device *opened) {
  begin(opened);
  cache = test_memory_cache_create();
  keeps_cache = false;
  sweep(compile);
  keeps_cache = true;
  sweep(compile);
  CHECK(compare((test_options){.cache = &cache.base}, NULL));
  test_memory_cache_free(&cache);
  test_case_free(sample);
}

static bk_code *give_compiled(bk_backend_device *unused, const bk_compile_request *request,
                              bk_error *error) {
  (void)unused;
  (void)request;
  (void)error;
  return compiled;
}

static void keep_compiled(bk_backend_device *unused, bk_code *code) {
  (void)unused;
  (void)code;
}

static bool run(bk_error *error) { return compare((test_options){0}, error); }
static bool stream(bk_error *error) { return compare((test_options){.carries = true}, error); }

static void sweep_launches(bool (*attempt)(bk_error *error)) {
  const bk_backend *real = device->backend;
  compiled = test_need(real->compile(device, &(bk_compile_request){.ir = sample->ir}, NULL));
  bk_backend compiling_once = *real;
  compiling_once.compile = give_compiled;
  compiling_once.free_code = keep_compiled;
  device->backend = &compiling_once;
  sweep(attempt);
  device->backend = real;
  real->free_code(device, compiled);
  test_case_free(sample);
}

static void while_running(bk_backend_device *opened) {
  begin(opened);
  sweep_launches(run);
}

static void while_streaming(bk_backend_device *opened) {
  device = opened;
  bk_gpu *gpu = (bk_gpu *)device;
  if (gpu->relay_bytes) gpu->relay_bytes = 256;
  gpu->limits.units = gpu->limits.threads = 1;
  sample = test_case_parse("input i32; output i32; %x = thread 0; %a = load 0 %x; store 1 %x %a",
                           (int32_t[]){700, 1, 1}, (int32_t[]){700, 700});
  sweep_launches(stream);
}

enum { MOVED_BYTES = 600 * 1024, CLEARED_BYTES = 100 * 1024 };  // more than one staging slot

// Host to device, partly cleared, to shared memory; and back from the device too.
static bool move_through(bk_memory *memory, bk_memory *shared, char *host, bk_error *error) {
  static char sent[MOVED_BYTES], received[MOVED_BYTES];
  static char round;
  const bk_backend *backend = device->backend;
  memset(sent, ++round | 1, sizeof sent);
  if (!backend->write(device, memory, 0, sent, sizeof sent, error) ||
      !backend->zero(device, memory, 1, CLEARED_BYTES, error) ||
      !backend->read(device, memory, 0, received, sizeof received, error)) {
    return false;
  }
  memset(sent + 1, 0, CLEARED_BYTES);
  CHECK(!memcmp(sent, received, sizeof sent));
  bool arrived = device->info.unified_memory
                     ? backend->lend_shared(device, shared, true, error) &&
                           backend->copy(device, shared, 0, memory, 0, sizeof sent, error) &&
                           backend->lend_shared(device, shared, false, error)
                     : backend->read(device, memory, 0, host, sizeof sent, error);
  if (arrived) CHECK(!memcmp(sent, host, sizeof sent));
  return arrived && backend->finish(device, error);
}

static bool move(bk_error *error) {
  const bk_backend *backend = device->backend;
  void *host = NULL;
  bk_memory *memory = backend->alloc(device, MOVED_BYTES, error);
  bk_memory *shared = memory ? backend->alloc_shared(device, MOVED_BYTES, &host, error) : NULL;
  bool moved = shared && move_through(memory, shared, host, error);
  if (shared) backend->release(device, shared);
  if (memory) backend->release(device, memory);
  return moved;
}

static void while_moving_data(bk_backend_device *opened) {
  device = opened;
  sweep(move);
}

// The runtime would run it again elsewhere, and so add twice.
static void a_launch_that_wrote_anything_blames_the_device(bk_backend_device *opened) {
  enum { CELLS = 3 };
  device = opened;
  const bk_backend *backend = device->backend;
  ((bk_gpu *)device)->limits.threads = 1;
  ((bk_gpu *)device)->max_groups[0] = 1;
  bk_ir *ir = test_parse("update i32; %x = thread 0; %one = const 1; atomic_add 0 %x %one");
  bk_code *code = test_need(backend->compile(device, &(bk_compile_request){.ir = ir}, NULL));
  bk_device_view view = {test_need(backend->alloc(device, CELLS * sizeof(int32_t), NULL)),
                         .length = CELLS};
  test_shim.lacks_memory = true;
  int partial = 0;
  for (int timed = 0; timed < 2; timed++) {
    bool reached = true;
    for (long position = 1; reached; position++) {
      int32_t cells[CELLS] = {0};
      double seconds = 0;
      bk_launch launch = {{CELLS, 1, 1}, &view, .device_seconds = timed ? &seconds : NULL};
      bk_error error = {0};
      CHECK(backend->zero(device, view.memory, 0, sizeof cells, NULL));
      arm(false, position);
      bool launched = backend->launch(device, code, &launch, &error);
      reached = disarm(false);
      CHECK(backend->read(device, view.memory, 0, cells, sizeof cells, NULL));
      CHECK(launched || !cells[0] || error.status == BK_ERROR_DEVICE);
      partial += cells[0] && !cells[CELLS - 1];
    }
  }
  CHECK(partial > 0);
  backend->release(device, view.memory);
  backend->free_code(device, code);
  bk_ir_free(ir);
}

// It may be another caller's work that failed, and the driver need not say so again.
static void nothing_is_read_after_a_failed_wait(bk_backend_device *opened) {
  device = opened;
  const bk_backend *backend = device->backend;
  int32_t word = 0;
  bk_memory *memory = test_need(backend->alloc(device, sizeof word, NULL));
  CHECK(backend->zero(device, memory, 0, sizeof word, NULL));
  if (test_is_gl(device) && ((bk_gl_device *)device)->tells_of_resets) {
    test_shim.was_reset = true;
  } else {
    test_shim.fail_at = test_shim.calls + 1;
  }
  CHECK(!backend->finish(device, NULL));
  bk_error error = {0};
  CHECK(!backend->read(device, memory, 0, &word, sizeof word, &error));
  CHECK_EQUAL(error.status, BK_ERROR_DEVICE);
  CHECK_CONTAINS(error.message, "running queued work");
  backend->release(device, memory);
}

// Last, since it cannot be undone.
static void no_driver_is_entered_once_the_process_exits(void) {
  test_shim_install(TEST_AS_IT_IS);
  bk_library_shut();
  bk_error error = {0};
  CHECK(!bk_opencl_backend.open(0, &error) && error.status == BK_ERROR_CANCELLED);
  CHECK_EQUAL(bk_gl_backend.list(&(bk_device_info){0}, 1, &error), 0);
  CHECK_EQUAL(test_shim.calls, 0);
}

int main(void) {
  RUN_ON_GPUS(while_opening, TEST_AS_IT_IS);
  RUN_ON_GPUS(while_compiling, TEST_AS_IT_IS);
  RUN_ON_GPUS(while_running, TEST_AS_ANY);
  RUN_ON_GPUS(while_streaming, TEST_AS_DISCRETE);
  RUN_ON_GPUS(while_moving_data, TEST_AS_IT_IS | TEST_AS_DISCRETE);
  RUN_ON_GPUS(a_launch_that_wrote_anything_blames_the_device, TEST_AS_IT_IS);
  RUN_ON_GPUS(nothing_is_read_after_a_failed_wait, TEST_AS_IT_IS | TEST_AS_DISCRETE);
  RUN(no_driver_is_entered_once_the_process_exits);
  return test_summary();
}
