// Both GPU backends behind bk_backend: memory, transfers, the queue, launches and the cache.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/gpu.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/ir_text.h"
#include "support/memory_cache.h"
#include "support/shim.h"

static const char add_one[] =
    "update i32; %x = thread 0; %one = const 1; %a = load 0 %x; %b = add %a %one; store 0 %x %b";

static const char cell_number[] =
    "output i32; parameter i32\n"
    "%x = thread 0; %y = thread 1; %z = thread 2; %w = size 0; %h = size 1; %n = param 0\n"
    "%t0 = mul %z %h; %t1 = add %t0 %y; %t2 = mul %t1 %w; %cell = add %t2 %x\n"
    "%l = loop %n %cell; %k = iteration %l; %s = carried 0 %l; %t = xor %s %k; end_loop %t\n"
    "%r = result 0 %l; store 0 %cell %r";

static bk_code *compile(bk_backend_device *device, const char *text, bk_error *error) {
  bk_ir *ir = test_parse(text);
  bk_code *code = device->backend->compile(device, &(bk_compile_request){.ir = ir}, error);
  bk_ir_free(ir);
  return code;
}

static bk_launch launch_over(const bk_device_view *view) {
  return (bk_launch){.size = {view->length, 1, 1}, .views = view};
}

static long dispatches(void) {
  return test_shim_calls_of("clEnqueueNDRangeKernel") + test_shim_calls_of("glDispatchCompute");
}

static void devices_are_described(bk_backend_device *device) {
  bk_device_info listed[8];
  REQUIRE(device->backend->list(listed, 8, NULL) > 0);
  CHECK(listed[0].name[0] && !strcmp(listed[0].name, device->info.name));
  CHECK(device->info.driver[0] && device->info.memory > 0 && device->info.max_buffer > 0);
  CHECK_EQUAL(device->info.unified_memory, device->info.type != BK_DEVICE_DISCRETE);
  if (test_shim.guise == TEST_AS_DISCRETE) CHECK_EQUAL(device->info.type, BK_DEVICE_DISCRETE);
  if (strstr(device->info.name, "llvmpipe")) {
    CHECK(device->info.type == BK_DEVICE_SOFTWARE && device->info.loop_limit == 65535);
  }
  bk_error error = {0};
  CHECK(!device->backend->open(99, &error) && error.status == BK_ERROR_UNAVAILABLE);
  test_shim.missing = test_is_gl(device) ? "glDispatchCompute" : "clEnqueueFillBuffer";
  CHECK_EQUAL(device->backend->list(listed, 8, &error), 0);
  CHECK_CONTAINS(error.message, test_shim.missing);
}

static void random_transfer(bk_backend_device *device, bk_memory *memory, unsigned char *model,
                            unsigned char *other, int32_t size, test_random *random) {
  const bk_backend *backend = device->backend;
  size_t bytes = (size_t)test_between(random, 0, test_chance(random, 25) ? size / 2 : 300);
  size_t low = (size_t)test_between(random, 0, size / 2 - (int32_t)bytes),
         high = (size_t)size - bytes;
  switch (test_between(random, 0, 3)) {
    case 0:
      for (size_t i = 0; i < bytes; i++)
        other[i] = model[low + i] = (unsigned char)(i * 7 + i / 4093 + low);
      CHECK(backend->write(device, memory, low, other, bytes, NULL));
      memset(other, 0xee, bytes);  // the backend must be done with it
      break;
    case 1:
      memcpy(model + high, model + low, bytes);
      CHECK(backend->copy(device, memory, high, memory, low, bytes, NULL));
      break;
    case 2:
      memset(model + low, 0, bytes);
      CHECK(backend->zero(device, memory, low, bytes, NULL));
      break;
    default:
      CHECK(backend->read(device, memory, low, other, bytes, NULL));
      CHECK(!memcmp(other, model + low, bytes));
  }
}

static void transfers_of_any_size_and_offset_are_exact(bk_backend_device *device) {
  enum { SIZE = (18 << 20) + 2 };  // half of it is more than any staging holds
  const bk_backend *backend = device->backend;
  unsigned char *model = test_need(malloc(SIZE)), *other = test_need(malloc(SIZE));
  for (size_t i = 0; i < SIZE; i++) model[i] = (unsigned char)(i + i / 65521);
  bk_memory *memory = test_need(backend->alloc(device, SIZE, NULL));
  CHECK(backend->write(device, memory, 0, model, SIZE, NULL));
  test_random random = {5};
  for (int i = 0; i < 80; i++) random_transfer(device, memory, model, other, SIZE, &random);
  CHECK(backend->read(device, memory, 0, other, SIZE, NULL) && !memcmp(other, model, SIZE));
  bk_error error = {0};
  CHECK(!backend->read(device, memory, SIZE - 1, other, 2, &error) &&
        error.status == BK_ERROR_INVALID);
  CHECK(!backend->alloc(device, device->info.max_buffer + 1, &error) &&
        error.status == BK_ERROR_LIMIT);
  backend->release(device, memory);
  free(model);
  free(other);
}

static long transfers(void) {
  return test_shim_calls_of("clEnqueueReadBuffer") + test_shim_calls_of("clEnqueueWriteBuffer") +
         test_shim_calls_of("glCopyBufferSubData");
}

// Unified memory is bound as it is; pinned memory moves in one transfer each way.
static void shared_memory_needs_no_staging(bk_backend_device *device) {
  enum { LENGTH = 1 << 20, BYTES = 4 * LENGTH };
  const bk_backend *backend = device->backend;
  bool unified = device->info.unified_memory;
  void *host = NULL;
  bk_memory *shared = test_need(backend->alloc_shared(device, BYTES, &host, NULL));
  bk_device_view view = {.memory = unified ? shared : backend->alloc(device, BYTES, NULL),
                         .length = LENGTH};
  bk_code *code = test_need(compile(device, add_one, NULL));
  bk_launch launch = launch_over(&view);
  int32_t *values = host;
  for (int32_t i = 0; i < LENGTH; i++) values[i] = i;
  long before = transfers();
  for (int round = 0; round < 2; round++) {
    CHECK(unified ? backend->lend_shared(device, shared, true, NULL)
                  : backend->write(device, view.memory, 0, host, BYTES, NULL));
    CHECK(backend->launch(device, code, &launch, NULL));
    CHECK(unified ? backend->lend_shared(device, shared, false, NULL)
                  : backend->read(device, view.memory, 0, host, BYTES, NULL));
  }
  CHECK_EQUAL(transfers() - before, unified ? 0 : 4);
  int32_t right = 0;
  for (int32_t i = 0; i < LENGTH; i++) right += values[i] == i + 2;
  CHECK_EQUAL(right, LENGTH);
  backend->free_code(device, code);
  if (!unified) backend->release(device, view.memory);
  backend->release(device, shared);
}

static void uncached_memory_is_neither_shared_nor_copied(bk_backend_device *device) {
  const bk_backend *backend = device->backend;
  void *host = NULL;
  CHECK(!backend->alloc_shared(device, 4096, &host, NULL));
  int32_t values[] = {1, 2, 3};
  bk_device_view view = {test_need(backend->alloc(device, sizeof values, NULL)), .length = 3};
  bk_code *code = test_need(compile(device, add_one, NULL));
  bk_launch launch = launch_over(&view);
  CHECK(backend->write(device, view.memory, 0, values, sizeof values, NULL));
  CHECK(backend->zero(device, view.memory, 4, 4, NULL));
  CHECK(backend->launch(device, code, &launch, NULL));
  CHECK(backend->read(device, view.memory, 0, values, sizeof values, NULL));
  CHECK(values[0] == 2 && values[1] == 1 && values[2] == 4);
  CHECK_EQUAL(transfers(), 0);
  backend->free_code(device, code);
  backend->release(device, view.memory);
}

static void the_queue_is_bounded_and_launches_are_timed(bk_backend_device *device) {
  enum { LAUNCHES = 1000 };
  const bk_backend *backend = device->backend;
  bk_device_view view = {.memory = test_need(backend->alloc(device, 4, NULL)), .length = 1};
  bk_code *code = test_need(compile(device, add_one, NULL));
  bk_launch launch = launch_over(&view);
  CHECK(backend->zero(device, view.memory, 0, 4, NULL));
  for (int i = 0; i < LAUNCHES; i++) CHECK(backend->launch(device, code, &launch, NULL));
  long waits = test_shim_calls_of("clWaitForEvents") + test_shim_calls_of("glClientWaitSync");
  CHECK(waits >= LAUNCHES / 100 && waits <= LAUNCHES / 30);
  double seconds = 0;
  launch.device_seconds = &seconds;
  CHECK(backend->launch(device, code, &launch, NULL));
  CHECK(seconds > 0 || (seconds == -1 && test_is_gl(device)));
  int32_t count = 0;
  CHECK(backend->read(device, view.memory, 0, &count, 4, NULL));
  CHECK_EQUAL(count, LAUNCHES + 1);
  bk_error error = {0};
  view.length = 2;
  CHECK(!backend->launch(device, code, &launch, &error) && error.status == BK_ERROR_INVALID);
  backend->free_code(device, code);
  backend->release(device, view.memory);
}

static long dispatches_for(bk_backend_device *device, int32_t x, int32_t y, int32_t z,
                           int32_t iterations) {
  test_case *c = test_case_parse(cell_number, (int32_t[]){x, y, z}, (int32_t[]){x * y * z});
  c->params[0].i32 = iterations;
  long before = dispatches();
  CHECK(test_agrees(device, c, (test_options){0}));
  test_case_free(c);
  return dispatches() - before;
}

static void long_launches_are_split(bk_backend_device *device) {
  bk_gpu *gpu = (bk_gpu *)device;
  gpu->slice_work = 4e5;
  gpu->limits.units = 1;
  CHECK_EQUAL(dispatches_for(device, 101, 21, 3, 1), 1);
  CHECK(dispatches_for(device, 101, 21, 3, 150) >= 9);
  gpu->max_groups[0] = gpu->max_groups[1] = gpu->max_groups[2] = 2;
  CHECK_EQUAL(dispatches_for(device, 101, 21, 3, 1), 2 * 2 * 2);
}

static void a_row_may_have_more_than_65535_groups(bk_backend_device *device) {
  ((bk_gpu *)device)->limits.threads = 1;
  test_case *c = test_case_parse(add_one, (int32_t[]){66001, 1, 1}, (int32_t[]){66001});
  CHECK(test_agrees(device, c, (test_options){0}));
  test_case_free(c);
}

static long builds_from_source(void) {
  return test_shim_calls_of("clCreateProgramWithSource") + test_shim_calls_of("glLinkProgram");
}

static void binaries_are_reused_and_bad_ones_rebuilt(bk_backend_device *device) {
  test_memory_cache cache = test_memory_cache_create();
  test_options options = {.cache = &cache.base};
  test_case *c = test_case_parse(add_one, (int32_t[]){50, 1, 1}, (int32_t[]){50});
  long before = builds_from_source();
  CHECK(test_agrees(device, c, options));
  if (cache.size) {  // a driver need not give binaries
    CHECK(test_agrees(device, c, options));
    CHECK_EQUAL(builds_from_source() - before, 1);
    memset(cache.data, 'x', cache.size);
    CHECK(test_agrees(device, c, options));
    CHECK_EQUAL(builds_from_source() - before, 2);
    device->info.driver[0] ^= 1;
    CHECK(test_agrees(device, c, options));
    CHECK_EQUAL(builds_from_source() - before, 3);
  }
  test_case_free(c);
  test_memory_cache_free(&cache);
}

static void a_refused_shader_gives_the_log(bk_backend_device *device) {
  test_shim.from = "uint thread0";
  test_shim.to = "uint thread0 = no_such_name, x";
  bk_error error = {0};
  CHECK(!compile(device, add_one, &error) && error.status == BK_ERROR_COMPILE);
  CHECK_CONTAINS(error.message, "no_such_name");
}

static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

// As the runtime does it: compiling overlaps everything, and the rest takes turns.
static void *use_from_a_thread(void *argument) {
  enum { LAUNCHES = 50 };
  bk_backend_device *device = argument;
  const bk_backend *backend = device->backend;
  bk_code *code = test_need(compile(device, add_one, NULL));
  bk_device_view view = {.length = 1};
  bk_launch launch = launch_over(&view);
  int32_t count = 0;
  for (int step = 0; step <= LAUNCHES; step++) {
    pthread_mutex_lock(&one_at_a_time);
    if (!step) view.memory = test_need(backend->alloc(device, 4, NULL));
    CHECK(step ? backend->launch(device, code, &launch, NULL)
               : backend->zero(device, view.memory, 0, 4, NULL));
    if (step == LAUNCHES) {
      CHECK(backend->read(device, view.memory, 0, &count, 4, NULL));
      backend->release(device, view.memory);
    }
    pthread_mutex_unlock(&one_at_a_time);
  }
  CHECK_EQUAL(count, LAUNCHES);
  backend->free_code(device, code);
  return NULL;
}

static void any_thread_may_use_a_device(bk_backend_device *device) {
  pthread_t threads[4];
  for (size_t i = 0; i < TEST_COUNT(threads); i++) {
    REQUIRE(!pthread_create(&threads[i], NULL, use_from_a_thread, device));
  }
  for (size_t i = 0; i < TEST_COUNT(threads); i++) pthread_join(threads[i], NULL);
}

static void drivers_leave_no_signal_handlers(void) {
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  for (size_t i = 0; i < TEST_COUNT(signals); i++) {
    struct sigaction action;
    CHECK(!sigaction(signals[i], NULL, &action) &&
          (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
  }
}

int main(void) {
  RUN_ON_GPUS(devices_are_described, TEST_AS_IT_IS | TEST_AS_DISCRETE);
  RUN_ON_GPUS(transfers_of_any_size_and_offset_are_exact, TEST_AS_ANY | TEST_AS_V3D);
  RUN_ON_GPUS(uncached_memory_is_neither_shared_nor_copied, TEST_AS_V3D);
  RUN_ON_GPUS(shared_memory_needs_no_staging, TEST_AS_IT_IS | TEST_AS_DISCRETE);
  RUN_ON_GPUS(the_queue_is_bounded_and_launches_are_timed, TEST_AS_IT_IS | TEST_AS_DISCRETE);
  RUN_ON_GPUS(long_launches_are_split, TEST_AS_IT_IS);
  RUN_ON_GPUS(a_row_may_have_more_than_65535_groups, TEST_AS_IT_IS);
  RUN_ON_GPUS(binaries_are_reused_and_bad_ones_rebuilt, TEST_AS_IT_IS);
  RUN_ON_GPUS(a_refused_shader_gives_the_log, TEST_AS_IT_IS);
  RUN_ON_GPUS(any_thread_may_use_a_device, TEST_AS_IT_IS);
  RUN(drivers_leave_no_signal_handlers);
  return test_summary();
}
