#include "compiler/passes/promote.h"

#include <string.h>

#include "compiler/build/rewrite.h"

enum { MAX_CELLS = 96 };

// The cells that a branch or loop writes, which it must also yield or carry.
typedef struct {
  uint32_t count;
  uint8_t cells[MAX_CELLS];
} cell_set;

typedef struct {
  int32_t first_cell[BK_MAX_BUFFERS];  // -1 for an array that stays in memory
  bk_value cells[MAX_CELLS];
  const cell_set *loop;  // of the innermost loop being copied
} promoter;

static int32_t cell_of(const promoter *p, const bk_program *program, const bk_node *node) {
  if (node->op != BK_OP_LOAD && node->op != BK_OP_STORE) return -1;
  int32_t first = p->first_cell[bk_buffer_of(node)];
  return first < 0 ? -1 : first + (int32_t)program->nodes[node->operands[0]].imm.i;
}

static cell_set written_in(const promoter *p, const bk_program *program, bk_value opener) {
  bool written[MAX_CELLS] = {false};
  cell_set set = {0};
  for (bk_value at = opener; at < program->nodes[opener].end; at++) {
    int32_t cell = cell_of(p, program, &program->nodes[at]);
    if (cell < 0 || program->nodes[at].op != BK_OP_STORE || written[cell]) continue;
    written[cell] = true;
    set.cells[set.count++] = (uint8_t)cell;
  }
  return set;
}

// The operands of `at`, followed by what the cells hold now.
static const bk_value *with_cells(const bk_rewriter *rewriter, bk_value at, const cell_set *set) {
  const promoter *p = rewriter->context;
  uint32_t count = rewriter->source->nodes[at].count;
  bk_value *values = BK_NEW(rewriter->source->arena, bk_value, count + set->count);
  memcpy(values, bk_rewritten_operands(rewriter, at), count * sizeof *values);
  for (uint32_t i = 0; i < set->count; i++) values[count + i] = p->cells[set->cells[i]];
  return values;
}

static void assign(promoter *p, const cell_set *set, bk_value first) {
  for (uint32_t i = 0; i < set->count; i++) p->cells[set->cells[i]] = first + i;
}

static bk_value promote_in_if(bk_rewriter *rewriter, bk_value at, const cell_set *set,
                              uint32_t total) {
  promoter *p = rewriter->context;
  const bk_node *node = &rewriter->source->nodes[at];
  bk_value *before = BK_NEW(rewriter->source->arena, bk_value, MAX_CELLS);
  memcpy(before, p->cells, sizeof p->cells);
  bk_open_if(rewriter->builder, rewriter->map[node->operands[0]]);
  bk_rewrite_range(rewriter, at + 1, node->middle);
  bk_open_else(rewriter->builder, with_cells(rewriter, node->middle, set), total);
  memcpy(p->cells, before, sizeof p->cells);
  bk_rewrite_range(rewriter, node->middle + 1, node->end);
  return bk_close_if(rewriter->builder, with_cells(rewriter, node->end, set), total);
}

static bk_value promote_in_loop(bk_rewriter *rewriter, bk_value at, const cell_set *set,
                                uint32_t total) {
  promoter *p = rewriter->context;
  const bk_value *operands = with_cells(rewriter, at, set);
  bk_value iteration = bk_open_loop(rewriter->builder, operands[0], operands + 1, NULL, total);
  assign(p, set, iteration + 1 + total - set->count);
  const cell_set *outer = p->loop;
  p->loop = set;
  bk_rewrite_iteration(rewriter, at, iteration,
                       bk_consecutive(rewriter->source->arena, iteration + 1, total));
  p->loop = outer;
  return bk_close_loop(rewriter->builder,
                       with_cells(rewriter, rewriter->source->nodes[at].end, set), total);
}

static bool promote(bk_rewriter *rewriter, bk_value at) {
  promoter *p = rewriter->context;
  const bk_program *source = rewriter->source;
  const bk_node *node = &source->nodes[at];
  if (node->op == BK_OP_IF || node->op == BK_OP_LOOP) {
    cell_set set = written_in(p, source, at);
    uint32_t slots = source->nodes[node->end].count;
    bk_value first = (node->op == BK_OP_IF ? promote_in_if : promote_in_loop)(rewriter, at, &set,
                                                                              slots + set.count);
    bk_map_results(rewriter, at, bk_consecutive(source->arena, first, slots));
    assign(p, &set, first + slots);
    return true;
  }
  if (node->op == BK_OP_EXIT) {
    const bk_value *operands = with_cells(rewriter, at, p->loop);
    bk_exit_if(rewriter->builder, operands[0], operands + 1, node->count - 1 + p->loop->count);
    return true;
  }
  int32_t cell = cell_of(p, source, node);
  if (cell < 0) return false;
  if (node->op == BK_OP_STORE) p->cells[cell] = rewriter->map[node->operands[1]];
  rewriter->map[at] = p->cells[cell];
  return true;
}

bk_program *bk_promote_locals(const bk_program *program) {
  enum { UNUSED, FIXED, INDEXED } uses[BK_MAX_BUFFERS] = {UNUSED};
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOAD && node->op != BK_OP_STORE) continue;
    const bk_node *index = &program->nodes[node->operands[0]];
    uint32_t buffer = bk_buffer_of(node);
    bool is_fixed = index->op == BK_OP_CONST && bk_in_bounds(program, buffer, index->range, 1);
    uses[buffer] = is_fixed && uses[buffer] != INDEXED ? FIXED : INDEXED;
  }
  promoter *p = BK_NEW(program->arena, promoter, 1);
  bk_builder *builder = NULL;
  int32_t used = 0;
  for (uint32_t i = 0; i < program->decls->buffer_count; i++) {
    const bk_buffer_decl *decl = &program->decls->buffers[i];
    p->first_cell[i] = -1;
    if (decl->space != BK_SPACE_LOCAL || uses[i] != FIXED || used + decl->length > MAX_CELLS)
      continue;
    if (!builder) builder = bk_builder_create(program);
    p->first_cell[i] = used;
    while (used < p->first_cell[i] + decl->length) {
      p->cells[used++] = bk_zero(builder, bk_element_type(decl->element));
    }
  }
  if (!builder) return NULL;
  bk_rewrite_range(bk_rewriter_create(program, builder, promote, p), 0, program->count);
  return bk_builder_finish(builder);
}
