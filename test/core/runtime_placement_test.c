// Placement's decisions, against simulated devices on a simulated clock.
#include <fenv.h>
#include <stdlib.h>

#include "runtime/system.h"
#include "support/world.h"

enum { LARGE = 1 << 20, MIDDLING = 1 << 15, SMALL = 1 << 12, HEAVY = 2000, LIGHT = 0 };

static float input[LARGE];
static float output[LARGE];
static sim_device *const gpu = &sim.devices[SIM_GPU];

static bk_context *context;
static bk_kernel *kernel;

static void begin(const char *cache_folder) {
  world_open(cache_folder);
  context = world_context(WORLD_AUTOMATIC, 0);
  kernel = world_kernel(context, WORLD_SPIN);
}

static void end(void) {
  bk_kernel_release(kernel);
  bk_context_release(context);
  world_close();
  sim_reset();
}

static bool on_gpu(void) { return world.report.device != 0; }

static bool spin_between(bk_kernel *which, bk_view from, bk_view to, double iterations) {
  CHECK(world_launch(which, (bk_view[]){from, to}, 2, &iterations));
  return on_gpu();
}

// One call on the caller's arrays, after which background work finishes. True if on a GPU.
static bool spin(size_t length, double iterations) {
  spin_between(kernel, world_array(input, length), world_array(output, length), iterations);
  world_settle();
  return on_gpu();
}

// How many of them ran on a GPU.
static int spin_often(int calls, size_t length, double iterations) {
  int count = 0;
  for (int i = 0; i < calls; i++) count += spin(length, iterations);
  return count;
}

static void make_integrated(void) {
  gpu->info.type = BK_DEVICE_INTEGRATED;
  gpu->info.unified_memory = true;
  gpu->costs = (bk_costs){3e-5, 5e-12, 4e-9, 4e-11, 1e-5, 5e-11, 5e-11, 0.2};
}

static void a_little_work_loads_no_driver(void) {
  begin(NULL);
  CHECK_EQUAL(spin_often(1000, SMALL, LIGHT) + spin_often(3, LARGE, 100), 0);
  CHECK_EQUAL(world.report.reason, BK_REASON_NOT_WORTH_IT);
  CHECK_EQUAL(gpu->lists, 0);
  end();
}

static void work_that_no_gpu_could_help_loads_no_driver(void) {
  begin(NULL);
  CHECK_EQUAL(spin_often(10000, LARGE, LIGHT), 0);
  CHECK_EQUAL(gpu->lists, 0);
  end();
}

static void calls_go_on_while_the_driver_starts_and_compiles(void) {
  begin(NULL);
  gpu->stalled = true;
  bk_view from = world_array(input, LARGE), to = world_array(output, LARGE);
  for (int i = 0; i < 20; i++) CHECK(!spin_between(kernel, from, to, HEAVY));
  CHECK_EQUAL(world.report.reason, BK_REASON_PREPARING);
  gpu->stalled = false;
  world_settle();
  gpu->stalled = true;
  for (int i = 0; i < 20; i++) CHECK(!spin_between(kernel, from, to, HEAVY));
  CHECK_EQUAL(world.report.reason, BK_REASON_PREPARING);
  gpu->stalled = false;
  world_settle();
  CHECK(spin(LARGE, HEAVY));
  CHECK_EQUAL(world.report.reason, BK_REASON_FASTEST);
  CHECK(world.report.rival == 0 && world.report.rival_seconds > 10 * world.report.seconds);
  end();
}

static void a_slow_bus_takes_only_heavy_work(void) {
  gpu->costs.upload_byte = gpu->costs.download_byte = 1e-9;
  begin(NULL);
  spin_often(20, LARGE, HEAVY);
  CHECK_EQUAL(spin_often(500, LARGE, HEAVY), 500);
  CHECK_EQUAL(spin_often(500, LARGE, 20), 0);
  CHECK_EQUAL(spin_often(5000, SMALL, LIGHT), 0);
  CHECK_EQUAL(spin_often(500, 4, 100000), 0);  // too few threads for a GPU
  end();
}

static void an_integrated_gpu_takes_middling_work(void) {
  make_integrated();
  begin(NULL);
  spin_often(500, LARGE, 50);
  CHECK_EQUAL(spin_often(500, LARGE, 50), 500);
  CHECK_EQUAL(spin_often(5000, 1024, 50), 0);
  end();
}

static void a_gpu_slower_than_the_cpu_gets_nothing(void) {
  char *folder = world_make_folder();
  for (int process = 0; process < 2; process++) {
    make_integrated();
    gpu->costs.operation = 1e-10;
    begin(folder);
    CHECK_EQUAL(spin_often(200, LARGE, HEAVY), 0);
    // The first process only measures it. The second remembers, and does not even start it.
    CHECK_EQUAL(gpu->compiles, process == 0);
    CHECK_EQUAL(gpu->lists, process == 0);
    end();
  }
  world_remove_folder(folder);
}

static void a_software_device_is_listed_once_and_never_opened(void) {
  char *folder = world_make_folder();
  for (int process = 0; process < 2; process++) {
    gpu->info.type = BK_DEVICE_SOFTWARE;
    begin(folder);
    CHECK_EQUAL(spin_often(50, LARGE, HEAVY), 0);
    CHECK_EQUAL(world.report.reason, BK_REASON_NO_GPU);
    CHECK_EQUAL(gpu->opens, 0);
    CHECK_EQUAL(gpu->lists, process == 0);
    end();
  }
  world_remove_folder(folder);
}

static void a_search_that_failed_is_not_remembered(void) {
  static const bk_status causes[] = {BK_ERROR_DEVICE, BK_ERROR_CANCELLED, BK_ERROR_MEMORY};
  char *folder = world_make_folder();
  for (int process = 0; process < 4; process++) {
    gpu->present = process == 3;
    if (process < 3) gpu->absence = causes[process];
    begin(folder);
    CHECK_EQUAL(spin_often(50, LARGE, HEAVY) > 0, gpu->present);
    end();
  }
  world_remove_folder(folder);
}

static void a_driver_cannot_change_how_its_caller_rounds(void) {
  gpu->changes_rounding = true;
  world_open(NULL);
  bk_context_release(world_context(SIM_GPU, 0));
  CHECK_EQUAL(gpu->opens, 1);
  CHECK_EQUAL(fegetround(), FE_TONEAREST);
  world_close();
  sim_reset();
}

static bool is_near(double actual, double expected) {
  return actual > 0.8 * expected && actual < 1.25 * expected;
}

static void costs_are_measured_once_and_remembered(void) {
  char *folder = world_make_folder();
  for (int process = 0; process < 2; process++) {
    begin(folder);
    spin_often(5000, LARGE, LIGHT);
    spin_often(20, LARGE, HEAVY);
    const bk_survey *survey = &world.system->survey;
    REQUIRE(survey->gpu_count == 1);
    const bk_costs *measured = &survey->gpus[0]->costs;
    CHECK(is_near(measured->operation, gpu->costs.operation));
    CHECK(is_near(measured->serial_operation, gpu->costs.serial_operation));
    CHECK(is_near(measured->upload_byte, gpu->costs.upload_byte));
    CHECK(is_near(measured->launch, gpu->costs.launch));
    CHECK(is_near(survey->host->all_threads.operation, 1e-10 / sim.host_threads));
    CHECK_EQUAL(gpu->compiles, process == 0 ? 2 : 1);
    CHECK_EQUAL(sim.devices[SIM_HOST].compiles, process == 0 ? 4 : 2);
    end();
  }
  world_remove_folder(folder);
}

static void the_host_shares_out_only_what_pays_for_waking(void) {
  for (int slow = 0; slow < 2; slow++) {
    sim.wake_seconds = slow ? 1e-4 : 1e-6;
    begin(NULL);
    spin_often(2000, 1 << 15, LIGHT);
    CHECK_EQUAL(world.report.cpu_threads, slow);
    spin_often(2000, 4, LIGHT);
    CHECK_EQUAL(world.report.cpu_threads, 1);
    sim.devices[SIM_HOST].single_threaded = 0;
    spin_often(5, LARGE, 100);
    CHECK_EQUAL(sim.devices[SIM_HOST].single_threaded, 0);
    end();
  }
}

static void observed_times_correct_the_model(void) {
  begin(NULL);
  CHECK(spin_often(20, LARGE, HEAVY) > 0);
  gpu->slowdown = 1000;
  CHECK(spin_often(500, LARGE, HEAVY) <= 4);
  CHECK(!on_gpu());
  end();
}

static void a_close_race_does_not_flap(void) {
  begin(NULL);
  spin_often(20, LARGE, HEAVY);
  int changes = 0;
  for (int i = 0, was = on_gpu(); i < 20000; i++) {
    gpu->slowdown = 245 * (i % 7 < 3 ? 0.9 : 1.1);
    changes += spin(LARGE, HEAVY) != was;
    was = on_gpu();
  }
  CHECK(changes > 0 && changes <= 12);
  end();
}

static void a_chain_runs_partly_on_each_and_light_steps_follow_their_data(void) {
  begin(NULL);
  bk_kernel *light = world_kernel(context, WORLD_SPIN);
  bk_kernel *tiny = world_kernel(context, WORLD_SPIN);
  bk_view state = world_buffer(context, LARGE, input);
  for (int step = 0; step < 3000; step++) {
    bool settled = step >= 2000;
    CHECK(spin_between(kernel, state, state, HEAVY) || !settled);
    CHECK(spin_between(light, state, state, LIGHT) || !settled);
    CHECK(world.report.bytes_copied == 0 || !settled);
    CHECK(!spin_between(tiny, world_array(input, 8), world_array(output, 8), LIGHT));
    world_settle();
  }
  bk_buffer_release(state.buffer);
  bk_kernel_release(light);
  bk_kernel_release(tiny);
  end();
}

// The share of the later steps that ran on the GPU.
static double iterate_lightly(size_t read_each_step) {
  // Slow memory stands in for a large texture, which would be slow to copy under a sanitizer.
  sim.devices[SIM_HOST].costs.byte = 4e-9;
  gpu->costs.upload_byte = gpu->costs.download_byte = 4e-9;
  begin(NULL);
  bk_view state = world_buffer(context, MIDDLING, input);
  int count = 0;
  for (int step = 0; step < 6000; step++) {
    count += spin_between(kernel, state, state, LIGHT) && step >= 4000;
    CHECK(bk_buffer_read(world_part(state, 0, read_each_step), output, &world.failure));
    world_settle();
  }
  bk_buffer_release(state.buffer);
  end();
  return count / 2000.0;
}

static void a_texture_moves_when_that_pays_over_the_calls_to_come(void) {
  CHECK(iterate_lightly(1) == 1);
  CHECK(iterate_lightly(MIDDLING) == 0);
}

static void the_faster_of_two_gpus_is_chosen(void) {
  make_integrated();
  sim.devices[SIM_OTHER_GPU].present = true;
  begin(NULL);
  spin_often(50, LARGE, HEAVY);
  CHECK_EQUAL(world.report.device, world_device(SIM_OTHER_GPU));
  CHECK_EQUAL(gpu->compiles, 1);
  end();
}

static void a_device_whose_limits_could_be_hit_is_avoided(void) {
  gpu->info.loop_limit = HEAVY + 1;
  gpu->info.max_buffer = LARGE * sizeof(float) / 2;
  begin(NULL);
  CHECK(spin_often(100, LARGE / 2, HEAVY) > 0);
  CHECK_EQUAL(spin_often(100, LARGE / 2, HEAVY + 1), 0);
  CHECK_EQUAL(spin_often(100, LARGE, HEAVY), 0);
  CHECK(!bk_env_take_warning(world.env, &world.failure.error));
  end();
}

static void check_one_warning(const char *cause) {
  bk_error warning = {0};
  CHECK(bk_env_take_warning(world.env, &warning));
  CHECK_CONTAINS(warning.message, cause);
  CHECK_EQUAL(spin_often(50, LARGE, HEAVY), 0);
  CHECK(world.report.reason == BK_REASON_FALLBACK && world.report.rival == world_device(SIM_GPU));
  CHECK(!bk_env_take_warning(world.env, &warning));
}

static void a_compile_error_gives_one_warning(void) {
  begin(NULL);
  while (!world.system->survey.gpu_count) spin(LARGE, HEAVY);
  gpu->refusal = BK_ERROR_COMPILE;
  CHECK_EQUAL(spin_often(20, LARGE, HEAVY), 0);
  check_one_warning("the compiler refused");
  end();
}

static void a_lost_device_loses_only_what_was_only_there(void) {
  begin(NULL);
  spin_often(20, LARGE, HEAVY);
  bk_view kept = world_buffer(context, LARGE, input);
  bk_view lost = world_buffer(context, LARGE, NULL);
  CHECK(spin_between(kernel, kept, lost, HEAVY));
  gpu->lost = true;
  CHECK(!spin_between(kernel, kept, world_array(output, LARGE), HEAVY));
  check_one_warning("the context was lost");
  CHECK(bk_buffer_read(kept, output, &world.failure));
  CHECK(!bk_buffer_read(lost, output, &world.failure));
  CHECK_CONTAINS(world.failure.error.message, "was only on simulated 1");
  bk_buffer_release(kept.buffer);
  bk_buffer_release(lost.buffer);
  end();
}

static void doubles_stay_off_a_gpu_that_lacks_them(void) {
  for (int has_doubles = 0; has_doubles < 2; has_doubles++) {
    gpu->info.has_f64 = has_doubles;
    begin(NULL);
    bk_kernel_release(kernel);
    kernel = world_kernel(context, WORLD_SPIN_IN_DOUBLES);
    spin_often(50, LARGE, HEAVY);
    CHECK_EQUAL(spin_often(50, LARGE, HEAVY), 50 * has_doubles);
    CHECK_EQUAL(world.report.reason, has_doubles ? BK_REASON_FASTEST : BK_REASON_NEEDS_DOUBLES);
    CHECK(world.report.single_seconds > 0);
    CHECK(has_doubles || world.report.seconds > 4 * world.report.single_seconds);
    end();
  }
}

static void a_pinned_device_throws_instead(void) {
  world_open(NULL);
  context = world_context(SIM_GPU, 0);
  kernel = world_kernel(context, WORLD_SPIN);
  CHECK(spin(4, LIGHT) && world.report.reason == BK_REASON_PINNED);
  gpu->lost = true;
  bk_view arrays[] = {world_array(input, 4), world_array(output, 4)};
  CHECK(!world_launch(kernel, arrays, 2, &(double){LIGHT}));
  CHECK_EQUAL(world.failure.error.status, BK_ERROR_DEVICE);
  CHECK_EQUAL(sim.devices[SIM_HOST].launches, 0);
  end();
}

int main(void) {
  sim_reset();
  RUN(a_little_work_loads_no_driver);
  RUN(work_that_no_gpu_could_help_loads_no_driver);
  RUN(calls_go_on_while_the_driver_starts_and_compiles);
  RUN(a_slow_bus_takes_only_heavy_work);
  RUN(an_integrated_gpu_takes_middling_work);
  RUN(a_gpu_slower_than_the_cpu_gets_nothing);
  RUN(a_software_device_is_listed_once_and_never_opened);
  RUN(a_search_that_failed_is_not_remembered);
  RUN(a_driver_cannot_change_how_its_caller_rounds);
  RUN(costs_are_measured_once_and_remembered);
  RUN(the_host_shares_out_only_what_pays_for_waking);
  RUN(observed_times_correct_the_model);
  RUN(a_close_race_does_not_flap);
  RUN(a_chain_runs_partly_on_each_and_light_steps_follow_their_data);
  RUN(a_texture_moves_when_that_pays_over_the_calls_to_come);
  RUN(the_faster_of_two_gpus_is_chosen);
  RUN(a_device_whose_limits_could_be_hit_is_avoided);
  RUN(a_compile_error_gives_one_warning);
  RUN(a_lost_device_loses_only_what_was_only_there);
  RUN(doubles_stay_off_a_gpu_that_lacks_them);
  RUN(a_pinned_device_throws_instead);
  return test_summary();
}
