#include "compiler/analysis/guards.h"

#include "compiler/build/linear.h"

enum { MAX_KNOWN = 12, MAX_DEPTH = 6 };

// Sums that are at least 0, computed without wrapping.
typedef struct {
  const bk_program *program;
  int count;
  bk_linear sums[MAX_KNOWN];
} knowledge;

// Small enough that no difference of two of them wraps, nor any difference of those.
static bool is_small(const bk_program *program, const bk_linear *sum) {
  const double limit = 1 << 28;
  double low = 0;
  double high = 0;
  bk_linear_bounds(program, sum, &low, &high);
  bool small = low > -limit && high < limit && sum->constant > -limit && sum->constant < limit;
  for (int i = 0; i < sum->count; i++)
    small &= sum->terms[i].factor > -limit && sum->terms[i].factor < limit;
  return small;
}

// larger - smaller - gap. BK_NONE stands for 0.
static bool difference(const bk_program *program, bk_value larger, bk_value smaller, int gap,
                       bk_linear *sum) {
  bk_linear other = smaller == BK_NONE ? (bk_linear){0} : bk_linear_of(program, smaller);
  *sum = bk_linear_of(program, larger);
  if (!is_small(program, sum) || !is_small(program, &other)) return false;
  sum->constant -= gap;
  return bk_linear_add(sum, &other, -1);
}

static bool orders_integers(const bk_program *program, const bk_node *test) {
  return (test->op == BK_OP_LT || test->op == BK_OP_LE) &&
         program->nodes[test->operands[0]].type == BK_I32;
}

static void learn(knowledge *k, bk_value condition, bool holds, int depth) {
  const bk_node *test = &k->program->nodes[condition];
  if (depth == MAX_DEPTH || k->count == MAX_KNOWN) return;
  if (test->op == BK_OP_NOT) learn(k, test->operands[0], !holds, depth + 1);
  if (test->op == (holds ? BK_OP_AND : BK_OP_OR)) {
    for (int i = 0; i < 2; i++) learn(k, test->operands[i], holds, depth + 1);
  }
  if (!orders_integers(k->program, test)) return;
  k->count += difference(k->program, test->operands[holds], test->operands[!holds],
                         (test->op == BK_OP_LT) == holds, &k->sums[k->count]);
}

static bool is_known(const knowledge *k, bk_value larger, bk_value smaller, int gap) {
  bk_linear wanted;
  if (!difference(k->program, larger, smaller, gap, &wanted)) return false;
  for (int i = -1; i < k->count; i++) {
    bk_linear slack = wanted;
    if (i >= 0 && !bk_linear_add(&slack, &k->sums[i], -1)) continue;
    double low = 0;
    double high = 0;
    bk_linear_bounds(k->program, &slack, &low, &high);
    if (low >= 0) return true;
  }
  return false;
}

static bool follows(const knowledge *k, bk_value condition, int depth) {
  const bk_node *test = &k->program->nodes[condition];
  const bk_value *sides = test->operands;
  if (test->op == BK_OP_AND && depth < MAX_DEPTH)
    return follows(k, sides[0], depth + 1) && follows(k, sides[1], depth + 1);
  if (test->op == BK_OP_LT_U)
    return is_known(k, sides[0], BK_NONE, 0) && is_known(k, sides[1], sides[0], 1);
  return orders_integers(k->program, test) && is_known(k, sides[1], sides[0], test->op == BK_OP_LT);
}

bool bk_guards_imply(const bk_rewriter *rewriter, bk_value at, bk_value condition) {
  const bk_node *nodes = rewriter->source->nodes;
  knowledge k;
  k.program = &rewriter->builder->program;
  k.count = 0;
  bk_value block = nodes[at].parent;
  for (int depth = 0; block != BK_NONE && depth < MAX_DEPTH; block = nodes[block].parent, depth++) {
    if (nodes[block].op == BK_OP_IF)
      learn(&k, rewriter->map[nodes[block].operands[0]], at < nodes[block].middle, 0);
  }
  return k.count && follows(&k, condition, 0);
}
