// Every heap allocation in the core goes through here, so that tests can fail each in turn.
#ifndef BK_BASE_ALLOC_H
#define BK_BASE_ALLOC_H

#include <stdbool.h>
#include <stddef.h>

// Zeroed memory, or NULL. A count of 0 still gives a pointer.
void *bk_alloc(size_t count, size_t size);
// Uninitialised memory at a multiple of `alignment`, a power of two.
void *bk_alloc_aligned(size_t alignment, size_t bytes);
// On failure the old block stays valid.
void *bk_realloc(void *block, size_t count, size_t size);
void bk_free(void *block);

// When set, it is asked before each allocation, and true makes that allocation fail.
void bk_alloc_set_fault_hook(bool (*should_fail)(void));

#endif
