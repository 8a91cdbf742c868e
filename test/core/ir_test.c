// Decoding, validating and printing; and the interpreter's answers at the edges.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "compiler/ir/decode.h"
#include "compiler/ir/print.h"
#include "support/generator.h"
#include "support/harness.h"
#include "support/interpreter.h"
#include "support/ir_text.h"

static bk_error decode_text(const char *text) {
  bk_ir *ir = test_parse_unchecked(text);
  size_t count = 0;
  uint32_t *words = test_encode(ir, &count);
  bk_error error = {0};
  bk_ir *decoded = bk_ir_decode(words, count, &error);
  CHECK((decoded != NULL) == (error.status == BK_OK));
  bk_ir_free(decoded);
  bk_ir_free(ir);
  free(words);
  return error;
}

static void programs_survive_encoding_and_printing(void) {
  for (uint64_t seed = 0; seed < 40; seed++) {
    test_case *c = test_generate(seed, (test_abilities){TEST_FLOATS_IEEE, true});
    size_t count = 0, count_again = 0;
    uint32_t *words = test_encode(c->ir, &count);
    bk_ir *decoded = test_need(bk_ir_decode(words, count, NULL));
    char *text = test_need(bk_ir_print(decoded));
    bk_ir *parsed = test_parse(text);
    uint32_t *again = test_encode(parsed, &count_again);
    CHECK(count == count_again && !memcmp(words, again, count * sizeof *words));
    free(again);
    bk_ir_free(parsed);
    bk_free(text);
    bk_ir_free(decoded);
    free(words);
    test_case_free(c);
  }
}

static void each_broken_rule_is_named(void) {
#define START "input f32; output f32; update i8; %i = const 1; %f = const.f32 1; %c = const.bool 1;"
  static const char *const cases[][2] = {
      {START "add %i %f", "types do not fit"},
      {START "eq %c %c", "types do not fit"},
      {START "to_float.f32 %f", "types do not fit"},
      {START "store 1 %i %i", "types do not fit"},
      {START "add %i", "wrong number of operands"},
      {START "add 3 %i %i", "no immediate"},
      {START "const 0x80000000", "does not fit"},
      {START "thread 3", "no such axis"},
      {START "param.i32 0", "no such parameter"},
      {START "length 3", "no such buffer"},
      {START "load 1 %i", "output cannot be loaded"},
      {START "load 0 %f", "index is not an i32"},
      {START "store 0 %i %f", "input cannot be written"},
      {START "atomic_add 2 %i %i", "update buffer of i32"},
      {START "fail 0 %i", "not a positive"},
      {START "%s = store 1 %i %f; neg.i32 %s", "has no value"},
      {START "lane", "unknown opcode"},
      {START "if %c; %a = neg %i; else; neg %a; end_if", "out of scope"},
      {START "loop %i; %a = neg %i; end_loop; neg %a", "out of scope"},
      {START "if %c; end_if", "no block to end"},
      {START "else", "has no if"},
      {START "loop %i", "never ended"},
      {START "if %c; else %i; end_if", "wrong number of values"},
      {START "loop %i %i; end_loop %f", "wrong type"},
      {START "loop %i; if %c; exit %c; else; end_if; end_loop", "directly in a loop"},
      {START "%l = loop %i; neg %i; iteration %l; end_loop", "not in its place"},
      {START "%l = loop %i %i; result.i32 0 %l; end_loop %i", "not in its place"},
      {START "%l = loop %i; iteration %l; iteration %l; end_loop", "appears twice"},
      {START "%l = loop %i %i; carried 1 %l; end_loop %i", "no such value"},
      {"local f32 4; input f32", "follows a local"},
      {"local u8 4", "holds f32, f64 or i32"},
      {"shared f32 4", "unknown element or space"},
      {"parameter bool", "no number"},
  };
  CHECK_EQUAL(decode_text(START).status, BK_OK);
#undef START
  for (size_t i = 0; i < TEST_COUNT(cases); i++) {
    bk_error error = decode_text(cases[i][0]);
    CHECK_EQUAL(error.status, BK_ERROR_INVALID);
    CHECK_CONTAINS(error.message, cases[i][1]);
  }
}

static bk_status status_at_depth(int depth) {
  bk_text text = {0};
  bk_text_add(&text, "%n = const 1;");
  for (int i = 0; i < 2 * depth; i++) bk_text_add(&text, i < depth ? "loop %n;" : "end_loop;");
  char *source = test_need(bk_text_finish(&text));
  bk_status status = decode_text(source).status;
  bk_free(source);
  return status;
}

static void limits_are_exact(void) {
  CHECK_EQUAL(status_at_depth(BK_MAX_DEPTH), BK_OK);
  CHECK_EQUAL(status_at_depth(BK_MAX_DEPTH + 1), BK_ERROR_LIMIT);
  CHECK_EQUAL(decode_text("local f32 65535; local i32 1").status, BK_OK);
  CHECK_EQUAL(decode_text("local f32 65535; local i32 2").status, BK_ERROR_LIMIT);
  const uint32_t limits[] = {BK_MAX_BUFFERS, BK_MAX_PARAMS, BK_MAX_INSTRUCTIONS};
  for (size_t i = 0; i < TEST_COUNT(limits); i++) {
    uint32_t header[5] = {BK_IR_MAGIC};
    header[2 + i] = limits[i] + 1;
    bk_error error = {0};
    CHECK(!bk_ir_decode(header, 5, &error) && error.status == BK_ERROR_LIMIT);
  }
}

static long allocations_left;
static bool allocation_fails(void) { return --allocations_left == 0; }

static void short_input_and_short_memory_are_errors(void) {
  test_case *c = test_generate(1, (test_abilities){TEST_FLOATS_IEEE, true});
  size_t count = 0;
  uint32_t *words = test_encode(c->ir, &count);
  bk_error error = {0};
  for (size_t cut = 0; cut < count; cut++) {
    CHECK(!bk_ir_decode(words, cut, &error) && error.status == BK_ERROR_INVALID);
  }
  bk_alloc_set_fault_hook(allocation_fails);
  bk_ir *decoded = NULL;
  for (long position = 1; !decoded; position++) {
    allocations_left = position;
    decoded = bk_ir_decode(words, count, &error);
    CHECK(decoded ? allocations_left > 0 : error.status == BK_ERROR_MEMORY);
  }
  bk_alloc_set_fault_hook(NULL);
  bk_ir_free(decoded);
  free(words);
  test_case_free(c);
}

static void the_interpreter_gives_the_documented_answers(void) {
#define WHOLE(op, a, b) "%a = const " #a "; %b = const " #b "; %i = " op "; %r = to_float.f64 %i"
#define FLOAT(op, a, b) \
  "%a = const.f32 " #a "; %b = const.f32 " #b "; %f = " op "; %r = to_float.f64 %f"
  // clang-format off
  static const struct { const char *text; double answer; } cases[] = {
      {WHOLE("quot %a %b", -2147483648, -1), INT32_MIN},
      {WHOLE("quot %a %b", 7, 0), 0},
      {WHOLE("rem %a %b", -7, 2), -1},
      {WHOLE("quot_u %a %b", -1, 2), INT32_MAX},
      {WHOLE("shr %a %b", -8, 33), -4},
      {WHOLE("shr_u %a %b", -8, 30), 3},
      {WHOLE("mul_high_u %a %b", -1, -1), -2},
      {WHOLE("mul_mod_u %a %a %b", -1, 1000000007), 992409480},
      {WHOLE("const.f32 3e9; %i = to_int %i", 0, 0), INT32_MIN},
      {WHOLE("const.f64 -1; %i = bits %i", 0, 0), -1074790400},
      {FLOAT("add %a %b", 16777216, 1), 16777216},
      {FLOAT("nearest %a", 2.5, 0), 2},
      {FLOAT("min %a %b", 1, nan), NAN},
      {WHOLE("const 0; %l = loop %a %i %b; %t = iteration %l; %p = carried 0 %l; %q = carried 1 %l;"
             "%c = eq %t %b; exit %c %t %p; %s = add %p %q; end_loop %q %s; %i = result 1 %l", 9, 5), 25},
  };
  // clang-format on
#undef WHOLE
#undef FLOAT
  for (size_t i = 0; i < TEST_COUNT(cases); i++) {
    char text[512];
    (void)snprintf(text, sizeof text, "output f64; %s; %%x = thread 0; store 0 %%x %%r",
                   cases[i].text);
    bk_ir *ir = test_parse(text);
    double answer = 0.5;
    test_interpret(
        ir, &(bk_launch){{1, 1, 1}, .views = &(bk_device_view){.host = &answer, .length = 1}},
        NULL);
    if (!CHECK(answer == cases[i].answer || (isnan(answer) && isnan(cases[i].answer)))) {
      printf("  %s gives %.17g\n", cases[i].text, answer);
    }
    bk_ir_free(ir);
  }
}

static void halves_round_to_even(void) {
  static const double cases[][2] = {
      {2049, 2048}, {2051, 2052},         {65519, 65504},          {65520, INFINITY},
      {0x1p-25, 0}, {0x1.8p-24, 0x1p-23}, {-0x1.ffep-15, -0x1p-14}};
  for (size_t i = 0; i < TEST_COUNT(cases); i++) {
    uint16_t half = 0;
    test_element_write(BK_ELEMENT_F16, &half, 0, cases[i][0]);
    CHECK(test_element_read(BK_ELEMENT_F16, &half, 0) == cases[i][1]);
  }
}

int main(void) {
  RUN(programs_survive_encoding_and_printing);
  RUN(each_broken_rule_is_named);
  RUN(limits_are_exact);
  RUN(short_input_and_short_memory_are_errors);
  RUN(the_interpreter_gives_the_documented_answers);
  RUN(halves_round_to_even);
  return test_summary();
}
