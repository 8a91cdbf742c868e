#include "compiler/ir/validate.h"

#include <math.h>

#include "base/alloc.h"

// The optimiser wraps programs in blocks of its own.
enum { MAX_INTERNAL_DEPTH = 2 * BK_MAX_DEPTH };

#define NONE UINT32_MAX

typedef struct {
  bk_value opener;  // its `if` or `loop`
  bk_value start;   // the `if`, `else` or `loop` that began the current branch or body
} block;

typedef struct {
  const bk_ir *ir;
  bool internal, has_driver_math;
  uint16_t *depth_of;  // by value
  uint32_t depth;
  block blocks[MAX_INTERNAL_DEPTH + 1];
  // A run of `iteration` and `carried`, or of `result`, follows `run_start` and names `run_owner`.
  bk_value run_start, run_owner;
  bk_value *named_in;  // by slot (0 is the iteration): the start of the last run to name it, plus 1
} checker;

// Each check gives the rule that is broken, or NULL.
typedef const char *problem;

static problem unless(bool holds, problem rule) { return holds ? NULL : rule; }
static problem typed(bool holds) { return unless(holds, "its types do not fit"); }

static bk_type operand_type(const bk_ir *ir, bk_value value, uint32_t position) {
  return (bk_type)ir->instrs[bk_operands(ir, value)[position]].type;
}

static bool operands_are(const bk_ir *ir, bk_value value, bk_type type) {
  for (uint32_t i = 0; i < ir->instrs[value].count; i++) {
    if (operand_type(ir, value, i) != type) return false;
  }
  return true;
}

static bool names_block(bk_op op) {
  return op == BK_OP_ITERATION || op == BK_OP_CARRIED || op == BK_OP_RESULT;
}

static bool below(int64_t imm, uint32_t limit) { return imm >= 0 && imm < limit; }

static problem check_operands(const checker *c, bk_value value) {
  const bk_instr *instr = &c->ir->instrs[value];
  int wanted = bk_ops[instr->op].operands;
  if (wanted >= 0 ? instr->count != wanted : instr->count < -wanted - 1) {
    return "it has the wrong number of operands";
  }
  for (uint32_t i = 0; i < instr->count; i++) {
    bk_value operand = bk_operands(c->ir, value)[i];
    if (operand >= value) return "an operand is not an earlier instruction";
    uint32_t depth = c->depth_of[operand];
    if (depth > c->depth || operand < c->blocks[depth].start) return "an operand is out of scope";
    if (!names_block(instr->op) && c->ir->instrs[operand].type == BK_VOID) {
      return "an operand has no value";
    }
  }
  return NULL;
}

static bool constant_fits(bk_type type, bk_immediate imm) {
  switch (type) {
    case BK_BOOL: return below(imm.i, 2);
    case BK_I32: return imm.i >= INT32_MIN && imm.i <= INT32_MAX;
    case BK_F32: return isnan(imm.f) || (double)(float)imm.f == imm.f;
    default: return type == BK_F64;
  }
}

static problem check_leaf(const bk_ir *ir, const bk_instr *instr) {
  int64_t imm = instr->imm.i;
  switch (instr->op) {
    case BK_OP_CONST:
      return unless(constant_fits(instr->type, instr->imm), "the constant does not fit its type");
    case BK_OP_PARAM:
      if (!below(imm, ir->param_count)) return "there is no such parameter";
      return typed(instr->type == ir->param_types[imm]);
    case BK_OP_LENGTH:
      if (!below(imm, ir->buffer_count)) return "there is no such buffer";
      break;
    case BK_OP_THREAD:
    case BK_OP_SIZE:
    case BK_OP_WORKGROUP:
    case BK_OP_LOCAL_ID:
      if (!below(imm, 3)) return "there is no such axis";
      break;
    default: break;
  }
  return typed(instr->type == BK_I32);
}

static bool mixed_types_fit(const bk_ir *ir, bk_value value) {
  bk_type type = ir->instrs[value].type, first = operand_type(ir, value, 0);
  switch (ir->instrs[value].op) {
    case BK_OP_SELECT:
      return first == BK_BOOL && operand_type(ir, value, 1) == type &&
             operand_type(ir, value, 2) == type;
    case BK_OP_TO_FLOAT: return bk_is_float(type) && first != BK_BOOL && first != type;
    case BK_OP_TO_FLOAT_U:
    case BK_OP_FROM_BITS: return bk_is_float(type) && first == BK_I32;
    case BK_OP_TO_INT:
    case BK_OP_BITS: return type == BK_I32 && bk_is_float(first);
    case BK_OP_DRIVER_MATH:
      return type == BK_F32 && operands_are(ir, value, type) &&
             below(ir->instrs[value].imm.i, BK_MATH_COUNT);
    case BK_OP_ANY: return type == BK_BOOL && first == BK_BOOL;
    default: return type == first;
  }
}

static bool pure_types_fit(const bk_ir *ir, bk_value value) {
  const bk_instr *instr = &ir->instrs[value];
  bk_type type = instr->type, first = operand_type(ir, value, 0);
  switch (bk_ops[instr->op].kind) {
    case BK_KIND_NUMBER: return type != BK_BOOL && operands_are(ir, value, type);
    case BK_KIND_FLOAT: return bk_is_float(type) && operands_are(ir, value, type);
    case BK_KIND_INTEGER: return type == BK_I32 && operands_are(ir, value, type);
    case BK_KIND_LOGIC: return !bk_is_float(type) && operands_are(ir, value, type);
    case BK_KIND_COMPARE:
      return type == BK_BOOL && operands_are(ir, value, first) &&
             (first == BK_I32 || (bk_is_float(first) && instr->op != BK_OP_LT_U));
    default: return mixed_types_fit(ir, value);
  }
}

static problem check_access(const bk_ir *ir, bk_value value) {
  const bk_instr *instr = &ir->instrs[value];
  if (!below(instr->imm.i, ir->buffer_count)) return "there is no such buffer";
  const bk_buffer_decl *buffer = &ir->buffers[instr->imm.i];
  bk_type element = bk_element_type(buffer->element);
  if (operand_type(ir, value, 0) != BK_I32) return "its index is not an i32";
  if (instr->op == BK_OP_LOAD) {
    if (buffer->space == BK_SPACE_OUTPUT) return "an output cannot be loaded";
    return typed(instr->type == element);
  }
  if (buffer->space == BK_SPACE_INPUT) return "an input cannot be written";
  bool atomic = instr->op == BK_OP_ATOMIC_ADD;
  if (atomic && (buffer->space != BK_SPACE_UPDATE || bk_element_size(buffer->element) < 4)) {
    return "it needs an update buffer of i32, f32 or f64";
  }
  return typed(instr->type == BK_VOID && operand_type(ir, value, 1) == element);
}

static problem check_effect(const bk_ir *ir, bk_value value) {
  const bk_instr *instr = &ir->instrs[value];
  if (instr->op == BK_OP_BARRIER) return typed(instr->type == BK_VOID);
  if (instr->op != BK_OP_FAIL) return check_access(ir, value);
  if (instr->imm.i < 1 || instr->imm.i > INT32_MAX) return "its code is not a positive i32";
  return typed(instr->type == BK_VOID && operands_are(ir, value, BK_I32));
}

// How many operands of a control instruction come before the values that it passes on.
static uint32_t leading_operands(bk_op op) { return op == BK_OP_LOOP || op == BK_OP_EXIT; }

static problem check_passes_like(const bk_ir *ir, bk_value value, bk_value model) {
  uint32_t skip = leading_operands(ir->instrs[value].op);
  uint32_t model_skip = leading_operands(ir->instrs[model].op);
  uint32_t count = ir->instrs[value].count - skip;
  if (count != ir->instrs[model].count - model_skip) return "it passes the wrong number of values";
  for (uint32_t i = 0; i < count; i++) {
    if (operand_type(ir, value, skip + i) != operand_type(ir, model, model_skip + i)) {
      return "it passes a value of the wrong type";
    }
  }
  return NULL;
}

static problem check_naming(checker *c, bk_value value) {
  const bk_ir *ir = c->ir;
  const bk_instr *instr = &ir->instrs[value];
  if (c->run_start == NONE || bk_operands(ir, value)[0] != c->run_owner ||
      (instr->op == BK_OP_RESULT) == (c->run_start == c->run_owner)) {
    return "it is not in its place";
  }
  uint32_t slot = 0;
  bk_type type = BK_I32;
  if (instr->op != BK_OP_ITERATION) {
    uint32_t skip = leading_operands(ir->instrs[c->run_start].op);
    if (!below(instr->imm.i, ir->instrs[c->run_start].count - skip))
      return "there is no such value";
    slot = (uint32_t)instr->imm.i + 1;
    type = operand_type(ir, c->run_start, skip + slot - 1);
  }
  if (c->named_in[slot] == c->run_start + 1) return "it appears twice";
  c->named_in[slot] = c->run_start + 1;
  return typed(instr->type == type);
}

static bool block_began_with(const checker *c, bk_op op) {
  return c->depth > 0 && c->ir->instrs[c->blocks[c->depth].start].op == op;
}

static problem close_block(checker *c, bk_value value, bk_op began_with) {
  if (!block_began_with(c, began_with)) return "it has no block to end";
  block closed = c->blocks[c->depth--];
  c->run_start = value;
  c->run_owner = closed.opener;
  return check_passes_like(c->ir, value, closed.start);
}

static problem check_control(checker *c, bk_value value) {
  const bk_ir *ir = c->ir;
  bk_op op = ir->instrs[value].op;
  if (names_block(op)) return check_naming(c, value);
  if (ir->instrs[value].type != BK_VOID) return "it must be void";
  switch (op) {
    case BK_OP_IF:
      c->blocks[++c->depth] = (block){value, value};
      return typed(operand_type(ir, value, 0) == BK_BOOL);
    case BK_OP_LOOP:
      c->blocks[++c->depth] = (block){value, value};
      c->run_start = c->run_owner = value;
      return typed(operand_type(ir, value, 0) == BK_I32);
    case BK_OP_ELSE:
      if (!block_began_with(c, BK_OP_IF)) return "it has no if";
      c->blocks[c->depth].start = value;
      return NULL;
    case BK_OP_EXIT:
      if (!block_began_with(c, BK_OP_LOOP)) return "it does not stand directly in a loop";
      if (operand_type(ir, value, 0) != BK_BOOL) return typed(false);
      return check_passes_like(ir, value, c->blocks[c->depth].start);
    case BK_OP_END_IF: return close_block(c, value, BK_OP_ELSE);
    default: return close_block(c, value, BK_OP_LOOP);
  }
}

static problem check_instruction(checker *c, bk_value value) {
  const bk_instr *instr = &c->ir->instrs[value];
  if (!c->internal && instr->op >= BK_OP_FIRST_INTERNAL + c->has_driver_math)
    return "only the optimiser may write it";
  if (!c->internal && !bk_takes_immediate(instr->op) && instr->imm.i)
    return "it takes no immediate";
  problem found = check_operands(c, value);
  if (found) return found;
  c->depth_of[value] = (uint16_t)c->depth;
  if (!names_block(instr->op)) c->run_start = NONE;
  switch (bk_ops[instr->op].kind) {
    case BK_KIND_LEAF: return check_leaf(c->ir, instr);
    case BK_KIND_MEMORY: return check_access(c->ir, value);
    case BK_KIND_EFFECT: return check_effect(c->ir, value);
    case BK_KIND_CONTROL: return check_control(c, value);
    default: return typed(pure_types_fit(c->ir, value));
  }
}

static bool check_instructions(checker *c, bk_error *error) {
  uint32_t max_depth = c->internal ? MAX_INTERNAL_DEPTH - 1 : BK_MAX_DEPTH;
  for (bk_value value = 0; value < c->ir->count; value++) {
    problem found = check_instruction(c, value);
    if (found) {
      return bk_fail(error, BK_ERROR_INVALID, "invalid IR at %%%u (%s): %s", value,
                     bk_ops[c->ir->instrs[value].op].name, found);
    }
    if (c->depth > max_depth) {
      return bk_fail(error, BK_ERROR_LIMIT, "the kernel's blocks nest deeper than the limit of %u",
                     max_depth);
    }
  }
  return c->depth == 0 || bk_fail(error, BK_ERROR_INVALID, "invalid IR: a block is never ended");
}

static problem check_buffer(const bk_ir *ir, uint32_t index, bool internal) {
  const bk_buffer_decl *buffer = &ir->buffers[index];
  if (buffer->space < BK_SPACE_LOCAL) {
    if (index > 0 && buffer[-1].space >= BK_SPACE_LOCAL) return "it follows a local array";
    return unless(buffer->length == 0, "only a local array declares its length");
  }
  if (buffer->space == BK_SPACE_SHARED && !internal) return "only the optimiser may share arrays";
  if (bk_element_size(buffer->element) < 4) return "a local array holds f32, f64 or i32";
  return unless(buffer->length >= 0, "its length is negative");
}

static bool check_declarations(const bk_ir *ir, bool internal, bk_error *error) {
  int64_t local_elements = 0;
  for (uint32_t i = 0; i < ir->buffer_count; i++) {
    problem found = check_buffer(ir, i, internal);
    if (found) return bk_fail(error, BK_ERROR_INVALID, "invalid IR at buffer %u: %s", i, found);
    local_elements += ir->buffers[i].length;
  }
  for (uint32_t i = 0; i < ir->param_count; i++) {
    if (ir->param_types[i] != BK_I32 && !bk_is_float(ir->param_types[i])) {
      return bk_fail(error, BK_ERROR_INVALID, "invalid IR at parameter %u: it is no number", i);
    }
  }
  return internal || local_elements <= BK_MAX_LOCAL_ELEMENTS ||
         bk_fail(error, BK_ERROR_LIMIT,
                 "the kernel's local arrays hold %lld elements; the limit is %d",
                 (long long)local_elements, BK_MAX_LOCAL_ELEMENTS);
}

bool bk_ir_validate(const bk_ir *ir, bk_ir_level level, bk_error *error) {
  checker c = {ir, level == BK_IR_INTERNAL, level == BK_IR_FOR_SHADERS, .run_start = NONE};
  if (!check_declarations(ir, c.internal, error)) return false;
  c.depth_of = bk_alloc(ir->count, sizeof *c.depth_of);
  c.named_in = bk_alloc((size_t)ir->operand_count + 1, sizeof *c.named_in);
  bool valid = c.depth_of && c.named_in ? check_instructions(&c, error) : bk_fail_memory(error);
  bk_free(c.depth_of);
  bk_free(c.named_in);
  return valid;
}
