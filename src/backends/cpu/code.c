#include "backends/cpu/code.h"

void bk_describe_code(bk_simd_code *code, const bk_ir *ir, const bk_target *target) {
  code->lanes = target->lanes;
  for (uint32_t i = 0; code->generated.reads_pads && i < ir->buffer_count; i++) {
    if (ir->buffers[i].space != BK_SPACE_INPUT) continue;
    code->element_sizes[i] = (uint8_t)bk_element_size(ir->buffers[i].element);
  }
  for (uint32_t i = 0; i < ir->param_count; i++) code->is_double[i] = ir->param_types[i] == BK_F64;
}
