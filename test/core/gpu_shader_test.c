// That generated shaders keep the IR's meaning, above all where their languages do not promise it.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/gpu.h"
#include "base/alloc.h"
#include "base/text.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/interpreter.h"
#include "support/ir_text.h"
#include "support/shim.h"

enum { CELLS = 3001 };

static test_case *row_case(const char *text, int32_t cells) {
  int32_t lengths[BK_MAX_BUFFERS];
  for (int b = 0; b < BK_MAX_BUFFERS; b++) lengths[b] = cells;
  return test_case_parse(text, (int32_t[]){cells, 1, 1}, lengths);
}

static test_case *finished_case(bk_text *text, int32_t cells) {
  char *source = test_need(bk_text_finish(text));
  test_case *c = row_case(source, cells);
  bk_free(source);
  return c;
}

static void use_edge_values(test_case *c) {
  for (uint32_t b = 0; b < bk_ir_bound_buffers(c->ir); b++) free(c->data[b]);
  c->floats = TEST_FLOATS_GPU;
  c->ir->reproducible = true;
  test_case_fill(c);
}

static void check_case(bk_backend_device *device, test_case *c) {
  CHECK(test_agrees(device, c, (test_options){.plain = true}));
  test_case_free(c);
}

// One output for each integer operation, on three inputs.
static test_case *integer_operations(void) {
  bk_text text = {0};
  bk_text_add(&text,
              "input i32; input i32; input i32; %x = thread 0\n"
              "%a = load 0 %x; %b = load 1 %x; %c = load 2 %x\n");
  for (int op = 0, output = 3; op < BK_OP_FIRST_INTERNAL; op++) {
    bk_op_kind kind = bk_ops[op].kind;
    if (kind != BK_KIND_NUMBER && kind != BK_KIND_INTEGER && kind != BK_KIND_LOGIC) continue;
    bk_text_format(&text, "output i32; %%r = %s %.*s; store %d %%x %%r\n", bk_ops[op].name,
                   3 * bk_ops[op].operands, "%a %b %c ", output++);
  }
  test_case *c = finished_case(&text, CELLS);
  use_edge_values(c);
  return c;
}

static void integer_edges_are_exact(bk_backend_device *device) {
  check_case(device, integer_operations());
}

static void constant_operands_change_nothing(bk_backend_device *device) {
  static const int32_t constants[] = {0, 1, 16, 65536, -1, INT32_MIN};
  static const char *const ops[] = {"mul_high_u", "quot", "rem", "quot_u", "rem_u", "shr"};
  bk_text text = {0};
  bk_text_add(
      &text, "input i32; output i32; %x = thread 0; %a = load 0 %x; %h = const 0; %m = const 31\n");
  for (size_t i = 0; i < TEST_COUNT(constants) * TEST_COUNT(ops); i++) {
    bk_text_format(&text,
                   "%%k = const %d; %%r = %s %%a %%k; %%h = mul %%h %%m; %%h = add %%h %%r\n",
                   constants[i / TEST_COUNT(ops)], ops[i % TEST_COUNT(ops)]);
  }
  bk_text_add(&text, "store 1 %x %h");
  test_case *c = finished_case(&text, CELLS);
  use_edge_values(c);
  check_case(device, c);
}

static void a_wrong_opcode_is_noticed(bk_backend_device *device) {
  test_case *c = integer_operations();
  test_shim.from = "UINT(max(";
  test_shim.to = "UINT(min(";
  CHECK_EQUAL(test_compare(device, c, (test_options){.silent = true}, NULL), TEST_DIFFERS);
  test_case_free(c);
}

// What a compiler that takes floats for real numbers would simplify.
static void floats_are_not_regrouped(bk_backend_device *device) {
  test_case *c = row_case(
      "input f32; input f32; output f32; output f32; output f32; output f32; output f32\n"
      "output i32; output f32; %x = thread 0; %a = load 0 %x; %b = load 1 %x\n"
      "%magic = const.f32 12582912; %zero = const.f32 0; %nan = const.f32 nan\n"
      "%up = add %a %magic; %rounded = sub %up %magic; store 2 %x %rounded\n"
      "%none = sub %a %a; %nothing = mul %b %zero; %both = add %none %nothing; store 3 %x %both\n"
      "%less = lt %a %b; %not_less = not %less; %pick = select %not_less %a %b; store 4 %x %pick\n"
      "%least = min %a %b; store 5 %x %least\n"
      "%sum = add %a %b; %lost = sub %sum %a; %error = sub %b %lost; store 6 %x %error\n"
      "%whole = to_int %a; store 7 %x %whole\n"
      "%same = eq %a %a; %kept = select %same %nan %b; store 8 %x %kept\n"
      "output f32; %huge = div %a %zero; store 9 %x %huge",
      CELLS);
  use_edge_values(c);
  check_case(device, c);
}

static void whole_quotients_and_roots_are_exact(bk_backend_device *device) {
  test_case *c = row_case(
      "input f32; input f32; input f32; output f32; output f32; %x = thread 0\n"
      "%a = load 0 %x; %b = load 1 %x; %c = load 2 %x\n"
      "%q = div %a %b; store 3 %x %q; %r = sqrt %c; store 4 %x %r",
      CELLS);
  static const float edges[][3] = {{1, 0, -1},
                                   {-1, 0, INFINITY},
                                   {0, 0, NAN},
                                   {1, INFINITY, 0},
                                   {INFINITY, 2, -INFINITY},
                                   {0x1.8p127F, 0x1.8p126F, 0x1p126F},
                                   {0x1p127F, 0x1p127F, 1}};
  test_random random = {3};
  for (size_t i = 0; i < CELLS; i++) {
    int bits = test_between(&random, 0, 24);
    float quotient = ldexpf((float)test_between(&random, -(1 << bits), 1 << bits), i % 4 ? 0 : 30);
    float divisor = (float)test_between(&random, 1, 1 << (24 - bits));
    float root = (float)test_between(&random, 0, 4095);
    float values[] = {quotient * divisor, divisor, root * root};
    for (int b = 0; b < 3; b++)
      ((float *)c->data[b])[i] = i < TEST_COUNT(edges) ? edges[i][b] : values[b];
  }
  check_case(device, c);
}

// Every half, every other element type, and doubles that are only converted.
static void elements_convert_exactly(bk_backend_device *device) {
  enum { HALVES = 1 << 16 };
  test_case *c = row_case(
      "input f16; input f32; input f64; input i8; input u16; input i32\n"
      "output f32; output f16; output f32; output f64; output i16; update u8; output f64\n"
      "%x = thread 0; %h = load 0 %x; store 6 %x %h; %f = load 1 %x; store 7 %x %f\n"
      "%d = load 2 %x; %narrow = to_float.f32 %d; store 8 %x %narrow\n"
      "%wide = to_float.f64 %f; store 9 %x %wide\n"
      "%b = load 3 %x; store 10 %x %b; %s = load 4 %x; %old = load 11 %x; %t = add %s %old\n"
      "store 11 %x %t; %i = load 5 %x; %exact = to_float.f64 %i; store 12 %x %exact",
      HALVES);
  use_edge_values(c);
  for (size_t i = 0; i < HALVES; i++) {
    ((uint16_t *)c->data[0])[i] = (uint16_t)i;
    if (i % 3 == 1 && i % 0x8000 < 0x7c00) {  // halfway between two halves
      ((float *)c->data[1])[i] = (float)(test_element_read(BK_ELEMENT_F16, c->data[0], i) +
                                         test_element_read(BK_ELEMENT_F16, c->data[0], i - 1)) /
                                 2;
    }
  }
  check_case(device, c);
}

static test_outcome outcome_of(bk_backend_device *device, test_case *c, bk_error *error) {
  test_outcome outcome = test_compare(device, c, (test_options){0}, error);
  test_case_free(c);
  return outcome;
}

static void double_arithmetic_needs_f64(bk_backend_device *device) {
  bk_error error = {0};
  test_case *c =
      row_case("update f64; %x = thread 0; %a = load 0 %x; %b = mul %a %a; store 0 %x %b", 9);
  CHECK_EQUAL(outcome_of(device, c, &error), TEST_REFUSED);
  CHECK_EQUAL(error.status, BK_ERROR_UNSUPPORTED);
}

static void any_number_of_arguments_fits(bk_backend_device *device) {
  enum { INPUTS = 19, PARAMETERS = 300 };
  static const char *const elements[] = {"i32", "u8", "i16"};
  bk_text text = {0};
  bk_text_add(&text,
              "output i32; %x = thread 0; %sum = const 0; %three = const 3; fail 7 %three\n");
  for (int i = 0; i < INPUTS + PARAMETERS; i++) {
    if (i < INPUTS) {
      bk_text_format(&text, "%s %s; %%v = load %d %%x\n", i % 9 ? "input" : "update",
                     elements[i % 3], i + 1);
      if (i % 9 == 0) bk_text_format(&text, "store %d %%x %%sum\n", i + 1);
    } else {
      bk_text_format(&text, "parameter i32\n");
      if (i % 53) continue;
      bk_text_format(&text, "%%v = param %d\n", i - INPUTS);
    }
    bk_text_add(&text, "%sum = mul %sum %three; %sum = add %sum %v\n");
  }
  bk_text_add(&text, "store 0 %x %sum");
  check_case(device, finished_case(&text, 37));
}

static int32_t fault_of(bk_backend_device *device, const char *text, int32_t outer, int32_t inner) {
  enum { THREADS = 300, BYTES = 4 * THREADS + sizeof(bk_fault) };
  const bk_backend *backend = device->backend;
  bk_ir *ir = test_parse(text);
  bk_code *code = test_need(backend->compile(device, &(bk_compile_request){.ir = ir}, NULL));
  bk_memory *memory = test_need(backend->alloc(device, BYTES, NULL));
  bk_device_view views[] = {{.memory = memory, .offset = sizeof(bk_fault), .length = THREADS}, {0}};
  bk_launch launch = {.size = {THREADS, 1, 1},
                      .views = views,
                      .params = (bk_scalar[]){{outer}, {inner}},
                      .fault = {.memory = memory, .length = 2}};
  int32_t words[3] = {0};
  CHECK(backend->zero(device, memory, 0, BYTES, NULL) &&
        backend->launch(device, code, &launch, NULL) &&
        backend->read(device, memory, 0, words, sizeof words, NULL));
  CHECK(words[0] || words[2] == outer * inner);
  backend->release(device, memory);
  backend->free_code(device, code);
  bk_ir_free(ir);
  return words[0];
}

// Both work out m * n, by way of loads from an empty input. In the second, one thread uses up its
// iterations before a loop with barriers.
static void loops_cut_short_are_reported(bk_backend_device *device) {
  static const char nest[] =
      "output i32; input i32; parameter i32; parameter i32\n"
      "%x = thread 0; %m = param 0; %n = param 1; %zero = const 0; %one = const 1\n"
      "%o = loop %m %zero; %s = carried 0 %o; %l = loop %n %s; %t = carried 0 %l\n"
      "%a = load 1 %t; %u = add %t %a; %v = add %u %one; end_loop %v; %r = result 0 %l\n"
      "end_loop %r; %total = result 0 %o; store 0 %x %total";
  static const char staged[] =
      "output i32; input i32; parameter i32; parameter i32\n"
      "%x = thread 0; %m = param 0; %n = param 1; %zero = const 0; %five = const 5\n"
      "%is_five = eq %x %five; %iterations = select %is_five %m %zero\n"
      "%o = loop %iterations %zero; %s = carried 0 %o; %b = load 1 %s; end_loop %b; %none = result "
      "0 "
      "%o\n"
      "%l = loop %n %none; %k = iteration %l; %t = carried 0 %l\n"
      "%a = load 1 %k; %u = add %t %a; %v = add %u %m; end_loop %v; %total = result 0 %l\n"
      "store 0 %x %total";
  int32_t past_limit = device->info.loop_limit ? BK_FAULT_DRIVER_LOOP_LIMIT : 0;
  ((bk_gpu *)device)->limits.shared_is_global = false;
  CHECK_EQUAL(fault_of(device, nest, 200, 300), 0);
  CHECK_EQUAL(fault_of(device, nest, 300, 300), past_limit);
  CHECK_EQUAL(fault_of(device, staged, 60000, 1000), 0);
  CHECK_EQUAL(fault_of(device, staged, 70000, 1000), past_limit);
  CHECK(strstr(test_shim_source(), "BARRIER;"));
}

// Rusticl offers llvmpipe through OpenCL as well.
static void loops_can_be_watched_in_either_dialect(bk_backend_device *device) {
  static const char count[] =
      "output i32; input i32; parameter i32; parameter i32\n"
      "%x = thread 0; %m = param 0; %zero = const 0; %n = param 1\n"
      "%l = loop %m %zero; %s = carried 0 %l; %t = add %s %n; end_loop %t\n"
      "%total = result 0 %l; store 0 %x %total";
  device->info.loop_limit = 65535;
  CHECK_EQUAL(fault_of(device, count, 20, 30), 0);
  CHECK_CONTAINS(test_shim_source(), "witness");
}

static void deep_nesting_is_right_or_refused(bk_backend_device *device) {
  static const int depths[] = {60, BK_MAX_DEPTH};
  for (size_t i = 0; i < TEST_COUNT(depths); i++) {
    bk_text text = {0};
    bk_text_add(&text, "update i32; %x = thread 0\n");
    for (int level = 0; level < depths[i]; level++) {
      bk_text_format(&text, "%%k = const %d; %%c = ne %%k %%x; if %%c; store 0 %%x %%k\n", level);
    }
    for (int level = 0; level < depths[i]; level++) bk_text_add(&text, "else; end_if\n");
    bk_error error = {0};
    CHECK_EQUAL(outcome_of(device, finished_case(&text, 300), &error),
                i ? TEST_REFUSED : TEST_AGREES);
    if (i) CHECK_CONTAINS(error.message, "nest deeper");
  }
}

static void the_largest_local_arrays_work(bk_backend_device *device) {
  check_case(device,
             row_case("input i32; output i32; local i32 64535; local f32 1001; %x = thread 0\n"
                      "%n = const 900; %step = const 71; %l = loop %n; %k = iteration %l\n"
                      "%i = mul %k %step; %v = add %k %x; store 2 %i %v\n"
                      "%f = to_float %v; store 3 %k %f; end_loop; %g = load 3 %x; %h = to_int %g\n"
                      "%j = mul %x %step; %r = load 2 %j; %s = add %r %h; store 1 %x %s",
                      300));
}

static void kernels_that_differ_in_data_share_a_shader(bk_backend_device *device) {
  char *first = NULL;
  for (int serial = 5; serial < 7; serial++) {
    bk_text text = {0};
    bk_text_format(
        &text,
        "output f32; %%x = thread 0; %%k = const %d; %%i = xor %%x %%k; %%f = to_float %%i\n"
        "%%c = const.f32 %d.5; %%v = mul %%f %%c; store 0 %%x %%v",
        serial, serial);
    CHECK_EQUAL(outcome_of(device, finished_case(&text, 9), NULL), TEST_AGREES);
    if (!first) first = test_need(strdup(test_shim_source()));
  }
  CHECK(!strcmp(first, test_shim_source()));
  free(first);
}

static void random_programs_agree(bk_backend_device *device) {
  CHECK_EQUAL(test_random_programs(device, test_is_gl(device) ? 25 : 5), 0);
}

int main(void) {
  const unsigned both = TEST_AS_IT_IS | TEST_AS_MINIMAL;
  RUN_ON_GPUS(integer_edges_are_exact, TEST_AS_IT_IS);
  RUN_ON_GPUS(constant_operands_change_nothing, TEST_AS_IT_IS);
  RUN_ON_GPUS(a_wrong_opcode_is_noticed, TEST_AS_IT_IS);
  RUN_ON_GPUS(floats_are_not_regrouped, both);
  RUN_ON_GPUS(whole_quotients_and_roots_are_exact, both);
  RUN_ON_GPUS(elements_convert_exactly, both);
  RUN_ON_GPUS(double_arithmetic_needs_f64, TEST_AS_MINIMAL);
  RUN_ON_GPUS(any_number_of_arguments_fits, TEST_AS_MINIMAL);
  RUN_ON_GPUS(loops_cut_short_are_reported, TEST_AS_IT_IS);
  RUN_ON_GPUS(loops_can_be_watched_in_either_dialect, TEST_AS_IT_IS);
  RUN_ON_GPUS(deep_nesting_is_right_or_refused, TEST_AS_IT_IS);
  RUN_ON_GPUS(the_largest_local_arrays_work, TEST_AS_IT_IS);
  RUN_ON_GPUS(kernels_that_differ_in_data_share_a_shader, TEST_AS_IT_IS);
  RUN_ON_GPUS(random_programs_agree, both);
  return test_summary();
}
