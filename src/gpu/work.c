// Estimates how long a thread runs, so that a launch can be split before a watchdog ends it.
// Loop counts often come from parameters and lengths, so this is worked out for each launch.
#include <math.h>

#include "gpu/internal.h"

enum {
  SLOW_OPERATION = 8,  // a division or an access to a buffer
  // A count from here on usually stands for "until it exits".
  OPEN_ENDED = 1 << 23,
  GUESSED_TURNS = 2048,
  GUESSED_INNER_TURNS = 8,  // inside another guess
};

typedef struct {
  const bk_ir *ir;
  const bk_gpu_kernel *kernel;
  const bk_launch *launch;
  double *magnitudes;  // about the largest that each i32 gets; infinite when it depends on data
  bk_value at;
} estimate;

static double leaf_magnitude(const estimate *e, const bk_instr *instr) {
  int64_t imm = instr->imm.i;
  switch (instr->op) {
    case BK_OP_CONST: return fabs((double)imm);
    case BK_OP_PARAM:
      return fabs((double)bk_gpu_param(e->kernel, e->launch->params, (uint32_t)imm)->i32);
    case BK_OP_MEMBER: return e->kernel->group[imm];
    case BK_OP_GROUP: return (double)e->launch->size[imm] / e->kernel->span[imm];
    case BK_OP_LENGTH:
      return e->ir->buffers[imm].space < BK_SPACE_LOCAL ? e->launch->views[imm].length
                                                        : e->ir->buffers[imm].length;
    default: return e->launch->size[imm];
  }
}

static double magnitude(const estimate *e, bk_value value) {
  const bk_instr *instr = &e->ir->instrs[value];
  if (!instr->count) return leaf_magnitude(e, instr);
  const bk_value *operands = bk_operands(e->ir, value);
  double first = e->magnitudes[operands[0]], last = e->magnitudes[operands[instr->count - 1]];
  switch (instr->op) {
    case BK_OP_ADD: return first + last;
    case BK_OP_MUL: return first * last;
    case BK_OP_SUB:
    case BK_OP_MAX: return fmax(first, last);
    case BK_OP_SELECT: return fmax(e->magnitudes[operands[1]], last);
    case BK_OP_MIN:
    case BK_OP_AND:
    case BK_OP_REM:
    case BK_OP_REM_U: return fmin(first, last);
    case BK_OP_QUOT:
    case BK_OP_QUOT_U: return isinf(last) ? first : first / fmax(last, 1);
    case BK_OP_SHR:
    case BK_OP_SHR_U: return last < 32 ? first / exp2(last) : first;
    case BK_OP_NEG:
    case BK_OP_ABS:
    case BK_OP_TURN: return first;
    default: return INFINITY;
  }
}

static double cost(const bk_ir *ir, const bk_instr *instr) {
  if (instr->op == BK_OP_LOAD || instr->op == BK_OP_STORE || instr->op == BK_OP_ATOMIC_ADD) {
    return ir->buffers[instr->imm.i].space < BK_SPACE_LOCAL ? SLOW_OPERATION : 1;
  }
  if (instr->op == BK_OP_DIV || instr->op == BK_OP_SQRT) return SLOW_OPERATION;
  return bk_ops[instr->op].kind == BK_KIND_LEAF ? 0 : 1;
}

// From `at` to the end of the loop or program that it is in.
static double body_work(estimate *e, bool guessing) {
  double work = 1;
  while (e->at < e->ir->count) {
    bk_value value = e->at++;
    const bk_instr *instr = &e->ir->instrs[value];
    if (instr->op == BK_OP_END_LOOP) break;
    e->magnitudes[value] = instr->type == BK_I32 ? magnitude(e, value) : INFINITY;
    work += cost(e->ir, instr);
    if (instr->op != BK_OP_LOOP) continue;
    double turns = e->magnitudes[bk_operands(e->ir, value)[0]];
    bool guessed = !(turns < OPEN_ENDED);
    if (guessed) turns = guessing ? GUESSED_INNER_TURNS : GUESSED_TURNS;
    e->magnitudes[value] = turns;
    work += turns * body_work(e, guessing || guessed);
  }
  return fmin(work, 1e18);
}

double bk_gpu_thread_work(const bk_gpu_code *code, const bk_launch *launch) {
  return body_work(&(estimate){code->kernel.ir, &code->kernel, launch, code->magnitudes, 0}, false);
}
