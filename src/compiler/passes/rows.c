#include "compiler/passes/rows.h"

#include <stdlib.h>

#include "compiler/analysis/stride.h"
#include "compiler/build/rewrite.h"
#include "compiler/passes/stage.h"

enum { MAX_ROWS = 4, MAX_ELEMENTS = 512, MIN_WALKS = 3, SPARE_BUFFERS = 24 };

typedef struct {
  bk_value load, value, inner, outer;
  uint32_t buffer;
} row;

typedef struct {
  int count;
  row rows[MAX_ROWS];
} row_list;

static int32_t length_of(const bk_program *program, const row *r) {
  return program->nodes[bk_operand_of(program, r->inner, 0)].range.high;
}

// What the row's value is made from inside the outer loop; NULL if that changes between walks.
static const bool *ingredients(const bk_program *program, const row *r) {
  bool *needed = BK_NEW(program->arena, bool, r->value + 1 - r->outer);
  needed[r->value - r->outer] = true;
  for (bk_value at = r->value; at > r->outer; at--) {
    const bk_node *node = &program->nodes[at];
    if (at == r->inner + 1) needed[at - r->outer] = false;
    if (!needed[at - r->outer]) continue;
    if (!bk_is_pure(program, node)) return NULL;
    for (uint32_t i = 0; i < node->count; i++) {
      if (node->operands[i] > r->outer) needed[node->operands[i] - r->outer] = true;
    }
  }
  return needed;
}

static row_list find_rows(const bk_program *program) {
  enum { MAX_TRIED = 32 };
  const bk_stride *strides = bk_strides(program, bk_find_leaf(program, BK_OP_THREAD, 0));
  const uint32_t *uses = bk_use_counts(program);
  row_list found = {0};
  int64_t elements = 0;
  for (bk_value at = 0, tried = 0; at < program->count && tried < MAX_TRIED; at++) {
    if (program->nodes[at].op != BK_OP_LOAD) continue;
    row r = {at, .inner = bk_loop_of(program, at)};
    r.outer = r.inner == BK_NONE ? BK_NONE : bk_loop_of(program, r.inner);
    if (r.outer == BK_NONE || program->nodes[r.inner + 1].op != BK_OP_ITERATION ||
        llabs(strides[bk_operand_of(program, at, 0)].step) <= 1 || length_of(program, &r) < 1 ||
        elements + length_of(program, &r) > MAX_ELEMENTS ||
        bk_likely_iterations(program, r.outer) < MIN_WALKS) {
      continue;
    }
    tried++;
    r.value = bk_converted_load(program, uses, at);
    if (found.count == MAX_ROWS || !ingredients(program, &r)) continue;
    elements += length_of(program, &r);
    found.rows[found.count++] = r;
  }
  return found;
}

static void copy_row(bk_rewriter *rewriter, row *r) {
  const bk_program *source = rewriter->source;
  bk_builder *builder = rewriter->builder;
  int32_t length = length_of(source, r);
  r->buffer =
      bk_declare(builder, bk_element_for(source->nodes[r->value].type), BK_SPACE_LOCAL, length);
  bk_value iteration = bk_open_loop(builder, bk_int(builder, length), NULL, NULL, 0);
  rewriter->map[r->inner + 1] = iteration;
  const bool *needed = ingredients(source, r);
  for (bk_value at = r->outer + 1; at <= r->value; at++) {
    if (needed[at - r->outer]) bk_rewrite_plainly(rewriter, at);
  }
  bk_store(builder, r->buffer, iteration, rewriter->map[r->value]);
  bk_close_loop(builder, NULL, 0);
}

static bool use_local_rows(bk_rewriter *rewriter, bk_value at) {
  row_list *list = rewriter->context;
  for (row *r = list->rows; r < list->rows + list->count; r++) {
    if (at == r->outer) copy_row(rewriter, r);
    if (at != r->value) continue;
    rewriter->map[at] = bk_load(rewriter->builder, r->buffer, rewriter->map[r->inner + 1]);
    return true;
  }
  return false;
}

const bk_program *bk_with_local_rows(const bk_program *program) {
  if (program->decls->buffer_count + SPARE_BUFFERS > BK_MAX_BUFFERS) return NULL;
  row_list list = find_rows(program);
  return list.count ? bk_rewrite(program, use_local_rows, &list) : NULL;
}
