// Buffers, pools and limits, on simulated devices.
#include <string.h>

#include "support/world.h"

enum { N = 4, BYTES = N * sizeof(float) };

static float ones[N] = {1, 1, 1, 1};
static float ramp[N] = {1, 2, 3, 4};

static bk_context *context;
static bk_kernel *mirror;

static void begin(int device, uint64_t limit) {
  world_open(NULL);
  context = world_context(device, limit);
  mirror = world_kernel(context, WORLD_MIRROR);
}

static void end(bk_view *buffers, size_t count) {
  for (size_t i = 0; i < count; i++) bk_buffer_release(buffers[i].buffer);
  bk_kernel_release(mirror);
  bk_context_release(context);
  world_close();
  sim_reset();
}

static void the_host_works_in_the_callers_arrays(void) {
  begin(SIM_HOST, 0);
  float out[N];
  CHECK(WORLD_LAUNCH(mirror, world_array(ones, N), world_array(ramp, N), world_array(out, N)));
  CHECK(out[0] == 5 && out[3] == 2);
  CHECK_EQUAL(world.report.bytes_copied, 0);
  CHECK_EQUAL(bk_context_memory(context).peak, 0);
  end(NULL, 0);
}

static void a_gpu_copies_each_array_once(void) {
  begin(SIM_GPU, 0);
  float out[N];
  CHECK(WORLD_LAUNCH(mirror, world_array(ones, N), world_array(ramp, N), world_array(out, N)));
  CHECK_EQUAL(world.report.bytes_copied, 3 * BYTES);
  CHECK(WORLD_LAUNCH(mirror, world_array(ramp, N), world_array(ramp, N), world_array(out, N)));
  CHECK(out[0] == 5 && out[2] == 5);
  CHECK_EQUAL(world.report.bytes_copied, 2 * BYTES);
  CHECK_EQUAL(sim.devices[SIM_GPU].allocations, 3);
  end(NULL, 0);
}

static void a_chain_copies_nothing_and_waits_only_at_the_read(void) {
  begin(SIM_GPU, 0);
  bk_view b[] = {world_buffer(context, N, ones), world_buffer(context, N, NULL)};
  for (int i = 0; i < 10; i++) {
    CHECK(WORLD_LAUNCH(mirror, b[0], b[1], b[1]));
    CHECK_EQUAL(world.report.bytes_copied, 0);
  }
  CHECK_EQUAL(sim.devices[SIM_GPU].waits, 0);
  CHECK(world_holds(b[1], (float[]){10, 10, 10, 10}));
  CHECK_EQUAL(sim.devices[SIM_GPU].allocations, 3);
  end(b, 2);
}

static void a_clone_takes_memory_only_once_written(void) {
  begin(SIM_GPU, 0);
  bk_view b[] = {world_buffer(context, N, ramp), {.bytes = BYTES}};
  b[1].buffer = bk_buffer_clone(b[0].buffer, NULL);
  CHECK_EQUAL(bk_context_memory(context).live, BYTES);
  CHECK(bk_buffer_clear(world_part(b[1], 1, 2), &world.failure));
  CHECK_EQUAL(bk_context_memory(context).live, 2 * BYTES);
  CHECK(world_holds(b[0], ramp));
  CHECK(world_holds(b[1], (float[]){1, 0, 0, 4}));
  end(b, 2);
}

static void a_buffer_read_on_two_devices_moves_once(void) {
  begin(SIM_GPU, 0);
  bk_context *host = world_context(SIM_HOST, 0);
  bk_view b[] = {world_buffer(host, N, ramp), world_buffer(context, N, NULL)};
  bk_context_release(host);
  CHECK(WORLD_LAUNCH(mirror, b[0], b[0], b[1]));
  CHECK_EQUAL(world.report.bytes_copied, BYTES);
  CHECK(WORLD_LAUNCH(mirror, b[0], b[0], b[1]));
  CHECK_EQUAL(world.report.bytes_copied, 0);
  CHECK(world_holds(b[0], ramp));
  CHECK_EQUAL(sim.devices[SIM_GPU].waits, 0);
  end(b, 2);
}

static void unified_memory_is_shared(void) {
  sim.devices[SIM_GPU].info.unified_memory = true;
  begin(SIM_GPU, 0);
  void *host = NULL;
  bk_shared *shared = bk_shared_create(context, 2 * BYTES, &host);
  REQUIRE(shared);
  float *values = host;
  CHECK(values[N] == 0);
  memcpy(values, ramp, BYTES);
  bk_view input = world_array(values, N);
  CHECK(WORLD_LAUNCH(mirror, input, input, world_array(values + N, N)));
  CHECK(values[N] == 5);
  CHECK_EQUAL(world.report.bytes_copied, 0);
  CHECK(WORLD_LAUNCH(mirror, world_array(ones, N), input, input));
  CHECK(values[0] == 5 && values[3] == 2);
  bk_shared_release(shared);
  end(NULL, 0);
}

static void released_memory_is_pooled_within_the_limit(void) {
  begin(SIM_GPU, 2 * BYTES);
  for (int i = 0; i < 5; i++) bk_buffer_release(world_buffer(context, N, ramp).buffer);
  CHECK_EQUAL(sim.devices[SIM_GPU].allocations, 1);
  bk_memory_figures figures = bk_context_memory(context);
  CHECK(figures.live == 0 && figures.pooled == BYTES);
  CHECK(figures.peak == BYTES && figures.limit == 2 * BYTES);
  bk_view large = world_buffer(context, 2 * N, (float[2 * N]){0});
  CHECK_EQUAL(bk_context_memory(context).pooled, 0);
  end(&large, 1);
}

static void check_spilling(void) {
  bk_view b[16];
  for (int i = 0; i < 16; i++) {
    b[i] = world_buffer(context, N, (float[N]){(float)i});
    CHECK(world_holds(b[0], (float[N]){0}));
  }
  CHECK(sim.devices[SIM_GPU].bytes <= 4 * BYTES);
  CHECK(WORLD_LAUNCH(mirror, b[0], b[15], b[14]));
  CHECK_EQUAL(world.report.bytes_copied, 0);  // b[0] was used too recently to have gone
  CHECK(WORLD_LAUNCH(mirror, b[1], b[2], b[14]));
  CHECK(world_holds(b[14], (float[]){1, 0, 0, 2}));
  for (int i = 0; i < 14; i++) CHECK(world_holds(b[i], (float[N]){(float)i}));
  end(b, 16);
}

static void the_least_recently_used_spill_at_the_limit(void) {
  begin(SIM_GPU, 4 * BYTES);
  check_spilling();
}

static void they_also_spill_when_the_driver_runs_out(void) {
  sim.devices[SIM_GPU].capacity = 4 * BYTES;
  begin(SIM_GPU, 0);
  check_spilling();
}

static bk_buffer *dropped;

static void reclaim_when_urged(size_t bytes, bool urgent) {
  CHECK_EQUAL(bytes, BYTES);
  if (!urgent) return;
  bk_buffer_release(dropped);
  dropped = NULL;
}

static void the_host_sweeps_and_then_says_what_is_held(void) {
  begin(SIM_HOST, 2 * BYTES);
  world.reclaim = reclaim_when_urged;
  dropped = world_buffer(context, N, ones).buffer;
  bk_view b[] = {world_buffer(context, N, ones), world_buffer(context, N, ramp),
                 world_buffer(context, N, NULL)};
  CHECK(!dropped);
  CHECK(!WORLD_LAUNCH(mirror, b[0], b[1], b[2]));
  CHECK_EQUAL(world.failure.error.status, BK_ERROR_MEMORY);
  CHECK_CONTAINS(world.failure.error.message, "2 buffers hold 32 bytes");
  CHECK(!WORLD_LAUNCH(mirror, b[0], b[1], b[1]));
  CHECK(world_holds(b[1], ramp));
  end(b, 3);
}

static void malformed_calls_are_refused(void) {
  sim.devices[SIM_GPU].info.max_buffer = BYTES;
  begin(SIM_GPU, 0);
  bk_view b = world_buffer(context, N, ramp);
  CHECK(!WORLD_LAUNCH(mirror, b, b));
  CHECK_CONTAINS(world.failure.error.message, "takes 3 buffers");
  CHECK(!WORLD_LAUNCH(mirror, world_part(b, 1, N), b, b));
  CHECK_CONTAINS(world.failure.error.message, "do not lie within");
  CHECK(!WORLD_LAUNCH(mirror, (bk_view){b.buffer, NULL, 2, 4}, b, b));
  CHECK_CONTAINS(world.failure.error.message, "whole 4-byte elements");
  CHECK(!WORLD_LAUNCH(mirror, b, b, world_part(b, 0, 0)));
  CHECK_CONTAINS(world.failure.error.message, "threads");
  CHECK(!WORLD_LAUNCH(mirror, world_array((float[2 *N]){0}, 2 * N), b, b));
  CHECK_EQUAL(world.failure.error.status, BK_ERROR_LIMIT);
  CHECK(world_holds(b, ramp));
  CHECK(WORLD_LAUNCH(mirror, world_array(NULL, 0), b, b));
  CHECK(world_holds(b, (float[]){4, 3, 2, 1}));
  end(&b, 1);
}

int main(void) {
  sim_reset();
  RUN(the_host_works_in_the_callers_arrays);
  RUN(a_gpu_copies_each_array_once);
  RUN(a_chain_copies_nothing_and_waits_only_at_the_read);
  RUN(a_clone_takes_memory_only_once_written);
  RUN(a_buffer_read_on_two_devices_moves_once);
  RUN(unified_memory_is_shared);
  RUN(released_memory_is_pooled_within_the_limit);
  RUN(the_least_recently_used_spill_at_the_limit);
  RUN(they_also_spill_when_the_driver_runs_out);
  RUN(the_host_sweeps_and_then_says_what_is_held);
  RUN(malformed_calls_are_refused);
  return test_summary();
}
