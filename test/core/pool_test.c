#include "backends/cpu/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "support/harness.h"

enum { WORKERS = 5, ITEMS = 64 };

typedef struct {
  atomic_int next;
  int items[ITEMS];
  int visits[WORKERS];
} counting_job;

static void count_items(void *context, int worker) {
  counting_job *job = context;
  job->visits[worker]++;
  for (int item = job->next++; item < ITEMS; item = job->next++) job->items[item]++;
}

static void *run_jobs(void *wrong) {
  for (int round = 0; round < 2000; round++) {
    counting_job job = {0};
    int workers = 1 + round % WORKERS;
    if (!bk_pool_run(workers, count_items, &job)) count_items(&job, 0);
    for (int item = 0; item < ITEMS; item++) *(int *)wrong += job.items[item] != 1;
    for (int worker = 0; worker < WORKERS; worker++)
      *(int *)wrong += job.visits[worker] > (worker < workers);
  }
  return NULL;
}

static void concurrent_callers_each_get_their_work_done_once(void) {
  pthread_t callers[3];
  int wrong[3] = {0};
  for (int i = 0; i < 3; i++) REQUIRE(!pthread_create(&callers[i], NULL, run_jobs, &wrong[i]));
  for (int i = 0; i < 3; i++) {
    pthread_join(callers[i], NULL);
    CHECK_EQUAL(wrong[i], 0);
  }
}

// A worker that is never woken would make this hang.
static void wait_for_all(void *context, int worker) {
  (void)worker;
  atomic_int *arrived = context;
  ++*arrived;
  while (*arrived < WORKERS) sched_yield();
}

static void sleeping_workers_are_woken(void) {
  for (long round = 0; round < 40; round++) {
    atomic_int arrived = 0;
    bk_pool_run(WORKERS, wait_for_all, &arrived);
    CHECK_EQUAL(arrived, WORKERS);
    nanosleep(&(struct timespec){.tv_nsec = round * round * 2000}, NULL);
  }
}

int main(void) {
  RUN(concurrent_callers_each_get_their_work_done_once);
  RUN(sleeping_workers_are_woken);
  return test_summary();
}
