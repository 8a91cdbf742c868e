// A request that running work should end early.
#ifndef BK_BASE_STOP_H
#define BK_BASE_STOP_H

#include <stdatomic.h>

#include "base/os.h"

// All zeros is one that has not been requested.
typedef struct {
  atomic_bool requested;
  void (*interrupt)(void *target);
  void *target;
  // Optional, for a caller that cannot make the request itself. Only `thread` may ask it.
  bool (*is_abandoned)(void *user);
  void *user;
  bk_thread thread;
} bk_stop;

// Any thread may call this.
void bk_stop_request(bk_stop *stop);
// Until it is set to NULL again, a request also calls `interrupt`, on the thread that makes it.
void bk_stop_on_request(bk_stop *stop, void (*interrupt)(void *target), void *target);

// Whether the work should end. `stop` may be NULL.
static inline bool bk_is_stopped(bk_stop *stop) {
  if (!stop || stop->requested) return stop;
  if (!stop->is_abandoned || !bk_is_this_thread(stop->thread) || !stop->is_abandoned(stop->user)) {
    return false;
  }
  bk_stop_request(stop);
  return true;
}

static inline bool bk_fail_stopped(bk_error *error) {
  return bk_fail(error, BK_ERROR_CANCELLED, "the call was cancelled");
}

// Runs `job` on another thread, while this one waits for it and keeps asking `is_abandoned`.
void bk_supervise(bk_stop *stop, void (*job)(void *), void *argument);

#endif
