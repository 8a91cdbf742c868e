// A queue of jobs, run in order on a thread that exists only while there is work.
#ifndef BK_RUNTIME_WORKER_H
#define BK_RUNTIME_WORKER_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/os.h"

typedef struct bk_job {
  // Called exactly once, even after cancellation, so that the job can free itself.
  void (*run)(struct bk_job *job);
  struct bk_job *next;
} bk_job;

typedef struct {
  void (*on_idle)(void *user);  // optional; called on its thread, a second after the last job
  void *user;
  bk_mutex lock;
  bk_condvar changed;
  bk_thread thread;
  bk_job *first, *last;
  bool joinable, alive, is_running;
  atomic_bool cancelled;  // jobs look at this, and cut themselves short
} bk_worker;

void bk_worker_init(bk_worker *worker);
// False when no thread could be started. The job is then not run.
bool bk_worker_submit(bk_worker *worker, bk_job *job, bk_error *error);
// False if the job has started. Otherwise it is the caller's to run.
bool bk_worker_withdraw(bk_worker *worker, bk_job *job);
// Does not wait. True if a job is queued or running.
bool bk_worker_cancel(bk_worker *worker);
bool bk_worker_is_idle(bk_worker *worker);
void bk_worker_drain(bk_worker *worker);
// Cancels and waits. Not to be called from a job.
void bk_worker_destroy(bk_worker *worker);

#endif
