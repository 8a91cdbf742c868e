// Several envs at once on the real thread pool, while a simulated GPU is found and
// measured in the background. This is for ThreadSanitizer above all.
#include <pthread.h>
#include <stdlib.h>

#include "runtime/system.h"
#include "support/ir_text.h"
#include "support/world.h"

enum { THREADS = 4, LENGTH = 1 << 14, ROUNDS = 30 };

static bk_system *shared_system;
static bk_kernel_desc spin = {.name = "spin"};
static atomic_int mistakes;

// In each round one launch is queued, and the next waits for it.
static void *add_up(void *unused) {
  bk_env *env = test_need(bk_env_create(shared_system, &(bk_env_desc){0}, NULL));
  float *values = test_need(calloc(LENGTH, sizeof *values));
  bk_failure failure;
  float expected = 0;
  for (int round = 0; round < ROUNDS; round++) {
    bk_context_desc desc = {.pinned = round % 2};
    bk_context *context = test_need(bk_context_create(env, &desc, &failure.error));
    bk_kernel *kernel = test_need(bk_kernel_create(context, &spin, &failure.error));
    bk_view array = world_array(values, LENGTH);
    bk_view buffer = {.bytes = array.bytes};
    buffer.buffer = test_need(bk_buffer_create(context, buffer.bytes, &failure.error));
    double iterations = 100 + round;  // more variants than a program keeps
    bk_call there = world_call((bk_view[]){array, buffer}, 2, &iterations);
    bk_call back = world_call((bk_view[]){buffer, array}, 2, &iterations);
    world_ending ending = {0};
    bk_report report;
    bool succeeded = bk_kernel_submit(kernel, &there, world_note_end, &ending, &failure) &&
                     bk_kernel_launch(kernel, &back, &report, &failure) && world_await(&ending);
    expected += 2 * (float)iterations;
    mistakes += !succeeded || values[0] != expected || values[LENGTH - 1] != expected;
    bk_survey_count_forgone(shared_system, 0.01);
    bk_survey_count_host_time(shared_system, 0.01);
    bk_buffer_release(buffer.buffer);
    bk_kernel_release(kernel);
    bk_context_release(context);
  }
  free(values);
  bk_env_destroy(env);
  return unused;
}

static void envs_share_the_pool_and_the_background_thread(void) {
  sim_reset();
  // It does no work at this size, so it must never be chosen: this much memory does not fit.
  sim.devices[SIM_GPU].info.max_buffer = sizeof(float);
  const bk_backend *backends[] = {&bk_simd_backend, sim_backends[SIM_GPU]};
  shared_system =
      test_need(bk_system_create(&(bk_system_desc){backends, 2, NULL, false, NULL}, NULL));
  bk_error why;
  bool has_host = bk_driver_list(shared_system, 0, &why) > 0;
  if (!has_host) test_skip(why.message);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS && has_host; i++) {
    REQUIRE(!pthread_create(&threads[i], NULL, add_up, NULL));
  }
  for (int i = 0; i < THREADS && has_host; i++) pthread_join(threads[i], NULL);
  bk_worker_drain(&shared_system->background);
  CHECK_EQUAL(mistakes, 0);
  CHECK_EQUAL(shared_system->survey.gpu_count, has_host);
  bk_system_destroy(shared_system);
}

int main(void) {
  bk_ir *ir = test_parse(WORLD_SPIN);
  uint32_t *words = test_encode(ir, &spin.word_count);
  spin.words = words;
  RUN(envs_share_the_pool_and_the_background_thread);
  free(words);
  bk_ir_free(ir);
  return test_summary();
}
