// What launching needs of base/os.h, and of the C library, whose own is not made for shared memory.
#include "base/os.h"

#include <math.h>

#include "base/alloc.h"

enum { PAGE_BYTES = 1 << 16 };

// A page's main thread may not sleep.
void bk_mutex_lock(bk_mutex *mutex) {
  while (atomic_exchange(mutex, true)) continue;
}

void bk_mutex_unlock(bk_mutex *mutex) { *mutex = false; }

bool bk_is_this_thread(bk_thread thread) {
  (void)thread;
  return false;
}

// Launches run one at a time and each asks for one block, so they share it. It comes from the
// memory's end, which any thread may move, and not from the allocator in lib/engines/wasm/heap.js.
void *bk_alloc_aligned(size_t alignment, size_t bytes) {
  (void)alignment;
  static size_t first_page = 0;
  static size_t pages = 0;
  size_t needed = bytes / PAGE_BYTES + 1;
  if (needed > pages) {
    if (needed < 2 * pages) needed = 2 * pages;
    size_t grown = __builtin_wasm_memory_grow(0, needed);
    if (grown == SIZE_MAX) return NULL;
    first_page = grown;
    pages = needed;
  }
  return (void *)(first_page * PAGE_BYTES);  // NOLINT(performance-no-int-to-ptr)
}

void bk_free(void *block) { (void)block; }

// JavaScript words the message.
bool bk_fail(bk_error *error, bk_status status, const char *format, ...) {
  (void)format;
  error->status = status;
  return false;
}

bool bk_fail_memory(bk_error *error) { return bk_fail(error, BK_ERROR_MEMORY, "no memory"); }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
double fmin(double a, double b) { return a < b || b != b ? a : b; }
double fmax(double a, double b) { return a > b || b != b ? a : b; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
