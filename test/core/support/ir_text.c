#include "ir_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "compiler/ir/decode.h"
#include "compiler/ir/print.h"
#include "compiler/ir/validate.h"
#include "harness.h"

enum { MAX_WORDS = 256 };

typedef struct {
  bk_ir *ir;
  const char **names;  // by value
  char *words[MAX_WORDS];
  uint32_t word_count;
} parser;

static _Noreturn void reject(const char *why, const char *word) {
  printf("cannot read the test's IR: %s: %s\n", why, word);
  (void)fflush(stdout);
  abort();
}

static int find_name(const char *word, const char *const *names, int count) {
  for (int i = 0; i < count; i++) {
    if (!strcmp(word, names[i])) return i;
  }
  return -1;
}

static int need_name(const char *word, const char *const *names, int count) {
  int index = find_name(word, names, count);
  if (index < 0) reject("unknown type", word);
  return index;
}

static bk_op need_op(const char *word) {
  for (int op = 0; op < BK_OP_COUNT; op++) {
    if (!strcmp(word, bk_ops[op].name)) return (bk_op)op;
  }
  reject("unknown opcode", word);
}

static bk_value need_value(const parser *p, const char *word) {
  for (bk_value value = p->ir->count; value-- > 0;) {
    if (p->names[value] && !strcmp(p->names[value], word)) return value;
  }
  reject("unknown value", word);
}

static bk_type operand_type(const bk_ir *ir, bk_value value, int64_t position) {
  if (position < 0 || position >= ir->instrs[value].count) return BK_I32;
  return ir->instrs[bk_operands(ir, value)[position]].type;
}

static bk_type result_type(const bk_ir *ir, bk_value value) {
  bk_value end = value;
  while (end > 0 && ir->instrs[end].op == BK_OP_RESULT) end--;
  return operand_type(ir, end, ir->instrs[value].imm.i);
}

static bk_type infer_type(const bk_ir *ir, bk_value value) {
  const bk_instr *instr = &ir->instrs[value];
  switch (instr->op) {
    case BK_OP_PARAM: return ir->param_types[(uint64_t)instr->imm.i % BK_MAX_PARAMS];
    case BK_OP_LOAD: return bk_element_type(ir->buffers[(uint8_t)instr->imm.i].element);
    case BK_OP_SELECT: return operand_type(ir, value, 1);
    case BK_OP_TO_FLOAT:
    case BK_OP_TO_FLOAT_U:
    case BK_OP_FROM_BITS: return BK_F32;
    case BK_OP_TO_INT:
    case BK_OP_BITS:
    case BK_OP_ITERATION: return BK_I32;
    case BK_OP_CARRIED: return operand_type(ir, bk_operands(ir, value)[0], instr->imm.i + 1);
    case BK_OP_RESULT: return result_type(ir, value);
    default: break;
  }
  switch (bk_ops[instr->op].kind) {
    case BK_KIND_LEAF: return BK_I32;
    case BK_KIND_COMPARE: return BK_BOOL;
    case BK_KIND_EFFECT:
    case BK_KIND_CONTROL: return BK_VOID;
    default: return operand_type(ir, value, 0);
  }
}

static bk_immediate parse_immediate(const char *word, bk_op op, bk_type type) {
  if (op != BK_OP_CONST || !bk_is_float(type)) return (bk_immediate){.i = strtoll(word, NULL, 0)};
  double number = strtod(word, NULL);
  return (bk_immediate){.f = type == BK_F32 ? (float)number : number};
}

static void parse_instruction(parser *p) {
  bool named = p->word_count > 2 && !strcmp(p->words[1], "=");
  uint32_t at = named ? 2 : 0, count = 0;
  char *suffix = strchr(p->words[at], '.');
  if (suffix) *suffix++ = '\0';
  bk_op op = need_op(p->words[at++]);
  bk_type type = suffix ? (bk_type)need_name(suffix, bk_type_names, BK_F64 + 1) : BK_VOID;
  bk_immediate imm = {0};
  if (at < p->word_count && p->words[at][0] != '%') imm = parse_immediate(p->words[at++], op, type);
  bk_value operands[MAX_WORDS], value = p->ir->count;
  while (at < p->word_count) operands[count++] = need_value(p, p->words[at++]);
  if (!bk_ir_append(p->ir, op, type, imm, operands, count)) reject("out of memory", "");
  if (!suffix) p->ir->instrs[value].type = (uint8_t)infer_type(p->ir, value);
  p->names[value] = named ? p->words[0] : NULL;
}

static void parse_line(parser *p, char *line) {
  char *rest = NULL;
  p->word_count = 0;
  for (char *word = strtok_r(line, " ", &rest); word && *word != '#' && p->word_count < MAX_WORDS;
       word = strtok_r(NULL, " ", &rest)) {
    p->words[p->word_count++] = word;
  }
  if (!p->word_count) return;
  bk_ir *ir = p->ir;
  const char *second = p->word_count > 1 ? p->words[1] : "";
  int space = find_name(p->words[0], bk_space_names, BK_SPACE_SHARED + 1);
  if (space >= 0) {
    int element = need_name(second, bk_element_names, BK_ELEMENT_COUNT);
    int32_t length = p->word_count > 2 ? (int32_t)strtol(p->words[2], NULL, 0) : 0;
    ir->buffers[ir->buffer_count++] =
        (bk_buffer_decl){(bk_element)element, (bk_space)space, length};
  } else if (!strcmp(p->words[0], "parameter")) {
    ir->param_types[ir->param_count++] = (uint8_t)need_name(second, bk_type_names, BK_F64 + 1);
  } else if (!strcmp(p->words[0], "reproducible")) {
    ir->reproducible = true;
  } else if (!strcmp(p->words[0], "approximate")) {
    ir->approximate = true;
  } else if (!strcmp(p->words[0], "for_groups")) {
    ir->for_groups = true;
  } else {
    parse_instruction(p);
  }
}

bk_ir *test_parse_unchecked(const char *text) {
  char *copy = test_need(strdup(text)), *rest = NULL;
  parser p = {.ir = test_need(bk_ir_create(NULL))};
  p.names = test_need(calloc(strlen(text) + 1, sizeof *p.names));
  for (char *line = strtok_r(copy, "\n;", &rest); line; line = strtok_r(NULL, "\n;", &rest)) {
    parse_line(&p, line);
  }
  free(p.names);
  free(copy);
  return p.ir;
}

bk_ir *test_parse(const char *text) {
  bk_ir *ir = test_parse_unchecked(text);
  bk_error error;
  if (bk_ir_validate(ir, BK_IR_INTERNAL, &error)) return ir;
  test_print(ir);
  reject("it is not valid", error.message);
}

uint32_t *test_encode(const bk_ir *ir, size_t *count) {
  uint32_t *own = test_need(bk_ir_encode(ir, count));
  uint32_t *words = memcpy(test_need(calloc(*count, sizeof *words)), own, *count * sizeof *own);
  bk_free(own);
  return words;
}

void test_print(const bk_ir *ir) {
  char *text = test_need(bk_ir_print(ir));
  printf("%s", text);
  bk_free(text);
}

uint32_t test_count_op(const bk_ir *ir, bk_op op) {
  uint32_t count = 0;
  for (bk_value value = 0; value < ir->count; value++) count += ir->instrs[value].op == op;
  return count;
}
