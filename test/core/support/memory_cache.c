#include "memory_cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "harness.h"

static void *load(const bk_binary_cache *base, const void *key, size_t key_size, size_t *size) {
  const test_memory_cache *cache = (const test_memory_cache *)base;
  if (key_size != cache->key_size || memcmp(key, cache->key, key_size) != 0) return NULL;
  void *copy = bk_alloc(cache->size, 1);
  *size = cache->size;
  return copy ? memcpy(copy, cache->data, cache->size) : NULL;
}

static void store(const bk_binary_cache *base, const void *key, size_t key_size, const void *data,
                  size_t size) {
  test_memory_cache *cache = (test_memory_cache *)base;
  test_memory_cache_free(cache);
  cache->key = memcpy(test_need(malloc(key_size)), key, key_size);
  cache->data = memcpy(test_need(malloc(size)), data, size);
  cache->key_size = key_size;
  cache->size = size;
}

test_memory_cache test_memory_cache_create(void) {
  return (test_memory_cache){.base = {load, store}};
}

void test_memory_cache_free(test_memory_cache *cache) {
  free(cache->key);
  free(cache->data);
  *cache = test_memory_cache_create();
}
