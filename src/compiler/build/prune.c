#include "compiler/build/prune.h"

typedef struct {
  bk_program *program;
  bool *live;
  bk_value *next_exit;  // from a loop to its first exit, and on from each
  BK_LIST(bk_value) pending;
} pruner;

static void mark(pruner *p, bk_value value) {
  if (value == BK_NONE || p->live[value]) return;
  p->live[value] = true;
  BK_PUSH(p->program->arena, p->pending, value);
}

static bk_value carried_at(bk_value loop, uint32_t slot) { return loop + 2 + slot; }

static void mark_slot(pruner *p, const bk_node *projection) {
  const bk_program *program = p->program;
  bk_value opener = projection->operands[0];
  const bk_node *block = &program->nodes[opener];
  uint32_t slot = (uint32_t)projection->imm.i;
  mark(p, bk_operand_of(program, block->end, slot));
  if (block->op == BK_OP_IF) {
    mark(p, bk_operand_of(program, block->middle, slot));
    return;
  }
  mark(p, carried_at(opener, slot));
  mark(p, block->operands[1 + slot]);
  if (projection->op != BK_OP_RESULT) return;
  for (bk_value exit = p->next_exit[opener]; exit; exit = p->next_exit[exit]) {
    mark(p, bk_operand_of(program, exit, 1 + slot));
  }
}

static void follow(pruner *p, bk_value at) {
  const bk_node *node = &p->program->nodes[at];
  mark(p, node->parent);
  if (bk_ops[node->op].kind != BK_KIND_CONTROL) {
    for (uint32_t i = 0; i < node->count; i++) mark(p, node->operands[i]);
    return;
  }
  mark(p, node->operands[0]);
  if (node->op == BK_OP_CARRIED || node->op == BK_OP_RESULT) mark_slot(p, node);
  if (node->op == BK_OP_IF || node->op == BK_OP_LOOP) p->live[node->end] = true;
  if (node->op == BK_OP_IF) p->live[node->middle] = true;
  if (node->op == BK_OP_LOOP) {
    for (bk_value exit = p->next_exit[at]; exit; exit = p->next_exit[exit]) mark(p, exit);
  }
}

static void mark_from_effects(pruner *p) {
  const bk_program *program = p->program;
  bool is_read[BK_MAX_BUFFERS] = {false};
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == BK_OP_LOAD) is_read[bk_buffer_of(node)] = true;
    if (node->op != BK_OP_EXIT) continue;
    p->next_exit[at] = p->next_exit[node->parent];
    p->next_exit[node->parent] = at;
  }
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (bk_ops[node->op].kind != BK_KIND_EFFECT) continue;
    bool unread = node->op == BK_OP_STORE && !is_read[bk_buffer_of(node)] &&
                  program->decls->buffers[bk_buffer_of(node)].space == BK_SPACE_LOCAL;
    if (!unread) mark(p, at);
  }
  while (p->pending.count) follow(p, p->pending.items[--p->pending.count]);
}

// The instruction whose life decides whether operand `index` of the control instruction stays.
static bk_value slot_owner(const bk_program *program, bk_value at, uint32_t index) {
  const bk_node *node = &program->nodes[at];
  switch (node->op) {
    case BK_OP_LOOP: return index ? carried_at(at, index - 1) : at;
    case BK_OP_EXIT: return index ? carried_at(node->parent, index - 1) : at;
    case BK_OP_END_LOOP: return carried_at(node->parent, index);
    case BK_OP_ELSE:
    case BK_OP_END_IF: return program->nodes[node->parent].end + 1 + index;
    default: return at;
  }
}

static void drop_dead_slots(pruner *p, bk_value at) {
  bk_node *nodes = p->program->nodes;
  bk_node *node = &nodes[at];
  bk_value *operands = (bk_value *)node->operands;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < node->count; i++) {
    bk_value owner = slot_owner(p->program, at, i);
    if (!p->live[owner]) continue;
    // What an exit gives for a result that nobody reads does not matter.
    bool unread = node->op == BK_OP_EXIT && i && !p->live[nodes[node->parent].end + i];
    if (node->op == BK_OP_END_LOOP) nodes[owner].imm.i = kept;
    if (node->op == BK_OP_END_LOOP || node->op == BK_OP_END_IF) nodes[at + 1 + i].imm.i = kept;
    operands[kept++] = unread ? owner : operands[i];
  }
  node->count = kept;
}

void bk_prune(bk_program *program) {
  pruner p = {.program = program,
              .live = BK_NEW(program->arena, bool, program->count),
              .next_exit = BK_NEW(program->arena, bk_value, program->count)};
  mark_from_effects(&p);
  for (bk_value at = 0; at < program->count; at++) {
    if (p.live[at] && bk_ops[program->nodes[at].op].kind == BK_KIND_CONTROL)
      drop_dead_slots(&p, at);
  }
  bk_value *position = p.next_exit;
  uint32_t kept = 0;
  for (bk_value at = 0; at < program->count; at++) {
    if (!p.live[at]) continue;
    bk_value *operands = (bk_value *)program->nodes[at].operands;
    for (uint32_t i = 0; i < program->nodes[at].count; i++) operands[i] = position[operands[i]];
    position[at] = kept;
    program->nodes[kept++] = program->nodes[at];
  }
  program->count = kept;
  bk_program_link(program);
}
