#include <math.h>
#include <process.h>
#include <windows.h>

#include "base/alloc.h"
#include "base/os.h"

double bk_now(void) {
  LARGE_INTEGER ticks;
  LARGE_INTEGER per_second;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&per_second);
  return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

static DWORD milliseconds(double seconds) { return (DWORD)ceil(seconds * 1e3); }

// `Sleep` rounds up to a tick of 16 ms. Windows 10 has a timer that does not.
void bk_sleep(double seconds) {
  enum { HIGH_RESOLUTION = 2 };
  HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
  LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)(seconds * 1e7)};
  if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE)) {
    WaitForSingleObject(timer, INFINITE);
  } else {
    Sleep(milliseconds(seconds));
  }
  if (timer) CloseHandle(timer);
}

void bk_yield(void) { SwitchToThread(); }

typedef struct {
  void *(*run)(void *);
  void *argument;
} closure;

static unsigned run_closure(void *allocated) {
  closure start = *(closure *)allocated;
  bk_free(allocated);
  start.run(start.argument);
  return 0;
}

bool bk_thread_start(bk_thread *thread, size_t stack_bytes, void *(*run)(void *), void *argument) {
  closure *start = bk_alloc(1, sizeof *start);
  if (!start) return false;
  *start = (closure){run, argument};
  thread->handle = (HANDLE)_beginthreadex(NULL, (unsigned)stack_bytes, run_closure, start,
                                          STACK_SIZE_PARAM_IS_A_RESERVATION, &thread->id);
  if (!thread->handle) bk_free(start);
  return thread->handle;
}

bool bk_daemon_start(size_t stack_bytes, void *(*run)(void *)) {
  bk_thread thread;
  return bk_thread_start(&thread, stack_bytes, run, NULL) && CloseHandle(thread.handle);
}

void bk_thread_join(bk_thread thread) {
  WaitForSingleObject(thread.handle, INFINITE);
  CloseHandle(thread.handle);
}

bk_thread bk_this_thread(void) { return (bk_thread){NULL, GetCurrentThreadId()}; }
bool bk_is_this_thread(bk_thread thread) { return thread.id == GetCurrentThreadId(); }

static SRWLOCK *lock_of(bk_mutex *mutex) { return (SRWLOCK *)&mutex->lock; }

static void set_owner(bk_mutex *mutex, uint32_t owner, uint32_t depth) {
  __atomic_store_n(&mutex->owner, owner, __ATOMIC_RELAXED);
  mutex->depth = depth;
}

static bool reenters(bk_mutex *mutex) {
  return mutex->is_recursive &&
         __atomic_load_n(&mutex->owner, __ATOMIC_RELAXED) == GetCurrentThreadId() && ++mutex->depth;
}

void bk_mutex_init(bk_mutex *mutex) { *mutex = (bk_mutex){0}; }
void bk_mutex_init_recursive(bk_mutex *mutex) { *mutex = (bk_mutex){.is_recursive = true}; }
void bk_mutex_destroy(bk_mutex *mutex) { (void)mutex; }

void bk_mutex_lock(bk_mutex *mutex) {
  if (reenters(mutex)) return;
  AcquireSRWLockExclusive(lock_of(mutex));
  set_owner(mutex, GetCurrentThreadId(), 1);
}

bool bk_mutex_try_lock(bk_mutex *mutex) {
  if (reenters(mutex)) return true;
  if (!TryAcquireSRWLockExclusive(lock_of(mutex))) return false;
  set_owner(mutex, GetCurrentThreadId(), 1);
  return true;
}

void bk_mutex_unlock(bk_mutex *mutex) {
  if (--mutex->depth) return;
  set_owner(mutex, 0, 0);
  ReleaseSRWLockExclusive(lock_of(mutex));
}

static CONDITION_VARIABLE *variable_of(bk_condvar *condvar) {
  return (CONDITION_VARIABLE *)&condvar->variable;
}

void bk_condvar_init(bk_condvar *condvar) { *condvar = (bk_condvar){0}; }
void bk_condvar_destroy(bk_condvar *condvar) { (void)condvar; }
void bk_condvar_wake_one(bk_condvar *condvar) { WakeConditionVariable(variable_of(condvar)); }
void bk_condvar_wake_all(bk_condvar *condvar) { WakeAllConditionVariable(variable_of(condvar)); }

static bool wait_at_most(bk_condvar *condvar, bk_mutex *mutex, DWORD limit) {
  uint32_t depth = mutex->depth;
  set_owner(mutex, 0, 0);
  bool woken = SleepConditionVariableSRW(variable_of(condvar), lock_of(mutex), limit, 0);
  set_owner(mutex, GetCurrentThreadId(), depth);
  return woken;
}

void bk_condvar_wait(bk_condvar *condvar, bk_mutex *mutex) {
  wait_at_most(condvar, mutex, INFINITE);
}

bool bk_condvar_wait_for(bk_condvar *condvar, bk_mutex *mutex, double seconds) {
  return wait_at_most(condvar, mutex, milliseconds(seconds));
}
