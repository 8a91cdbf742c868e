// Work that runs on another thread. Each context has three lanes, for short, middling and long
// work, so that a short call does not wait behind a long one. A lane runs its work in order, and
// work only ever waits for what was submitted before it, so lanes cannot wait for each other for
// ever.
#ifndef BK_RUNTIME_LAUNCH_QUEUE_H
#define BK_RUNTIME_LAUNCH_QUEUE_H

#include "base/stop.h"
#include "compiler/analysis/work.h"
#include "runtime/memory/storage.h"

// The first member of a block from bk_alloc, which is freed once it has ended.
typedef struct bk_submission {
  // Called exactly once, with the lock held, and lets go of what the work holds. If `stop` has been
  // requested already, that may be out of turn, and it must do nothing else.
  bool (*run)(struct bk_submission *self, bk_report *report, bk_failure *failure);
  bk_completion done;
  void *user;
  int lane;

  bk_stop stop;
  bk_job job;
  bk_env *env;
  bk_worker *worker;
  bk_link link;  // in its env
} bk_submission;

// The lane for work that should take this long.
int bk_lane_for(double seconds);
// The same or, if that would only wait for work in a slower one to write `input`, that one.
int bk_lane_after(int lane, const bk_storage *input);
// What work takes that has never been timed, on the high side.
double bk_untimed_seconds(const bk_work *work, double threads);

// False if there is no thread for it. Otherwise it starts once the lock is let go.
bool bk_submit(bk_context *context, bk_submission *submission, bk_error *error);

#endif
