#include "compiler/ir/ir.h"

#include <string.h>

#include "base/alloc.h"

const bk_op_info bk_ops[BK_OP_COUNT] = {
#define BK_OPCODE(constant, name, operands, kind, weight) {name, operands, BK_KIND_##kind, weight},
#include "compiler/ir/opcodes.def"
#undef BK_OPCODE
};

enum { INITIAL_CAPACITY = 128 };

bk_ir *bk_ir_create(const bk_ir *like) {
  bk_ir *ir = bk_alloc(1, sizeof *ir);
  if (!ir) return NULL;
  if (like) *ir = *like;
  ir->count = ir->operand_count = 0;
  ir->capacity = ir->operand_capacity = INITIAL_CAPACITY;
  ir->instrs = bk_alloc(INITIAL_CAPACITY, sizeof *ir->instrs);
  ir->operands = bk_alloc(INITIAL_CAPACITY, sizeof *ir->operands);
  if (ir->instrs && ir->operands) return ir;
  bk_ir_free(ir);
  return NULL;
}

void bk_ir_free(bk_ir *ir) {
  if (!ir) return;
  bk_free(ir->instrs);
  bk_free(ir->operands);
  bk_free(ir);
}

bool bk_ir_append(bk_ir *ir, bk_op op, bk_type type, bk_immediate imm, const bk_value *operands,
                  uint32_t count) {
  if (ir->count == ir->capacity) {
    bk_instr *grown = bk_realloc(ir->instrs, (size_t)2 * ir->capacity, sizeof *grown);
    if (!grown) return false;
    ir->instrs = grown;
    ir->capacity *= 2;
  }
  if (ir->operand_count + count > ir->operand_capacity) {
    uint32_t capacity = 2 * (ir->operand_count + count);
    bk_value *grown = bk_realloc(ir->operands, capacity, sizeof *grown);
    if (!grown) return false;
    ir->operands = grown;
    ir->operand_capacity = capacity;
  }
  if (count) memcpy(ir->operands + ir->operand_count, operands, count * sizeof *operands);
  ir->instrs[ir->count++] =
      (bk_instr){(uint8_t)op, (uint8_t)type, (uint16_t)count, ir->operand_count, imm};
  ir->operand_count += count;
  return true;
}

bk_ir *bk_ir_copy(const bk_ir *ir) {
  bk_ir *copy = bk_ir_create(ir);
  for (bk_value value = 0; copy && value < ir->count; value++) {
    const bk_instr *i = &ir->instrs[value];
    if (bk_ir_append(copy, i->op, i->type, i->imm, bk_operands(ir, value), i->count)) continue;
    bk_ir_free(copy);
    return NULL;
  }
  return copy;
}

uint32_t bk_ir_bound_buffers(const bk_ir *ir) {
  uint32_t count = 0;
  while (count < ir->buffer_count && ir->buffers[count].space < BK_SPACE_LOCAL) count++;
  return count;
}

int bk_fact_of(const bk_instr *instr, uint32_t binding_count) {
  int index = (int)instr->imm.i;
  switch (instr->op) {
    case BK_OP_THREAD:
    case BK_OP_SIZE: return index;
    case BK_OP_LENGTH: return (uint32_t)index < binding_count ? 3 + index : -1;
    case BK_OP_PARAM: return 3 + (int)binding_count + index;
    default: return -1;
  }
}

bool bk_ir_nests_deeply(const bk_ir *ir) {
  enum { SHALLOW = 24 };  // a level takes about a kilobyte
  int depth = 0;
  for (bk_value value = 0; value < ir->count && depth <= SHALLOW; value++) {
    bk_op op = ir->instrs[value].op;
    depth += (op == BK_OP_IF || op == BK_OP_LOOP) - (op == BK_OP_END_IF || op == BK_OP_END_LOOP);
  }
  return depth > SHALLOW;
}

bool bk_takes_immediate(bk_op op) {
  switch (bk_ops[op].kind) {
    case BK_KIND_LEAF: return op != BK_OP_LANE;
    case BK_KIND_MEMORY: return true;
    case BK_KIND_EFFECT: return op != BK_OP_BARRIER;
    default: return op == BK_OP_CARRIED || op == BK_OP_RESULT || op == BK_OP_DRIVER_MATH;
  }
}

size_t bk_element_size(bk_element element) {
  static const uint8_t sizes[BK_ELEMENT_COUNT] = {4, 8, 2, 4, 2, 2, 1, 1};
  return sizes[element];
}

bk_type bk_element_type(bk_element element) {
  if (element == BK_ELEMENT_F64) return BK_F64;
  return element == BK_ELEMENT_F32 || element == BK_ELEMENT_F16 ? BK_F32 : BK_I32;
}

bk_element bk_element_for(bk_type type) {
  if (type == BK_F64) return BK_ELEMENT_F64;
  return type == BK_F32 ? BK_ELEMENT_F32 : BK_ELEMENT_I32;
}
