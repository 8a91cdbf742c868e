#include "compiler/analysis/work.h"

#include <math.h>

#include "base/alloc.h"

enum {
  OPEN_ENDED = 1 << 23,  // in a loop with an exit, a count from here on stands for "until then"
  // What a loop is taken to run when only data says.
  LIKELY_ITERATIONS = 32,
  CAUTIOUS_ITERATIONS = 2048,
  CAUTIOUS_FURTHER_ITERATIONS = 8,  // for each further such loop of a nest
};

static const double MOST_WORK = 1e30;  // so that deep nests stay finite

static double operations_of(const bk_ir *ir, const bk_instr *instr, bool cautious) {
  bool is_access = instr->op == BK_OP_LOAD || instr->op == BK_OP_STORE;
  if (cautious && is_access && ir->buffers[instr->imm.i].space < BK_SPACE_LOCAL) return 8;
  return bk_ops[instr->op].weight * (instr->type == BK_F64 ? 2 : 1);
}

static double typical_value(const bk_ir *ir, bk_value value, const bk_guess *guesses) {
  const bk_instr *instr = &ir->instrs[value];
  const bk_value *operands = bk_operands(ir, value);
  double a = instr->count > 0 ? guesses[operands[0]].typical : NAN;
  double b = instr->count > 1 ? guesses[operands[1]].typical : NAN;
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
    case BK_OP_SELECT: return isnan(a) ? NAN : guesses[operands[a != 0 ? 1 : 2]].typical;
    case BK_OP_ITERATION: return a < OPEN_ENDED ? a / 2 : NAN;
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

static double bound_of(const bk_ir *ir, bk_value value, const bk_guess *guesses) {
  const bk_instr *instr = &ir->instrs[value];
  if (!instr->count) return INFINITY;
  const bk_value *operands = bk_operands(ir, value);
  bk_guess a = guesses[operands[instr->op == BK_OP_SELECT]];
  bk_guess b = guesses[operands[instr->count - 1]];
  switch (instr->op) {
    case BK_OP_ADD: return a.most + b.most;
    case BK_OP_SUB: return isnan(b.typical) ? INFINITY : a.most - b.typical;
    case BK_OP_MUL: return a.most > 0 && b.most > 0 ? a.most * b.most : INFINITY;
    case BK_OP_QUOT:
    case BK_OP_QUOT_U: return b.typical >= 1 ? a.most / b.typical : a.most;
    case BK_OP_MIN: return fmin(a.most, b.most);
    case BK_OP_AND:
    case BK_OP_REM:
    case BK_OP_REM_U: return b.most >= 0 ? b.most : INFINITY;
    case BK_OP_MAX:
    case BK_OP_SELECT: return fmax(a.most, b.most);
    case BK_OP_LOOP: return a.most;
    case BK_OP_ITERATION: return a.most < OPEN_ENDED ? a.most : INFINITY;
    default: return INFINITY;
  }
}

static bk_guess guess(const bk_ir *ir, bk_value value, const bk_work_query *query,
                      uint32_t binding_count, const bk_guess *guesses) {
  const bk_instr *instr = &ir->instrs[value];
  int fact = bk_fact_of(instr, binding_count);
  int64_t axis = instr->imm.i;
  double typical = fact < 0 ? typical_value(ir, value, guesses) : query->facts[fact];
  if (instr->op == BK_OP_THREAD) typical /= 2;
  if (instr->op == BK_OP_WORKGROUP && query->span)
    typical = query->facts[axis] / query->span[axis] / 2;
  if (instr->op == BK_OP_LOCAL_ID && query->group) typical = query->group[axis] / 2.0;
  if (instr->op == BK_OP_SELECT && query->cautious) {
    const bk_value *sides = bk_operands(ir, value) + 1;
    bool are_known = !isnan(guesses[sides[0]].typical + guesses[sides[1]].typical);
    typical = are_known ? bound_of(ir, value, guesses) : NAN;  // some threads may take either
  }
  return (bk_guess){typical, isnan(typical) ? bound_of(ir, value, guesses) : typical};
}

typedef struct {
  bk_work body;
  double guessed;  // the part of its operations that lies in open-ended loops
  bk_guess count;
  bool exits;
} loop_frame;

static void close_loop(const loop_frame *loop, bool cautious, loop_frame *outer) {
  double most = fmax(fmin(loop->count.most, INT32_MAX), 0);
  bool is_known = !isnan(loop->count.typical);
  bool is_open = most >= OPEN_ENDED && (loop->exits || !is_known);
  double iterations = most;
  if (!cautious && (is_open || !is_known)) {
    iterations = fmin(most, LIKELY_ITERATIONS);
  } else if (!cautious && loop->exits) {
    iterations = (most + 1) / 2;
  }
  double operations = iterations * loop->body.operations;
  if (cautious && is_open) {
    operations = CAUTIOUS_ITERATIONS * (loop->body.operations - loop->guessed) +
                 CAUTIOUS_FURTHER_ITERATIONS * loop->guessed;
  }
  outer->guessed =
      fmin(outer->guessed + (is_open ? operations : iterations * loop->guessed), MOST_WORK);
  outer->body.operations = fmin(outer->body.operations + operations, MOST_WORK);
  outer->body.iterations =
      fmin(outer->body.iterations + most * (1 + loop->body.iterations), MOST_WORK);
}

static bool computes_in_double(const bk_ir *ir, bk_value value) {
  const bk_instr *instr = &ir->instrs[value];
  if (!instr->count || bk_ops[instr->op].kind >= BK_KIND_MEMORY) return false;
  return instr->op != BK_OP_TO_FLOAT && ir->instrs[bk_operands(ir, value)[0]].type == BK_F64;
}

bk_work bk_work_of(const bk_ir *ir, const bk_work_query *query, bk_guess *guesses) {
  uint32_t binding_count = bk_ir_bound_buffers(ir);
  loop_frame loops[BK_MAX_DEPTH + 2];
  size_t depth = 0;
  loops[0] = (loop_frame){0};
  for (bk_value value = 0; value < ir->count; value++) {
    const bk_instr *instr = &ir->instrs[value];
    guesses[value] = guess(ir, value, query, binding_count, guesses);
    loops[depth].body.operations += operations_of(ir, instr, query->cautious);
    loops[0].body.doubles |= computes_in_double(ir, value);
    if (instr->op == BK_OP_LOOP) {
      loops[++depth] = (loop_frame){.count = guesses[value]};
    } else if (instr->op == BK_OP_EXIT) {
      loops[depth].exits = true;
    } else if (instr->op == BK_OP_END_LOOP && depth > 0) {
      close_loop(&loops[depth], query->cautious, &loops[depth - 1]);
      depth--;
    }
  }
  return loops[0].body;
}

bool bk_estimate_work(const bk_ir *ir, const double *facts, bk_work *work) {
  bk_guess *guesses = bk_alloc(ir->count, sizeof *guesses);
  if (!guesses) return false;
  *work = bk_work_of(ir, &(bk_work_query){.facts = facts}, guesses);
  bk_free(guesses);
  return true;
}
