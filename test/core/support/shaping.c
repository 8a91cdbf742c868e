#include "shaping.h"

#include <stdio.h>

#include "compiler/ir/validate.h"
#include "compiler/pipeline.h"
#include "compiler/targets.h"
#include "harness.h"

const bk_gpu_limits test_large_gpu = {1024, {1024, 1024, 64}, 49152, 132, 64, .has_vectors = true};

bk_gpu_kernel test_shape(const bk_ir *ir, const bk_facts *facts, const bk_gpu_limits *limits) {
  bk_gpu_kernel kernel;
  bk_error error = {0};
  bk_source source = {ir, .facts = facts};
  if (!CHECK(
          bk_compile_for_gpu(&source, limits, &bk_find_target("opencl")->shader, &kernel, &error) &&
          bk_ir_validate(kernel.ir, BK_IR_INTERNAL, &error))) {
    printf("%s\n", error.message);
  }
  test_need(kernel.ir);
  return kernel;
}

static bk_gpu_kernel shape_knowing(const test_case *c, unsigned knows,
                                   const bk_gpu_limits *limits) {
  test_facts known;
  test_case_facts(c, knows, &known);
  return test_shape(c->ir, &known.facts, limits);
}

bk_gpu_kernel test_shape_case(const test_case *c, const bk_gpu_limits *limits) {
  return shape_knowing(c, TEST_KNOWS_ALL, limits);
}

void test_random_shapes(bk_backend_device *device, bool (*is_wanted)(const bk_gpu_kernel *kernel),
                        int64_t count) {
  int64_t left = test_setting("TEST_PROGRAMS", count);
  for (uint64_t seed = (uint64_t)test_setting("TEST_SEED", 1); left > 0; seed++) {
    test_case *c = test_generate(seed, test_abilities_of(device));
    test_options options = test_options_for(seed);
    options.plain = false;
    bk_gpu_kernel kernel = shape_knowing(c, options.knows, &((bk_gpu *)device)->limits);
    if (is_wanted(&kernel)) {
      if (test_setting("TEST_VERBOSE", 0)) printf("# TEST_SEED=%llu\n", (unsigned long long)seed);
      (void)fflush(stdout);
      left = CHECK(test_agrees(device, c, options)) ? left - 1 : 0;
    }
    bk_gpu_kernel_free(&kernel);
    test_case_free(c);
  }
}
