#include "compiler/gpu/lift.h"

#include <math.h>

// Whether a driver's compiler gains from knowing this integer operand.
static bool shapes_code(const bk_node *user, uint32_t position) {
  switch (user->op) {
    case BK_OP_LOAD:
    case BK_OP_STORE:
    case BK_OP_ATOMIC_ADD:
    case BK_OP_LOOP: return position == 0;
    case BK_OP_QUOT:
    case BK_OP_REM:
    case BK_OP_QUOT_U:
    case BK_OP_REM_U:
    case BK_OP_MUL_MOD_U:
    case BK_OP_SHL:
    case BK_OP_SHR:
    case BK_OP_SHR_U: return position + 1 == user->count;
    default: return false;
  }
}

static const bool *find_structure(const bk_program *program) {
  bool *structural = BK_NEW(program->arena, bool, program->count);
  for (bk_value at = program->count; at-- > 0;) {
    const bk_node *node = &program->nodes[at];
    for (uint32_t i = 0; i < node->count; i++) {
      if (program->nodes[node->operands[i]].type != BK_I32) continue;
      structural[node->operands[i]] |= structural[at] || shapes_code(node, i);
    }
  }
  return structural;
}

const bk_program *bk_gpu_lift_constants(const bk_program *program, bk_gpu_kernel *kernel) {
  const bool *structural = find_structure(program);
  bk_ir *decls = program->decls;
  for (bk_value at = 0; at < program->count; at++) {
    if (kernel->lifted_count == BK_GPU_MAX_LIFTED || decls->param_count == BK_MAX_PARAMS) break;
    bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_CONST || structural[at]) continue;
    // 0, 1 and -1 fold into the operations around them.
    double size = fabs(bk_is_float(node->type) ? node->imm.f : (double)node->imm.i);
    if (size == 0 || size == 1) continue;
    bk_scalar *value = &kernel->lifted[kernel->lifted_count++];
    if (node->type == BK_I32) value->i32 = (int32_t)node->imm.i;
    if (node->type == BK_F32) value->f32 = (float)node->imm.f;
    if (node->type == BK_F64) value->f64 = node->imm.f;
    decls->param_types[decls->param_count] = node->type;
    node->op = BK_OP_PARAM;
    node->imm.i = decls->param_count++;
    node->range = BK_ANY_INT;  // or a later pass would fold it again
  }
  // The facts do not cover the new parameters, and have been applied to the others.
  bk_facts *facts = BK_NEW(program->arena, bk_facts, 1);
  *facts = *program->facts;
  facts->params = NULL;
  bk_program *lifted = BK_NEW(program->arena, bk_program, 1);
  *lifted = *program;
  lifted->facts = facts;
  return lifted;
}
