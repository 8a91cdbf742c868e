#include "backends/cpu/code.h"

void bk_complete_simd_code(bk_simd_code *code, const bk_ir *ir, const bk_target *target) {
  code->lanes = target->lanes;
  code->bound_buffers = bk_ir_bound_buffers(ir);
  const bk_generated *generated = &code->generated;
  for (int i = 0; generated->reads_pads && i < generated->scratch_count; i++) {
    const bk_scratch *scratch = &generated->scratch[i];
    code->element_sizes[scratch->buffer] = (uint8_t)bk_element_size(scratch->element);
  }
  for (uint32_t i = 0; generated->reads_pads && i < ir->buffer_count; i++) {
    if (ir->buffers[i].space != BK_SPACE_INPUT) continue;
    code->element_sizes[i] = (uint8_t)bk_element_size(ir->buffers[i].element);
  }
  for (uint32_t i = 0; i < ir->param_count; i++) code->is_double[i] = ir->param_types[i] == BK_F64;
}
