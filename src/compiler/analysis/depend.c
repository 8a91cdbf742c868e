#include "compiler/analysis/depend.h"

typedef struct {
  const bk_program *program;
  bk_axes *axes;
  bk_axes **slots;  // for each `if` and `loop`: what flows into each of its slots
  bk_axes ragged;
  bool changed;
} analysis;

static void flow_into_slots(analysis *a, bk_value opener, const bk_node *node, uint32_t skip) {
  if (!a->slots[opener]) a->slots[opener] = BK_NEW(a->program->arena, bk_axes, node->count);
  for (uint32_t i = skip; i < node->count; i++) {
    bk_axes *slot = &a->slots[opener][i - skip];
    bk_axes added = a->axes[node->operands[i]] & ~*slot;
    *slot |= added;
    a->changed |= added && (node->op == BK_OP_END_LOOP || node->op == BK_OP_EXIT);
  }
}

static bk_axes of_course(const analysis *a, bk_value opener) {
  const bk_node *nodes = a->program->nodes;
  bk_axes axes = a->axes[opener];
  if (!axes || nodes[opener].op != BK_OP_LOOP) return axes;
  for (bk_value at = opener; at != BK_NONE; at = nodes[at].parent) axes |= a->axes[at];
  return axes | a->ragged;
}

static bk_axes of_control(analysis *a, bk_value at) {
  const bk_node *node = &a->program->nodes[at];
  switch (node->op) {
    case BK_OP_IF: return a->axes[node->operands[0]];
    case BK_OP_LOOP: flow_into_slots(a, at, node, 1); return a->axes[node->operands[0]];
    case BK_OP_EXIT:
      flow_into_slots(a, node->parent, node, 1);
      a->changed |= (a->axes[node->operands[0]] & ~a->axes[node->parent]) != 0;
      a->axes[node->parent] |= a->axes[node->operands[0]];
      return a->axes[node->operands[0]];
    case BK_OP_CARRIED: return a->slots[node->operands[0]][node->imm.i];
    case BK_OP_RESULT:
      return a->slots[node->operands[0]][node->imm.i] | of_course(a, node->operands[0]);
    case BK_OP_ITERATION: return 0;
    default: flow_into_slots(a, node->parent, node, 0); return 0;
  }
}

static bk_axes of_instruction(const analysis *a, const bk_node *node) {
  if (node->op == BK_OP_THREAD || node->op == BK_OP_LOCAL_ID) return (bk_axes)(1 << node->imm.i);
  if (node->op == BK_OP_LANE) return BK_ON_LANE;
  // Every thread has its own local arrays, and makes its own additions.
  bool is_access = node->op == BK_OP_LOAD || node->op == BK_OP_STORE;
  bool is_local = is_access && a->program->decls->buffers[node->imm.i].space == BK_SPACE_LOCAL;
  bk_axes axes = is_local || node->op == BK_OP_ATOMIC_ADD ? BK_ALL_AXES : 0;
  for (uint32_t i = 0; i < node->count; i++) axes |= a->axes[node->operands[i]];
  return node->op == BK_OP_FIRST_LANE ? axes & BK_ALL_AXES : axes;
}

const bk_axes *bk_dependence(const bk_program *program, bk_axes ragged) {
  // A chain of carried values needs a round for each link: give up on precision before that hurts.
  enum { PRECISE_ROUNDS = 12 };
  analysis a = {program, BK_NEW(program->arena, bk_axes, program->count),
                BK_NEW(program->arena, bk_axes *, program->count), ragged, true};
  for (int round = 0; a.changed; round++) {
    a.changed = false;
    for (bk_value at = 0; at < program->count; at++) {
      const bk_node *node = &program->nodes[at];
      if (round == PRECISE_ROUNDS && node->op == BK_OP_CARRIED) {
        a.slots[node->operands[0]][node->imm.i] |= BK_ALL_AXES;
      }
      bool is_control = bk_ops[node->op].kind == BK_KIND_CONTROL;
      bk_axes axes = is_control ? of_control(&a, at) : of_instruction(&a, node);
      a.axes[at] |= axes;
    }
  }
  return a.axes;
}

const bool *bk_closed_forms(const bk_program *program) {
  bool *closed = BK_NEW(program->arena, bool, program->count);
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    closed[at] = bk_is_pure(program, node);
    for (uint32_t i = 0; i < node->count; i++) closed[at] &= closed[node->operands[i]];
    closed[at] |= node->op == BK_OP_ITERATION;
  }
  return closed;
}
