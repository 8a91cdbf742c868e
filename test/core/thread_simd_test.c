// Generated code on many threads.
#include <string.h>

#include "base/alloc.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/shapes.h"

static bk_backend_device *device;

static bool run(const test_case *c, bk_code *code, int threads, bk_stop *stop, bk_error *error) {
  bk_device_view views[3];
  for (int i = 0; i < 3; i++)
    views[i] = (bk_device_view){.host = c->data[i], .length = c->lengths[i]};
  bk_launch launch = {
      {c->size[0], c->size[1], c->size[2]}, views, .cpu_threads = threads, .stop = stop};
  return bk_simd_backend.launch(device, code, &launch, error);
}

static bk_code *compile_for(const test_case *c) {
  test_facts known;
  test_case_facts(c, TEST_KNOWS_ALL, &known);
  return test_need(bk_simd_backend.compile(
      device, &(bk_compile_request){c->ir, &known.facts, NULL, false}, NULL));
}

static void rounding_does_not_depend_on_the_number_of_threads(void) {
  test_case *cases[] = {test_product(101, 301, 77, TEST_PLAIN, "f32"),
                        test_product(1, 203, 1001, TEST_PLAIN, "f32"),
                        test_stencil(151, 97, 2, TEST_CLAMPED)};
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
    test_case *c = cases[i];
    for (int32_t k = 0; k < c->lengths[0]; k++) ((float *)c->data[0])[k] /= 7;
    bk_code *code = compile_for(c);
    size_t bytes = (size_t)c->lengths[2] * sizeof(float);
    void *alone = test_need(bk_alloc(1, bytes));
    CHECK(run(c, code, 1, NULL, NULL));
    memcpy(alone, c->data[2], bytes);
    for (int threads = 2; threads <= 9; threads++) {
      memset(c->data[2], 0xff, bytes);
      CHECK(run(c, code, threads, NULL, NULL));
      CHECK(!memcmp(alone, c->data[2], bytes));
    }
    bk_free(alone);
    bk_simd_backend.free_code(device, code);
    test_case_free(c);
  }
}

static void a_cancelled_launch_says_so(void) {
  test_case *c = test_product(64, 64, 64, TEST_PLAIN, "f32");
  bk_code *code = compile_for(c);
  bk_stop stop = {.requested = true};
  bk_error error = {0};
  CHECK(!run(c, code, 0, &stop, &error));
  CHECK_EQUAL(error.status, BK_ERROR_CANCELLED);
  bk_simd_backend.free_code(device, code);
  test_case_free(c);
}

int main(void) {
  device = test_need(bk_simd_backend.open(0, NULL));
  RUN(rounding_does_not_depend_on_the_number_of_threads);
  RUN(a_cancelled_launch_says_so);
  bk_simd_backend.close(device);
  return test_summary();
}
