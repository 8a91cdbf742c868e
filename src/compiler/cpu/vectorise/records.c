#include "compiler/cpu/vectorise/records.h"

#include "compiler/analysis/depend.h"
#include "compiler/build/linear.h"
#include "compiler/cpu/vectorise/access.h"

static bool is_field(const bk_program *program, const bk_node *first, const bk_node *store,
                     int field) {
  if (store->op != BK_OP_STORE || bk_buffer_of(store) != bk_buffer_of(first)) return false;
  bk_linear distance = bk_linear_of(program, store->operands[0]);
  bk_linear start = bk_linear_of(program, first->operands[0]);
  return bk_linear_add(&distance, &start, -1) && !distance.count && distance.constant == field;
}

const bk_record_field *bk_find_records(const bk_program *program, const bk_stride *strides) {
  bk_record_field *fields = BK_NEW(program->arena, bk_record_field, program->count);
  const bk_axes *axes = bk_dependence(program, 0);
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *first = &program->nodes[at];
    if (first->op != BK_OP_STORE) continue;
    int size = strides[first->operands[0]].step;
    if (size < 2 || size > BK_MAX_SHUFFLED_STRIDE) continue;
    bk_value stores[BK_MAX_SHUFFLED_STRIDE];
    int found = 0;
    for (bk_value next = at; next < program->count && found < size; next++) {
      if (bk_is_pure(program, &program->nodes[next])) continue;
      if (axes[next] != axes[at] || !is_field(program, first, &program->nodes[next], found)) break;
      stores[found++] = next;
    }
    if (found < size) continue;
    for (int i = 0; i < size; i++) fields[stores[i]] = (bk_record_field){(uint8_t)size, (uint8_t)i};
    at = stores[size - 1];
  }
  return fields;
}
