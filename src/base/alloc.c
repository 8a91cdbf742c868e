#include "base/alloc.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

typedef bool (*fault_hook)(void);
static _Atomic(fault_hook) installed_hook;

void bk_alloc_set_fault_hook(bool (*should_fail)(void)) {
  atomic_store(&installed_hook, should_fail);
}

static bool refused(size_t count, size_t size) {
  fault_hook hook = atomic_load_explicit(&installed_hook, memory_order_relaxed);
  return (size && count > PTRDIFF_MAX / size) || (hook && hook());
}

#ifdef _WIN32

// This C library cannot free an aligned block as it does others. So every block lies some way into
// its allocation, just after a pointer to that.
enum { HEADER = 16 };

static void *inside(char *allocation, size_t alignment) {
  if (!allocation) return NULL;
  void **block = (void **)(allocation + alignment - (uintptr_t)allocation % alignment);
  block[-1] = allocation;
  return block;
}

static void *allocation_of(void *block) { return block ? ((void **)block)[-1] : NULL; }

void *bk_alloc(size_t count, size_t size) {
  return refused(count, size) ? NULL : inside(calloc(1, count * size + HEADER), HEADER);
}

void *bk_alloc_aligned(size_t alignment, size_t bytes) {
  if (alignment < HEADER) alignment = HEADER;
  return refused(bytes, 1) ? NULL : inside(malloc(bytes + alignment), alignment);
}

void *bk_realloc(void *block, size_t count, size_t size) {
  if (refused(count, size)) return NULL;
  return inside(realloc(allocation_of(block), count * size + HEADER), HEADER);
}

void bk_free(void *block) { free(allocation_of(block)); }

#else

static size_t at_least_one(size_t bytes) { return bytes ? bytes : 1; }

void *bk_alloc(size_t count, size_t size) {
  return refused(count, size) ? NULL : calloc(1, at_least_one(count * size));
}

void *bk_alloc_aligned(size_t alignment, size_t bytes) {
  void *block = NULL;
  if (refused(bytes, 1) || posix_memalign(&block, alignment, at_least_one(bytes))) return NULL;
  return block;
}

void *bk_realloc(void *block, size_t count, size_t size) {
  return refused(count, size) ? NULL : realloc(block, at_least_one(count * size));
}

void bk_free(void *block) { free(block); }

#endif
