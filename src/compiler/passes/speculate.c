#include "compiler/passes/speculate.h"

#include "compiler/analysis/depend.h"
#include "compiler/build/rewrite.h"

// A branch may be all that keeps a loop's count sane, so the count must have a bound of its own.
enum { MAX_ITERATIONS = 1 << 16, MIN_REPEATS = 64 };

typedef struct {
  const bk_program *program;
  const bk_axes *axes;
  bool *lifted;
  bk_value branch;  // outermost
  bk_axes avoided;
} speculator;

static double most_iterations(const bk_program *program, bk_value at, bk_value from) {
  double most = 1;
  for (; at != BK_NONE && at >= from; at = bk_loop_of(program, at))
    most *= program->nodes[bk_operand_of(program, at, 0)].range.high;
  return most;
}

static bool can_lift(const speculator *s, bk_value from, bk_value to) {
  const bk_program *program = s->program;
  for (bk_value at = from; at < to; at++) {
    const bk_node *node = &program->nodes[at];
    if (!bk_is_pure(program, node) && bk_ops[node->op].kind != BK_KIND_CONTROL) return false;
    if (node->op == BK_OP_LOOP && most_iterations(program, at, from) > MAX_ITERATIONS) return false;
    for (uint32_t i = 0; i < node->count; i++) {
      bk_value used = node->operands[i];
      if (used < s->branch ? s->axes[used] & s->avoided : used < from && !s->lifted[used])
        return false;
    }
  }
  return true;
}

// True if that lifts a loop.
static bool mark_inside(speculator *s, bk_value branch) {
  const bk_node *nodes = s->program->nodes;
  bool has_loop = false;
  for (bk_value at = branch + 1, next = 0; at < nodes[branch].end; at = next) {
    next = bk_next_statement(s->program, at);
    if (nodes[at].op == BK_OP_ELSE) continue;
    if (can_lift(s, at, next)) {
      for (bk_value inner = at; inner < next; inner++) s->lifted[inner] = true;
      has_loop |= nodes[at].op == BK_OP_LOOP;
    } else if (nodes[at].op == BK_OP_IF) {
      has_loop |= mark_inside(s, at);
    }
  }
  return has_loop;
}

static bool mark_branch(speculator *s, bk_value branch) {
  s->branch = branch;
  for (int axis = 0; axis < 3; axis++) {
    s->avoided = s->axes[branch] & 1 << axis;
    if (!s->avoided || bk_likely_extent(s->program, axis) < MIN_REPEATS) continue;
    if (mark_inside(s, branch)) return true;
    for (bk_value at = branch; at < s->program->nodes[branch].end; at++) s->lifted[at] = false;
  }
  return false;
}

static bool lift(bk_rewriter *rewriter, bk_value at) {
  const speculator *s = rewriter->context;
  const bk_program *source = rewriter->source;
  if (s->lifted[at]) return true;
  if (source->nodes[at].op != BK_OP_IF || source->nodes[at].parent != BK_NONE) return false;
  bk_rewriter plain = {source, rewriter->builder, rewriter->map, NULL, NULL};
  for (bk_value inner = at + 1; inner < source->nodes[at].end;) {
    if (s->lifted[inner]) bk_rewrite_plainly(&plain, inner);
    inner = s->lifted[inner] ? bk_next_statement(source, inner) : inner + 1;
  }
  return false;
}

const bk_program *bk_speculate_loops(const bk_program *program) {
  speculator s = {.program = program};
  bool lifts = false;
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOOP || node->parent == BK_NONE) continue;
    bk_value outermost = node->parent;
    while (program->nodes[outermost].parent != BK_NONE)
      outermost = program->nodes[outermost].parent;
    at = program->nodes[outermost].end;
    if (program->nodes[outermost].op != BK_OP_IF) continue;
    if (!s.axes) s.axes = bk_dependence(program, 0);
    if (!s.lifted) s.lifted = BK_NEW(program->arena, bool, program->count);
    lifts |= mark_branch(&s, outermost);
  }
  return lifts ? bk_rewrite(program, lift, &s) : program;
}
