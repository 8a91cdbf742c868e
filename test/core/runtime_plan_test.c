// Plans on simulated devices: their placement, and each allocation and driver call failing in turn.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "support/ir_text.h"
#include "support/world.h"

enum { LARGE = 1 << 20, SMALL = 6, HEAVY = 2000, SPIN = 0, MIRROR = 1 };
enum { INPUT, OUTPUT, FIRST, SECOND, BUFFERS };

static float input[LARGE];
static float output[LARGE];
static sim_device *const gpu = &sim.devices[SIM_GPU];
static bk_kernel_desc kernels[2];

static double script[128];
static size_t script_length;

#define ADD(...) add((double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static void add(const double *numbers, size_t count) {
  memcpy(script + script_length, numbers, count * sizeof *numbers);
  script_length += count;
}

// The input is mirrored twice, and the first `spun` sums then spin into the output.
static void write_script(double length, double spun, double iterations) {
  double bytes = length * sizeof(float);
  double few = spun * sizeof(float);
  script_length = 0;
  ADD(BUFFERS, 5, 1, BK_PLAN_INPUT, bytes, BK_PLAN_OUTPUT, few);
  ADD(BK_PLAN_TEMPORARY, bytes, BK_PLAN_TEMPORARY, bytes);
  ADD(BK_STEP_REPEAT, 0, 0, 0, 1);
  ADD(BK_STEP_LAUNCH, MIRROR, 0, length, 1, 1, INPUT, 0, bytes, INPUT, 0, bytes, FIRST, 0, bytes);
  ADD(BK_STEP_LAUNCH, MIRROR, 0, length, 1, 1, INPUT, 0, bytes, FIRST, 0, bytes, SECOND, 0, bytes);
  ADD(BK_STEP_LAUNCH, SPIN, 0, spun, 1, 1, SECOND, 0, few, OUTPUT, 0, few, 0, 0, iterations);
  ADD(BK_STEP_END);
}

static bk_plan *create(bk_context *context) {
  bk_plan_desc desc = {script, script_length, kernels, 2, NULL, 0};
  return bk_plan_create(context, &desc, &world.failure.error);
}

static bool run(bk_plan *plan, size_t length, size_t spun, bool queued) {
  bk_view bindings[] = {world_array(input, length), world_array(output, spun)};
  bk_plan_call call = {bindings, 2, (double[]){0}, 1};
  if (!queued) return bk_plan_run(plan, &call, &world.report, &world.failure);
  world_ending ending = {0};
  if (!bk_plan_submit(plan, &call, world_note_end, &ending, &world.failure)) return false;
  bool succeeded = world_await(&ending);
  world.failure = ending.failure;
  return succeeded;
}

// How many launches of a run go to the GPU, once the plan has settled.
static int launches_on_gpu(size_t spun, double iterations, bool lose_it) {
  sim_reset();
  world_open(NULL);
  bk_context *context = world_context(WORLD_AUTOMATIC, 0);
  write_script(LARGE, (double)spun, iterations);
  bk_plan *plan = test_need(create(context));
  int before = 0;
  for (int i = 0; i < 400; i++) {
    if (lose_it && i == 390) gpu->lost = true;
    before = gpu->launches;
    CHECK(run(plan, LARGE, spun, false));
    world_settle();
  }
  int launches = gpu->launches - before;
  CHECK_EQUAL(world.report.device != 0, launches > 0);
  bk_plan_release(plan);
  bk_context_release(context);
  world_close();
  return launches;
}

static void light_work_stays_on_the_host(void) { CHECK_EQUAL(launches_on_gpu(LARGE, 0, false), 0); }

static void heavy_work_takes_its_neighbours_along(void) {
  CHECK_EQUAL(launches_on_gpu(LARGE, HEAVY, false), 2);
}

static void a_lost_gpu_is_left(void) { CHECK_EQUAL(launches_on_gpu(LARGE, HEAVY, true), 0); }

static void a_gpu_that_proves_slow_is_left(void) {
  sim_reset();
  world_open(NULL);
  bk_context *context = world_context(WORLD_AUTOMATIC, 0);
  write_script(LARGE, LARGE, HEAVY);
  bk_plan *plan = test_need(create(context));
  for (int i = 0; i < 120; i++) {
    if (i == 20) CHECK(world.report.device != 0);
    if (i == 20) gpu->slowdown = 1000;
    CHECK(run(plan, LARGE, LARGE, false));
    world_settle();
  }
  CHECK(world.report.device == 0 && world.report.rival == world_device(SIM_GPU));
  bk_plan_release(plan);
  bk_context_release(context);
  world_close();
}

static void short_steps_choose_their_threads_within_one_run(void) {
  for (int slow = 0; slow < 2; slow++) {
    sim_reset();
    sim.wake_seconds = slow ? 1e-4 : 1e-6;
    world_open(NULL);
    bk_context *context = world_context(SIM_HOST, 0);
    write_script(1 << 15, 1 << 15, 0);
    script[15] = 2000;  // the repeat's count
    bk_plan *plan = test_need(create(context));
    CHECK(run(plan, 1 << 15, 1 << 15, false));
    CHECK_EQUAL(world.report.cpu_threads, slow);
    bk_plan_release(plan);
    bk_context_release(context);
    world_close();
  }
}

static void describe(int kernel, const char *text) {
  free((void *)kernels[kernel].words);
  bk_ir *ir = test_parse(text);
  kernels[kernel].words = test_encode(ir, &kernels[kernel].word_count);
  bk_ir_free(ir);
}

static void doubles_stay_off_a_gpu_that_lacks_them(void) {
  describe(SPIN, WORLD_SPIN_IN_DOUBLES);
  sim_reset();
  gpu->info.has_f64 = false;
  world_open(NULL);
  bk_context *context = world_context(WORLD_AUTOMATIC, 0);
  write_script(LARGE, LARGE, HEAVY);
  bk_plan *plan = test_need(create(context));
  for (int i = 0; i < 100; i++) {
    CHECK(run(plan, LARGE, LARGE, false));
    world_settle();
  }
  CHECK_EQUAL(world.report.device, 0);
  CHECK_EQUAL(world.report.reason, BK_REASON_NEEDS_DOUBLES);
  CHECK(world.report.single_seconds > 0 && world.report.seconds > 4 * world.report.single_seconds);
  bk_plan_release(plan);
  bk_context_release(context);
  world_close();
  describe(SPIN, WORLD_SPIN);
}

static void devices_are_mixed_where_data_is_dear_to_move(void) {
  sim_reset();
  world_open(NULL);
  bk_context *context = world_context(WORLD_AUTOMATIC, 0);
  enum { FEW = 1 << 14 };
  double bytes = LARGE * sizeof(float);
  double few = FEW * sizeof(float);
  script_length = 0;
  ADD(3, 2, 1, BK_PLAN_INPUT, bytes, BK_PLAN_OUTPUT, few, BK_PLAN_TEMPORARY, few * 2);
  ADD(BK_STEP_LAUNCH, SPIN, 0, FEW * 2, 1, 1, INPUT, 0, bytes, FIRST, 0, few * 2, 0, 0, 0);
  ADD(BK_STEP_LAUNCH, SPIN, 0, FEW, 1, 1, FIRST, 0, few, OUTPUT, 0, few, 0, 0, 50 * HEAVY);
  bk_plan *plan = test_need(create(context));
  int before = 0;
  for (int i = 0; i < 100; i++) {
    before = gpu->launches;
    CHECK(run(plan, LARGE, FEW, false));
    world_settle();
  }
  CHECK_EQUAL(gpu->launches - before, 1);
  CHECK(world.report.bytes_copied < bytes / 8);
  bk_plan_release(plan);
  bk_context_release(context);
  world_close();
}

static atomic_int fail_allocation;

static bool should_fail(void) { return fail_allocation > 0 && --fail_allocation == 0; }

static bool is_right(void) {
  for (int x = 0; x < SMALL; x++) {
    if (output[x] != 2 * input[x] + input[SMALL - 1 - x] + 3) return false;
  }
  return true;
}

// Gives how many times it got through before nothing failed.
static int fail_each_in_turn(atomic_int *countdown, int device, bool queued) {
  for (int position = 1;; position++) {
    sim_reset();
    sim.fail_with = BK_ERROR_MEMORY;
    world_open(NULL);
    bk_context *context = world_context(device, 0);
    memset(output, 0, SMALL * sizeof *output);
    *countdown = position;
    bk_plan *plan = create(context);
    bool ran = plan && run(plan, SMALL, SMALL, queued);
    bool is_over = atomic_exchange(countdown, 0) > 0;
    CHECK(ran ? is_right() : world.failure.error.status == BK_ERROR_MEMORY);
    if (!plan) plan = test_need(create(context));
    CHECK(run(plan, SMALL, SMALL, false) && is_right());
    bk_plan_release(plan);
    bk_context_release(context);
    world_close();
    if (is_over) return position;
  }
}

static void anything_may_fail(void) {
  write_script(SMALL, SMALL, 3);
  bk_alloc_set_fault_hook(should_fail);
  CHECK(fail_each_in_turn(&fail_allocation, SIM_HOST, true) > 40);
  CHECK(fail_each_in_turn(&fail_allocation, SIM_GPU, false) > 40);
  CHECK(fail_each_in_turn(&sim.fail_call, SIM_GPU, true) > 6);
  bk_alloc_set_fault_hook(NULL);
}

static void a_changed_script_is_refused_or_harmless(void) {
  const double values[] = {-1, 0, 1, 2, 3, 4, 0.5, 1e18, NAN};
  sim_reset();
  world_open(NULL);
  bk_context *context = world_context(SIM_HOST, 0);
  int refused = 0;
  for (size_t at = 0; at < script_length; at++) {
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
      write_script(SMALL, SMALL, 3);
      script[at] = values[i];
      bk_plan *plan = create(context);
      refused += !plan;
      CHECK(plan || world.failure.error.status == BK_ERROR_INVALID);
      if (plan && values[i] < SMALL) run(plan, SMALL, SMALL, false);
      bk_plan_release(plan);
    }
  }
  CHECK(refused > 300);
  bk_context_release(context);
  world_close();
}

int main(void) {
  describe(SPIN, WORLD_SPIN);
  describe(MIRROR, WORLD_MIRROR);
  for (int x = 0; x < SMALL; x++) input[x] = (float)(x * x);
  RUN(light_work_stays_on_the_host);
  RUN(heavy_work_takes_its_neighbours_along);
  RUN(a_lost_gpu_is_left);
  RUN(a_gpu_that_proves_slow_is_left);
  RUN(short_steps_choose_their_threads_within_one_run);
  RUN(devices_are_mixed_where_data_is_dear_to_move);
  RUN(doubles_stay_off_a_gpu_that_lacks_them);
  RUN(anything_may_fail);
  RUN(a_changed_script_is_refused_or_harmless);
  for (int i = 0; i < 2; i++) free((void *)kernels[i].words);
  return test_summary();
}
