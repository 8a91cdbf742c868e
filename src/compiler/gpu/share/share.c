#include "compiler/gpu/share/share.h"

#include "compiler/build/observer.h"
#include "compiler/gpu/tile/tile.h"

void bk_share_arrays(bk_sharer *s, const bk_value *values, uint32_t count, uint32_t *arrays) {
  bool is_taken[BK_MAX_BUFFERS] = {false};
  for (uint32_t i = 0; i < count; i++) {
    bk_type type = bk_built(s->builder, values[i])->type;
    bk_element element = bk_element_for(type == BK_BOOL ? BK_I32 : type);
    const bk_ir *decls = s->builder->program.decls;
    uint32_t array = s->first_array;
    while (array < decls->buffer_count &&
           (is_taken[array] || decls->buffers[array].element != element)) {
      array++;
    }
    if (array == decls->buffer_count)
      bk_declare(s->builder, element, BK_SPACE_SHARED, s->group.count);
    is_taken[arrays[i] = array] = true;
  }
}

bk_value bk_within_count(bk_builder *builder, bk_value iteration, bk_value count) {
  int32_t last = (int32_t)bk_max(bk_built(builder, count)->range.high, 1) - 1;
  return bk_with_int(builder, BK_OP_MIN, bk_with_int(builder, BK_OP_MAX, iteration, 0), last);
}

static bool is_seen_outside(const bk_program *program, const bk_node *node) {
  if (bk_ops[node->op].kind != BK_KIND_EFFECT) return false;
  return node->op == BK_OP_FAIL ||
         program->decls->buffers[bk_buffer_of(node)].space != BK_SPACE_LOCAL;
}

static void open_for_first(bk_sharer *s) {
  bk_open_if(s->builder, bk_with_int(s->builder, BK_OP_EQ, s->group.number, 0));
}

static bool share(bk_rewriter *rewriter, bk_value at) {
  bk_sharer *s = rewriter->context;
  const bk_node *node = &rewriter->source->nodes[at];
  if (node->op == BK_OP_THREAD) {
    bk_value id = bk_leaf(s->builder, BK_OP_WORKGROUP, node->imm.i);
    rewriter->map[at] = bk_assume(s->builder, id, node->range);
  } else if (at == s->feeding) {
    bk_share_feeding_loop(s, at);
  } else if (s->loops.how[at]) {
    bool scans = s->loops.how[at] == BK_SCANNED;
    bk_note(rewriter->source, scans ? "group scan" : "group reduction", BK_NONE, s->group.count);
    (scans ? bk_share_scan : bk_share_reduction)(s, at);
  } else if (!is_seen_outside(rewriter->source, node) || s->writing == BK_EACH_WRITES) {
    return false;
  } else if (s->writing == BK_FIRST_WRITES) {
    open_for_first(s);
    bk_rewrite_plainly(rewriter, at);
    bk_close_branch(s->builder);
  }
  return true;
}

const bk_program *bk_gpu_share(const bk_program *program, int32_t threads) {
  bk_sharer s = {.loops = bk_find_shared_loops(program),
                 .builder = bk_builder_create(program),
                 .feeding = BK_NONE,
                 .first_array = program->decls->buffer_count};
  s.rewriter = bk_rewriter_create(program, s.builder, share, &s);
  s.group = (bk_team){threads, bk_gpu_local_id(s.builder, 0, threads)};
  bk_rewrite_range(s.rewriter, 0, s.loops.tail);
  open_for_first(&s);
  s.writing = BK_EACH_WRITES;
  bk_rewrite_range(s.rewriter, s.loops.tail, program->count);
  bk_close_branch(s.builder);
  return bk_builder_finish(s.builder);
}
