#include "compiler/build/program.h"

#include <math.h>

static const bk_facts no_facts = {{BK_UNKNOWN, BK_UNKNOWN, BK_UNKNOWN}, NULL, NULL};

bk_program *bk_program_import(bk_arena *arena, const bk_ir *ir, const bk_facts *facts) {
  bk_program *program = BK_NEW(arena, bk_program, 1);
  *program = (bk_program){.arena = arena,
                          .nodes = BK_NEW(arena, bk_node, ir->count),
                          .count = ir->count,
                          .decls = BK_NEW(arena, bk_ir, 1),
                          .facts = facts ? facts : &no_facts};
  *program->decls = *ir;
  for (int axis = 0; axis < 3; axis++) {
    int64_t size = program->facts->size[axis];
    program->threads[axis] = (bk_interval){0, (int32_t)(size == BK_UNKNOWN ? INT32_MAX : size) - 1};
  }
  for (bk_value at = 0; at < ir->count; at++) {
    const bk_instr *instr = &ir->instrs[at];
    program->nodes[at] = (bk_node){.op = instr->op,
                                   .type = instr->type,
                                   .count = instr->count,
                                   .operands = bk_operands(ir, at),
                                   .imm = instr->imm,
                                   .range = BK_ANY_INT};
  }
  bk_program_link(program);
  return program;
}

bk_ir *bk_program_export(const bk_program *program) {
  bk_ir *ir = bk_ir_create(program->decls);
  if (!ir) bk_arena_out_of_memory(program->arena);
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (!bk_ir_append(ir, node->op, node->type, node->imm, node->operands, node->count)) {
      bk_ir_free(ir);
      bk_arena_out_of_memory(program->arena);
    }
  }
  return ir;
}

const bk_program *bk_within(const bk_program *program, const bk_interval box[3]) {
  bk_program *narrowed = BK_NEW(program->arena, bk_program, 1);
  *narrowed = *program;
  for (int axis = 0; axis < 3; axis++) narrowed->threads[axis] = box[axis];
  return narrowed;
}

int64_t bk_likely_extent(const bk_program *program, int axis) {
  static const int64_t guesses[3] = {1 << 10, 48, 4};
  return bk_is_open(program, axis) ? guesses[axis] : bk_extent(program->threads[axis]);
}

void bk_program_link(bk_program *program) {
  bk_node *nodes = program->nodes;
  bk_value open = BK_NONE;
  for (bk_value at = 0; at < program->count; at++) {
    nodes[at].parent = open;
    switch (nodes[at].op) {
      case BK_OP_IF:
      case BK_OP_LOOP:
        open = at;
        nodes[at].middle = at + 1;
        break;
      case BK_OP_ITERATION:
      case BK_OP_CARRIED: nodes[open].middle = at + 1; break;
      case BK_OP_ELSE: nodes[open].middle = at; break;
      case BK_OP_END_IF:
      case BK_OP_END_LOOP:
        nodes[open].end = at;
        open = nodes[open].parent;
        break;
      default: break;
    }
  }
}

int64_t bk_known_length(const bk_program *program, uint32_t buffer) {
  const bk_buffer_decl *decl = &program->decls->buffers[buffer];
  if (decl->space >= BK_SPACE_LOCAL) return decl->length;
  return program->facts->lengths ? program->facts->lengths[buffer] : BK_UNKNOWN;
}

bool bk_in_bounds(const bk_program *program, uint32_t buffer, bk_interval index, int32_t span) {
  return index.low >= 0 && (int64_t)index.high + span <= bk_known_length(program, buffer);
}

bool bk_is_pure(const bk_program *program, const bk_node *node) {
  if (node->op == BK_OP_LOAD) {
    return program->decls->buffers[bk_buffer_of(node)].space == BK_SPACE_INPUT;
  }
  return bk_ops[node->op].kind < BK_KIND_MEMORY;
}

bk_value bk_after(const bk_program *program, bk_value opener) {
  bk_value at = program->nodes[opener].end + 1;
  while (at < program->count && program->nodes[at].op == BK_OP_RESULT) at++;
  return at;
}

bk_value bk_next_statement(const bk_program *program, bk_value at) {
  bk_op op = program->nodes[at].op;
  return op == BK_OP_IF || op == BK_OP_LOOP ? bk_after(program, at) : at + 1;
}

bk_value bk_carried(const bk_program *program, bk_value loop, uint32_t slot) {
  for (bk_value at = loop + 1; at < program->nodes[loop].middle; at++) {
    if (program->nodes[at].op == BK_OP_CARRIED && program->nodes[at].imm.i == slot) return at;
  }
  return BK_NONE;
}

bk_value bk_loop_of(const bk_program *program, bk_value value) {
  bk_value at = program->nodes[value].parent;
  while (at != BK_NONE && program->nodes[at].op != BK_OP_LOOP) at = program->nodes[at].parent;
  return at;
}

uint32_t *bk_use_counts(const bk_program *program) {
  uint32_t *uses = BK_NEW(program->arena, uint32_t, program->count);
  for (bk_value at = 0; at < program->count; at++) {
    for (uint32_t i = 0; i < program->nodes[at].count; i++) uses[bk_operand_of(program, at, i)]++;
  }
  return uses;
}

int bk_unequal_side(const bk_program *program, bk_value opener, const bk_node **test) {
  const bk_node *node = &program->nodes[bk_operand_of(program, opener, 0)];
  bool is_negated = node->op == BK_OP_NOT;
  if (is_negated) node = &program->nodes[node->operands[0]];
  if (test) *test = node;
  if (node->op != BK_OP_EQ && node->op != BK_OP_NE) return -1;
  if (program->nodes[node->operands[0]].type != BK_I32) return -1;
  return (node->op == BK_OP_EQ) != is_negated;
}

double bk_likely_iterations(const bk_program *program, bk_value loop) {
  enum { GUESS = 32, BELIEVABLE = 1 << 12 };
  const bk_node *count = &program->nodes[bk_operand_of(program, loop, 0)];
  bk_interval iterations = count->range;
  int32_t step = 0;
  if (iterations.low != iterations.high && iterations.high > BELIEVABLE &&
      count->op == BK_OP_QUOT_U && bk_is_int(program, count->operands[1], &step) && step > 0) {
    return (double)GUESS / step;
  }
  if (iterations.low == iterations.high && iterations.high <= BELIEVABLE) return iterations.high;
  if (iterations.low == iterations.high && !bk_has_exit(program, loop)) return iterations.high;
  return iterations.high <= BELIEVABLE ? (double)(bk_max(iterations.low, 0) + iterations.high) / 2
                                       : GUESS;
}

double bk_likely_work(const bk_program *program, bk_value from, bk_value to) {
  double work = 0;
  for (bk_value at = from; at < to; at++) {
    const bk_node *node = &program->nodes[at];
    bk_op_kind kind = bk_ops[node->op].kind;
    work += kind != BK_KIND_LEAF && kind != BK_KIND_CONTROL;
    if (node->op != BK_OP_LOOP) continue;
    work += bk_likely_iterations(program, at) * (1 + bk_likely_work(program, at + 1, node->end));
    work = fmin(work, 1e30);
    at = node->end;
  }
  return work;
}

bool bk_has_exit(const bk_program *program, bk_value loop) {
  for (bk_value at = loop; at < program->nodes[loop].end; at++) {
    if (program->nodes[at].op == BK_OP_EXIT && program->nodes[at].parent == loop) return true;
  }
  return false;
}
