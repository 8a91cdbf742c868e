#include "compiler/cpu/lower/lowering.h"

enum { MAX_DISPLACEMENT = 1 << 26 };  // in elements

static bk_virtual_instr with_op(bk_virtual_instr address, bk_machine_op op) {
  address.op = op;
  return address;
}

// A constant in the index goes into the instruction, so that neighbours share one register.
static bk_virtual_instr element_address(bk_lowering *l, const bk_node *access) {
  const bk_program *program = l->program;
  uint32_t buffer = bk_buffer_of(access);
  bk_element element = program->decls->buffers[buffer].element;
  bk_value index = access->operands[0];
  const bk_node *sum = &program->nodes[index];
  bk_virtual_instr address = {
      .detail = element,
      .may_wait =
          bk_is_pure(program, access) ||
          (access->op == BK_OP_LOAD && program->decls->buffers[buffer].space == BK_SPACE_SHARED),
      .imm = l->offsets[buffer],
      .sources = {l->bases[buffer], l->forms[index].scalar}};
  if (access->imm.i & BK_ACCESS_MASKED && sum->range.low < 0 && !sum->varying) {
    address.sources[1] = l->forms[index].widened;  // the first lanes may lie before the buffer
    return address;
  }
  int32_t constant = 0;
  bool is_sum = sum->op == BK_OP_ADD && !sum->varying;
  if (access->imm.i & BK_ACCESS_CHECKED ||
      !bk_is_int(program, is_sum ? sum->operands[1] : index, &constant) ||
      constant < -MAX_DISPLACEMENT || constant > MAX_DISPLACEMENT) {
    return address;
  }
  // The sum is a valid index. So the rest is at least -constant, and below 2^32 if that is
  // positive.
  address.sources[1] = is_sum ? l->forms[sum->operands[0]].widened : 0;
  if (is_sum && constant < 0) address.sources[1] = l->forms[sum->operands[0]].scalar;
  address.imm += constant * (int32_t)bk_element_size(element);
  return address;
}

static bk_vreg pointer(bk_lowering *l, bk_element element, bk_vreg base, bk_vreg index,
                       int32_t offset) {
  return bk_append(l->code, (bk_virtual_instr){.op = BK_S_ADDRESS,
                                               .detail = element,
                                               .may_wait = true,
                                               .imm = offset,
                                               .sources = {base, index}});
}

static bk_virtual_instr address_of(bk_lowering *l, const bk_node *access) {
  bk_virtual_instr address = element_address(l, access);
  if (!(access->imm.i & BK_ACCESS_WORDS)) return address;
  address.sources[0] = pointer(l, address.detail, address.sources[0], address.sources[1], 0);
  address.sources[1] = 0;
  address.detail = BK_ELEMENT_I32;
  return address;
}

static bk_vreg pointer_into_pad(bk_lowering *l, uint32_t buffer, bk_vreg index, bk_vreg starts) {
  int32_t lanes = l->layout->lanes;
  bk_vreg lowest = bk_immediate_vreg(l->code, -lanes);
  bk_vreg width = bk_immediate_vreg(l->code, lanes);
  bk_vreg before = bk_scalar_select(l, (bk_test){BK_IF_GT, index, lowest}, index, lowest);
  bk_vreg past = bk_scalar_op(l, BK_S_SUB, index, starts);
  past = bk_scalar_select(l, (bk_test){BK_IF_LT, past, width}, past, width);
  past = bk_scalar_op(l, BK_S_ADD, past, width);
  bk_vreg place = bk_scalar_select(l, (bk_test){BK_IF_LT, index, l->zero}, before, past);
  l->reads_pads = true;
  return pointer(l, l->program->decls->buffers[buffer].element, 0,
                 bk_scalar_op(l, BK_S_ADD, place, width),
                 l->layout->pads_at + (int32_t)buffer * l->layout->pad_bytes);
}

// Where a load that may leave its buffer finds what it should give.
static bk_vreg checked_pointer(bk_lowering *l, const bk_node *load) {
  uint32_t buffer = bk_buffer_of(load);
  bk_element element = l->program->decls->buffers[buffer].element;
  bk_vreg index = l->forms[load->operands[0]].scalar;
  bk_vreg direct = pointer(l, element, l->bases[buffer], index, 0);
  int64_t length = bk_known_length(l->program, buffer);
  bool is_vector = load->imm.i & BK_ACCESS_VECTOR;
  int64_t starts = is_vector ? bk_max(length, 0) - l->layout->lanes + 1 : length;
  int32_t field =
      is_vector ? BK_BUFFER_FIELD(buffer, vector_starts) : BK_BUFFER_FIELD(buffer, length);
  bk_test inside = {BK_IF_BELOW, index,
                    length == BK_UNKNOWN ? bk_frame_field(l, field)
                                         : bk_immediate_vreg(l->code, (int32_t)bk_max(starts, 0))};
  if (!is_vector) {
    return bk_scalar_select(l, inside, direct, pointer(l, element, 0, 0, BK_FRAME_FIELD(zero, 0)));
  }
  bk_append_control(l, BK_L_IF, inside, NULL, 0);
  l->code->instrs.items[l->code->instrs.count - 1].imm = true;
  bk_append_control(l, BK_L_ELSE, (bk_test){0}, &direct, 1);
  bk_vreg in_pad = pointer_into_pad(l, buffer, index, inside.b);
  return bk_append_control(l, BK_L_END_IF, (bk_test){0}, &in_pad, 1);
}

// The load or store of one register's worth of lanes.
static bk_virtual_instr part_of(bk_lowering *l, const bk_node *access, bk_virtual_instr address,
                                int half) {
  bool is_double = address.detail == BK_ELEMENT_F64;
  bool is_load = access->op == BK_OP_LOAD;
  if (access->imm.i & BK_ACCESS_MASKED) {
    bk_value mask = access->operands[access->count - 1];
    address.sources[3] = is_double ? l->forms[mask].wide[half] : l->forms[mask].vector[0];
    if (l->forms[mask].inverted) {
      address.sources[3] = bk_vector_op(l, BK_V_NOT, BK_BOOL, address.sources[3], 0);
    }
  }
  if (access->imm.i & BK_ACCESS_VECTOR) {
    address.imm += half * l->code->target->vector_bytes;
    return with_op(address, is_load ? BK_V_LOAD : BK_V_STORE);
  }
  bk_vreg indices = l->forms[access->operands[0]].vector[0];
  address.sources[1] = is_double ? bk_widen(l, BK_AS_SIGNED, indices, half) : indices;
  return with_op(address, is_load ? BK_V_GATHER : BK_V_SCATTER);
}

// Converting straight from memory saves taking a register apart.
static void load_as_doubles(bk_lowering *l, bk_value at, bk_virtual_instr address) {
  const bk_target *target = l->code->target;
  bool converts = address.detail == BK_ELEMENT_F32 || address.detail == BK_ELEMENT_I32;
  if (!target->has_wide_loads || !converts || !address.may_wait || l->uses[at] != 1) return;
  for (int half = 0; half < bk_parts_of(target, BK_F64); half++) {
    l->forms[at].doubled[half] = bk_append(l->code, with_op(address, BK_V_LOAD_WIDE));
    address.imm += target->vector_bytes / 2;
  }
}

static void lower_load(bk_lowering *l, bk_value at) {
  const bk_node *node = &l->program->nodes[at];
  bk_forms *forms = &l->forms[at];
  bk_virtual_instr address = address_of(l, node);
  if (node->imm.i & BK_ACCESS_CHECKED) {
    address.sources[0] = checked_pointer(l, node);
    address.sources[1] = 0;
  }
  for (int half = 0; node->varying && half < bk_parts(l, node); half++) {
    forms->vector[half] = bk_append(l->code, part_of(l, node, address, half));
  }
  if ((node->imm.i & (BK_ACCESS_VECTOR | BK_ACCESS_MASKED)) == BK_ACCESS_VECTOR) {
    load_as_doubles(l, at, address);
  }
  if (!node->varying && node->type == BK_I32) {
    forms->scalar = bk_append(l->code, with_op(address, BK_S_LOAD));
  }
  if (!node->varying && (node->type != BK_I32 || address.detail == BK_ELEMENT_I32)) {
    forms->vector[0] = bk_append(l->code, with_op(address, BK_V_LOAD_SPLAT));
  }
  bk_complete_forms(l, at);
}

void bk_lower_access(bk_lowering *l, bk_value at) {
  const bk_node *node = &l->program->nodes[at];
  if (node->op == BK_OP_LOAD) {
    lower_load(l, at);
    return;
  }
  bk_virtual_instr address = address_of(l, node);
  const bk_forms *value = &l->forms[node->operands[1]];
  bk_type type = bk_element_type(address.detail);
  if (!(node->imm.i & (BK_ACCESS_VECTOR | BK_ACCESS_MASKED))) {
    bk_machine_op op = node->op == BK_OP_STORE ? BK_S_STORE : BK_S_ATOMIC_ADD;
    address.sources[2] = type == BK_I32 ? value->scalar : value->vector[0];
    bk_append(l->code, with_op(address, type == BK_I32 ? op : BK_V_STORE_LANE));
    return;
  }
  size_t size = bk_element_size(address.detail);
  for (int half = 0; half < bk_parts_of(l->code->target, type); half++) {
    address.sources[2] = value->vector[half];
    if (type == BK_I32 && size < 4 && !l->code->target->stores_truncate) {
      bk_vreg low_bits = bk_repeated(l, (1U << 8 * size) - 1);
      address.sources[2] = bk_vector_op(l, BK_V_AND, BK_I32, value->vector[0], low_bits);
    }
    bk_append(l->code, part_of(l, node, address, half));
  }
}
