// Automatic placement on a driver that miscompiles, refuses or merely rounds differently.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/launch/agreement.h"
#include "runtime/system.h"
#include "stand_in/load.h"
#include "support/ir_text.h"
#include "support/world.h"

enum { LENGTH = 1 << 12, CALLS = 24, TERMS = 1000 };

#define FLOOR_OF_LAST                                                             \
  "%x = thread 0; %n = size 0; %one = const 1; %l = sub %n %one; %m = sub %l %x;" \
  "%a = load 0 %m; %f = floor %a;"

// out[x] = floor(a[last - x]) + 1.5, and sum[x] += floor(a[last - x])
static const char step[] =
    "input f32; output f32;" FLOOR_OF_LAST "%k = const.f32 1.5; %s = add %f %k; store 1 %x %s";
static const char accumulate[] =
    "input f32; update f32;" FLOOR_OF_LAST "%b = load 1 %x; %s = add %f %b; store 1 %x %s";
static const char row_sums[] =
    "input f32; output f32; %x = thread 0; %n = const 1000; %row = mul %x %n; %z = const.f32 0;"
    "%loop = loop %n %z; %i = iteration %loop; %s = carried 0 %loop; %at = add %row %i;"
    "%a = load 0 %at; %t = add %s %a; end_loop %t; %r = result 0 %loop; store 1 %x %r";
static const char logistic[] =
    "input f32; output f32; %x = thread 0; %a = load 0 %x; %n = const 200; %k = const.f32 -1.9;"
    "%one = const.f32 1; %loop = loop %n %a; %v = carried 0 %loop; %w = mul %v %k;"
    "%u = fma %w %v %one; end_loop %u; %r = result 0 %loop; store 1 %x %r";

static stand_in_state *driver;
static bk_context *context;
static float input[LENGTH], output[LENGTH], expected[LENGTH];
static int on_gpu, audits, warnings;
static bk_error warning;

// A GPU that is found, and taken to need no time at all.
static bool begin(const char *device) {
  const bk_backend *backends[] = {&bk_simd_backend, &bk_opencl_backend};
  bk_system_desc desc = {.backends = backends, .backend_count = 2};
  bk_error why = {BK_ERROR_UNAVAILABLE, "no OpenCL loader is installed"};
  if (driver) *driver = (stand_in_state){.device = device};
  world = (test_world){.system = test_need(bk_system_create(&desc, NULL))};
  world.env = test_need(bk_env_create(world.system, &(bk_env_desc){0}, NULL));
  bk_survey *survey = &world.system->survey;
  survey->gpus[0] = driver && bk_driver_list(world.system, 0, &why)
                        ? bk_device_open(world.system, world_device(1), &why)
                        : NULL;
  if (!survey->gpus[0]) {
    test_skip(why.message);
    world_close();
    return false;
  }
  bk_survey_recall(world.system);
  survey->gpus[0]->costs = (bk_costs){.launch = 1e-12};
  survey->gpu_count = 1;
  survey->state = BK_SEARCH_DONE;
  context = world_context(WORLD_AUTOMATIC, 0);
  on_gpu = audits = warnings = 0;
  for (int i = 0; i < LENGTH; i++) {
    input[i] = (float)(i % 97) + 0.5F;
    output[i] = expected[i] = 0;
  }
  return true;
}

static void end(void) {
  bk_context_release(context);
  world_close();
}

static void note_run(void) {
  on_gpu += world.report.device != 0;
  audits += world.report.reason == BK_REASON_AUDIT;
  warnings += bk_env_take_warning(world.env, &warning);
  world_settle();
}

static void keep_report(void *ending, const bk_report *report, const bk_failure *failure) {
  world.report = *report;
  world_note_end(ending, report, failure);
}

static void call(bk_kernel *kernel, bk_view from, bk_view to, bool queued) {
  bk_view bindings[] = {from, to};
  bk_call launch = world_call(bindings, 2, NULL);
  world_ending ending = {0};
  CHECK(queued ? bk_kernel_submit(kernel, &launch, keep_report, &ending, &world.failure) &&
                     world_await(&ending)
               : world_launch(kernel, bindings, 2, NULL));
  note_run();
}

static bool holds(bk_view view, const float *values) {
  return view.buffer ? world_holds(view, values) : !memcmp(view.host, values, view.bytes);
}

static void miscompile(bool wrongly) {
  driver->from = wrongly ? "= floor(" : NULL;
  driver->to = "= ceil(";
}

static void check_outcome(bool is_wrong) {
  CHECK_EQUAL(on_gpu > 0, !is_wrong);
  CHECK_EQUAL(warnings, is_wrong);
  if (is_wrong) CHECK_CONTAINS(warning.message, "disagreed with the CPU on one kernel");
  if (is_wrong) CHECK_EQUAL(world.report.reason, BK_REASON_FALLBACK);
}

static void take_step(const float *from, float *to) {
  float before[LENGTH];
  memcpy(before, from, sizeof before);
  for (int i = 0; i < LENGTH; i++) to[i] = floorf(before[LENGTH - 1 - i]) + 1.5F;
}

typedef enum { PLAIN, IN_PLACE, ACCUMULATING, USES } use;

static void call_often(use kind, bool resident, bool queued) {
  bk_kernel *kernel = world_kernel(context, kind == ACCUMULATING ? accumulate : step);
  if (kind == IN_PLACE) memcpy(output, input, sizeof output);
  memcpy(expected, output, sizeof output);
  bk_view to = resident ? world_buffer(context, LENGTH, output) : world_array(output, LENGTH);
  for (int c = 0; c < CALLS; c++) {
    // A clone makes the launch move to new storage.
    bk_buffer *clone = resident && queued ? bk_buffer_clone(to.buffer, NULL) : NULL;
    call(kernel, kind == IN_PLACE ? to : world_array(input, LENGTH), to, queued);
    bk_buffer_release(clone);
    if (kind != ACCUMULATING) take_step(kind == IN_PLACE ? expected : input, expected);
    for (int i = 0; i < LENGTH && kind == ACCUMULATING; i++) {
      expected[i] += floorf(input[LENGTH - 1 - i]);
    }
    if (!CHECK(holds(to, expected))) break;
  }
  bk_buffer_release(to.buffer);
  bk_kernel_release(kernel);
}

static void calls_are_right_on(bool is_wrong) {
  for (int way = 0; way < 3 * USES && begin("iris"); way++) {
    miscompile(is_wrong);
    call_often((use)(way / 3), way % 3 > 0, way % 3 == 2);
    check_outcome(is_wrong);
    CHECK_EQUAL(audits, !is_wrong);
    end();
  }
}

static void a_sound_driver_is_checked_once(void) { calls_are_right_on(false); }
static void no_wrong_value_reaches_the_caller(void) { calls_are_right_on(true); }

static void a_verdict_holds_for_the_code_and_no_other(void) {
  if (!begin("m1")) return;
  miscompile(true);
  call_often(PLAIN, false, false);
  long dispatches = driver->dispatches;
  call_often(PLAIN, false, false);
  check_outcome(true);
  CHECK_EQUAL(driver->dispatches, dispatches);
  miscompile(false);
  call_often(ACCUMULATING, false, false);
  CHECK(on_gpu > 0);
  end();
}

static void zeros_earn_no_trust(void) {
  if (!begin("iris")) return;
  miscompile(true);
  bk_kernel *kernel = world_kernel(context, step);
  static float zeros[LENGTH];
  for (int c = 0; c < CALLS && !audits; c++) {
    call(kernel, world_array(zeros, LENGTH), world_array(output, LENGTH), false);
  }
  CHECK_EQUAL(audits, 1);
  call_often(PLAIN, false, false);
  check_outcome(true);
  bk_kernel_release(kernel);
  end();
}

static void a_refused_kernel_leaves_the_others_there(void) {
  static const char *const names[] = {"m1", "mali"};
  for (size_t i = 0; i < sizeof names / sizeof *names && begin(names[i]); i++) {
    driver->refuses = "= floor(";
    call_often(ACCUMULATING, true, false);
    CHECK(on_gpu == 0 && warnings == 1);
    CHECK_CONTAINS(warning.message, "failed with one kernel");
    driver->refuses = NULL;
    call_often(PLAIN, false, false);
    CHECK(on_gpu > 0);
    end();
  }
}

static void a_plan_is_checked_step_by_step(void) {
  enum { INPUT, OUTPUT, STATE, BYTES = 4 * LENGTH, ITERATIONS = 3 };
  // clang-format off
  static const double script[] = {
      3, 4, 1, BK_PLAN_INPUT, BYTES, BK_PLAN_OUTPUT, BYTES, BK_PLAN_STATE, BYTES,
      BK_STEP_REPEAT, 0, 0, 0, ITERATIONS,
      BK_STEP_LAUNCH, 0, 0, LENGTH, 1, 1, INPUT, 0, BYTES, STATE, 0, BYTES,
      BK_STEP_END,
      BK_STEP_LAUNCH, 1, 0, LENGTH, 1, 1, STATE, 0, BYTES, OUTPUT, 0, BYTES};
  // clang-format on
  bk_kernel_desc kernels[2] = {0};
  for (int k = 0; k < 2; k++) {
    bk_ir *ir = test_parse(k ? step : accumulate);
    kernels[k].words = test_encode(ir, &kernels[k].word_count);
    bk_ir_free(ir);
  }
  for (int is_wrong = 0; is_wrong < 2 && begin("iris"); is_wrong++) {
    miscompile(is_wrong);
    bk_view state = world_buffer(context, LENGTH, output);
    bk_plan_desc desc = {script, sizeof script / sizeof *script, kernels, 2, &state, 1};
    bk_plan *plan = test_need(bk_plan_create(context, &desc, NULL));
    bk_view bindings[] = {world_array(input, LENGTH), world_array(output, LENGTH)};
    // A plan is reviewed only as its time adds up.
    for (int c = 1; c <= 100 * CALLS && driver->dispatches < 8 && (!warnings || c < CALLS); c++) {
      CHECK(bk_plan_run(plan, &(bk_plan_call){bindings, 2, (double[]){0}, 1}, &world.report,
                        &world.failure));
      note_run();
      for (int i = 0; i < LENGTH; i++) expected[i] = (float)(ITERATIONS * c * (i % 97)) + 1.5F;
      if (!CHECK(holds(bindings[1], expected))) break;
    }
    CHECK(driver->dispatches > 0);
    CHECK_EQUAL(warnings, is_wrong);
    // Each kernel is rehearsed once. How long it then stays on the GPU depends on real times.
    CHECK_EQUAL(driver->dispatches > 2, !is_wrong);
    bk_plan_release(plan);
    bk_buffer_release(state.buffer);
    end();
  }
  for (int k = 0; k < 2; k++) free((void *)kernels[k].words);
}

// The CPU puts such a sum in its lanes, and the GPU adds term by term.
static void another_order_of_a_sum_is_no_alarm(void) {
  if (!begin("iris")) return;
  static float terms[LENGTH * TERMS];
  for (int i = 0; i < LENGTH * TERMS; i++) terms[i] = sinf((float)i * (float)(i % 13));
  bk_kernel *kernel = world_kernel(context, row_sums);
  for (int c = 0; c < CALLS && !on_gpu; c++) {
    memcpy(expected, output, sizeof output);
    call(kernel, world_array(terms, (size_t)LENGTH * TERMS), world_array(output, LENGTH), false);
  }
  CHECK(on_gpu && !warnings && !holds(world_array(output, LENGTH), expected));
  bk_kernel_release(kernel);
  end();
}

static void chaos_costs_only_the_gpu(void) {
  if (!begin("iris")) return;
  // A driver may round the product, where the CPU does not.
  driver->from = "kernel __attribute__";
  driver->to =
      "#undef mad\n#define mad(a, b, c) ((float)((double)(a) * (b)) + (c))\nkernel __attribute__";
  for (int i = 0; i < LENGTH; i++) input[i] = (float)i / LENGTH;
  bk_kernel *kernel = world_kernel(context, logistic);
  for (int c = 0; c < CALLS; c++) {
    call(kernel, world_array(input, LENGTH), world_array(c ? output : expected, LENGTH), false);
    if (c) CHECK(holds(world_array(output, LENGTH), expected));
  }
  check_outcome(true);
  CHECK_CONTAINS(warning.message, "magnifies rounding");
  bk_kernel_release(kernel);
  end();
}

static bool differ(float actual, float model, double leeway) {
  return bk_compare_results((float[]){actual, 1, 1e30F, 1e-30F}, (float[]){model, 1, 1e30F, 1e-30F},
                            4, BK_ELEMENT_F32, leeway)
      .differs;
}

static void only_rounding_is_excused(void) {
  const double leeway = 0x1p-15;
  CHECK(!differ(-0.0F, 0, 0) && !differ(0, 1e-40F, 0) && !differ(-NAN, NAN, 0));
  CHECK(differ(1.000001F, 1, 0) && !differ(1.000001F, 1, leeway) && differ(1.001F, 1, leeway));
  CHECK(!differ(1e-6F, 0, leeway) && differ(NAN, 1, leeway) && differ(1, NAN, leeway));
  CHECK(differ(3e38F, INFINITY, leeway) && differ(INFINITY, 3e38F, leeway));
  uint8_t pixels[200] = {0}, model[200] = {0};
  pixels[7] = pixels[9] = 1;
  CHECK(bk_compare_results(pixels, model, 200, BK_ELEMENT_U8, 0).differs);
  CHECK(!bk_compare_results(pixels, model, 200, BK_ELEMENT_U8, leeway).differs);
  pixels[11] = 1;
  CHECK_EQUAL(bk_compare_results(pixels, model, 200, BK_ELEMENT_U8, leeway).at, 11);
  uint16_t one[] = {0x3c00}, next[] = {0x3c01}, further[] = {0x3c03};
  CHECK(!bk_compare_results(next, one, 1, BK_ELEMENT_F16, 0).differs);
  CHECK(bk_compare_results(further, one, 1, BK_ELEMENT_F16, 0).differs);
}

int main(void) {
  driver = test_load_stand_in();
  RUN(only_rounding_is_excused);
  RUN(a_sound_driver_is_checked_once);
  RUN(no_wrong_value_reaches_the_caller);
  RUN(a_verdict_holds_for_the_code_and_no_other);
  RUN(zeros_earn_no_trust);
  RUN(a_refused_kernel_leaves_the_others_there);
  RUN(a_plan_is_checked_step_by_step);
  RUN(another_order_of_a_sum_is_no_alarm);
  RUN(chaos_costs_only_the_gpu);
  return test_summary();
}
