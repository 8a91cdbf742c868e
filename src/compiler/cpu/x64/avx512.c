// AVX-512 (F, VL, DQ and BW): 32 vector registers, and masks in registers of their own.
//
// It comes as two targets, between which the tile search chooses. With sixteen lanes a float fills
// a register and a double takes two. With eight, a float takes 256 bits and a double one register,
// so converting either way is one instruction, and one mask serves both.
#include "compiler/cpu/x64/vector.h"

static unsigned memory_sources(const bk_machine_instr *instr) {
  if (instr->type == BK_BOOL) return 0;
  if (bk_is_comparison(instr->op)) return 3;
  if (instr->op == BK_V_LOGIC) return 4;
  return instr->op == BK_V_ESTIMATE ? 1 : x64_memory_sources(instr);
}

static bk_register_class temporary_for(const bk_machine_instr *instr) {
  switch (instr->op) {
    case BK_V_LOOKUP:  // only to keep the result off the table
    case BK_V_MUL_HIGH_U: return BK_VECTOR;
    case BK_V_NARROW:
      return instr->type != BK_BOOL && instr->sources[1].where ? BK_VECTOR : BK_NO_CLASS;
    case BK_V_GATHER: return bk_element_size(instr->detail) < 4 ? BK_VECTOR : BK_MASK;
    case BK_V_SCATTER: return BK_MASK;
    case BK_V_STORE_LANE: return instr->detail == BK_ELEMENT_F16 ? BK_VECTOR : BK_NO_CLASS;
    default: return BK_NO_CLASS;
  }
}

// A KxxxW, on as many bits as there are lanes.
static unsigned on_lanes(const bk_assembler *as, unsigned opcode) {
  return as->target->lanes == 8 ? opcode | X64_66 : opcode;
}

static x64_operand mask_source(bk_location source) {
  return x64_in_memory(source) ? x64_source(source) : x64_register(x64_mask(source.at));
}

static void on_masks(bk_assembler *as, const bk_machine_instr *instr) {
  static const unsigned logic[] = {[BK_V_AND] = KANDW, [BK_V_OR] = KORW, [BK_V_XOR] = KXORW};
  int to = x64_mask(instr->result);
  x64_operand a = mask_source(instr->sources[0]);
  x64_operand b = mask_source(instr->sources[1]);
  switch (instr->op) {
    case BK_V_NOT: x64_op2(as, on_lanes(as, KNOTW), to, a); break;
    case BK_V_AND_NOT: x64_op3(as, on_lanes(as, KANDNW), to, b.base, a); break;
    case BK_V_WIDEN: x64_vex(as, KSHIFTRW, to, 0, a, 8 * instr->imm); break;
    case BK_V_NARROW: x64_op3(as, KUNPCKBW, to, b.base, a); break;
    case BK_V_SPLAT:
      x64_op2(as, on_lanes(as, KMOVW_FROM_GENERAL), to,
              x64_register(x64_general(instr->sources[0].at)));
      break;
    case BK_V_MOVE: x64_op2(as, on_lanes(as, KMOVW), to, a); break;
    case BK_V_SPILL:
      x64_op2(as, on_lanes(as, KMOVW_OUT), a.base, x64_memory(X64_FRAME, instr->imm));
      break;
    default: x64_op3(as, on_lanes(as, logic[instr->op]), to, a.base, b);
  }
}

static void compare(bk_assembler *as, const bk_machine_instr *instr) {
  bool swap = x64_in_memory(instr->sources[0]);
  int predicate = x64_predicate(instr->op, swap);
  unsigned opcode = x64_on_floats(as, VCMPPS | X64_EVEX, instr->type);
  if (instr->type == BK_I32) {
    opcode = (instr->op == BK_V_LT_U ? VPCMPUD : VPCMPD) | x64_length(as, BK_I32);
    predicate &= 7;
  }
  x64_vex(as, opcode, x64_mask(instr->result), instr->sources[swap].at,
          x64_source(instr->sources[!swap]), predicate);
}

// The truth table for the same function with its first source and another exchanged.
static int with_sources_swapped(int table, int other) {
  int swapped = 0;
  for (int row = 0; row < 8; row++) {
    int both = 4 | 4 >> other;
    bool differ = (row & both) && (row & both) != both;
    swapped |= (table >> (differ ? row ^ both : row) & 1) << row;
  }
  return swapped;
}

// The result overwrites the first source.
static void logic(bk_assembler *as, const bk_machine_instr *instr) {
  bk_location sources[3] = {instr->sources[0], instr->sources[1], instr->sources[2]};
  int table = instr->imm;
  for (int other = 1; other < 3; other++) {
    if (x64_in_memory(sources[other]) || sources[other].at != instr->result) continue;
    bk_location first = sources[0];
    sources[0] = sources[other];
    sources[other] = first;
    table = with_sources_swapped(table, other);
  }
  x64_move(as, instr->result, sources[0]);
  x64_vex(as, VPTERNLOGD | x64_length(as, instr->type), instr->result, sources[1].at,
          x64_source(sources[2]), table);
}

// Both use up their mask, so they get a copy.
static void gather_or_scatter(bk_assembler *as, const bk_machine_instr *instr) {
  bk_type type = bk_element_type(instr->detail);
  int mask = x64_mask(instr->temporary);
  if (instr->sources[3].where) {
    x64_op2(as, KMOVW, mask, mask_source(instr->sources[3]));
  } else {
    x64_op3(as, KXNORW, mask, 0, x64_register(0));
  }
  int value = instr->sources[2].at;
  unsigned opcode = type == BK_F64 ? VSCATTERQPD : VSCATTERDPS;
  if (instr->op == BK_V_GATHER) {
    value = instr->result;
    opcode = type == BK_F64 ? VGATHERQPD : VGATHERDPS;
    x64_op3(as, VPXOR | X64_XMM, value, value, x64_register(value));
  }
  x64_op2(as, opcode | x64_length(as, type) | X64_K1 * (unsigned)mask, value, x64_address(instr));
}

static void on_vectors(bk_assembler *as, const bk_machine_instr *instr) {
  const bk_location *sources = instr->sources;
  unsigned length = x64_length(as, instr->type);
  int to = instr->result;
  switch (instr->op) {
    case BK_V_LOGIC: logic(as, instr); break;
    case BK_V_ROTATE:
      x64_vex(as, VPSHIFTD | X64_EVEX | length, X64_ROL, to, x64_source(sources[0]), instr->imm);
      break;
    case BK_V_ESTIMATE: x64_op2(as, VRSQRT14PS | length, to, x64_source(sources[0])); break;
    case BK_V_LOOKUP:
      x64_move(as, to, sources[2]);
      x64_op3(as, (instr->type == BK_F64 ? VPERMI2PD : VPERMI2PS) | length, to, sources[0].at,
              x64_source(sources[1]));
      break;
    case BK_V_SELECT:
      x64_op3(as,
              (instr->type == BK_F64 ? VBLENDMPD : VBLENDMPS) | length | x64_under_mask(sources[0]),
              to, sources[2].at, x64_source(sources[1]));
      break;
    case BK_V_SPLAT:
      x64_op2(as, VPBROADCASTD_GENERAL | length, to, x64_register(x64_general(sources[0].at)));
      break;
    case BK_V_ANY:
      x64_op2(as, on_lanes(as, KMOVW_TO_GENERAL), x64_general(to), mask_source(sources[0]));
      break;
    case BK_V_GATHER:
    case BK_V_SCATTER:
      (bk_element_size(instr->detail) < 4 ? x64_gather_by_lane : gather_or_scatter)(as, instr);
      break;
    default: (bk_is_comparison(instr->op) ? compare : x64_encode_shared)(as, instr);
  }
}

static void encode_vector(bk_assembler *as, const bk_machine_instr *instr) {
  (instr->type == BK_BOOL ? on_masks : on_vectors)(as, instr);
}

static bk_bytes encode(bk_arena *arena, const bk_machine_code *code) {
  return x64_encode_routine(arena, code, encode_vector);
}

#define AT_EITHER_WIDTH                                                                   \
  .name = "AVX-512", .vector_bytes = 64,                                                  \
  .registers = {[BK_SCALAR] = X64_GENERAL_COUNT, [BK_VECTOR] = 32, [BK_MASK] = 7},        \
  .has_wide_loads = true, .has_unsigned = true, .has_logic = true, .has_estimates = true, \
  .has_fine_estimates = true, .stores_truncate = true, .memory_sources = memory_sources,  \
  .temporary_for = temporary_for, .encode = encode

static const bk_target eight_lanes = {AT_EITHER_WIDTH, .lanes = 8};
const bk_target bk_avx512_target = {AT_EITHER_WIDTH, .lanes = 16, .narrower = &eight_lanes};
