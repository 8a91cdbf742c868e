#include "runtime/launch/queue.h"

#include <math.h>

#include "base/alloc.h"

static const double LANE_SECONDS[BK_LANES - 1] = {0.01, 0.3};
static const double SLOW_OPERATION_SECONDS = 1e-10;  // on one core, in double

int bk_lane_for(double seconds) {
  int lane = 0;
  while (lane < BK_LANES - 1 && seconds > LANE_SECONDS[lane]) lane++;
  return lane;
}

int bk_lane_after(int lane, const bk_storage *input) {
  return input && input->pending && input->pending_lane > lane ? input->pending_lane : lane;
}

double bk_untimed_seconds(const bk_work *work, double threads) {
  return fmax(work->operations, work->iterations) * fmax(threads, 8) * SLOW_OPERATION_SECONDS;
}

static bk_worker *worker_for(bk_context *context, int lane) {
  bk_env *env = context->env;
  // A GPU runs one launch at a time, so its contexts share one lane.
  if (!context->home->is_host) {
    return &env->workers[context->home->id / BK_DEVICES_PER_BACKEND % BK_QUEUES * BK_LANES];
  }
  if (!context->lanes)
    context->lanes = &env->workers[env->queues_assigned++ % BK_QUEUES * BK_LANES];
  return &context->lanes[lane];
}

static void run(bk_job *job) {
  bk_submission *submission = BK_CONTAINER(job, bk_submission, job);
  bk_env *env = submission->env;
  bk_report report = {0};
  bk_failure failure = {0};
  bk_env_lock(env);
  bool succeeded = submission->run(submission, &report, &failure);
  bk_list_remove(&submission->link);
  bk_condvar_wake_all(&env->completed);
  bk_env_unlock(env);
  submission->done(submission->user, &report, succeeded ? NULL : &failure);
  bk_free(submission);
}

bool bk_submit(bk_context *context, bk_submission *submission, bk_error *error) {
  submission->env = context->env;
  submission->job.run = run;
  submission->worker = worker_for(context, submission->lane);
  if (!bk_worker_submit(submission->worker, &submission->job, error)) return false;
  bk_list_init(&submission->link);
  bk_list_move_to_front(&context->env->submissions, &submission->link);
  return true;
}

void bk_env_stop(bk_env *env, const void *user) {
  bk_submission *withdrawn = NULL;
  bk_env_lock(env);
  for (bk_link *link = env->submissions.previous; link != &env->submissions;
       link = link->previous) {
    bk_submission *submission = BK_CONTAINER(link, bk_submission, link);
    if (submission->user != user) continue;
    bk_stop_request(&submission->stop);
    if (bk_worker_withdraw(submission->worker, &submission->job)) withdrawn = submission;
    break;
  }
  bk_env_unlock(env);
  if (withdrawn) run(&withdrawn->job);
}

void bk_env_cancel(bk_env *env) {
  bk_env_lock(env);
  for (bk_link *link = env->submissions.next; link != &env->submissions; link = link->next) {
    bk_stop_request(&BK_CONTAINER(link, bk_submission, link)->stop);
  }
  bk_env_unlock(env);
  for (size_t i = 0; i < BK_WORKERS; i++) bk_worker_drain(&env->workers[i]);
}
