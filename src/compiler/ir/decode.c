#include "compiler/ir/decode.h"

#include "base/alloc.h"
#include "compiler/ir/validate.h"

enum {
  HEADER_WORDS = 5,
  BUFFER_WORDS = 3,
  INSTRUCTION_WORDS = 3,
  FLAG_REPRODUCIBLE = 1,
  FLAG_APPROXIMATE = 2,
  FLAG_FOR_GROUPS = 4,
};

typedef struct {
  const uint32_t *next;
  size_t left;
  bk_error *error;
} reader;

static bool malformed(const reader *in, const char *what) {
  return bk_fail(in->error, BK_ERROR_INVALID, "malformed IR: %s", what);
}

// The next `count` words, or NULL when there are fewer.
static const uint32_t *take(reader *in, size_t count) {
  if (count > in->left) {
    malformed(in, "it ends early");
    return NULL;
  }
  const uint32_t *words = in->next;
  in->next += count;
  in->left -= count;
  return words;
}

static bool within_limit(const reader *in, uint32_t count, uint32_t limit, const char *what) {
  return count <= limit || bk_fail(in->error, BK_ERROR_LIMIT,
                                   "the kernel has %u %s; the limit is %u", count, what, limit);
}

static bool read_declarations(reader *in, bk_ir *ir) {
  for (uint32_t i = 0; i < ir->buffer_count; i++) {
    const uint32_t *words = take(in, BUFFER_WORDS);
    if (!words) return false;
    if (words[0] >= BK_ELEMENT_COUNT || words[1] > BK_SPACE_LOCAL) {
      return malformed(in, "a buffer has an unknown element or space");
    }
    ir->buffers[i] = (bk_buffer_decl){(bk_element)words[0], (bk_space)words[1], (int32_t)words[2]};
  }
  for (uint32_t i = 0; i < ir->param_count; i++) {
    const uint32_t *type = take(in, 1);
    if (!type) return false;
    if (*type > BK_F64) return malformed(in, "a parameter has an unknown type");
    ir->param_types[i] = (uint8_t)*type;
  }
  return true;
}

static bool read_instruction(reader *in, bk_ir *ir) {
  const uint32_t *words = take(in, INSTRUCTION_WORDS);
  if (!words) return false;
  uint32_t op = words[0] & 0xff, type = (words[0] >> 8) & 0xff, count = words[0] >> 16;
  if (op > BK_OP_DRIVER_MATH || type > BK_F64) {
    return malformed(in, "an instruction has an unknown opcode or type");
  }
  bk_immediate imm = {.i = (int64_t)((uint64_t)words[2] << 32 | words[1])};
  if (op == BK_OP_CONST && type == BK_F32) imm.f = (float)imm.f;
  const uint32_t *operands = take(in, count);
  if (!operands) return false;
  return bk_ir_append(ir, (bk_op)op, (bk_type)type, imm, operands, count) ||
         bk_fail_memory(in->error);
}

static bool read_program(reader *in, bk_ir *ir) {
  const uint32_t *header = take(in, HEADER_WORDS);
  if (!header) return false;
  if (header[0] != BK_IR_MAGIC || (header[1] & ~FLAG_FOR_GROUPS) > FLAG_APPROXIMATE) {
    return malformed(in, "its header is not known");
  }
  if (!within_limit(in, header[2], BK_MAX_BUFFERS, "arrays") ||
      !within_limit(in, header[3], BK_MAX_PARAMS, "parameters") ||
      !within_limit(in, header[4], BK_MAX_INSTRUCTIONS, "instructions")) {
    return false;
  }
  ir->reproducible = header[1] & FLAG_REPRODUCIBLE;
  ir->approximate = header[1] & FLAG_APPROXIMATE;
  ir->for_groups = header[1] & FLAG_FOR_GROUPS;
  ir->buffer_count = header[2];
  ir->param_count = header[3];
  if (!read_declarations(in, ir)) return false;
  for (uint32_t i = 0; i < header[4]; i++) {
    if (!read_instruction(in, ir)) return false;
  }
  return in->left == 0 || malformed(in, "words follow its last instruction");
}

static bk_ir *decode(const uint32_t *words, size_t count, bk_ir_level level, bk_error *error) {
  bk_ir *ir = bk_ir_create(NULL);
  if (!ir) {
    bk_fail_memory(error);
    return NULL;
  }
  reader in = {words, count, error};
  if (read_program(&in, ir) && bk_ir_validate(ir, level, error)) return ir;
  bk_ir_free(ir);
  return NULL;
}

bk_ir *bk_ir_decode(const uint32_t *words, size_t count, bk_error *error) {
  return decode(words, count, BK_IR_PUBLIC, error);
}

bk_ir *bk_ir_decode_for_shaders(const uint32_t *words, size_t count, bk_error *error) {
  return decode(words, count, BK_IR_FOR_SHADERS, error);
}

uint32_t *bk_ir_encode(const bk_ir *ir, size_t *count) {
  *count = HEADER_WORDS + (size_t)BUFFER_WORDS * ir->buffer_count + ir->param_count +
           (size_t)INSTRUCTION_WORDS * ir->count + ir->operand_count;
  uint32_t *words = bk_alloc(*count, sizeof *words);
  if (!words) return NULL;
  uint32_t *next = words;
  *next++ = BK_IR_MAGIC;
  uint32_t rounding = ir->reproducible ? FLAG_REPRODUCIBLE : ir->approximate ? FLAG_APPROXIMATE : 0;
  *next++ = rounding | (ir->for_groups ? FLAG_FOR_GROUPS : 0);
  *next++ = ir->buffer_count;
  *next++ = ir->param_count;
  *next++ = ir->count;
  for (uint32_t i = 0; i < ir->buffer_count; i++) {
    *next++ = ir->buffers[i].element;
    *next++ = ir->buffers[i].space;
    *next++ = (uint32_t)ir->buffers[i].length;
  }
  for (uint32_t i = 0; i < ir->param_count; i++) *next++ = ir->param_types[i];
  for (bk_value value = 0; value < ir->count; value++) {
    const bk_instr *instr = &ir->instrs[value];
    *next++ = instr->op | (uint32_t)instr->type << 8 | (uint32_t)instr->count << 16;
    *next++ = (uint32_t)instr->imm.i;
    *next++ = (uint32_t)((uint64_t)instr->imm.i >> 32);
    for (uint32_t i = 0; i < instr->count; i++) *next++ = bk_operands(ir, value)[i];
  }
  return words;
}
