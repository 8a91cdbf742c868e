// Compares any backend with the interpreter, element by element.
#ifndef BK_TEST_DIFFERENTIAL_H
#define BK_TEST_DIFFERENTIAL_H

#include "generator.h"

// What the backend is told of the launch when it compiles.
enum {
  TEST_KNOWS_SIZE = 1,
  TEST_KNOWS_LENGTHS = 2,
  TEST_KNOWS_PARAMS = 4,
  TEST_KNOWS_ALL = 7,
  TEST_KNOWS_SOME = 8,  // with the others: forgets a few entries
};

typedef struct {
  unsigned knows;
  bool plain;
  bool aligned;  // a device's views start at multiples of 16 bytes
  bool silent;   // do not print a mismatch: for tests that expect one
  int cpu_threads;
  const bk_binary_cache *cache;
} test_options;

typedef struct {
  bk_facts facts;
  int64_t lengths[BK_MAX_BUFFERS], params[BK_MAX_PARAMS];
} test_facts;

void test_case_facts(const test_case *c, unsigned knows, test_facts *known);

typedef enum { TEST_AGREES, TEST_DIFFERS, TEST_REFUSED } test_outcome;

// Compiles and launches the case once. Inputs and whatever surrounds a buffer must stay as they
// were: host arrays touch guard pages, and a device's lie at odd offsets, some in one allocation.
// TEST_REFUSED is a failed call of the backend's, described in `error`; a mismatch is printed.
test_outcome test_compare(bk_backend_device *device, const test_case *c, test_options options,
                          bk_error *error);

// The same, printing a refusal too.
bool test_agrees(bk_backend_device *device, const test_case *c, test_options options);

// With and without facts, and plain.
bool test_agrees_every_way(bk_backend_device *device, const test_case *c);

// The options that a random case is run with.
test_options test_options_for(uint64_t seed);
test_abilities test_abilities_of(const bk_backend_device *device);

// Runs `count` random programs and gives how many failed, stopping at the third. In the
// environment, TEST_SEED is the first seed, TEST_PROGRAMS replaces `count`, and TEST_VERBOSE=1
// prints each seed before it runs (2: the program too), which finds one that crashes.
int test_random_programs(bk_backend_device *device, int64_t count);

// A host backend that is the interpreter itself, to be wrapped by tests.
extern const bk_backend test_interpreter_backend;

#endif
