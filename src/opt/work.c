#include "runtime/work.h"

#include <math.h>

#include "base/alloc.h"

// A loop whose count depends on data, or that only an `exit` really ends, is taken to run this
// long.
static const double GUESSED_TURNS = 32;
static const double OPEN_ENDED_COUNT = 1 << 24;

// Its position among the facts, or -1.
static int fact_of(const bk_instr *instr, uint32_t binding_count) {
  int index = (int)instr->imm.i;
  switch (instr->op) {
    case BK_OP_THREAD:
    case BK_OP_SIZE: return index;
    case BK_OP_LENGTH: return (uint32_t)index < binding_count ? 3 + index : -1;
    case BK_OP_PARAM: return 3 + (int)binding_count + index;
    default: return -1;
  }
}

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
    int fact = fact_of(&ir->instrs[value], binding_count);
    if (fact >= 0) facts[fact] |= values[value];
  }
  bk_free(values);
  return facts;
}

static double operations_of(const bk_instr *instr) {
  if (bk_ops[instr->op].kind == BK_KIND_LEAF) return 0;
  switch (instr->op) {
    case BK_OP_TURN:
    case BK_OP_CARRIED:
    case BK_OP_RESULT:
    case BK_OP_ELSE:
    case BK_OP_END_IF: return 0;
    case BK_OP_DIV:
    case BK_OP_SQRT: return 6;
    case BK_OP_QUOT:
    case BK_OP_REM:
    case BK_OP_QUOT_U:
    case BK_OP_REM_U: return 10;
    case BK_OP_MUL_MOD_U:
    case BK_OP_ATOMIC_ADD: return 40;
    default: return instr->type == BK_F64 ? 2 : 1;
  }
}

// The value in a thread halfway through the launch and its loops. NaN where it depends on data.
static double typical_value(const bk_ir *ir, bk_value value, const double *values) {
  const bk_instr *instr = &ir->instrs[value];
  const bk_value *operands = bk_operands(ir, value);
  double a = instr->count > 0 ? values[operands[0]] : NAN;
  double b = instr->count > 1 ? values[operands[1]] : NAN;
  switch (instr->op) {
    case BK_OP_CONST: return bk_is_float(instr->type) ? instr->imm.f : (double)instr->imm.i;
    case BK_OP_ADD: return a + b;
    case BK_OP_SUB: return a - b;
    case BK_OP_MUL: return a * b;
    case BK_OP_NEG: return -a;
    case BK_OP_ABS: return fabs(a);
    case BK_OP_SQRT: return sqrt(a);
    case BK_OP_MIN: return isnan(a + b) ? NAN : fmin(a, b);
    case BK_OP_MAX: return isnan(a + b) ? NAN : fmax(a, b);
    case BK_OP_DIV:
    case BK_OP_QUOT:
    case BK_OP_QUOT_U: return a / b;
    case BK_OP_SHL: return a * exp2(b);
    case BK_OP_SHR:
    case BK_OP_SHR_U: return a / exp2(b);
    case BK_OP_EQ: return isnan(a + b) ? NAN : (double)(a == b);
    case BK_OP_NE: return isnan(a + b) ? NAN : (double)(a != b);
    case BK_OP_LT:
    case BK_OP_LT_U: return isnan(a + b) ? NAN : (double)(a < b);
    case BK_OP_LE: return isnan(a + b) ? NAN : (double)(a <= b);
    case BK_OP_SELECT: return isnan(a) ? NAN : values[operands[a != 0 ? 1 : 2]];
    case BK_OP_TURN: return a / 2;
    case BK_OP_LOOP:
    case BK_OP_FLOOR:
    case BK_OP_CEIL:
    case BK_OP_TRUNC:
    case BK_OP_NEAREST:
    case BK_OP_TO_FLOAT:
    case BK_OP_TO_FLOAT_U:
    case BK_OP_TO_INT: return a;
    default: return NAN;
  }
}

typedef struct {
  bk_work body;
  double count;
  bool exits;
} loop_frame;

static void close_loop(const loop_frame *loop, bk_work *outer) {
  double most = isnan(loop->count) ? OPEN_ENDED_COUNT : fmin(fmax(loop->count, 0), INT32_MAX);
  double typical = most;
  if (isnan(loop->count) || (loop->exits && most >= OPEN_ENDED_COUNT)) {
    typical = GUESSED_TURNS;
  } else if (loop->exits) {
    typical = (most + 1) / 2;
  }
  // Capped, so that deep nests stay finite.
  outer->operations = fmin(outer->operations + typical * loop->body.operations, 1e30);
  outer->turns = fmin(outer->turns + most * (1 + loop->body.turns), 1e30);
}

bool bk_estimate_work(const bk_ir *ir, const double *facts, bk_work *work) {
  double *values = bk_alloc(ir->count, sizeof *values);
  if (!values) return false;
  uint32_t binding_count = bk_ir_bound_buffers(ir);
  loop_frame loops[BK_MAX_DEPTH + 2];
  size_t depth = 0;
  loops[0] = (loop_frame){0};
  for (bk_value value = 0; value < ir->count; value++) {
    const bk_instr *instr = &ir->instrs[value];
    int fact = fact_of(instr, binding_count);
    values[value] = fact < 0 ? typical_value(ir, value, values) : facts[fact];
    if (instr->op == BK_OP_THREAD) values[value] /= 2;
    loops[depth].body.operations += operations_of(instr);
    if (instr->op == BK_OP_LOOP) {
      loops[++depth] = (loop_frame){.count = values[value]};
    } else if (instr->op == BK_OP_EXIT) {
      loops[depth].exits = true;
    } else if (instr->op == BK_OP_END_LOOP && depth > 0) {
      close_loop(&loops[depth], &loops[depth - 1].body);
      depth--;
    }
  }
  *work = loops[0].body;
  bk_free(values);
  return true;
}
