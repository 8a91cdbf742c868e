// Random operations on buffers, checked against plain arrays: as they are, with each allocation
// and each backend call failing in turn, and from several threads at once.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "runtime/system.h"
#include "support/ir_text.h"
#include "support/random.h"
#include "support/world.h"

enum { LENGTH = 8, BUFFERS = 5, ARRAYS = 2, CONTEXTS = 4, PROGRAMS = 3, MAX_QUEUED = 4 };

typedef struct {
  bk_buffer *buffer;  // NULL for one of the caller's arrays, whose values are in `host`
  float *host;
  float expected[LENGTH];
} variable;

typedef struct {
  test_random random;
  bool may_fail;
  bk_env *env;
  bk_context *contexts[CONTEXTS];
  bk_kernel *kernels[CONTEXTS][PROGRAMS];
  variable variables[BUFFERS + ARRAYS];
  bk_shared *shared;
  float plain[ARRAYS][LENGTH];
  world_ending endings[MAX_QUEUED];
  int queued;
  bk_failure failure;
  int mistakes, automatic_gpu_launches;
} player;

static struct {
  uint32_t *words;
  size_t count;
} programs[PROGRAMS];

static atomic_int fail_allocation;  // counts down, like sim.fail_call

static bool should_fail(void) { return fail_allocation > 0 && --fail_allocation == 0; }

static void expect(player *p, bool holds, const char *what) {
  if (!holds && !p->mistakes++) printf("  %s (%s)\n", what, p->failure.error.message);
}

static bool allowed(player *p, bool succeeded) {
  expect(p, succeeded || p->may_fail, "a call failed for no reason");
  expect(p, succeeded || (p->failure.error.status && p->failure.error.message[0]), "no message");
  return succeeded;
}

static int pick(player *p, int count) { return test_between(&p->random, 0, count - 1); }

static bk_view view_of(const variable *v, int first, int length) {
  return world_part((bk_view){v->buffer, v->host, 0, 0}, first, length);
}

static bool read_back(player *p, const variable *v, float *values) {
  if (v->buffer) return bk_buffer_read(view_of(v, 0, LENGTH), values, &p->failure);
  memcpy(values, v->host, sizeof v->expected);
  return true;
}

static bool are_equal(const float *a, const float *b) {
  for (int i = 0; i < LENGTH; i++) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

static void verify(player *p, const variable *v) {
  float actual[LENGTH];
  if (allowed(p, read_back(p, v, actual)))
    expect(p, are_equal(actual, v->expected), "wrong values");
}

// After a failure it holds the old values or the new ones, or cannot be read.
static void conclude(player *p, variable *v, const float *wanted, bool succeeded) {
  float actual[LENGTH];
  if (!allowed(p, succeeded)) {
    if (!read_back(p, v, actual) || are_equal(actual, v->expected)) return;
    expect(p, are_equal(actual, wanted), "a failure left wrong values");
  }
  memcpy(v->expected, wanted, sizeof v->expected);
}

static void overwrite(player *p, variable *v) {
  int first = pick(p, 2) * pick(p, LENGTH);
  int length = pick(p, 2) ? LENGTH - first : pick(p, LENGTH - first + 1);
  bool clears = pick(p, 4) == 0;
  float wanted[LENGTH];
  memcpy(wanted, v->expected, sizeof wanted);
  for (int i = 0; i < length; i++) wanted[first + i] = clears ? 0 : (float)pick(p, 10);
  bk_view view = view_of(v, first, length);
  if (!v->buffer) memcpy(v->host, wanted, sizeof wanted);
  conclude(p, v, wanted,
           !v->buffer || (clears ? bk_buffer_clear(view, &p->failure)
                                 : bk_buffer_write(view, wanted + first, &p->failure)));
}

static void replace(player *p, variable *v) {
  const variable *source = pick(p, 3) ? &p->variables[pick(p, BUFFERS)] : NULL;
  bk_buffer *buffer = source ? bk_buffer_clone(source->buffer, &p->failure.error)
                             : bk_buffer_create(p->contexts[pick(p, CONTEXTS)], sizeof v->expected,
                                                &p->failure.error);
  if (!allowed(p, buffer)) return;
  variable made = source ? *source : (variable){0};
  bk_buffer_release(v->buffer);
  *v = made;
  v->buffer = buffer;
}

static void await_queued(player *p) {
  for (; p->queued > 0; p->queued--) {
    world_ending *ending = &p->endings[p->queued - 1];
    if (!world_await(ending)) p->failure = ending->failure;
    allowed(p, !ending->failed);
    *ending = (world_ending){0};
  }
}

static void launch(player *p) {
  int program = pick(p, PROGRAMS);
  int context = pick(p, CONTEXTS);
  int count = program == 0 ? 3 : 2;
  int length = pick(p, 2) ? LENGTH : 1 + pick(p, LENGTH);
  bk_view bindings[3];
  const float *in[3];
  variable *target = NULL;
  int first = 0;
  for (int i = 0; i < count; i++) {
    target = &p->variables[pick(p, BUFFERS + ARRAYS)];
    first = pick(p, LENGTH - length + 1);
    bindings[i] = view_of(target, first, length);
    in[i] = target->expected + first;
  }
  float wanted[LENGTH];
  memcpy(wanted, target->expected, sizeof wanted);
  for (int x = 0, mirrored = length - 1; x < length; x++, mirrored--) {
    float results[] = {in[0][x] + in[1][mirrored], in[0][mirrored] + in[1][x], in[0][x]};
    wanted[first + x] = results[program];
  }

  bk_kernel *kernel = p->kernels[context][program];
  bk_call call = world_call(bindings, count, NULL);
  bk_report report = {0};
  if (p->queued == MAX_QUEUED) await_queued(p);
  bool queues = target->buffer && pick(p, 3) == 0;
  bool succeeded =
      queues ? bk_kernel_submit(kernel, &call, world_note_end, &p->endings[p->queued], &p->failure)
             : bk_kernel_launch(kernel, &call, &report, &p->failure);
  p->queued += queues && succeeded;
  p->automatic_gpu_launches += context == 0 && report.device > 0;
  conclude(p, target, wanted, succeeded);
}

// The one failure in a run cannot strike twice.
#define MAKE(p, result, call)                            \
  do {                                                   \
    (result) = (call);                                   \
    if (!allowed(p, result)) (result) = test_need(call); \
  } while (0)

static void set_up(player *p) {
  bk_error *error = &p->failure.error;
  MAKE(p, p->env, bk_env_create(world.system, &(bk_env_desc){0}, error));
  for (int i = 0; i < CONTEXTS; i++) {
    // Room on a GPU for two launches at once, but not for every buffer as well.
    uint64_t limit = i == 1 + SIM_GPU ? 8 * sizeof p->plain[0] : 0;
    bk_context_desc desc = {i > 0, world_device(i - 1), 0, limit};
    MAKE(p, p->contexts[i], bk_context_create(p->env, &desc, error));
    for (int k = 0; k < PROGRAMS; k++) {
      bk_kernel_desc kernel = {programs[k].words, programs[k].count, "subject", .wait = false};
      MAKE(p, p->kernels[i][k], bk_kernel_create(p->contexts[i], &kernel, error));
    }
  }
  for (int i = 0; i < BUFFERS; i++) {
    bk_context *context = p->contexts[i % CONTEXTS];
    MAKE(p, p->variables[i].buffer, bk_buffer_create(context, sizeof p->plain[0], error));
  }
  void *host = NULL;
  p->shared = bk_shared_create(p->contexts[1 + SIM_OTHER_GPU], sizeof p->plain[0], &host);
  p->variables[BUFFERS].host = p->shared ? host : p->plain[0];
  p->variables[BUFFERS + 1].host = p->plain[1];
}

static void tear_down(player *p) {
  for (int i = 0; i < CONTEXTS; i++) {
    bk_context_release(p->contexts[i]);
    for (int k = 0; k < PROGRAMS; k++) bk_kernel_release(p->kernels[i][k]);
  }
  for (int i = 0; i < BUFFERS; i++) bk_buffer_release(p->variables[i].buffer);
  bk_shared_release(p->shared);
  bk_env_cancel(p->env);
  expect(p, bk_env_bytes(p->env) == 0, "memory is still held");
  bk_env_destroy(p->env);
}

static void take_steps(player *p, int steps) {
  for (int step = 0; step < steps && !p->mistakes; step++) {
    int action = pick(p, 10);
    variable *v = &p->variables[pick(p, BUFFERS + ARRAYS)];
    if (action < 5) launch(p);
    if (action == 5 || action == 6) overwrite(p, v);
    if (action == 7 && v->buffer) replace(p, v);
    if (action >= 8) verify(p, v);
  }
  await_queued(p);
  for (int i = 0; i < BUFFERS + ARRAYS; i++) verify(p, &p->variables[i]);
}

static void open_world(const char *cache_folder) {
  sim_reset();
  sim.is_audited = true;
  sim.devices[SIM_OTHER_GPU].present = true;
  sim.devices[SIM_OTHER_GPU].info.unified_memory = true;
  // A host so slow that automatic placement soon takes even these launches to a GPU.
  sim.devices[SIM_HOST].costs.launch = 1;
  world_open(cache_folder);
}

static void *play_without_failures(void *argument) {
  player *p = argument;
  set_up(p);
  take_steps(p, (int)test_setting("TEST_STEPS", 4000));
  tear_down(p);
  return NULL;
}

static void buffers_behave_as_arrays_do(void) {
  open_world(NULL);
  player p = {.random = {(uint64_t)test_setting("TEST_SEED", 1)}};
  play_without_failures(&p);
  CHECK_EQUAL(p.mistakes, 0);
  CHECK(p.automatic_gpu_launches > 0);
  world_close();
}

static void threads_share_devices_and_programs(void) {
  enum { THREADS = 4 };
  open_world(NULL);
  player players[THREADS] = {0};
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    players[i].random.state = (uint64_t)test_setting("TEST_SEED", 1) + 100 + i;
    REQUIRE(!pthread_create(&threads[i], NULL, play_without_failures, &players[i]));
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
    CHECK_EQUAL(players[i].mistakes, 0);
  }
  world_close();
}

// Runs once for each value of `countdown` that the run reaches. Gives how many runs that was.
static int fail_each_in_turn(atomic_int *countdown, bk_status status) {
  // The devices are measured in the first run only.
  char *folder = world_make_folder();
  for (int position = 1;; position++) {
    open_world(folder);
    sim.fail_with = status;
    player p = {.random = {(uint64_t)test_setting("TEST_SEED", 1)}, .may_fail = true};
    *countdown = position;
    set_up(&p);
    for (int round = 0; round < 4; round++) {
      take_steps(&p, 40);
      world_settle();
    }
    bool reached = atomic_exchange(countdown, 0) <= 0;

    // Everything still works.
    p.may_fail = false;
    for (int i = 0; i < BUFFERS; i++) {
      variable *v = &p.variables[i];
      conclude(&p, v, p.plain[1], bk_buffer_write(view_of(v, 0, LENGTH), p.plain[1], &p.failure));
    }
    take_steps(&p, 40);
    tear_down(&p);
    world_close();
    if (!CHECK_EQUAL(p.mistakes, 0)) printf("  with failure %d\n", position);
    if (reached && !p.mistakes) continue;
    world_remove_folder(folder);
    return position;
  }
}

static void each_allocation_may_fail(void) {
  bk_alloc_set_fault_hook(should_fail);
  CHECK(fail_each_in_turn(&fail_allocation, BK_OK) > 200);
  bk_alloc_set_fault_hook(NULL);
}

static void each_backend_call_may_fail(void) {
  CHECK(fail_each_in_turn(&sim.fail_call, BK_ERROR_MEMORY) > 200);
  CHECK(fail_each_in_turn(&sim.fail_call, BK_ERROR_DEVICE) > 200);
}

static void each_step_of_measuring_may_fail(void) {
  bk_alloc_set_fault_hook(should_fail);
  atomic_int *const countdowns[] = {&fail_allocation, &sim.fail_call};
  for (int i = 0; i < 2; i++) {
    open_world(NULL);
    sim.fail_with = BK_ERROR_DEVICE;
    bk_device *gpu = test_need(bk_device_open(world.system, world_device(SIM_GPU), NULL));
    bk_costs costs;
    bk_error error = {0};
    int position = 0;
    do {
      CHECK(position == 0 || error.status == (i ? BK_ERROR_DEVICE : BK_ERROR_MEMORY));
      *countdowns[i] = ++position;
    } while (!bk_measure_costs(world.system, gpu, 0, &costs, &error));
    *countdowns[i] = 0;
    CHECK(position > 5 && bk_costs_are_sound(&costs));
    world_close();
  }
  bk_alloc_set_fault_hook(NULL);
}

int main(void) {
  const char *const texts[PROGRAMS] = {WORLD_MIRROR, WORLD_ACCUMULATE, WORLD_CHECKED};
  for (int i = 0; i < PROGRAMS; i++) {
    bk_ir *ir = test_parse(texts[i]);
    programs[i].words = test_encode(ir, &programs[i].count);
    bk_ir_free(ir);
  }
  RUN(buffers_behave_as_arrays_do);
  RUN(threads_share_devices_and_programs);
  RUN(each_allocation_may_fail);
  RUN(each_backend_call_may_fail);
  RUN(each_step_of_measuring_may_fail);
  for (int i = 0; i < PROGRAMS; i++) free(programs[i].words);
  return test_summary();
}
