#include "base/thread.h"

bool bk_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes)) return false;
  pthread_attr_setstacksize(&attributes, stack_bytes);
  bool started = !pthread_create(thread, &attributes, run, argument);
  pthread_attr_destroy(&attributes);
  return started;
}

typedef struct {
  void (*job)(void *);
  void *argument;
} closure;

static void *run_closure(void *argument) {
  const closure *e = argument;
  e->job(e->argument);
  return NULL;
}

void bk_run_on_deep_stack(void (*job)(void *), void *argument) {
  closure e = {job, argument};
  pthread_t thread;
  if (bk_thread_start(&thread, BK_DEEP_STACK_BYTES, run_closure, &e)) {
    pthread_join(thread, NULL);
  } else {
    job(argument);
  }
}
