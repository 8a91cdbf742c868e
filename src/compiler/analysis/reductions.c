#include "compiler/analysis/reductions.h"

#include <string.h>

#include "compiler/build/observer.h"

typedef struct {
  const bk_program *program;
  bool *reached;  // values that the carried one flows into
  bk_value carried;
  bk_op merge;
} chain;

static bool merges_by(chain *c, bk_op op) {
  if (c->merge != BK_OP_COUNT && c->merge != op) return false;
  c->merge = op;
  bool keeps_order = op == BK_OP_ADD && c->program->nodes[c->carried].type != BK_I32 &&
                     c->program->decls->reproducible;
  if (keeps_order) bk_note(c->program, "ordered sum", BK_NONE, 0);
  return !keeps_order;
}

// Whether the values that enter or leave an inner block hold the running value in the same slots
// as those at its end do.
static bool passes_alike(const chain *c, const bk_node *node, bk_value opener) {
  const bk_node *end = &c->program->nodes[c->program->nodes[opener].end];
  uint32_t skip = node->count - end->count;
  for (uint32_t slot = 0; slot < end->count; slot++) {
    if (c->reached[node->operands[skip + slot]] != c->reached[end->operands[slot]]) return false;
  }
  return !skip || !c->reached[node->operands[0]];
}

static bool steers_well(const chain *c, bk_value at) {
  const bk_node *node = &c->program->nodes[at];
  switch (node->op) {
    case BK_OP_IF: return !c->reached[node->operands[0]];
    case BK_OP_LOOP: return passes_alike(c, node, at);
    case BK_OP_ELSE:
    case BK_OP_EXIT: return passes_alike(c, node, node->parent);
    default: return true;
  }
}

static bool receives_it(const chain *c, const bk_node *node) {
  if (node->op != BK_OP_CARRIED && node->op != BK_OP_RESULT) return false;
  bk_value opener = node->operands[0];
  uint32_t slot = (uint32_t)node->imm.i;
  if (node->op == BK_OP_CARRIED) return c->reached[bk_operand_of(c->program, opener, 1 + slot)];
  return c->reached[bk_operand_of(c->program, c->program->nodes[opener].end, slot)];
}

// Whether this use of the running value only adds to it, or passes it on.
static bool accumulates(chain *c, const bk_node *node) {
  bool first = c->reached[node->operands[0]];
  bool last = c->reached[node->operands[node->count - 1]];
  switch (node->op) {
    case BK_OP_SUB: return !last && merges_by(c, BK_OP_ADD);
    case BK_OP_FMA: return !first && !c->reached[node->operands[1]] && merges_by(c, BK_OP_ADD);
    case BK_OP_ADD:
    case BK_OP_MIN:
    case BK_OP_MAX:
    case BK_OP_AND:
    case BK_OP_OR: return first != last && merges_by(c, node->op);
    case BK_OP_SELECT: return !first && last && c->reached[node->operands[1]];
    default: return false;
  }
}

// The operation that the slot accumulates by, or BK_OP_COUNT.
static bk_op accumulation(const bk_program *program, bk_value loop, bk_value carried,
                          bool *reached) {
  const bk_node *block = &program->nodes[loop];
  chain c = {program, reached, carried, BK_OP_COUNT};
  reached[carried] = true;
  for (bk_value at = block->middle; at < block->end; at++) {
    const bk_node *node = &program->nodes[at];
    if (bk_ops[node->op].kind == BK_KIND_CONTROL) {
      reached[at] = receives_it(&c, node);
      continue;
    }
    bool uses_it = false;
    for (uint32_t i = 0; i < node->count; i++) uses_it |= reached[node->operands[i]];
    if (uses_it && !accumulates(&c, node)) return BK_OP_COUNT;
    reached[at] = uses_it;
  }
  for (bk_value at = block->middle; at < block->end; at++) {
    if (!steers_well(&c, at)) return BK_OP_COUNT;
  }
  const bk_node *end = &program->nodes[block->end];
  for (uint32_t slot = 0; slot < end->count; slot++) {
    if (reached[end->operands[slot]] != (slot == program->nodes[carried].imm.i)) return BK_OP_COUNT;
  }
  return c.merge;
}

static bool joins_search(const bk_program *program, const uint32_t *uses, bk_value carried,
                         bk_value next, bk_reduction *r) {
  const bk_node *choice = &program->nodes[next];
  if (choice->op != BK_OP_SELECT || choice->operands[2] != carried || uses[next] != 1) return false;
  if (r->test != BK_NONE && r->test != choice->operands[0]) return false;
  r->test = choice->operands[0];
  const bk_node *test = &program->nodes[r->test];
  if (test->op != BK_OP_LT && test->op != BK_OP_LE) return false;
  int side = test->operands[1] == carried;
  if (test->operands[side] != carried) return uses[carried] == 1;
  r->best = (uint32_t)program->nodes[carried].imm.i;
  r->best_on_right = side;
  return uses[carried] == 2 && test->operands[!side] == choice->operands[1];
}

static bool is_operation(const bk_reduction_finder *f, bk_value value, bk_op op, uint32_t uses) {
  return f->program->nodes[value].op == op && f->uses[value] == uses;
}

// Kahan's summation, as the front end writes it:
//   term = part - excess; next = total + term; lost = next - total - term;
//   excess = abs(lost) < limit ? lost : 0
// Gives the slot of the total that goes with this excess, or BK_NONE.
static uint32_t compensated_slot(const bk_reduction_finder *f, bk_value loop, uint32_t slot) {
  const bk_program *program = f->program;
  bk_value end = program->nodes[loop].end;
  bk_value kept = bk_operand_of(program, end, slot);
  if (program->decls->reproducible || !is_operation(f, kept, BK_OP_SELECT, 1)) return BK_NONE;
  bk_value test = bk_operand_of(program, kept, 0);
  bk_value lost = bk_operand_of(program, kept, 1);
  const bk_node *otherwise = &program->nodes[bk_operand_of(program, kept, 2)];
  if (otherwise->op != BK_OP_CONST || otherwise->type != BK_F32 || otherwise->imm.f != 0 ||
      !is_operation(f, test, BK_OP_LT, 1) || !is_operation(f, lost, BK_OP_SUB, 2)) {
    return BK_NONE;
  }
  bk_value size = bk_operand_of(program, test, 0);
  bk_value gain = bk_operand_of(program, lost, 0);
  bk_value term = bk_operand_of(program, lost, 1);
  if (!is_operation(f, size, BK_OP_ABS, 1) || bk_operand_of(program, size, 0) != lost ||
      !is_operation(f, gain, BK_OP_SUB, 1) || !is_operation(f, term, BK_OP_SUB, 2)) {
    return BK_NONE;
  }
  bk_value next = bk_operand_of(program, gain, 0);
  bk_value total = bk_operand_of(program, gain, 1);
  bk_value excess = bk_operand_of(program, term, 1);
  if (excess != bk_carried(program, loop, slot) || f->uses[excess] != 1 ||
      !is_operation(f, next, BK_OP_ADD, 2) || !is_operation(f, total, BK_OP_CARRIED, 2) ||
      bk_operand_of(program, total, 0) != loop) {
    return BK_NONE;
  }
  int side = bk_operand_of(program, next, 1) == total;
  uint32_t other = (uint32_t)program->nodes[total].imm.i;
  bool matches = bk_operand_of(program, next, side) == total &&
                 bk_operand_of(program, next, !side) == term &&
                 bk_operand_of(program, end, other) == next;
  return matches ? other : BK_NONE;
}

// Whether it is the loop's iteration, plus values that were computed before the loop.
static bool follows_iteration(const bk_program *program, bk_value loop, bk_value index) {
  const bk_node *node = &program->nodes[index];
  if (node->op == BK_OP_ITERATION) return node->operands[0] == loop;
  if (node->op != BK_OP_ADD && node->op != BK_OP_SUB) return false;
  int moving = node->operands[0] < loop;
  return node->operands[!moving] < loop && follows_iteration(program, loop, node->operands[moving]);
}

// Whether no other iteration touches the element that this store writes.
static bool is_own_element(const bk_program *program, bk_value loop, const bk_node *store) {
  uint32_t buffer = bk_buffer_of(store);
  if (program->decls->buffers[buffer].space == BK_SPACE_LOCAL) return false;
  for (bk_value at = program->nodes[loop].middle; at < program->nodes[loop].end; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOAD && node->op != BK_OP_STORE) continue;
    if (bk_buffer_of(node) == buffer && node->operands[0] != store->operands[0]) return false;
  }
  return follows_iteration(program, loop, store->operands[0]);
}

bk_reduction_finder bk_reduction_finder_for(const bk_program *program) {
  return (bk_reduction_finder){program, bk_use_counts(program),
                               BK_NEW(program->arena, bool, program->count)};
}

bool bk_find_reduction(const bk_reduction_finder *finder, bk_value loop, bk_reduction *found) {
  const bk_program *program = finder->program;
  const bk_node *block = &program->nodes[loop];
  *found = (bk_reduction){.count = block->count - 1, .test = BK_NONE, .best = BK_MAX_REDUCED};
  if (found->count >= BK_MAX_REDUCED || bk_has_exit(program, loop)) return false;
  for (bk_value at = block->middle; at < block->end; at++) {
    bk_op op = program->nodes[at].op;
    found->has_inner_loops |= op == BK_OP_LOOP;
    if (bk_ops[op].kind != BK_KIND_EFFECT) continue;
    found->has_effects = true;
    if (op == BK_OP_FAIL) continue;
    if (op != BK_OP_STORE || !is_own_element(program, loop, &program->nodes[at])) return false;
  }
  for (uint32_t slot = 0; slot < found->count; slot++) {
    uint32_t total = compensated_slot(finder, loop, slot);
    if (total != BK_NONE) found->merge[slot] = found->merge[total] = BK_OP_ADD;
  }
  uint32_t searching = 0;
  for (uint32_t slot = 0; slot < found->count; slot++) {
    if (found->merge[slot] == BK_OP_ADD) continue;
    bk_value carried = bk_carried(program, loop, slot);
    found->merge[slot] = accumulation(program, loop, carried, finder->reached);
    memset(finder->reached + loop, 0, block->end - loop);
    if (found->merge[slot] != BK_OP_COUNT) continue;
    bk_value next = bk_operand_of(program, block->end, slot);
    if (!joins_search(program, finder->uses, carried, next, found)) return false;
    found->merge[slot] = BK_OP_SELECT;
    searching++;
  }
  return !searching || (found->best < BK_MAX_REDUCED && finder->uses[found->test] == searching);
}
