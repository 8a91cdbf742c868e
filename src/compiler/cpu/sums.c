#include "compiler/cpu/sums.h"

enum { LIGHT_WORK = 64, MAX_COPIED_LENGTH = 1 << 22 };

// Copies of so long a buffer would cost more than they save. Light threads then do best on one
// core, but heavy ones on all, with atomics.
static bool prefers_atomics(const bk_program *program, uint32_t buffer) {
  double work = bk_likely_work(program, 0, program->count);
  if (work < LIGHT_WORK) return false;
  for (int axis = 0; axis < 3; axis++) work *= (double)bk_likely_extent(program, axis);
  int64_t length = bk_known_length(program, buffer);
  return length > MAX_COPIED_LENGTH || (double)length > work / LIGHT_WORK;
}

const bk_program *bk_with_private_sums(const bk_program *program, bk_private_sums *sums) {
  bool *is_private = BK_NEW(program->arena, bool, BK_MAX_BUFFERS);
  bool is_accessed[BK_MAX_BUFFERS] = {false};
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op == BK_OP_ATOMIC_ADD) is_private[bk_buffer_of(node)] = true;
    if (node->op == BK_OP_LOAD || node->op == BK_OP_STORE) is_accessed[bk_buffer_of(node)] = true;
  }
  for (uint32_t i = 0; i < program->decls->buffer_count; i++) {
    if (!is_private[i]) continue;
    bk_element element = program->decls->buffers[i].element;
    bool has_atomics = element == BK_ELEMENT_I32;
    is_private[i] = !has_atomics || !(is_accessed[i] || prefers_atomics(program, i));
    if (!is_private[i]) continue;
    sums->has_floats |= !has_atomics;
    sums->is_serial |= is_accessed[i];
    sums->elements[sums->count] = (uint8_t)element;
    sums->buffers[sums->count++] = (uint8_t)i;
  }
  bk_program *marked = BK_NEW(program->arena, bk_program, 1);
  *marked = *program;
  marked->private_sums = is_private;
  return marked;
}
