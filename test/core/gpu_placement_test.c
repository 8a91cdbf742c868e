// Automatic placement on the real drivers. Their software devices pose as discrete GPUs.
#include "runtime/system.h"
#include "support/shim.h"
#include "support/world.h"

enum { LENGTH = 1 << 16, ITERATIONS = 100, MOST_CALLS = 100 };

static void check_moving_there(bk_context *context) {
  bk_survey_recall(world.system);
  bk_survey_count_forgone(world.system, 10);
  world_settle();
  REQUIRE(world.system->survey.gpu_count > 0);
  bk_costs *costs = &world.system->survey.gpus[0]->costs;
  CHECK(bk_costs_are_sound(costs) && costs->launch > 0 && costs->serial_operation > 0);

  // Told that it takes no time at all, placement has to try it.
  *costs = (bk_costs){.launch = 1e-9};
  bk_kernel *kernel = world_kernel(context, WORLD_SPIN);
  static float values[LENGTH];
  values[LENGTH - 1] = 0;
  bk_view arrays[] = {world_array(values, LENGTH), world_array(values, LENGTH)};
  int calls = 0;
  for (world.report.device = 0; calls < MOST_CALLS && !world.report.device; calls++) {
    CHECK(world_launch(kernel, arrays, 2, &(double){ITERATIONS}));
    world_settle();
  }
  CHECK(calls > 1 && calls < MOST_CALLS);
  CHECK_EQUAL(values[LENGTH - 1], calls * ITERATIONS);
  bk_kernel_release(kernel);
}

static void check_backend(const bk_backend *backend) {
  test_shim_install(TEST_AS_DISCRETE);
  const bk_backend *backends[] = {&bk_simd_backend, backend};
  bk_system_desc desc = {.backends = backends, .backend_count = 2};
  world = (test_world){.system = test_need(bk_system_create(&desc, NULL))};
  world.env = test_need(bk_env_create(world.system, &(bk_env_desc){0}, NULL));
  bk_error why;
  if (bk_driver_list(world.system, 0, &why) && bk_driver_list(world.system, 1, &why)) {
    world.system->devices[world_device(1)].info.type = BK_DEVICE_DISCRETE;
    bk_context *context = world_context(WORLD_AUTOMATIC, 0);
    check_moving_there(context);
    bk_context_release(context);
  } else {
    test_skip(why.message);
  }
  world_close();
}

static void work_moves_to_opencl(void) { check_backend(&bk_opencl_backend); }
static void work_moves_to_gl(void) { check_backend(&bk_gl_backend); }

int main(void) {
  RUN(work_moves_to_opencl);
  RUN(work_moves_to_gl);
  return test_summary();
}
