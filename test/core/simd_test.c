#include "support/differential.h"
#include "support/harness.h"

static bk_device *device;

static void random_programs_agree_with_the_interpreter(void) {
  CHECK_EQUAL(test_random_programs(device, 1500), 0);
}

int main(void) {
  device = test_need(bk_simd_backend.open(0, NULL));
  RUN(random_programs_agree_with_the_interpreter);
  bk_simd_backend.close(device);
  return test_summary();
}
