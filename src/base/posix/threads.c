#include <sched.h>
#include <time.h>

#include "base/os.h"

double bk_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void bk_sleep(double seconds) {
  time_t whole = (time_t)seconds;
  nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

void bk_yield(void) { sched_yield(); }

bool bk_thread_start(bk_thread *thread, size_t stack_bytes, void *(*run)(void *), void *argument) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes)) return false;
  pthread_attr_setstacksize(&attributes, stack_bytes);
  bool started = !pthread_create(thread, &attributes, run, argument);
  pthread_attr_destroy(&attributes);
  return started;
}

bool bk_daemon_start(size_t stack_bytes, void *(*run)(void *)) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bk_thread thread;
  bool started = bk_thread_start(&thread, stack_bytes, run, NULL);
  if (started) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return started;
}

void bk_thread_join(bk_thread thread) { pthread_join(thread, NULL); }
bk_thread bk_this_thread(void) { return pthread_self(); }
bool bk_is_this_thread(bk_thread thread) { return pthread_equal(pthread_self(), thread); }

void bk_mutex_init_recursive(bk_mutex *mutex) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(mutex, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

void bk_mutex_init(bk_mutex *mutex) { pthread_mutex_init(mutex, NULL); }
void bk_mutex_destroy(bk_mutex *mutex) { pthread_mutex_destroy(mutex); }
void bk_mutex_lock(bk_mutex *mutex) { pthread_mutex_lock(mutex); }
bool bk_mutex_try_lock(bk_mutex *mutex) { return !pthread_mutex_trylock(mutex); }
void bk_mutex_unlock(bk_mutex *mutex) { pthread_mutex_unlock(mutex); }

void bk_condvar_init(bk_condvar *condvar) { pthread_cond_init(condvar, NULL); }
void bk_condvar_destroy(bk_condvar *condvar) { pthread_cond_destroy(condvar); }
void bk_condvar_wake_one(bk_condvar *condvar) { pthread_cond_signal(condvar); }
void bk_condvar_wake_all(bk_condvar *condvar) { pthread_cond_broadcast(condvar); }

void bk_condvar_wait(bk_condvar *condvar, bk_mutex *mutex) { pthread_cond_wait(condvar, mutex); }

bool bk_condvar_wait_for(bk_condvar *condvar, bk_mutex *mutex, double seconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  int64_t nanoseconds = deadline.tv_nsec + (int64_t)(seconds * 1e9);
  deadline.tv_sec += nanoseconds / 1000000000;
  deadline.tv_nsec = nanoseconds % 1000000000;
  return !pthread_cond_timedwait(condvar, mutex, &deadline);
}
