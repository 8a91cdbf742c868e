// The types behind base/os.h, without <windows.h> and its macros.
#ifndef BK_BASE_WINDOWS_TYPES_H
#define BK_BASE_WINDOWS_TYPES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  void *handle;
  uint32_t id;
} bk_thread;

typedef struct {
  void *lock;      // an SRWLOCK
  uint32_t owner;  // a thread's id, or 0
  uint32_t depth;
  bool is_recursive;
} bk_mutex;

typedef struct {
  void *variable;  // a CONDITION_VARIABLE
} bk_condvar;

#define BK_MUTEX_INITIALISER \
  { 0 }
#define BK_CONDVAR_INITIALISER \
  { 0 }
#define BK_CAN_CUT_EXIT_SHORT 0

typedef int bk_signals;

#endif
