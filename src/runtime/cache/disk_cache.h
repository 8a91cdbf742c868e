// Small files in the user's cache folder. Whatever goes wrong there is a miss and nothing more.
#ifndef BK_RUNTIME_CACHE_DISK_CACHE_H
#define BK_RUNTIME_CACHE_DISK_CACHE_H

#include "backends/backend.h"

enum { BK_PATH_SIZE = 1024 };

typedef struct {
  bk_binary_cache binaries;  // `load` and `store`, for backends and the runtime alike
  char folder[BK_PATH_SIZE];
  uint64_t max_bytes;
  size_t max_files;
} bk_disk_cache;

// With no folder, nothing is stored and every load misses.
void bk_disk_cache_init(bk_disk_cache *cache, const char *folder);

static inline bool bk_disk_cache_enabled(const bk_disk_cache *cache) { return cache->folder[0]; }

// For a record of known size under a key that is text.
bool bk_disk_cache_get(const bk_disk_cache *cache, const char *key, void *record, size_t size);
void bk_disk_cache_put(const bk_disk_cache *cache, const char *key, const void *record,
                       size_t size);

#endif
