// The tests' own tools: random programs must be valid and varied, and the comparison able to fail.
#include <stdio.h>

#include "compiler/ir/validate.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/ir_text.h"

static const test_abilities everything = {TEST_FLOATS_IEEE, true};

static void programs_are_valid_and_use_every_opcode(void) {
  uint32_t uses[BK_OP_FIRST_INTERNAL] = {0};
  for (uint64_t seed = 0; seed < 600; seed++) {
    test_abilities abilities = {(test_floats)(seed % 3), seed % 2};
    test_case *c = test_generate(seed, abilities);
    bk_error error = {0};
    if (!CHECK(bk_ir_validate(c->ir, BK_IR_PUBLIC, &error))) printf("%s\n", error.message);
    for (int op = 0; op < BK_OP_FIRST_INTERNAL; op++) uses[op] += test_count_op(c->ir, (bk_op)op);
    test_case_free(c);
  }
  for (int op = 0; op < BK_OP_FIRST_INTERNAL; op++) {
    if (!CHECK(uses[op] >= 10)) printf("  %s\n", bk_ops[op].name);
  }
}

static void the_interpreter_agrees_with_itself(void) {
  bk_backend_device *device = test_need(test_interpreter_backend.open(0, NULL));
  CHECK_EQUAL(test_random_programs(device, 100), 0);
  device->backend->close(device);
}

static bk_op right_op, wrong_op;

static bk_code *miscompile(bk_backend_device *device, const bk_compile_request *request,
                           bk_error *error) {
  bk_ir *ir = test_need(test_interpreter_backend.compile(device, request, error));
  for (bk_value at = 0; at < ir->count; at++) {
    if (ir->instrs[at].op == right_op) ir->instrs[at].op = (uint8_t)wrong_op;
  }
  return (bk_code *)ir;
}

static void a_wrong_opcode_is_noticed(void) {
  static const bk_op mistakes[][2] = {
      {BK_OP_SHR, BK_OP_SHR_U},     {BK_OP_REM_U, BK_OP_REM},
      {BK_OP_LT_U, BK_OP_LT},       {BK_OP_FLOOR, BK_OP_TRUNC},
      {BK_OP_NEAREST, BK_OP_FLOOR}, {BK_OP_TO_FLOAT_U, BK_OP_TO_FLOAT},
      {BK_OP_QUOT_U, BK_OP_QUOT},   {BK_OP_ATOMIC_ADD, BK_OP_STORE}};
  bk_backend backend = test_interpreter_backend;
  backend.compile = miscompile;
  bk_backend_device device = {.backend = &backend};
  for (size_t i = 0; i < TEST_COUNT(mistakes); i++) {
    right_op = mistakes[i][0];
    wrong_op = mistakes[i][1];
    bool noticed = false;
    for (uint64_t seed = 1; seed <= 400 && !noticed; seed++) {
      test_case *c = test_generate(seed, everything);
      noticed = test_count_op(c->ir, right_op) &&
                test_compare(&device, c, (test_options){.silent = true}, NULL) == TEST_DIFFERS;
      test_case_free(c);
    }
    if (!CHECK(noticed)) printf("  %s as %s\n", bk_ops[right_op].name, bk_ops[wrong_op].name);
  }
}

int main(void) {
  RUN(programs_are_valid_and_use_every_opcode);
  RUN(the_interpreter_agrees_with_itself);
  RUN(a_wrong_opcode_is_noticed);
  return test_summary();
}
