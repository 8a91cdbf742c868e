#include "compiler/ir/print.h"

#include "base/text.h"

const char *const bk_type_names[] = {"void", "bool", "i32", "f32", "f64"};
const char *const bk_element_names[] = {"f32", "f64", "f16", "i32", "i16", "u16", "i8", "u8"};
const char *const bk_space_names[] = {"input", "output", "update", "local", "shared"};

static void print_declarations(bk_text *out, const bk_ir *ir) {
  if (ir->reproducible) bk_text_add(out, "reproducible\n");
  if (ir->approximate) bk_text_add(out, "approximate\n");
  if (ir->for_groups) bk_text_add(out, "for_groups\n");
  for (uint32_t i = 0; i < ir->buffer_count; i++) {
    const bk_buffer_decl *buffer = &ir->buffers[i];
    bk_text_format(out, "%s %s", bk_space_names[buffer->space], bk_element_names[buffer->element]);
    if (buffer->space >= BK_SPACE_LOCAL) bk_text_format(out, " %d", buffer->length);
    bk_text_format(out, "  # %u\n", i);
  }
  for (uint32_t i = 0; i < ir->param_count; i++) {
    bk_text_format(out, "parameter %s  # %u\n", bk_type_names[ir->param_types[i]], i);
  }
}

static void print_instruction(bk_text *out, const bk_ir *ir, bk_value value) {
  const bk_instr *instr = &ir->instrs[value];
  if (instr->type != BK_VOID || instr->op == BK_OP_IF || instr->op == BK_OP_LOOP) {
    bk_text_format(out, "%%%u = ", value);
  }
  bk_text_add(out, bk_ops[instr->op].name);
  if (instr->type != BK_VOID) bk_text_format(out, ".%s", bk_type_names[instr->type]);
  if (instr->op == BK_OP_CONST && bk_is_float(instr->type)) {
    bk_text_format(out, instr->type == BK_F32 ? " %.9g" : " %.17g", instr->imm.f);
  } else if (bk_takes_immediate(instr->op) || instr->imm.i) {
    bk_text_format(out, " %lld", (long long)instr->imm.i);
  }
  for (uint32_t i = 0; i < instr->count; i++) {
    bk_text_format(out, " %%%u", bk_operands(ir, value)[i]);
  }
  bk_text_add(out, "\n");
}

char *bk_ir_print(const bk_ir *ir) {
  bk_text out = {0};
  print_declarations(&out, ir);
  int depth = 0;
  for (bk_value value = 0; value < ir->count; value++) {
    bk_op op = ir->instrs[value].op;
    if (depth > 0 && (op == BK_OP_ELSE || op == BK_OP_END_IF || op == BK_OP_END_LOOP)) depth--;
    bk_text_format(&out, "%*s", 2 * depth, "");
    print_instruction(&out, ir, value);
    if (op == BK_OP_IF || op == BK_OP_ELSE || op == BK_OP_LOOP) depth++;
  }
  return bk_text_finish(&out);
}
