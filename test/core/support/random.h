// Seeded random numbers that are the same on every platform.
#ifndef BK_TEST_RANDOM_H
#define BK_TEST_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t state;  // any seed
} test_random;

// SplitMix64.
static inline uint64_t test_random_bits(test_random *random) {
  uint64_t z = random->state += 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

// Both ends are included.
static inline int32_t test_between(test_random *random, int32_t low, int32_t high) {
  return (int32_t)(low + (int64_t)(test_random_bits(random) % (uint64_t)((int64_t)high - low + 1)));
}

static inline bool test_chance(test_random *random, int32_t percent) {
  return test_between(random, 0, 99) < percent;
}

#define TEST_COUNT(array) (sizeof(array) / sizeof *(array))
#define TEST_PICK(random, array) ((array)[test_random_bits(random) % TEST_COUNT(array)])

#endif
