// The OpenCL backend on a stand-in for the drivers of real GPUs.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "backends/gpu/gpu.h"
#include "stand_in/load.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/ir_text.h"
#include "support/memory_cache.h"
#include "support/shapes.h"

static const char add_one[] =
    "update i32; %x = thread 0; %one = const 1; %a = load 0 %x; %b = add %a %one; store 0 %x %b";
static const char round_down[] =
    "update f32; %x = thread 0; %a = load 0 %x; %b = floor %a; store 0 %x %b";

static stand_in_state *driver;
static bk_backend_device *device;
static const bk_backend *const backend = &bk_opencl_backend;

static bool pose_as(const char *name) {
  if (device) backend->close(device);
  device = NULL;
  bk_error error = {BK_ERROR_UNAVAILABLE, "no OpenCL loader is installed"};
  if (driver) {
    *driver = (stand_in_state){.device = name};
    device = backend->open(0, &error);
  }
  if (!device) test_skip(error.message);
  return device != NULL;
}

static test_outcome run(const char *text, int32_t length, bk_error *error) {
  int32_t lengths[BK_MAX_BUFFERS];
  for (size_t i = 0; i < BK_MAX_BUFFERS; i++) lengths[i] = length;
  test_case *c = test_case_parse(text, (int32_t[]){length, 1, 1}, lengths);
  test_outcome outcome = test_compare(device, c, (test_options){.knows = TEST_KNOWS_ALL}, error);
  test_case_free(c);
  return outcome;
}

static void cleared_memory_holds_zeros_on_m1(void) {
  if (!pose_as("m1")) return;
  char bytes[64];
  bk_memory *memory = test_need(backend->alloc(device, sizeof bytes, NULL));
  CHECK(backend->zero(device, memory, 0, sizeof bytes, NULL));
  CHECK(backend->read(device, memory, 0, bytes, sizeof bytes, NULL));
  CHECK(!memcmp(bytes, (char[sizeof bytes]){0}, sizeof bytes));
  backend->release(device, memory);
}

static void forty_arrays_fit_m1(void) {
  enum { INPUTS = 40 };
  if (!pose_as("m1")) return;
  char text[4096] = "", *end = text;
  for (int i = 0; i < INPUTS; i++) end += sprintf(end, "input i32;");
  end += sprintf(end, "output i32; %%x = thread 0; %%s0 = const 0");
  for (int i = 0; i < INPUTS; i++) {
    end += sprintf(end, "; %%a%d = load %d %%x; %%s%d = add %%s%d %%a%d", i, i, i + 1, i, i);
  }
  (void)sprintf(end, "; store %d %%x %%s%d", INPUTS, INPUTS);
  CHECK_EQUAL(run(text, 100, NULL), TEST_AGREES);
}

static void times_are_seconds_on_every_device(void) {
  static const char *const names[] = {"m1", "iris"};
  for (size_t i = 0; i < TEST_COUNT(names) && pose_as(names[i]); i++) {
    driver->thread_seconds = 0.01;
    bk_ir *ir = test_parse(add_one);
    bk_facts facts = {.size = {1, 1, 1}};
    bk_code *code =
        test_need(backend->compile(device, &(bk_compile_request){ir, .facts = &facts}, NULL));
    bk_device_view view = {test_need(backend->alloc(device, 4, NULL)), .length = 1};
    double seconds = 0;
    bk_launch launch = {{1, 1, 1}, &view, .device_seconds = &seconds};
    CHECK(backend->launch(device, code, &launch, NULL));
    CHECK(fabs(seconds - 0.01) < 1e-6);
    backend->release(device, view.memory);
    backend->free_code(device, code);
    bk_ir_free(ir);
  }
}

static void memory_is_shared_only_where_nothing_is_copied(void) {
  static const char *const names[] = {"m1", "iris", "mali"};
  for (size_t i = 0; i < TEST_COUNT(names) && pose_as(names[i]); i++) {
    void *host = NULL;
    bk_memory *shared = backend->alloc_shared(device, 5000, &host, NULL);
    CHECK_EQUAL(shared != NULL, strcmp(names[i], "mali") != 0);
    if (shared) backend->release(device, shared);
    CHECK_EQUAL(run(add_one, 100, NULL), TEST_AGREES);
    CHECK_EQUAL(driver->hidden_copies, 0);
  }
}

static void a_refused_group_is_halved(void) {
  static const char *const names[] = {"m1", "mali"};
  for (size_t i = 0; i < TEST_COUNT(names) && pose_as(names[i]); i++) {
    driver->group_limit = 64;
    CHECK_EQUAL(run(add_one, 5000, NULL), TEST_AGREES);
    CHECK_EQUAL(driver->builds, 3);
  }
}

static void a_refused_kernel_leaves_the_others_running(void) {
  static const char *const names[] = {"m1", "mali"};
  for (size_t i = 0; i < TEST_COUNT(names) && pose_as(names[i]); i++) {
    driver->refuses = "= floor(";
    bk_error error = {0};
    CHECK_EQUAL(run(round_down, 32, &error), TEST_REFUSED);
    CHECK_EQUAL(error.status, BK_ERROR_COMPILE);
    CHECK_CONTAINS(error.message, i ? "error -5 launching" : "error -48 creating");
    CHECK_EQUAL(run(add_one, 32, NULL), TEST_AGREES);
  }
}

static void a_reset_is_no_refusal(void) {
  if (!pose_as("mali")) return;
  bk_ir *ir = test_parse(add_one);
  bk_code *code = test_need(backend->compile(device, &(bk_compile_request){.ir = ir}, NULL));
  bk_device_view view = {test_need(backend->alloc(device, 4, NULL)), .length = 1};
  driver->was_reset = true;
  bk_error error = {0};
  CHECK(!backend->launch(device, code, &(bk_launch){{1, 1, 1}, .views = &view}, &error));
  CHECK_EQUAL(error.status, BK_ERROR_DEVICE);
  CHECK_EQUAL(driver->builds, 1);
  backend->release(device, view.memory);
  backend->free_code(device, code);
  bk_ir_free(ir);
}

// By the peak speed, all of it is one slice.
static long dispatches_at(double launch_seconds) {
  static const char cell_number[] =
      "output i32; %x = thread 0; %y = thread 1; %w = size 0\n"
      "%row = mul %y %w; %cell = add %row %x; store 0 %cell %cell";
  enum { WIDTH = 1000, HEIGHT = 100 };
  bk_gpu *gpu = (bk_gpu *)device;
  gpu->limits.threads = 64;
  gpu->slice_work = 20.0 * WIDTH * HEIGHT;
  driver->thread_seconds = launch_seconds / (WIDTH * HEIGHT);
  driver->dispatches = 0;
  test_case *c =
      test_case_parse(cell_number, (int32_t[]){WIDTH, HEIGHT, 1}, (int32_t[]){WIDTH * HEIGHT});
  CHECK(test_agrees(device, c, (test_options){0}));
  test_case_free(c);
  return driver->dispatches;
}

static void slices_follow_the_first_ones_time(void) {
  if (!pose_as("mali")) return;
  long slow = dispatches_at(3);
  CHECK(slow >= 25 && slow <= 60);
  CHECK(!driver->was_reset);
  CHECK_EQUAL(dispatches_at(0.001), 2);
}

static test_memory_cache winners;

// Binaries are not kept, since it has room for only one entry.
static void keep_winner(const bk_binary_cache *cache, const void *key, size_t key_size,
                        const void *data, size_t size) {
  if (size == 1) test_memory_cache_create().base.store(cache, key, key_size, data, size);
}

// The threads of the last of some launches, each of which takes `seconds` for every thread.
static double threads_after(int launches, double seconds, int *recompilations) {
  enum { SIDE = 128, DEPTH = 32 };
  test_case *c = test_product(SIDE, SIDE, DEPTH, TEST_PLAIN, "f32");
  test_facts known;
  test_case_facts(c, TEST_KNOWS_ALL, &known);
  bk_compile_request request = {c->ir, &known.facts, .cache = &winners.base};
  bk_code *code = test_need(backend->compile(device, &request, NULL));
  bk_device_view views[3];
  for (int i = 0; i < 3; i++) {
    views[i] = (bk_device_view){.length = c->lengths[i]};
    views[i].memory = test_need(backend->alloc(device, 4 * (size_t)c->lengths[i], NULL));
  }
  driver->thread_seconds = seconds;
  double taken = 0;
  for (*recompilations = 0; launches > 0; launches--) {
    bool changed = false;
    bk_launch launch = {{SIDE, SIDE, 1}, views, c->params, .was_recompiled = &changed};
    if (launches == 1) launch.device_seconds = &taken;
    CHECK(backend->launch(device, code, &launch, NULL));
    *recompilations += changed;
  }
  for (int i = 0; i < 3; i++) backend->release(device, views[i].memory);
  backend->free_code(device, code);
  CHECK(test_agrees(device, c, (test_options){TEST_KNOWS_ALL, .cache = &winners.base}));
  test_case_free(c);
  return round(taken / seconds);
}

// On this driver the shape with the fewest threads is the fastest, whatever the model says.
static void a_long_kernel_gets_its_fastest_shape(void) {
  if (!pose_as("iris")) return;
  winners = test_memory_cache_create();
  winners.base.store = keep_winner;
  int recompilations = 0;
  double by_model = threads_after(20, 1e-9, &recompilations);
  CHECK_EQUAL(recompilations, 0);
  double by_timing = threads_after(20, 1, &recompilations);
  CHECK(by_timing < by_model && recompilations >= 2);
  CHECK_EQUAL(threads_after(20, 1, &recompilations), by_timing);
  CHECK_EQUAL(recompilations, 0);
  test_memory_cache_free(&winners);
}

int main(void) {
  driver = test_load_stand_in();
  RUN(cleared_memory_holds_zeros_on_m1);
  RUN(forty_arrays_fit_m1);
  RUN(times_are_seconds_on_every_device);
  RUN(memory_is_shared_only_where_nothing_is_copied);
  RUN(a_refused_group_is_halved);
  RUN(a_refused_kernel_leaves_the_others_running);
  RUN(a_reset_is_no_refusal);
  RUN(slices_follow_the_first_ones_time);
  RUN(a_long_kernel_gets_its_fastest_shape);
  if (device) backend->close(device);
  return test_summary();
}
