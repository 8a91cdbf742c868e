// A bk_binary_cache that remembers the last binary it was given.
#ifndef BK_TEST_MEMORY_CACHE_H
#define BK_TEST_MEMORY_CACHE_H

#include "backends/backend.h"

typedef struct {
  bk_binary_cache base;
  void *key, *data;
  size_t key_size, size;
} test_memory_cache;

test_memory_cache test_memory_cache_create(void);
void test_memory_cache_free(test_memory_cache *cache);

#endif
