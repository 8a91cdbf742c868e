#include "case.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "interpreter.h"
#include "ir_text.h"

int32_t test_any_integer(test_random *random) {
  static const int32_t edges[] = {0,     1,     -1,    2,         31,        32,
                                  33,    127,   128,   255,       256,       -128,
                                  32767, 65535, 65536, -32768,    16777217,  0x40000000,
                                  -31,   46341, 1000,  INT32_MAX, INT32_MIN, INT32_MIN + 1};
  if (test_chance(random, 55)) return test_between(random, -4, 20);
  if (test_chance(random, 60)) return TEST_PICK(random, edges);
  return test_between(random, INT32_MIN, INT32_MAX);
}

static double edge_float(test_random *random) {
  static const double edges[] = {
      0,       0.5,           1,         1.5,      2.5,    0.49999997,  0x1p23,  0x1.fffffep22,
      0x1p24,  0x1.fffffep30, 0x1p31,    0x1p32,   0x1p52, 65504,       65519.9, 65520,
      0x1p-24, 0x1p-25,       0x1.8p-24, 0x1p-14,  2049,   2051,        FLT_MAX, FLT_MIN,
      1e-42,   DBL_MAX,       1e-310,    INFINITY, NAN,    2147483647.5};
  double magnitude = TEST_PICK(random, edges);
  return test_chance(random, 50) ? -magnitude : magnitude;
}

double test_any_float(test_random *random, bk_type type, test_floats floats) {
  if (floats == TEST_FLOATS_WHOLE || test_chance(random, 30)) {
    return test_between(random, -TEST_WHOLE_LIMIT, TEST_WHOLE_LIMIT);
  }
  double value = ldexp((double)(int64_t)test_random_bits(random), -63);
  value = test_chance(random, 15) ? edge_float(random) : ldexp(value, test_between(random, -3, 9));
  if (floats == TEST_FLOATS_GPU && fabs(value) < 1e-30) return 0;
  return type == BK_F32 ? (float)value : value;
}

void test_case_fill(test_case *c) {
  test_random random = {~c->seed};
  for (uint32_t b = 0; b < bk_ir_bound_buffers(c->ir); b++) {
    bk_element element = c->ir->buffers[b].element;
    bk_type type = bk_element_type(element);
    bool small = c->floats == TEST_FLOATS_WHOLE;
    c->data[b] = test_need(calloc((size_t)c->lengths[b] + 1, bk_element_size(element)));
    for (int32_t i = 0; i < c->lengths[b]; i++) {
      double value = type == BK_I32 && !small ? test_any_integer(&random)
                                              : test_any_float(&random, type, c->floats);
      test_element_write(element, c->data[b], (size_t)i, value);
    }
  }
}

test_case *test_case_parse(const char *text, const int32_t size[3], const int32_t *lengths) {
  test_case *c = test_need(calloc(1, sizeof *c));
  c->ir = test_parse(text);
  memcpy(c->size, size, sizeof c->size);
  for (uint32_t b = 0; b < bk_ir_bound_buffers(c->ir); b++) c->lengths[b] = lengths[b];
  test_random random = {0};
  for (uint32_t p = 0; p < c->ir->param_count; p++) {
    int32_t value = test_between(&random, 1, TEST_WHOLE_LIMIT);
    if (c->ir->param_types[p] == BK_I32) c->params[p].i32 = value;
    if (c->ir->param_types[p] == BK_F32) c->params[p].f32 = (float)value;
    if (c->ir->param_types[p] == BK_F64) c->params[p].f64 = value;
  }
  test_case_fill(c);
  return c;
}

void test_case_free(test_case *c) {
  for (uint32_t b = 0; b < BK_MAX_BUFFERS; b++) free(c->data[b]);
  bk_ir_free(c->ir);
  free(c);
}
