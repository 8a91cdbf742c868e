// Random programs that have exactly one right answer.
#ifndef BK_TEST_GENERATOR_H
#define BK_TEST_GENERATOR_H

#include "case.h"

typedef struct {
  test_floats floats;  // the widest that the device keeps exactly; some programs are whole anyway
  bool has_f64;        // without it, f64 elements are only converted to and from f32
} test_abilities;

// The same seed and abilities always give the same case. Low seeds are no simpler than high ones.
test_case *test_generate(uint64_t seed, test_abilities abilities);

#endif
