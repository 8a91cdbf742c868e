#include "compiler/cpu/lower/lower.h"

#include <string.h>

#include "compiler/cpu/lower/lowering.h"
#include "compiler/cpu/lower/polls.h"

bk_vreg bk_append_control(bk_lowering *l, bk_machine_op op, bk_test test, const bk_vreg *passed,
                          uint32_t count) {
  bk_virtual_code *code = l->code;
  bk_vreg *copy = BK_NEW(code->arena, bk_vreg, count);
  if (count) memcpy(copy, passed, count * sizeof *copy);
  bool defines = op == BK_L_LOOP || op == BK_L_END_LOOP || op == BK_L_END_IF;
  bk_vreg first = defines && count ? code->vregs.count : 0;
  for (uint32_t i = 0; defines && i < count; i++) {
    bk_new_vreg(code, code->vregs.items[passed[i]].class, (bk_location){0});
  }
  BK_PUSH(code->arena, code->instrs,
          (bk_virtual_instr){.op = op,
                             .detail = test.condition,
                             .result = first,
                             .sources = {test.a, test.b},
                             .passed_count = count,
                             .passed = copy});
  return first;
}

// A slot's registers follow from the instruction that receives it: a `carried` or a `result`.
static bool is_in_scalar(const bk_node *receiver) {
  return !receiver->varying && !bk_is_float(receiver->type);
}

// Pruning leaves an `if` a result for each slot, and a loop a `carried`, in order.
static bk_value first_receiver(const bk_program *program, bk_value opener) {
  const bk_node *block = &program->nodes[opener];
  return block->op == BK_OP_IF ? block->end + 1 : block->middle - (block->count - 1);
}

static bk_vreg pass_on(bk_lowering *l, bk_value at, bk_machine_op op, bk_test test,
                       bk_vreg counter) {
  const bk_node *node = &l->program->nodes[at];
  const bk_node *receivers =
      &l->program->nodes[first_receiver(l->program, op == BK_L_LOOP ? at : node->parent)];
  bk_vreg *passed = BK_NEW(l->code->arena, bk_vreg, 2 * (size_t)node->count + 1);
  uint32_t count = 0;
  for (uint32_t i = op == BK_L_LOOP || op == BK_L_EXIT; i < node->count; i++, receivers++) {
    for (int half = 0; half < bk_parts(l, receivers); half++) {
      passed[count++] = is_in_scalar(receivers) ? l->forms[node->operands[i]].scalar
                                                : bk_plain_vector(l, node->operands[i], half);
    }
  }
  if (counter) passed[count++] = counter;
  return bk_append_control(l, op, test, passed, count);
}

// Hands the registers from `first` on to the `carried` or `result` instructions after `at`, and
// gives the next register.
static bk_vreg receive(bk_lowering *l, bk_value opener, bk_value at, bk_vreg first) {
  const bk_program *program = l->program;
  const bk_node *receivers = &program->nodes[first_receiver(program, opener)];
  bk_op op = at == opener ? BK_OP_CARRIED : BK_OP_RESULT;
  bk_value next = at == opener ? first_receiver(program, opener) : at + 1;
  for (uint32_t slot = 0; slot < program->nodes[program->nodes[opener].end].count; slot++) {
    int registers = bk_parts(l, &receivers[slot]);
    if (next < program->count && program->nodes[next].op == op &&
        program->nodes[next].imm.i == slot) {
      l->forms[next] = is_in_scalar(&receivers[slot])
                           ? (bk_forms){.scalar = first}
                           : (bk_forms){.vector = {first, first + registers - 1}};
      bk_complete_forms(l, next++);
    }
    first += registers;
  }
  return first;
}

// A loop's own forms hold its counter.
static void open_loop(bk_lowering *l, bk_value at) {
  bk_value iterations = bk_operand_of(l->program, at, 0);
  bk_test runs = {BK_IF_GT, l->forms[iterations].scalar, l->zero};
  if (l->program->nodes[iterations].range.low > 0) runs = (bk_test){BK_ALWAYS, 0, 0};
  bk_vreg carried = pass_on(l, at, BK_L_LOOP, runs, l->zero);
  bool polls = bk_loop_polls(l->program, at);
  l->code->instrs.items[l->code->instrs.count - 1].imm = polls;
  l->polls |= polls;
  l->forms[at].scalar = receive(l, at, at, carried);
  if (l->program->nodes[at + 1].op != BK_OP_ITERATION) return;
  l->forms[at + 1].scalar = l->forms[at].scalar;
  bk_complete_forms(l, at + 1);
}

static void close_loop(bk_lowering *l, bk_value at) {
  bk_value loop = l->program->nodes[at].parent;
  bk_vreg next = bk_scalar_op(l, BK_S_ADD, l->forms[loop].scalar, bk_immediate_vreg(l->code, 1));
  bk_test again = {BK_IF_LT, next, l->forms[bk_operand_of(l->program, loop, 0)].scalar};
  receive(l, loop, at, pass_on(l, at, BK_L_END_LOOP, again, next));
}

static void lower_control(bk_lowering *l, bk_value at) {
  const bk_node *node = &l->program->nodes[at];
  const bk_test none = {0};
  switch (node->op) {
    case BK_OP_IF:
      bk_append_control(l, BK_L_IF, l->forms[node->operands[0]].test, NULL, 0);
      l->code->instrs.items[l->code->instrs.count - 1].imm = node->imm.i == BK_ELSE_IS_RARE;
      break;
    case BK_OP_ELSE: pass_on(l, at, BK_L_ELSE, none, 0); break;
    case BK_OP_END_IF: receive(l, node->parent, at, pass_on(l, at, BK_L_END_IF, none, 0)); break;
    case BK_OP_LOOP: open_loop(l, at); break;
    case BK_OP_EXIT: pass_on(l, at, BK_L_EXIT, l->forms[node->operands[0]].test, 0); break;
    case BK_OP_END_LOOP: close_loop(l, at); break;
    default: break;
  }
}

// Staged arrays come first, so that the routines that fill and use them agree on their place.
static size_t place_buffers(bk_lowering *l, uint32_t fault_buffer) {
  const bk_ir *decls = l->program->decls;
  size_t bytes = 0;
  for (uint32_t i = 0; i < l->layout->buffers; i++) {
    if (decls->buffers[i].space >= BK_SPACE_LOCAL) continue;
    l->bases[i] = bk_frame_field(l, BK_BUFFER_FIELD(i, data));
  }
  for (bk_space space = BK_SPACE_SHARED; space >= BK_SPACE_LOCAL; space--) {
    for (uint32_t i = 0; i < decls->buffer_count; i++) {
      const bk_buffer_decl *decl = &decls->buffers[i];
      if (decl->space != space || i == fault_buffer) continue;
      size_t size = (size_t)bk_max(decl->length, BK_MAX_LANES) * bk_element_size(decl->element);
      bytes += (size + BK_FRAME_ALIGNMENT - 1) / BK_FRAME_ALIGNMENT * BK_FRAME_ALIGNMENT;
      l->offsets[i] = -(int32_t)bytes;
    }
  }
  if (fault_buffer != BK_NONE) l->offsets[fault_buffer] = BK_FRAME_FIELD(fault, 0);
  return bytes;
}

bk_lowered bk_lower(bk_vectorised vectorised, const bk_target *target,
                    const bk_frame_layout *layout) {
  const bk_program *program = vectorised.program;
  bk_lowering l = {.program = program,
                   .layout = layout,
                   .code = bk_virtual_create(program->arena, target),
                   .forms = BK_NEW(program->arena, bk_forms, program->count),
                   .uses = bk_use_counts(program)};
  l.zero = bk_immediate_vreg(l.code, 0);
  l.all_ones = bk_immediate_vreg(l.code, -1);
  size_t array_bytes = place_buffers(&l, vectorised.fault_buffer);
  for (bk_value at = 0; at < program->count; at++) {
    bk_op_kind kind = bk_ops[program->nodes[at].op].kind;
    if (kind == BK_KIND_CONTROL) {
      lower_control(&l, at);
    } else if (kind >= BK_KIND_MEMORY) {
      bk_lower_access(&l, at);
    } else {
      bk_lower_value(&l, at);
    }
  }
  bk_schedule(l.code);
  return (bk_lowered){l.code, array_bytes, l.reads_pads, l.polls};
}
