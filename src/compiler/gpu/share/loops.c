// Which loops a group can share.
#include "compiler/gpu/share/share.h"

// ---- Scans: loops that carry only sums, and also look at them on the way ----

// Which values of the loop depend on anything that it carries.
static const bool *find_running(const bk_program *program, bk_value loop) {
  const bk_node *nodes = program->nodes;
  bool *running = BK_NEW(program->arena, bool, program->count);
  for (bk_value at = loop + 1; at < nodes[loop].middle; at++)
    running[at] = nodes[at].op == BK_OP_CARRIED;
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (bk_value at = nodes[loop].middle; at < nodes[loop].end; at++) {
      const bk_node *node = &nodes[at];
      bool depends = false;
      for (uint32_t i = 0; i < node->count; i++) depends |= running[node->operands[i]];
      // What leaves a block taints all of it, by way of its opener.
      bool yields = node->op == BK_OP_ELSE || node->op == BK_OP_END_IF ||
                    node->op == BK_OP_END_LOOP || node->op == BK_OP_EXIT;
      bk_value tainted = yields ? node->parent : at;
      has_changed |= depends && !running[tainted];
      running[tainted] |= depends;
    }
  }
  return running;
}

// Whether `value` is the carried one, plus terms that could be had without it.
static bool only_adds(const bk_program *program, const bool *running, bk_value value,
                      bk_value carried, int depth) {
  const bk_node *node = &program->nodes[value];
  const bk_value *operands = node->operands;
  if (value == carried || !depth--) return value == carried;
  if (node->op == BK_OP_SELECT) {
    return !running[operands[0]] && only_adds(program, running, operands[1], carried, depth) &&
           only_adds(program, running, operands[2], carried, depth);
  }
  if (node->op != BK_OP_ADD && node->op != BK_OP_SUB) return false;
  int side = node->op == BK_OP_ADD && running[operands[1]];
  return !running[operands[!side]] && only_adds(program, running, operands[side], carried, depth);
}

static bool is_scan(const bk_program *program, bk_value loop) {
  enum { LONGEST_CHAIN = 12 };
  const bk_node *block = &program->nodes[loop];
  if (!program->decls->for_groups || block->count > BK_MAX_REDUCED || bk_has_exit(program, loop))
    return false;
  for (bk_value at = block->middle; at < block->end; at++) {
    const bk_node *node = &program->nodes[at];
    bool is_access = node->op == BK_OP_LOAD || node->op == BK_OP_STORE;
    if (is_access && program->decls->buffers[bk_buffer_of(node)].space > BK_SPACE_OUTPUT)
      return false;
  }
  const bool *running = find_running(program, loop);
  for (uint32_t slot = 0; slot + 1 < block->count; slot++) {
    bk_value carried = bk_carried(program, loop, slot);
    bk_value next = bk_operand_of(program, block->end, slot);
    if (carried == BK_NONE || !only_adds(program, running, next, carried, LONGEST_CHAIN) ||
        (program->decls->reproducible && program->nodes[next].type != BK_I32)) {
      return false;
    }
  }
  return true;
}

// ---- Nests ----

static bk_value only_inner_loop(const bk_program *program, bk_value loop) {
  bk_value inner = BK_NONE;
  for (bk_value at = loop + 1; at < program->nodes[loop].end; at++) {
    if (program->nodes[at].op != BK_OP_LOOP) continue;
    if (inner != BK_NONE || program->nodes[at].parent != loop) return BK_NONE;
    inner = at;
    at = program->nodes[at].end;
  }
  return inner;
}

// How many of the outer loop's slots an inner result accounts for: one if it carries that one on,
// and two if it is a block's sum that goes to a total and its excess.
static uint32_t slots_fed(const bk_reduction_finder *finder, bk_value outer, bk_value result) {
  const bk_program *program = finder->program;
  const bk_node *nodes = program->nodes;
  bk_value init =
      bk_operand_of(program, nodes[result].operands[0], 1 + (uint32_t)nodes[result].imm.i);
  if (finder->uses[result] != 1) return 0;
  if (nodes[init].op == BK_OP_CARRIED && nodes[init].operands[0] == outer) {
    bk_value next = bk_operand_of(program, nodes[outer].end, (uint32_t)nodes[init].imm.i);
    return finder->uses[init] == 1 && next == result;
  }
  if (nodes[init].op != BK_OP_CONST || nodes[init].type != BK_F32 || nodes[init].imm.f != 0)
    return 0;
  for (bk_value at = result; at < nodes[outer].end; at++) {
    if (nodes[at].op != BK_OP_SUB || nodes[at].operands[0] != result) continue;
    const bk_node *excess = &nodes[nodes[at].operands[1]];
    return excess->op == BK_OP_CARRIED && excess->operands[0] == outer ? 2 : 0;
  }
  return 0;
}

bk_value bk_feeding_loop(const bk_reduction_finder *finder, bk_value loop) {
  const bk_program *program = finder->program;
  bk_value inner = only_inner_loop(program, loop);
  bk_reduction r;
  if (inner == BK_NONE || !bk_find_reduction(finder, inner, &r) || r.test != BK_NONE ||
      r.has_effects)
    return BK_NONE;
  uint32_t fed = 0;
  for (bk_value at = program->nodes[inner].end + 1; at < bk_after(program, inner); at++) {
    uint32_t slots = slots_fed(finder, loop, at);
    if (!slots || (slots == 2 && r.merge[program->nodes[at].imm.i] != BK_OP_ADD)) return BK_NONE;
    fed += slots;
  }
  return fed == program->nodes[loop].count - 1 ? inner : BK_NONE;
}

// ---- The choice ----

static double most_terms(const bk_reduction_finder *finder, bk_value loop) {
  const bk_program *program = finder->program;
  bk_value inner = bk_feeding_loop(finder, loop);
  double count = program->nodes[bk_operand_of(program, loop, 0)].range.high;
  return inner == BK_NONE ? count : count * most_terms(finder, inner);
}

static bk_sharing way_to_share(const bk_reduction_finder *finder, bk_value loop) {
  bk_reduction r;
  if (finder->program->nodes[loop].op != BK_OP_LOOP) return BK_UNSHARED;
  if (bk_find_reduction(finder, loop, &r) && !r.has_effects) {
    return most_terms(finder, loop) >= BK_GPU_WARP ? BK_REDUCED : BK_UNSHARED;
  }
  return is_scan(finder->program, loop) ? BK_SCANNED : BK_UNSHARED;
}

bk_shared_loops bk_find_shared_loops(const bk_program *program) {
  bk_shared_loops found = {bk_reduction_finder_for(program),
                           BK_NEW(program->arena, uint8_t, program->count), 0};
  for (bk_value at = 0; at < program->count; at++) {
    found.how[at] = way_to_share(&found.finder, at);
    if (!found.how[at]) continue;
    bk_value statement = at;
    while (program->nodes[statement].parent != BK_NONE)
      statement = program->nodes[statement].parent;
    found.tail = bk_after(program, statement);
    at = program->nodes[at].end;
  }
  // The other threads would not see what the first has written.
  for (bk_value at = 0; at < found.tail; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == BK_OP_LOAD &&
        program->decls->buffers[bk_buffer_of(node)].space == BK_SPACE_UPDATE) {
      found.tail = 0;
    }
  }
  return found;
}
