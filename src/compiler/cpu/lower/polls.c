#include "compiler/cpu/lower/polls.h"

static const double MOST_UNPOLLED_INSTRUCTIONS = 1 << 23;

// The most instructions that a loop runs between polls; -1 if it needs one of its own. `body` gets
// those of one iteration.
static double stretch_of(const bk_program *program, bk_value loop, double *body) {
  const bk_node *nodes = program->nodes;
  *body = 1;
  for (bk_value at = loop + 1; at < nodes[loop].end; at++) {
    double inner_body = 1;
    double inner = nodes[at].op == BK_OP_LOOP ? stretch_of(program, at, &inner_body) : 1;
    *body += inner < 0 ? inner_body : inner;
    if (nodes[at].op == BK_OP_LOOP) at = nodes[at].end;
  }
  double whole = *body * (double)bk_max(nodes[nodes[loop].operands[0]].range.high, 0);
  return whole > MOST_UNPOLLED_INSTRUCTIONS ? -1 : whole;
}

bool bk_loop_polls(const bk_program *program, bk_value loop) {
  // A task has only so many tiles that it ends soon.
  const bk_node *count = &program->nodes[bk_operand_of(program, loop, 0)];
  if (count->op == BK_OP_BOX) return false;
  double body = 0;
  return stretch_of(program, loop, &body) < 0;
}
