#include "compiler/build/builder.h"

#include <string.h>

#include "compiler/analysis/range.h"
#include "compiler/build/fold.h"
#include "compiler/build/prune.h"

enum { FIRST_TABLE_SIZE = 256, MAX_NODES = 8 * BK_MAX_INSTRUCTIONS };

static void push_scope(bk_builder *builder) {
  BK_PUSH(builder->program.arena, builder->scopes,
          (bk_scope){BK_NONE, BK_NONE, BK_NONE, BK_NONE, builder->serials++});
}

static uint32_t innermost(const bk_builder *builder) { return builder->scopes.count - 1; }

static void reset_table(bk_builder *builder, uint32_t size) {
  builder->table_size = size;
  builder->table = BK_NEW(builder->program.arena, bk_value, size);
  memset(builder->table, 0xff, size * sizeof *builder->table);
}

bk_builder *bk_builder_create(const bk_program *like) {
  bk_builder *builder = BK_NEW(like->arena, bk_builder, 1);
  builder->program = *like;
  builder->capacity = like->count + FIRST_TABLE_SIZE / 4;
  builder->program.nodes = BK_NEW(like->arena, bk_node, builder->capacity);
  builder->program.count = 0;
  reset_table(builder, FIRST_TABLE_SIZE);
  push_scope(builder);
  return builder;
}

static void link_after(bk_builder *builder, bk_scope *scope, bk_value head, bk_value tail) {
  if (scope->head == BK_NONE) {
    scope->head = head;
  } else {
    builder->places.items[scope->tail].next = head;
  }
  scope->tail = tail;
}

static bk_value append(bk_builder *builder, uint32_t depth, bk_node node) {
  bk_program *program = &builder->program;
  if (program->count == MAX_NODES) {
    bk_arena_give_up(program->arena, BK_ERROR_LIMIT, "the kernel is too large to optimise");
  }
  bk_value *operands = BK_NEW(program->arena, bk_value, node.count);
  for (uint32_t i = 0; node.operands && i < node.count; i++) operands[i] = node.operands[i];
  node.operands = operands;
  program->nodes = bk_arena_grow(program->arena, program->nodes, program->count, &builder->capacity,
                                 sizeof node);
  bk_value value = program->count++;
  program->nodes[value] = node;
  bk_scope *scope = &builder->scopes.items[depth];
  BK_PUSH(program->arena, builder->places, (bk_node_place){BK_NONE, depth, scope->serial});
  link_after(builder, scope, value, value);
  return value;
}

static bool same(const bk_node *a, const bk_node *b) {
  if (a->op != b->op || a->type != b->type || a->imm.i != b->imm.i) return false;
  for (uint32_t i = 0; i < b->count; i++) {
    if (a->operands[i] != b->operands[i]) return false;
  }
  return true;
}

static bk_value *slot_for(const bk_builder *builder, const bk_node *node) {
  const uint64_t golden = 0x9e3779b97f4a7c15U;
  uint64_t hash = (uint64_t)node->imm.i;
  hash = ((hash ^ hash >> 32) + ((uint64_t)node->op << 24) + node->type) * golden;
  for (uint32_t i = 0; i < node->count; i++) hash = (hash ^ node->operands[i]) * golden;
  for (uint32_t at = (uint32_t)(hash >> 40);; at++) {
    bk_value *slot = &builder->table[at & (builder->table_size - 1)];
    if (*slot == BK_NONE || same(bk_built(builder, *slot), node)) return slot;
  }
}

static void grow_table(bk_builder *builder) {
  const bk_value *old = builder->table;
  uint32_t old_size = builder->table_size;
  uint32_t size = old_size;
  while (size < 4 * builder->program.count) size *= 2;
  reset_table(builder, size);
  for (uint32_t i = 0; i < old_size; i++) {
    if (old[i] != BK_NONE) *slot_for(builder, bk_built(builder, old[i])) = old[i];
  }
}

static bool is_visible(const bk_builder *builder, bk_value value) {
  const bk_node_place *place = &builder->places.items[value];
  return place->depth < builder->scopes.count &&
         builder->scopes.items[place->depth].serial == place->serial;
}

// Outside every loop that none of the operands belongs to, but inside the branch that needs it.
static uint32_t depth_for(const bk_builder *builder, const bk_node *node) {
  if (!node->count) return 0;
  uint32_t depth = 0;
  for (uint32_t i = 0; i < node->count; i++) {
    depth = (uint32_t)bk_max(depth, builder->places.items[node->operands[i]].depth);
  }
  while (depth < innermost(builder) &&
         bk_built(builder, builder->scopes.items[depth + 1].opener)->op != BK_OP_LOOP) {
    depth++;
  }
  return depth;
}

bool bk_is_invariant(const bk_builder *builder, bk_value value) {
  return depth_for(builder, &(bk_node){.count = 1, .operands = &value}) < innermost(builder);
}

static bool is_varying(const bk_builder *builder, const bk_node *node) {
  if (node->op == BK_OP_ANY || node->op == BK_OP_FIRST_LANE) return false;
  if (node->op == BK_OP_LANE || node->op == BK_OP_BLEND) return true;
  if (node->op == BK_OP_LOAD && node->imm.i & BK_ACCESS_VECTOR) return true;
  for (uint32_t i = 0; i < node->count; i++) {
    if (bk_built(builder, node->operands[i])->varying) return true;
  }
  return false;
}

bk_value bk_emit_exactly(bk_builder *builder, bk_op op, bk_type type, int64_t imm,
                         const bk_value *operands, uint32_t count) {
  bk_node node = {.op = op, .type = type, .count = count, .operands = operands, .imm.i = imm};
  node.varying = is_varying(builder, &node);
  node.range = type == BK_I32 ? bk_interval_of(&builder->program, &node) : BK_ANY_INT;
  if (op != BK_OP_CONST && node.range.low == node.range.high)
    return bk_int(builder, node.range.low);
  if (!bk_is_pure(&builder->program, &node)) return append(builder, innermost(builder), node);
  if (op == BK_OP_LOAD && builder->keep_loads_apart) {
    return append(builder, builder->pins_loads ? innermost(builder) : depth_for(builder, &node),
                  node);
  }
  if (2 * builder->program.count >= builder->table_size) grow_table(builder);
  bk_value *slot = slot_for(builder, &node);
  if (*slot == BK_NONE || !is_visible(builder, *slot)) {
    *slot = append(builder, depth_for(builder, &node), node);
  }
  return *slot;
}

bk_value bk_emit(bk_builder *builder, bk_op op, bk_type type, int64_t imm, const bk_value *operands,
                 uint32_t count) {
  bk_node node = {.op = op, .type = type, .count = count, .operands = operands, .imm.i = imm};
  bk_value folded = builder->verbatim ? BK_NONE : bk_fold(builder, &node);
  return folded != BK_NONE ? folded : bk_emit_exactly(builder, op, type, imm, operands, count);
}

bk_value bk_int(bk_builder *builder, int32_t value) {
  return bk_emit_exactly(builder, BK_OP_CONST, BK_I32, value, NULL, 0);
}

bk_value bk_bool(bk_builder *builder, bool value) {
  return bk_emit_exactly(builder, BK_OP_CONST, BK_BOOL, value, NULL, 0);
}

bk_value bk_float(bk_builder *builder, bk_type type, double value) {
  bk_immediate imm = {.f = type == BK_F32 ? (float)value : value};
  return bk_emit_exactly(builder, BK_OP_CONST, type, imm.i, NULL, 0);
}

bk_value bk_zero(bk_builder *builder, bk_type type) {
  return bk_emit_exactly(builder, BK_OP_CONST, type, 0, NULL, 0);
}

bk_value bk_leaf(bk_builder *builder, bk_op op, int64_t imm) {
  return bk_emit(builder, op, BK_I32, imm, NULL, 0);
}

bk_value bk_unary(bk_builder *builder, bk_op op, bk_value a) {
  return bk_emit(builder, op, bk_built(builder, a)->type, 0, &a, 1);
}

bk_value bk_binary(bk_builder *builder, bk_op op, bk_value a, bk_value b) {
  bk_type type = bk_ops[op].kind == BK_KIND_COMPARE ? BK_BOOL : bk_built(builder, a)->type;
  return bk_emit(builder, op, type, 0, (bk_value[]){a, b}, 2);
}

bk_value bk_with_int(bk_builder *builder, bk_op op, bk_value a, int32_t b) {
  return bk_binary(builder, op, a, bk_int(builder, b));
}

bk_value bk_convert(bk_builder *builder, bk_op op, bk_type type, bk_value a) {
  return bk_emit(builder, op, type, 0, &a, 1);
}

bk_value bk_select(bk_builder *builder, bk_value condition, bk_value a, bk_value b) {
  return bk_emit(builder, BK_OP_SELECT, bk_built(builder, a)->type, 0,
                 (bk_value[]){condition, a, b}, 3);
}

bk_value bk_load(bk_builder *builder, uint32_t buffer, bk_value index) {
  bk_type type = bk_element_type(builder->program.decls->buffers[buffer].element);
  return bk_emit(builder, BK_OP_LOAD, type, buffer, &index, 1);
}

void bk_store(bk_builder *builder, uint32_t buffer, bk_value index, bk_value value) {
  bk_emit(builder, BK_OP_STORE, BK_VOID, buffer, (bk_value[]){index, value}, 2);
}

bk_value bk_load_as(bk_builder *builder, uint32_t buffer, bk_value index, bk_type type) {
  bk_value value = bk_load(builder, buffer, index);
  return type == BK_BOOL ? bk_with_int(builder, BK_OP_NE, value, 0) : value;
}

void bk_store_any(bk_builder *builder, uint32_t buffer, bk_value index, bk_value value) {
  if (bk_built(builder, value)->type == BK_BOOL)
    value = bk_select(builder, value, bk_int(builder, 1), bk_int(builder, 0));
  bk_store(builder, buffer, index, value);
}

void bk_barrier(bk_builder *builder) { bk_emit(builder, BK_OP_BARRIER, BK_VOID, 0, NULL, 0); }

uint32_t bk_declare(bk_builder *builder, bk_element element, bk_space space, int32_t length) {
  bk_program *program = &builder->program;
  if (program->decls->buffer_count == BK_MAX_BUFFERS) {
    bk_arena_give_up(program->arena, BK_ERROR_LIMIT, "the kernel has too many arrays");
  }
  bk_ir *decls = BK_NEW(program->arena, bk_ir, 1);
  *decls = *program->decls;
  decls->buffers[decls->buffer_count] = (bk_buffer_decl){element, space, length};
  program->decls = decls;
  return decls->buffer_count++;
}

bk_value bk_assume(bk_builder *builder, bk_value value, bk_interval range) {
  bk_node *node = &builder->program.nodes[value];
  if (range.low <= node->range.low && range.high >= node->range.high) return value;
  if (range.low > node->range.low) node->range.low = range.low;
  if (range.high < node->range.high) node->range.high = range.high;
  node->opaque = true;
  return node->range.low == node->range.high ? bk_int(builder, node->range.low) : value;
}

static bk_value control(bk_builder *builder, bk_op op, bk_value first, const bk_value *rest,
                        uint32_t count) {
  uint32_t skip = first != BK_NONE;
  bk_value *operands = BK_NEW(builder->program.arena, bk_value, count + 1);
  operands[0] = first;
  if (count) memcpy(operands + skip, rest, count * sizeof *rest);
  return append(builder, innermost(builder),
                (bk_node){.op = op, .count = count + skip, .operands = operands});
}

static bk_value open_block(bk_builder *builder, bk_op op, bk_value first, const bk_value *rest,
                           uint32_t count) {
  push_scope(builder);
  bk_value opener = control(builder, op, first, rest, count);
  builder->scopes.items[innermost(builder)].opener = opener;
  return opener;
}

static bk_scope close_block(bk_builder *builder, bk_op op, const bk_value *yields, uint32_t count) {
  control(builder, op, BK_NONE, yields, count);
  bk_scope closed = builder->scopes.items[--builder->scopes.count];
  link_after(builder, &builder->scopes.items[innermost(builder)], closed.head, closed.tail);
  return closed;
}

static bk_value project(bk_builder *builder, bk_op op, bk_value opener, uint32_t slot,
                        bk_node like) {
  return append(builder, innermost(builder),
                (bk_node){.op = op,
                          .type = like.type,
                          .varying = like.varying,
                          .count = 1,
                          .operands = &opener,
                          .imm.i = slot,
                          .range = like.range});
}

void bk_open_if(bk_builder *builder, bk_value condition) {
  open_block(builder, BK_OP_IF, condition, NULL, 0);
}

void bk_open_likely_if(bk_builder *builder, bk_value condition) {
  bk_value opener = open_block(builder, BK_OP_IF, condition, NULL, 0);
  builder->program.nodes[opener].imm.i = BK_ELSE_IS_RARE;
}

void bk_open_else(bk_builder *builder, const bk_value *yields, uint32_t count) {
  bk_value middle = control(builder, BK_OP_ELSE, BK_NONE, yields, count);
  bk_scope *scope = &builder->scopes.items[innermost(builder)];
  scope->middle = middle;
  scope->serial = builder->serials++;
}

bk_value bk_close_if(bk_builder *builder, const bk_value *yields, uint32_t count) {
  bk_scope closed = close_block(builder, BK_OP_END_IF, yields, count);
  bk_value first = builder->program.count;
  for (uint32_t slot = 0; slot < count; slot++) {
    bk_node like = *bk_built(builder, bk_operand_of(&builder->program, closed.middle, slot));
    const bk_node *other = bk_built(builder, yields[slot]);
    like.varying |= other->varying;
    like.range = bk_interval_union(like.range, other->range);
    project(builder, BK_OP_RESULT, closed.opener, slot, like);
  }
  return first;
}

void bk_close_branch(bk_builder *builder) {
  bk_open_else(builder, NULL, 0);
  bk_close_if(builder, NULL, 0);
}

bk_value bk_open_loop(bk_builder *builder, bk_value iterations, const bk_value *inits,
                      const bool *varying, uint32_t count) {
  bk_value loop = open_block(builder, BK_OP_LOOP, iterations, inits, count);
  bk_interval range = {0, (int32_t)bk_max(bk_built(builder, iterations)->range.high, 1) - 1};
  bk_value iteration =
      project(builder, BK_OP_ITERATION, loop, 0, (bk_node){.type = BK_I32, .range = range});
  for (uint32_t slot = 0; slot < count; slot++) {
    bk_node like = {.type = bk_built(builder, inits[slot])->type,
                    .varying = varying && varying[slot],
                    .range = BK_ANY_INT};
    project(builder, BK_OP_CARRIED, loop, slot, like);
  }
  return iteration;
}

void bk_exit_if(bk_builder *builder, bk_value condition, const bk_value *values, uint32_t count) {
  int32_t known = 0;
  if (bk_is_int(&builder->program, condition, &known) && !known) return;
  control(builder, BK_OP_EXIT, condition, values, count);
}

bk_value bk_close_loop(bk_builder *builder, const bk_value *nexts, uint32_t count) {
  bk_value loop = close_block(builder, BK_OP_END_LOOP, nexts, count).opener;
  bk_value first = builder->program.count;
  for (uint32_t slot = 0; slot < count; slot++) {
    bk_node like = *bk_built(builder, loop + 2 + slot);
    like.range = BK_ANY_INT;
    project(builder, BK_OP_RESULT, loop, slot, like);
  }
  return first;
}

bk_program *bk_builder_finish(bk_builder *builder) {
  const bk_program *built = &builder->program;
  bk_program *program = BK_NEW(built->arena, bk_program, 1);
  *program = *built;
  program->nodes = BK_NEW(built->arena, bk_node, built->count);
  program->count = 0;
  bk_value *position = BK_NEW(built->arena, bk_value, built->count);
  for (bk_value at = builder->scopes.items[0].head; at != BK_NONE;
       at = builder->places.items[at].next) {
    // Each node owns its operands, and the builder is done with them.
    bk_value *operands = (bk_value *)built->nodes[at].operands;
    for (uint32_t i = 0; i < built->nodes[at].count; i++) operands[i] = position[operands[i]];
    position[at] = program->count;
    program->nodes[program->count++] = built->nodes[at];
  }
  bk_program_link(program);
  bk_prune(program);
  return program;
}
