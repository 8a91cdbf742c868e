// Specialisation, deferred faults, queued launches and profiles, on simulated devices.
#include <unistd.h>

#include "support/world.h"

enum { N = 4, MOST = 32 };

static float ramp[MOST] = {1, 2, 3, 4};
static float out[MOST];

static bk_context *context;
static bk_kernel *kernel;

static void begin(int device, const char *program) {
  sim_reset();
  world_open(NULL);
  context = world_context(device, 0);
  kernel = world_kernel(context, program);
}

static void end(bk_view *buffers, size_t count) {
  for (size_t i = 0; i < count; i++) bk_buffer_release(buffers[i].buffer);
  bk_kernel_release(kernel);
  bk_context_release(context);
  world_close();
}

static bool spin(size_t length, double iterations) {
  bk_view bindings[] = {world_array(ramp, N), world_array(out, length)};
  return world_launch(kernel, bindings, 2, &iterations);
}

static void code_is_shared_by_contexts(void) {
  begin(SIM_GPU, WORLD_SPIN);
  for (int round = 0; round < 5; round++) {
    CHECK(spin(N, 3) && out[1] == 5);
    bk_kernel_release(kernel);
    bk_context_release(context);
    context = world_context(SIM_GPU, 0);
    kernel = world_kernel(context, WORLD_SPIN);
  }
  CHECK_EQUAL(sim.devices[SIM_GPU].compiles, 1);
  CHECK_EQUAL(sim.devices[SIM_GPU].opens, 1);
  end(NULL, 0);
}

static int compiles_for_changing_sizes(int device) {
  begin(device, WORLD_SPIN);
  for (int length = 1; length <= MOST; length++)
    CHECK(spin(length, length) && out[0] == length + 1);
  end(NULL, 0);
  return sim.devices[device].compiles;
}

static void a_fact_that_keeps_changing_is_given_up(void) {
  CHECK_EQUAL(compiles_for_changing_sizes(SIM_HOST), 9);
  CHECK_EQUAL(compiles_for_changing_sizes(SIM_GPU), 3);
}

static void a_few_sizes_in_turn_keep_their_own_code(void) {
  begin(SIM_HOST, WORLD_SPIN);
  for (int i = 0; i < 60; i++) CHECK(spin(1 + i % 3, 1));
  CHECK_EQUAL(sim.devices[SIM_HOST].compiles, 3);
  end(NULL, 0);
}

static void heavy_launches_stay_specialised_in_a_bounded_cache(void) {
  begin(SIM_HOST, WORLD_SPIN);
  for (int i = 0; i < 40; i++) CHECK(spin(MOST, 1e8 + i));
  CHECK_EQUAL(sim.devices[SIM_HOST].compiles, 40);
  CHECK_EQUAL(sim.devices[SIM_HOST].codes, 16);
  end(NULL, 0);
}

static void whole_parameters_wrap_as_in_javascript(void) {
  begin(SIM_HOST, WORLD_SPIN);
  CHECK(spin(N, 4294967296.0 + 2) && out[0] == 3);
  CHECK(spin(N, 1e300 * 1e300) && out[0] == 1);
  end(NULL, 0);
}

static bool is_the_fault(const bk_failure *failure) {
  return failure->error.status == BK_ERROR_KERNEL && failure->fault == 3 && failure->detail == 2;
}

static void a_fault_is_thrown_by_a_call_that_waits(void) {
  for (int device = SIM_HOST; device <= SIM_GPU; device++) {
    begin(device, WORLD_CHECKED);
    CHECK(!WORLD_LAUNCH(kernel, world_array((float[N]){0, 0, -1}, N), world_array(out, N)));
    CHECK(is_the_fault(&world.failure));
    CHECK(WORLD_LAUNCH(kernel, world_array(ramp, N), world_array(out, N)));
    end(NULL, 0);
  }
}

static void a_queued_fault_reaches_what_depends_on_it(void) {
  // With enough launches in between, the log is read and reused before anybody asks.
  for (int between = 0; between <= 100; between += 100) {
    begin(SIM_GPU, WORLD_CHECKED);
    bk_kernel *mirror = world_kernel(context, WORLD_MIRROR);
    bk_view b[] = {world_buffer(context, N, (float[N]){0, 0, -1}), world_buffer(context, N, ramp),
                   world_buffer(context, N, NULL), world_buffer(context, N, NULL),
                   world_buffer(context, N, NULL)};
    CHECK(WORLD_LAUNCH(kernel, b[0], b[2]));
    CHECK(WORLD_LAUNCH(mirror, b[1], b[2], b[3]));
    for (int i = 0; i <= between; i++) CHECK(WORLD_LAUNCH(kernel, b[1], b[4]));
    CHECK_EQUAL(sim.devices[SIM_GPU].waits, between ? 1 : 0);
    CHECK(world_holds(b[4], ramp));
    CHECK(!bk_buffer_read(b[3], out, &world.failure) && is_the_fault(&world.failure));
    CHECK_CONTAINS(world.failure.error.message, "\"subject\"");
    CHECK(!WORLD_LAUNCH(mirror, b[2], b[1], b[4]) && is_the_fault(&world.failure));
    CHECK(WORLD_LAUNCH(kernel, b[1], b[3]) && world_holds(b[3], ramp));
    bk_kernel_release(mirror);
    end(b, 5);
  }
}

static bool submit(bk_view input, bk_view output, world_ending *ending) {
  bk_view bindings[] = {input, output};
  bk_call call = world_call(bindings, 2, NULL);
  return bk_kernel_submit(kernel, &call, world_note_end, ending, &world.failure);
}

static void queued_launches_see_a_snapshot(void) {
  begin(SIM_HOST, WORLD_ACCUMULATE);
  bk_view b[] = {world_buffer(context, N, ramp), world_buffer(context, N, ramp)};
  float values[N] = {10, 20, 30, 40};
  world_ending endings[2] = {0};
  sim.devices[SIM_HOST].stalled = true;
  CHECK(submit(world_array(values, N), b[1], &endings[0]));
  CHECK(submit(b[0], b[1], &endings[1]));
  values[0] = -1;
  CHECK(bk_buffer_clear(b[0], &world.failure));
  CHECK(!endings[0].ended);
  sim.devices[SIM_HOST].stalled = false;
  CHECK(world_holds(b[1], (float[]){45, 35, 25, 15}));
  CHECK(world_await(&endings[0]) && world_await(&endings[1]));
  end(b, 2);
}

static void a_queued_failure_reaches_its_output(void) {
  begin(SIM_GPU, WORLD_CHECKED);
  bk_view result = world_buffer(context, N, NULL);
  world_ending ending = {0};
  CHECK(submit(world_array((float[N]){0, 0, -1}, N), result, &ending));
  CHECK(!bk_buffer_read(result, out, &world.failure) && is_the_fault(&world.failure));
  CHECK(!world_await(&ending) && is_the_fault(&ending.failure));
  end(&result, 1);
}

static void closing_cancels_what_is_queued(void) {
  begin(SIM_HOST, WORLD_ACCUMULATE);
  bk_view sum = world_buffer(context, N, ramp);
  world_ending endings[3] = {0};
  sim.devices[SIM_HOST].stalled = true;
  for (int i = 0; i < 3; i++) CHECK(submit(world_array(ramp, N), sum, &endings[i]));
  while (!sim.devices[SIM_HOST].launches) usleep(50);
  end(&sum, 1);
  for (int i = 0; i < 3; i++) CHECK_EQUAL(endings[i].failure.error.status, BK_ERROR_CANCELLED);
  CHECK_EQUAL(sim.devices[SIM_HOST].launches, 1);
}

static void a_profile_lists_each_step(void) {
  begin(SIM_GPU, WORLD_SPIN);
  bk_profile_start(context);
  CHECK(spin(2 * N, 5));
  size_t count = 0;
  const bk_event *events = bk_profile_stop(context, &count);
  CHECK(spin(2 * N, 5));
  REQUIRE(count == 4);
  CHECK(events[0].kind == BK_EVENT_COMPILE && events[0].seconds > 0.19);
  CHECK(events[1].kind == BK_EVENT_UPLOAD && events[1].bytes == N * sizeof(float));
  CHECK(events[2].kind == BK_EVENT_KERNEL && events[2].device_seconds > 0);
  CHECK(events[3].kind == BK_EVENT_DOWNLOAD && events[3].bytes == 2 * N * sizeof(float));
  CHECK(events[3].start > events[2].start && events[3].device == world_device(SIM_GPU));
  CHECK_CONTAINS(events[3].name, "subject");
  end(NULL, 0);
}

int main(void) {
  RUN(code_is_shared_by_contexts);
  RUN(a_fact_that_keeps_changing_is_given_up);
  RUN(a_few_sizes_in_turn_keep_their_own_code);
  RUN(heavy_launches_stay_specialised_in_a_bounded_cache);
  RUN(whole_parameters_wrap_as_in_javascript);
  RUN(a_fault_is_thrown_by_a_call_that_waits);
  RUN(a_queued_fault_reaches_what_depends_on_it);
  RUN(queued_launches_see_a_snapshot);
  RUN(a_queued_failure_reaches_its_output);
  RUN(closing_cancels_what_is_queued);
  RUN(a_profile_lists_each_step);
  return test_summary();
}
