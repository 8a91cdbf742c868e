// Which elements some of a launch's groups can touch, by interval arithmetic on the code that runs.
#include "backends/gpu/internal.h"
#include "compiler/analysis/range.h"

static bk_interval exactly(int64_t value) { return bk_interval_between(value, value); }

static bk_interval along(const bk_gpu_code *code, const bk_launch *launch, bk_gpu_band band,
                         const bk_instr *instr) {
  int64_t axis = instr->imm.i, size = launch->size[axis], span = code->kernel.span[axis];
  int64_t first = axis == band.axis ? band.first : 0;
  int64_t end = axis == band.axis ? band.end : bk_ceil_div(size, span);
  switch (instr->op) {
    case BK_OP_SIZE: return exactly(size);
    case BK_OP_LOCAL_ID: return bk_interval_between(0, code->kernel.group[axis] - 1);
    case BK_OP_WORKGROUP: return bk_interval_between(first, end - 1);
    default: return bk_interval_between(first * span, bk_min(end * span, size) - 1);
  }
}

static bk_interval range_of(const bk_gpu_code *code, const bk_launch *launch, bk_gpu_band band,
                            const bk_program *program, bk_value at) {
  const bk_instr *instr = &code->kernel.ir->instrs[at];
  const bk_node *node = &program->nodes[at];
  uint32_t imm = (uint32_t)instr->imm.i;
  switch (instr->op) {
    case BK_OP_THREAD:
    case BK_OP_SIZE:
    case BK_OP_LOCAL_ID:
    case BK_OP_WORKGROUP: return along(code, launch, band, instr);
    case BK_OP_PARAM: return exactly(bk_gpu_param(&code->kernel, launch->params, imm)->i32);
    case BK_OP_LENGTH:
      return imm + 1 < code->layout.view_count ? exactly(launch->views[imm].length) : BK_ANY_INT;
    case BK_OP_SUBGROUP: return bk_interval_between(0, code->kernel.group[0]);
    case BK_OP_ITERATION: {
      bk_value count = bk_operand_of(program, node->operands[0], 0);
      return bk_interval_between(0, bk_max(program->nodes[count].range.high, 1) - 1);
    }
    default: return bk_interval_of(program, node);
  }
}

void bk_gpu_find_footprints(const bk_gpu_code *code, const bk_launch *launch, bk_gpu_band band,
                            bk_node *nodes, bk_gpu_footprint *footprints) {
  bk_ir *ir = code->kernel.ir;
  uint32_t views = code->layout.view_count - 1;
  bk_program program = {.nodes = nodes, .count = ir->count, .decls = ir};
  for (uint32_t w = 0; w < views; w++)
    footprints[w] = (bk_gpu_footprint){launch->views[w].length, 0};
  for (bk_value at = 0; at < ir->count; at++) {
    const bk_instr *instr = &ir->instrs[at];
    nodes[at] = (bk_node){
        .op = instr->op, .count = instr->count, .operands = bk_operands(ir, at), .imm = instr->imm};
    nodes[at].range =
        instr->type == BK_I32 ? range_of(code, launch, band, &program, at) : BK_ANY_INT;
    bool is_access = instr->op == BK_OP_LOAD || instr->op == BK_OP_STORE;
    if (!is_access || instr->imm.i >= views) continue;
    bk_interval index = nodes[nodes[at].operands[0]].range;
    bk_gpu_footprint *own = &footprints[instr->imm.i];
    int32_t length = launch->views[instr->imm.i].length;
    own->first = (int32_t)bk_min(own->first, bk_max(index.low, 0));
    own->end = (int32_t)bk_max(own->end, bk_min((int64_t)index.high + 1, length));
  }
}
