#ifndef BK_BASE_HASH_H
#define BK_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define BK_HASH_SEED UINT64_C(0xcbf29ce484222325)

// FNV-1a. Keys are always compared in full as well, so a collision costs only time.
static inline uint64_t bk_hash(uint64_t hash, const void *data, size_t size) {
  const unsigned char *bytes = data;
  for (size_t i = 0; i < size; i++) hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
  return hash;
}

#endif
