#include "runtime/worker.h"

#include <time.h>

#include "base/thread.h"

enum { IDLE_SECONDS = 1 };

void bk_worker_init(bk_worker *worker) {
  *worker = (bk_worker){0};
  pthread_mutex_init(&worker->lock, NULL);
  pthread_cond_init(&worker->changed, NULL);
}

static bk_job *next_job(bk_worker *worker) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += IDLE_SECONDS;
  while (!worker->first && !worker->cancelled) {
    if (pthread_cond_timedwait(&worker->changed, &worker->lock, &deadline)) break;
  }
  bk_job *job = worker->first;
  if (job) worker->first = job->next;
  return job;
}

static void *serve(void *argument) {
  bk_worker *worker = argument;
  pthread_mutex_lock(&worker->lock);
  for (bk_job *job = next_job(worker); job; job = next_job(worker)) {
    pthread_mutex_unlock(&worker->lock);
    job->run(job);
    pthread_mutex_lock(&worker->lock);
    worker->busy = worker->first != NULL;
    pthread_cond_broadcast(&worker->changed);
  }
  worker->alive = false;
  pthread_mutex_unlock(&worker->lock);
  return NULL;
}

static bool start(bk_worker *worker) {
  if (worker->joinable) pthread_join(worker->thread, NULL);
  worker->alive = worker->joinable =
      bk_thread_start(&worker->thread, BK_DEEP_STACK_BYTES, serve, worker);
  return worker->alive;
}

bool bk_worker_submit(bk_worker *worker, bk_job *job, bk_error *error) {
  pthread_mutex_lock(&worker->lock);
  bool alive = worker->alive || start(worker);
  if (alive) {
    job->next = NULL;
    *(worker->first ? &worker->last->next : &worker->first) = job;
    worker->last = job;
    worker->busy = true;
    pthread_cond_broadcast(&worker->changed);
  }
  pthread_mutex_unlock(&worker->lock);
  return alive || bk_fail(error, BK_ERROR_MEMORY, "the system refused to start a thread");
}

bool bk_worker_cancel(bk_worker *worker) {
  pthread_mutex_lock(&worker->lock);
  worker->cancelled = true;
  bool busy = worker->busy;
  pthread_cond_broadcast(&worker->changed);
  pthread_mutex_unlock(&worker->lock);
  return busy;
}

bool bk_worker_is_idle(bk_worker *worker) {
  pthread_mutex_lock(&worker->lock);
  bool idle = !worker->busy;
  pthread_mutex_unlock(&worker->lock);
  return idle;
}

void bk_worker_drain(bk_worker *worker) {
  pthread_mutex_lock(&worker->lock);
  while (worker->busy) pthread_cond_wait(&worker->changed, &worker->lock);
  pthread_mutex_unlock(&worker->lock);
}

void bk_worker_destroy(bk_worker *worker) {
  bk_worker_cancel(worker);
  if (worker->joinable) pthread_join(worker->thread, NULL);
  pthread_cond_destroy(&worker->changed);
  pthread_mutex_destroy(&worker->lock);
}
