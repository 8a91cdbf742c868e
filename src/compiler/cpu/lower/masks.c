// Comparisons, the logic between them, and selections by them.
//
// Where doubles take two registers, comparing them gives two masks, and selecting between them
// needs two. A bool keeps those beside its one mask for all lanes, so that nothing is narrowed only
// to be widened again.
#include "compiler/cpu/lower/lowering.h"

static bool splits_doubles(const bk_lowering *l) {
  return bk_parts_of(l->code->target, BK_F64) > 1;
}

bk_vreg bk_mask_constant(bk_lowering *l, uint32_t lanes) {
  bool in_bits = bk_has_masks(l->code->target);
  uint32_t words[BK_MAX_LANES];
  for (int i = 0; i < BK_MAX_LANES; i++) words[i] = in_bits ? lanes : -(lanes >> i & 1);
  return bk_pooled(l->code, in_bits ? BK_MASK : BK_VECTOR, words);
}

bk_vreg bk_plain_vector(bk_lowering *l, bk_value value, int half) {
  const bk_forms *forms = &l->forms[value];
  if (!forms->inverted) return forms->vector[half];
  if (bk_has_masks(l->code->target)) return bk_vector_op(l, BK_V_NOT, BK_BOOL, forms->vector[0], 0);
  return bk_vector_op(l, BK_V_XOR, BK_BOOL, forms->vector[0], bk_pattern(l, BK_BOOL, true));
}

void bk_add_wide_masks(bk_lowering *l, bk_value value) {
  bk_forms *forms = &l->forms[value];
  for (int half = 0; half < 2 && !forms->was_born_wide; half++) {
    bool serves = !l->program->nodes[value].varying || !splits_doubles(l) ||
                  (!half && bk_has_masks(l->code->target));
    bk_virtual_instr widen = {BK_V_WIDEN,       BK_BOOL,     BK_AS_SIGNED,
                              .may_wait = true, .imm = half, .sources = {forms->vector[0]}};
    forms->wide[half] = serves ? forms->vector[0] : bk_append(l->code, widen);
  }
}

// Negations are carried along, to end in an and-not or a swapped select for nothing.
bk_forms bk_lower_mask_logic(bk_lowering *l, const bk_node *node) {
  const bk_forms *a = &l->forms[node->operands[0]];
  const bk_forms *b = &l->forms[node->operands[node->count - 1]];
  if (node->op == BK_OP_NOT) {
    return (bk_forms){.vector = {a->vector[0]},
                      .wide = {a->wide[0], a->wide[1]},
                      .was_born_wide = a->was_born_wide,
                      .inverted = !a->inverted};
  }
  bk_machine_op op = node->op == BK_OP_AND ? BK_V_AND : node->op == BK_OP_OR ? BK_V_OR : BK_V_XOR;
  bk_forms forms = {.inverted = a->inverted != b->inverted,
                    .was_born_wide = a->was_born_wide && b->was_born_wide};
  if (op != BK_V_XOR && forms.inverted) {
    forms.inverted = op == BK_V_OR;
    op = BK_V_AND_NOT;
    if (a->inverted != forms.inverted) {
      const bk_forms *first = a;
      a = b;
      b = first;
    }
  } else if (op != BK_V_XOR && a->inverted) {
    forms.inverted = true;
    op = op == BK_V_OR ? BK_V_AND : BK_V_OR;
  }
  forms.vector[0] = bk_vector_op(l, op, BK_BOOL, a->vector[0], b->vector[0]);
  for (int half = 0; half < 2 && forms.was_born_wide; half++) {
    forms.wide[half] = bk_vector_op(l, op, BK_BOOL, a->wide[half], b->wide[half]);
  }
  return forms;
}

bk_forms bk_lower_comparison(bk_lowering *l, const bk_node *node) {
  static const uint8_t ops[BK_OP_COUNT] = {[BK_OP_EQ] = BK_V_EQ,
                                           [BK_OP_NE] = BK_V_EQ,
                                           [BK_OP_LT] = BK_V_LT,
                                           [BK_OP_LE] = BK_V_LE,
                                           [BK_OP_LT_U] = BK_V_LT_U};
  const bk_vreg *a = l->forms[node->operands[0]].vector;
  const bk_vreg *b = l->forms[node->operands[1]].vector;
  bk_type type = l->program->nodes[node->operands[0]].type;
  if (type == BK_I32 && node->op == BK_OP_LE) {
    return (bk_forms){.vector = {bk_vector_op(l, BK_V_LT, type, b[0], a[0])}, .inverted = true};
  }
  bk_forms forms = {.vector = {bk_vector_op(l, ops[node->op], type, a[0], b[0])},
                    .inverted = node->op == BK_OP_NE};
  if (type != BK_F64 || !splits_doubles(l)) return forms;
  forms.was_born_wide = true;
  forms.wide[0] = forms.vector[0];
  forms.wide[1] = node->varying ? bk_vector_op(l, ops[node->op], type, a[1], b[1]) : forms.wide[0];
  forms.vector[0] =
      bk_append(l->code, (bk_virtual_instr){BK_V_NARROW, BK_BOOL, BK_AS_TOP,
                                            .sources = {forms.wide[0], forms.wide[1]}});
  return forms;
}

bk_vreg bk_select_lanes(bk_lowering *l, bk_type type, bk_vreg mask, bk_vreg a, bk_vreg b) {
  if (type == BK_BOOL && bk_has_masks(l->code->target)) {
    return bk_vector_op(l, BK_V_OR, type, bk_vector_op(l, BK_V_AND, type, a, mask),
                        bk_vector_op(l, BK_V_AND_NOT, type, b, mask));
  }
  return bk_append(l->code, (bk_virtual_instr){BK_V_SELECT, type, .sources = {mask, a, b}});
}

bk_vreg bk_lower_select(bk_lowering *l, const bk_node *node, int half) {
  const bk_forms *condition = &l->forms[node->operands[0]];
  bk_vreg mask = node->type == BK_F64 ? condition->wide[half] : condition->vector[0];
  bk_value sides[2] = {node->operands[1 + condition->inverted],
                       node->operands[2 - condition->inverted]};
  bk_vreg values[2];
  for (int i = 0; i < 2; i++) values[i] = bk_plain_vector(l, sides[i], half);
  for (int i = 0; i < 2 && !bk_has_masks(l->code->target); i++) {
    const bk_node *side = &l->program->nodes[sides[i]];
    if (side->op != BK_OP_CONST || side->imm.i) continue;
    return bk_vector_op(l, i ? BK_V_AND : BK_V_AND_NOT, node->type, values[!i], mask);
  }
  return bk_select_lanes(l, node->type, mask, values[0], values[1]);
}
