#include "compiler/gpu/vectors.h"

#include "compiler/build/linear.h"

enum { WIDTH = 4, REACH = 1024 };  // how many instructions after the first member the last may come

static bool is_aligned(const bk_program *program, bk_value value, int depth);

static bool has_aligned_terms(const bk_program *program, const bk_linear *form, int depth) {
  for (const bk_term *term = form->terms; term < form->terms + form->count; term++) {
    const bk_node *node = &program->nodes[term->value];
    if (term->factor % WIDTH == 0) continue;
    bool picks = node->op == BK_OP_MIN || node->op == BK_OP_MAX;
    if (!picks || !depth || !is_aligned(program, node->operands[0], depth - 1) ||
        !is_aligned(program, node->operands[1], depth - 1)) {
      return false;
    }
  }
  return true;
}

static bool is_aligned(const bk_program *program, bk_value value, int depth) {
  bk_linear form = bk_linear_of(program, value);
  return form.constant % WIDTH == 0 && has_aligned_terms(program, &form, depth);
}

static bool may_join(const bk_program *program, bk_value at) {
  const bk_node *node = &program->nodes[at];
  if (node->op != BK_OP_LOAD && node->op != BK_OP_STORE) return false;
  const bk_buffer_decl *buffer = &program->decls->buffers[bk_buffer_of(node)];
  return buffer->space <= BK_SPACE_OUTPUT && bk_element_size(buffer->element) == 4 &&
         bk_in_bounds(program, bk_buffer_of(node), program->nodes[node->operands[0]].range, 1);
}

// The place of `other` in the vector that starts at `start`, or -1.
static int place_in(const bk_program *program, bk_linear start, bk_value other) {
  bk_linear apart = bk_linear_of(program, bk_operand_of(program, other, 0));
  if (!bk_linear_add(&apart, &start, -1) || apart.count) return -1;
  return apart.constant >= 0 && apart.constant < WIDTH ? apart.constant : -1;
}

// Members lie in one stretch without control flow.
static void gather_from(const bk_program *program, bk_value first, bk_gpu_vector *vectors) {
  const bk_node *nodes = program->nodes;
  bk_linear start = bk_linear_of(program, nodes[first].operands[0]);
  if (!has_aligned_terms(program, &start, 2)) return;
  start.constant &= -WIDTH;
  bk_gpu_vector found = {{0}};
  int count = 0;
  for (bk_value at = first; at < program->count && at < first + REACH && count < WIDTH; at++) {
    if (bk_ops[nodes[at].op].kind == BK_KIND_CONTROL) return;
    if (nodes[at].op != nodes[first].op || nodes[at].imm.i != nodes[first].imm.i) continue;
    int place = may_join(program, at) ? place_in(program, start, at) : -1;
    bool is_free = place >= 0 && !found.members[place] && !bk_gpu_is_vector(&vectors[at]);
    // A store that stays where it is might be to the same element.
    if (!is_free && place >= 0 && nodes[at].op == BK_OP_STORE) return;
    if (!is_free) continue;
    found.members[place] = at;
    count++;
  }
  for (int i = 0; count == WIDTH && i < WIDTH; i++) vectors[found.members[i]] = found;
}

void bk_gpu_find_vectors(const bk_program *program, bk_gpu_vector *vectors) {
  for (bk_value at = 0; at < program->count; at++) {
    if (may_join(program, at) && !bk_gpu_is_vector(&vectors[at])) gather_from(program, at, vectors);
  }
}
