#include "runtime/worker.h"

#include "base/deep_stack.h"

enum { IDLE_SECONDS = 1 };

void bk_worker_init(bk_worker *worker) {
  *worker = (bk_worker){0};
  bk_mutex_init(&worker->lock);
  bk_condvar_init(&worker->changed);
}

static bool is_busy(const bk_worker *worker) { return worker->first || worker->is_running; }

static bk_job *next_job(bk_worker *worker) {
  while (!worker->first && !worker->cancelled) {
    if (!bk_condvar_wait_for(&worker->changed, &worker->lock, IDLE_SECONDS)) break;
  }
  if (!worker->first && !worker->cancelled && worker->on_idle) {
    bk_mutex_unlock(&worker->lock);
    worker->on_idle(worker->user);
    bk_mutex_lock(&worker->lock);
  }
  bk_job *job = worker->first;
  if (job) worker->first = job->next;
  worker->is_running = job != NULL;
  return job;
}

static void *serve(void *argument) {
  bk_worker *worker = argument;
  bk_mutex_lock(&worker->lock);
  for (bk_job *job = next_job(worker); job; job = next_job(worker)) {
    bk_mutex_unlock(&worker->lock);
    job->run(job);
    bk_mutex_lock(&worker->lock);
    worker->is_running = false;
    bk_condvar_wake_all(&worker->changed);
  }
  worker->alive = false;
  bk_mutex_unlock(&worker->lock);
  return NULL;
}

static bool start(bk_worker *worker) {
  if (worker->joinable) bk_thread_join(worker->thread);
  worker->alive = worker->joinable =
      bk_thread_start(&worker->thread, BK_DEEP_STACK_BYTES, serve, worker);
  return worker->alive;
}

bool bk_worker_submit(bk_worker *worker, bk_job *job, bk_error *error) {
  bk_mutex_lock(&worker->lock);
  bool alive = worker->alive || start(worker);
  if (alive) {
    job->next = NULL;
    *(worker->first ? &worker->last->next : &worker->first) = job;
    worker->last = job;
    bk_condvar_wake_all(&worker->changed);
  }
  bk_mutex_unlock(&worker->lock);
  return alive || bk_fail(error, BK_ERROR_MEMORY, "the system refused to start a thread");
}

bool bk_worker_withdraw(bk_worker *worker, bk_job *job) {
  bk_mutex_lock(&worker->lock);
  bk_job *before = NULL;
  bk_job **link = &worker->first;
  for (; *link && *link != job; link = &before->next) before = *link;
  bool was_queued = *link != NULL;
  if (was_queued) *link = job->next;
  if (was_queued && worker->last == job) worker->last = before;
  bk_mutex_unlock(&worker->lock);
  return was_queued;
}

bool bk_worker_cancel(bk_worker *worker) {
  bk_mutex_lock(&worker->lock);
  worker->cancelled = true;
  bool busy = is_busy(worker);
  bk_condvar_wake_all(&worker->changed);
  bk_mutex_unlock(&worker->lock);
  return busy;
}

bool bk_worker_is_idle(bk_worker *worker) {
  bk_mutex_lock(&worker->lock);
  bool idle = !is_busy(worker);
  bk_mutex_unlock(&worker->lock);
  return idle;
}

void bk_worker_drain(bk_worker *worker) {
  bk_mutex_lock(&worker->lock);
  while (is_busy(worker)) bk_condvar_wait(&worker->changed, &worker->lock);
  bk_mutex_unlock(&worker->lock);
}

void bk_worker_destroy(bk_worker *worker) {
  bk_worker_cancel(worker);
  if (worker->joinable) bk_thread_join(worker->thread);
  bk_condvar_destroy(&worker->changed);
  bk_mutex_destroy(&worker->lock);
}
