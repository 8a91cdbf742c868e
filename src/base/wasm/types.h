// The types behind the part of base/os.h that WebAssembly has.
#ifndef BK_BASE_WASM_TYPES_H
#define BK_BASE_WASM_TYPES_H

#include <stdatomic.h>

typedef int bk_thread;
typedef atomic_bool bk_mutex;
typedef int bk_condvar;
typedef int bk_signals;

#define BK_MUTEX_INITIALISER false
#define BK_CAN_CUT_EXIT_SHORT 0

#endif
