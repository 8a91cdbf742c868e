// The types behind base/os.h.
#ifndef BK_BASE_POSIX_TYPES_H
#define BK_BASE_POSIX_TYPES_H

#include <pthread.h>
#include <signal.h>

typedef pthread_t bk_thread;
typedef pthread_mutex_t bk_mutex;
typedef pthread_cond_t bk_condvar;

#define BK_MUTEX_INITIALISER PTHREAD_MUTEX_INITIALIZER
#define BK_CONDVAR_INITIALISER PTHREAD_COND_INITIALIZER

// Only glibc tells a handler the exit status.
#ifdef __GLIBC__
#define BK_CAN_CUT_EXIT_SHORT 1
#else
#define BK_CAN_CUT_EXIT_SHORT 0
#endif

enum { BK_STANDARD_SIGNALS = 32 };

typedef struct {
  struct sigaction actions[BK_STANDARD_SIGNALS];
  stack_t stack;  // the calling thread's, for handlers
} bk_signals;

#endif
