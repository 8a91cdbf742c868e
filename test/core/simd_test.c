// Generated code against the interpreter.
#include <stdlib.h>

#include "backends/cpu/host.h"
#include "base/alloc.h"
#include "base/text.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/shapes.h"

static bk_backend_device *device;
static test_random sizes = {1};

static int32_t up_to(int32_t most) { return test_between(&sizes, 1, most); }

static void check(test_case *c) {
  CHECK(test_agrees_every_way(device, c));
  test_case_free(c);
}

static void random_programs_agree_with_the_interpreter(void) {
  CHECK_EQUAL(test_random_programs(device, 1000), 0);
}

static void products_agree_in_every_layout(void) {
  static const char *const types[] = {"f32", "f64", "i32"};
  for (int round = 0; round < 36; round++) {
    check(test_product(up_to(70), up_to(40), up_to(90), round % 4, types[round % 3]));
  }
  check(test_product(50, 270, 100, TEST_PLAIN, "f32"));
  // Several columns are staged at once.
  check(test_product(203, 17, 400, TEST_PLAIN, "f64"));
}

static void stencils_agree_at_their_borders(void) {
  for (int round = 0; round < 12; round++) {
    check(test_stencil(up_to(110), up_to(50), up_to(2), round % 4));
  }
  check(test_stencil(37, 35, 8, TEST_GUARDED));
  check(test_stencil(173, 91, 1, TEST_CLAMPED));
  for (int32_t radius = 1; radius <= 3; radius++)
    check(test_stencil(131, 43, radius, TEST_UNGUARDED));
  // Rows so short that they keep their tests.
  check(test_stencil(21, 1600, 1, TEST_GUARDED));
}

static void searches_break_ties_in_order(void) {
  for (int round = 0; round < 48; round++) {
    check(test_row_search(up_to(round < 16 ? 3 : 21), up_to(round % 3 ? 70 : 700), round & 1,
                          round & 2));
  }
}

static const char *const elements[] = {"f32", "f64", "f16", "i32", "i16", "u16", "i8", "u8"};

// Indices start before the buffer and end beyond it, so each is read as a table, a window or a
// gather.
static void scaled_indices_agree(void) {
  static const double scales[] = {0.3, 1.9, 2.2, -0.7, 5.5};
  for (int round = 0; round < 40; round++) {
    double scale = scales[round % 5];
    int32_t length = round % 3 ? 4 * up_to(60) : up_to(33);
    int32_t count = (int32_t)((length + 80) / (scale < 0 ? -scale : scale));
    bk_text text = {0};
    bk_text_format(&text,
                   "input %s; output %s; %%x = thread 0; %%f = to_float.f32 %%x;"
                   "%%k = const.f32 %g; %%u = mul %%f %%k; %%n = to_int %%u; %%c = const %d;"
                   "%%i = add %%n %%c; %%v = load 0 %%i; store 1 %%x %%v",
                   elements[round % 8], elements[round % 8], scale, scale < 0 ? length + 40 : -40);
    char *source = test_need(bk_text_finish(&text));
    check(test_case_parse(source, (int32_t[]){count, 1, 1}, (int32_t[]){length, count}));
    bk_free(source);
  }
}

static void records_of_every_element_agree(void) {
  for (int element = 0; element < BK_ELEMENT_COUNT; element++) {
    for (int32_t size = 2; size <= 5; size++)
      check(test_records(30 + up_to(200), size, elements[element]));
  }
}

static void local_arrays_agree_in_registers_and_in_memory(void) {
  for (int32_t length = 3; length <= 21; length += 6) check(test_median(up_to(100), length));
}

static void division_by_constants_is_exact(void) {
  static const int32_t divisors[] = {3, 7, 10, 641, 1000003, 1 << 30, INT32_MAX, -1, -7, INT32_MIN};
  static const char *const dividends[] = {"%a = load 0 %x",
                                          "%v = load 0 %x; %s = const 1; %a = shr_u %v %s",
                                          "%k = const 37; %a = mul %x %k"};
  enum { COUNT = 1500 };
  for (size_t i = 0; i < 3 * sizeof divisors / sizeof *divisors; i++) {
    bk_text text = {0};
    bk_text_format(&text,
                   "input i32; output i32; output i32; %%x = thread 0; %s; %%d = const %d;"
                   "%%q = quot %%a %%d; store 1 %%x %%q; %%r = rem_u %%a %%d; store 2 %%x %%r",
                   dividends[i % 3], divisors[i / 3]);
    char *source = test_need(bk_text_finish(&text));
    test_case *c =
        test_case_parse(source, (int32_t[]){COUNT, 1, 1}, (int32_t[]){COUNT, COUNT, COUNT});
    uint32_t *data = c->data[0];
    // Errors show just below a multiple of the divisor.
    for (int x = 0; x < COUNT; x++) {
      uint32_t any = (uint32_t)test_any_integer(&sizes);
      data[x] = x % 2 ? any : any - any % (uint32_t)divisors[i / 3] - (uint32_t)x / 2 % 2;
    }
    check(c);
    bk_free(source);
  }
}

// Each iteration hands every value on to its neighbour, in rings of `ring`.
static void check_rotation(int values, int ring) {
  bk_text text = {0};
  bk_text_add(&text, "input i32; output i32; %x = thread 0; %s0 = load 0 %x; %n = const 21\n");
  for (int i = 0; i < values; i++) {
    bk_text_format(&text, "%%c%d = const %d; %%i%d = xor %%s0 %%c%d\n", i, i, i, i);
  }
  bk_text_add(&text, "%l = loop %n");
  for (int i = 0; i < values; i++) bk_text_format(&text, " %%i%d", i);
  for (int i = 0; i < values; i++) bk_text_format(&text, "\n%%v%d = carried %d %%l", i, i);
  bk_text_add(&text, "\nend_loop");
  for (int i = 0; i < values; i++) {
    bk_text_format(&text, " %%v%d", i / ring * ring + (i + 1) % ring);
  }
  for (int i = 0; i < values; i++) bk_text_format(&text, "\n%%r%d = result %d %%l", i, i);
  for (int i = 0; i < values; i++) {
    bk_text_format(&text, "\n%%m%d = mul %%s%d %%n; %%s%d = xor %%m%d %%r%d", i, i, i + 1, i, i);
  }
  bk_text_format(&text, "\nstore 1 %%x %%s%d", values);
  char *source = test_need(bk_text_finish(&text));
  check(test_case_parse(source, (int32_t[]){11, 1, 1}, (int32_t[]){11, 11}));
  bk_free(source);
}

static void carried_values_may_trade_places(void) {
  check_rotation(6, 2);
  check_rotation(40, 8);
  check_rotation(250, 250);
}

static void a_program_that_does_nothing_runs(void) {
  check(test_case_parse("update f32; %x = thread 0", (int32_t[]){1, 1, 1}, (int32_t[]){4}));
}

static void run_all(void) {
  device = test_need(bk_simd_backend.open(0, NULL));
  RUN(random_programs_agree_with_the_interpreter);
  RUN(products_agree_in_every_layout);
  RUN(stencils_agree_at_their_borders);
  RUN(searches_break_ties_in_order);
  RUN(scaled_indices_agree);
  RUN(records_of_every_element_agree);
  RUN(local_arrays_agree_in_registers_and_in_memory);
  RUN(division_by_constants_is_exact);
  RUN(carried_values_may_trade_places);
  RUN(a_program_that_does_nothing_runs);
  bk_simd_backend.close(device);
}

int main(void) {
  run_all();
  if (!getenv("BREAKEVEN_ISA") && bk_host_target(NULL) == &bk_avx512_target) {
    setenv("BREAKEVEN_ISA", "avx2", 1);
    run_all();
  }
  return test_summary();
}
