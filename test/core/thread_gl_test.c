// The hand-over of calls to a GL context's thread, with a stand-in for EGL so that it can run under
// ThreadSanitizer.
#include <pthread.h>
#include <time.h>

#include "backends/gl/context.h"
#include "support/harness.h"

enum { CALLERS = 4, CALLS = 500 };

static _Thread_local bool is_current;
static int handle, total;

static uint32_t succeed(void) { return true; }

static uint32_t choose_config(void *display, const int32_t *wanted, void **configs, int32_t room,
                              int32_t *count) {
  (void)display, (void)wanted, (void)configs;
  *count = room;
  return true;
}

static void *create_context(void) { return &handle; }

static uint32_t make_current(void *display, void *draw, void *read, void *context) {
  (void)display, (void)draw, (void)read;
  is_current = context != NULL;
  return true;
}

static void count(void *seen) {
  CHECK(is_current);
  *(int *)seen = ++total;
}

static void *call_often(void *context) {
  for (int i = 0, last = 0; i < CALLS; i++) {
    int seen = 0;
    bk_gl_context_call(context, count, &seen);
    CHECK(seen > last && !is_current);
    last = seen;
    if (i % 100 == 0)
      nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);  // lets it fall asleep
  }
  return NULL;
}

static void calls_from_many_threads_run_one_by_one_in_the_context(void) {
  bk_gl_api gl = {.eglChooseConfig = choose_config,
                  .eglMakeCurrent = make_current,
                  .eglReleaseThread = succeed};
#define IGNORING_ARGUMENTS(name, stand_in) gl.name = (__typeof__(gl.name))(bk_entry)(stand_in)
  IGNORING_ARGUMENTS(eglInitialize, succeed);
  IGNORING_ARGUMENTS(eglBindAPI, succeed);
  IGNORING_ARGUMENTS(eglCreateContext, create_context);
  IGNORING_ARGUMENTS(eglDestroyContext, succeed);
#undef IGNORING_ARGUMENTS
  bk_gl_context *context = test_need(bk_gl_context_create(&gl, NULL, NULL, NULL));
  pthread_t callers[CALLERS];
  for (int i = 0; i < CALLERS; i++)
    REQUIRE(!pthread_create(&callers[i], NULL, call_often, context));
  for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
  bk_gl_context_destroy(context);
  CHECK_EQUAL(total, CALLERS * CALLS);
}

int main(void) {
  RUN(calls_from_many_threads_run_one_by_one_in_the_context);
  return test_summary();
}
