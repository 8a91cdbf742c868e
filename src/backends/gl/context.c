#include "backends/gl/context.h"

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/deep_stack.h"
#include "base/os.h"

// Waking a thread takes longer than most calls do, and calls come in bursts.
enum { SPINS = 200 };

struct bk_gl_context {
  const bk_gl_api *gl;
  void *display, *handle;
  bk_thread thread;
  bk_mutex caller, lock;
  bk_condvar changed;
  atomic_bool busy;  // from posting a job until it is done
  void (*job)(void *);
  void *argument;
  bool stopping;
};

static void await_busy(bk_gl_context *context, bool busy) {
  for (int spin = 0; spin < SPINS; spin++) {
    if (context->busy == busy) return;
    bk_yield();
  }
  bk_mutex_lock(&context->lock);
  while (context->busy != busy) bk_condvar_wait(&context->changed, &context->lock);
  bk_mutex_unlock(&context->lock);
}

static void set_busy(bk_gl_context *context, bool busy) {
  bk_mutex_lock(&context->lock);
  context->busy = busy;
  bk_condvar_wake_all(&context->changed);
  bk_mutex_unlock(&context->lock);
}

static void *serve(void *argument) {
  bk_gl_context *context = argument;
  while (!context->stopping) {
    await_busy(context, true);
    context->job(context->argument);
    set_busy(context, false);
  }
  return NULL;
}

void bk_gl_context_call(bk_gl_context *context, void (*job)(void *), void *argument) {
  bk_mutex_lock(&context->caller);
  context->job = job;
  context->argument = argument;
  set_busy(context, true);
  await_busy(context, false);
  bk_mutex_unlock(&context->caller);
}

typedef struct {
  bk_gl_context *context;
  void *sibling;
  bk_error *error;
  bool done;
} creation;

static void *create_handle(const bk_gl_context *context, void *config, void *sibling) {
  int32_t attributes[] = {EGL_CONTEXT_MAJOR_VERSION,
                          3,
                          EGL_CONTEXT_MINOR_VERSION,
                          1,
                          EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
                          EGL_LOSE_CONTEXT_ON_RESET_EXT,
                          EGL_NONE};
  void *handle = context->gl->eglCreateContext(context->display, config, sibling, attributes);
  if (handle) return handle;
  attributes[4] = EGL_NONE;  // not every driver can tell of a reset
  return context->gl->eglCreateContext(context->display, config, sibling, attributes);
}

static const char *try_creation(bk_gl_context *context, void *sibling) {
  static const int32_t wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0,
                                   EGL_NONE};
  const bk_gl_api *gl = context->gl;
  void *config = NULL;
  int32_t count = 0;
  // Never terminated: that would end the display for everybody in the process.
  if (!gl->eglInitialize(context->display, NULL, NULL)) return "could not be started";
  if (!gl->eglBindAPI(EGL_OPENGL_ES_API) ||
      !gl->eglChooseConfig(context->display, wanted, &config, 1, &count) || !count) {
    return "lacks OpenGL ES 3";
  }
  context->handle = create_handle(context, config, sibling);
  if (!context->handle) return "lacks OpenGL ES 3.1";
  if (!gl->eglMakeCurrent(context->display, NULL, NULL, context->handle)) {
    return "cannot work without a window";
  }
  return NULL;
}

static void create(void *argument) {
  creation *c = argument;
  const char *trouble = try_creation(c->context, c->sibling);
  c->done = !trouble || bk_fail(c->error, BK_ERROR_UNAVAILABLE, "the EGL driver %s (error 0x%04x)",
                                trouble, c->context->gl->eglGetError());
}

static void stop(void *argument) {
  bk_gl_context *context = argument;
  if (context->handle) {
    context->gl->eglMakeCurrent(context->display, NULL, NULL, NULL);
    context->gl->eglDestroyContext(context->display, context->handle);
  }
  context->gl->eglReleaseThread();
  context->stopping = true;
}

bk_gl_context *bk_gl_context_create(const bk_gl_api *gl, void *display,
                                    const bk_gl_context *sibling, bk_error *error) {
  bk_gl_context *context = bk_alloc(1, sizeof *context);
  if (context) {
    *context = (bk_gl_context){.gl = gl,
                               .display = display,
                               .caller = BK_MUTEX_INITIALISER,
                               .lock = BK_MUTEX_INITIALISER,
                               .changed = BK_CONDVAR_INITIALISER};
  }
  if (!context || !bk_thread_start(&context->thread, BK_DEEP_STACK_BYTES, serve, context)) {
    bk_free(context);
    bk_fail_memory(error);
    return NULL;
  }
  creation c = {context, sibling ? sibling->handle : NULL, error, false};
  bk_gl_context_call(context, create, &c);
  if (c.done) return context;
  bk_gl_context_destroy(context);
  return NULL;
}

void bk_gl_context_destroy(bk_gl_context *context) {
  if (!context) return;
  bk_gl_context_call(context, stop, context);
  bk_thread_join(context->thread);
  bk_free(context);
}
