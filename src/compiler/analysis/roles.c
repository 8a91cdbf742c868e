#include "compiler/analysis/roles.h"

#include "base/alloc.h"

static void pass_roles_to_operands(const bk_ir *ir, bk_value value, uint8_t *roles) {
  const bk_instr *instr = &ir->instrs[value];
  const bk_value *operands = bk_operands(ir, value);
  switch (instr->op) {
    case BK_OP_LOAD:
    case BK_OP_STORE:
    case BK_OP_ATOMIC_ADD: roles[operands[0]] |= BK_ROLE_SHAPE; return;
    case BK_OP_LOOP: roles[operands[0]] |= BK_ROLE_SHAPE | BK_ROLE_COUNT; return;
    case BK_OP_QUOT:
    case BK_OP_REM:
    case BK_OP_QUOT_U:
    case BK_OP_REM_U: roles[operands[1]] |= BK_ROLE_SHAPE; break;
    default: break;
  }
  if (bk_ops[instr->op].kind == BK_KIND_CONTROL) return;
  for (uint32_t i = 0; i < instr->count; i++) roles[operands[i]] |= roles[value];
}

uint8_t *bk_fact_roles(const bk_ir *ir) {
  uint32_t binding_count = bk_ir_bound_buffers(ir);
  uint8_t *facts = bk_alloc(3 + binding_count + ir->param_count, 1);
  uint8_t *values = bk_alloc(ir->count, 1);
  if (!facts || !values) {
    bk_free(facts);
    bk_free(values);
    return NULL;
  }
  for (uint32_t i = 0; i < 3 + binding_count; i++) facts[i] = BK_ROLE_SHAPE;
  for (bk_value value = ir->count; value-- > 0;) {
    pass_roles_to_operands(ir, value, values);
    int fact = bk_fact_of(&ir->instrs[value], binding_count);
    if (fact >= 0) facts[fact] |= values[value];
  }
  bk_free(values);
  return facts;
}
