#include "compiler/passes/unflatten.h"

#include "compiler/build/rewrite.h"
#include "compiler/passes/simplify.h"

typedef struct {
  int axis, spare;
  int32_t width;
} fold_line;

static bool renumber(bk_rewriter *rewriter, bk_value at) {
  const fold_line *line = rewriter->context;
  const bk_node *node = &rewriter->source->nodes[at];
  if (node->op != BK_OP_THREAD || node->imm.i != line->axis) return false;
  bk_builder *builder = rewriter->builder;
  bk_value row = bk_leaf(builder, BK_OP_THREAD, line->spare);
  rewriter->map[at] = bk_binary(builder, BK_OP_ADD, bk_leaf(builder, BK_OP_THREAD, line->axis),
                                bk_with_int(builder, BK_OP_MUL, row, line->width));
  return true;
}

// Narrow blocks of whole vectors tile well as they are. Their number would become the slowest axis,
// and if another is longer, its data would be read all over again for each.
static bool is_better_flat(const bk_program *program, const bk_node *id, int32_t width) {
  enum { VECTOR = 8, NARROW = 32 };
  return id->imm.i == 0 && width <= NARROW && width % VECTOR == 0 &&
         bk_extent(program->threads[1]) > 2 * bk_extent(id->range);
}

static bool find_fold_line(const bk_program *program, fold_line *line) {
  for (line->spare = 0; bk_extent(program->threads[line->spare]) > 1; line->spare++) {
    if (line->spare == 2) return false;
  }
  line->width = 0;
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    int32_t width = 0;
    if (node->op != BK_OP_QUOT_U && node->op != BK_OP_REM_U) continue;
    const bk_node *id = &program->nodes[node->operands[0]];
    if (id->op != BK_OP_THREAD || !bk_is_int(program, node->operands[1], &width)) continue;
    if (width <= line->width || bk_extent(id->range) % width) continue;
    if (is_better_flat(program, id, width)) continue;
    line->axis = (int)id->imm.i;
    line->width = width;
  }
  return line->width;
}

const bk_program *bk_unflattened(const bk_program *program) {
  for (int axis = 0; axis < 3; axis++) {
    if (program->facts->size[axis] == BK_UNKNOWN) return program;
  }
  for (fold_line line; find_fold_line(program, &line);) {
    bk_program folded = *program;
    folded.threads[line.spare].high =
        (int32_t)(bk_extent(program->threads[line.axis]) / line.width) - 1;
    folded.threads[line.axis].high = line.width - 1;
    program = bk_tidied(bk_rewrite(&folded, renumber, &line));
  }
  return program;
}
