#include "base/stop.h"

static const double SUPERVISION_SECONDS = 0.01;
enum { STACK_BYTES = 1 << 20 };

// One for all, so that a stop needs no setting up. It is never held for long.
static bk_mutex lock = BK_MUTEX_INITIALISER;

void bk_stop_request(bk_stop *stop) {
  stop->requested = true;
  bk_mutex_lock(&lock);
  if (stop->interrupt) stop->interrupt(stop->target);
  bk_mutex_unlock(&lock);
}

void bk_stop_on_request(bk_stop *stop, void (*interrupt)(void *target), void *target) {
  bk_mutex_lock(&lock);
  stop->interrupt = interrupt;
  stop->target = target;
  bk_mutex_unlock(&lock);
}

typedef struct {
  void (*job)(void *);
  void *argument;
  bool has_ended;
  bk_condvar ended;
} supervised;

static void *run_supervised(void *argument) {
  supervised *s = argument;
  s->job(s->argument);
  bk_mutex_lock(&lock);
  s->has_ended = true;
  bk_condvar_wake_all(&s->ended);
  bk_mutex_unlock(&lock);
  return NULL;
}

static bool ends_soon(supervised *s) {
  bk_mutex_lock(&lock);
  if (!s->has_ended) bk_condvar_wait_for(&s->ended, &lock, SUPERVISION_SECONDS);
  bool has_ended = s->has_ended;
  bk_mutex_unlock(&lock);
  return has_ended;
}

void bk_supervise(bk_stop *stop, void (*job)(void *), void *argument) {
  supervised s = {.job = job, .argument = argument};
  bk_condvar_init(&s.ended);
  bk_thread thread;
  if (bk_thread_start(&thread, STACK_BYTES, run_supervised, &s)) {
    while (!ends_soon(&s) && !bk_is_stopped(stop)) continue;
    bk_thread_join(thread);
  } else {
    job(argument);
  }
  bk_condvar_destroy(&s.ended);
}
