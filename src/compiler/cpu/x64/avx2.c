// AVX2: eight lanes in sixteen registers, with masks held as vectors.
#include "compiler/cpu/x64/vector.h"

static bk_register_class temporary_for(const bk_machine_instr *instr) {
  switch (instr->op) {
    case BK_V_MUL_HIGH_U:
    case BK_V_GATHER: return BK_VECTOR;
    case BK_V_NARROW: return instr->detail != BK_AS_TOP ? BK_VECTOR : BK_NO_CLASS;
    case BK_V_STORE:
    case BK_V_STORE_LANE: return bk_element_size(instr->detail) < 4 ? BK_VECTOR : BK_NO_CLASS;
    default: return BK_NO_CLASS;
  }
}

static void top_words(bk_assembler *as, const bk_machine_instr *instr) {
  enum { ODD_OF_EACH = 0xdd, INTERLEAVED = 0xd8 };
  int to = instr->result;
  x64_vex(as, VSHUFPS | X64_YMM, to, instr->sources[0].at, x64_source(instr->sources[1]),
          ODD_OF_EACH);
  x64_vex(as, VPERMPD | X64_YMM, to, 0, x64_register(to), INTERLEAVED);
}

static void gather(bk_assembler *as, const bk_machine_instr *instr) {
  int to = instr->result;
  int mask = instr->temporary;
  x64_operand address = x64_address(instr);
  x64_op3(as, VPXOR | X64_XMM, to, to, x64_register(to));  // or it would wait for the old value
  x64_op3(as, VPCMPEQD | X64_YMM, mask, mask, x64_register(mask));
  x64_op3(as, (address.shift == 3 ? VGATHERQPD : VGATHERDPS) | X64_YMM, to, mask, address);
}

static void store_packed(bk_assembler *as, const bk_machine_instr *instr) {
  x64_operand address = x64_address(instr);
  int value = instr->sources[2].at;
  int packed = instr->temporary;
  x64_vex(as, VEXTRACTI128, value, 0, x64_register(packed), 1);
  x64_op3(as, VPACKUSDW | X64_XMM, packed, value, x64_register(packed));
  if (!address.shift) x64_op3(as, VPACKUSWB | X64_XMM, packed, packed, x64_register(packed));
  x64_op2(as, address.shift ? VMOVUPS_OUT | X64_XMM : VMOVQ_OUT, packed, address);
}

static void encode_vector(bk_assembler *as, const bk_machine_instr *instr) {
  const bk_location *sources = instr->sources;
  int to = instr->result;
  switch (instr->op) {
    case BK_V_SELECT:
      x64_vex(as, VBLENDVPS | X64_YMM, to, sources[2].at, x64_source(sources[1]),
              sources[0].at << 4);
      break;
    case BK_V_BLEND:
      x64_vex(as, VBLENDPS | X64_YMM, to, sources[0].at, x64_source(sources[1]), instr->imm);
      break;
    case BK_V_NARROW:
      (instr->detail == BK_AS_TOP ? top_words : x64_encode_shared)(as, instr);
      break;
    case BK_V_SPLAT:
      x64_op2(as, VMOVD, to, x64_register(x64_general(sources[0].at)));
      x64_op2(as, VPBROADCASTD | X64_YMM, to, x64_register(to));
      break;
    case BK_V_ESTIMATE: x64_op2(as, VRSQRTPS | X64_YMM, to, x64_source(sources[0])); break;
    case BK_V_ANY: x64_op2(as, VMOVMSKPS | X64_YMM, x64_general(to), x64_source(sources[0])); break;
    case BK_V_GATHER:
      (bk_element_size(instr->detail) < 4 ? x64_gather_by_lane : gather)(as, instr);
      break;
    case BK_V_STORE:
      (instr->detail > BK_ELEMENT_I32 ? store_packed : x64_encode_shared)(as, instr);
      break;
    default: x64_encode_shared(as, instr);
  }
}

static bk_bytes encode(bk_arena *arena, const bk_machine_code *code) {
  return x64_encode_routine(arena, code, encode_vector);
}

const bk_target bk_avx2_target = {
    .name = "AVX2",
    .lanes = 8,
    .vector_bytes = 32,
    .registers = {[BK_SCALAR] = X64_GENERAL_COUNT, [BK_VECTOR] = 16},
    .has_wide_loads = true,
    .prefers_blends = true,
    .has_estimates = true,
    .memory_sources = x64_memory_sources,
    .temporary_for = temporary_for,
    .encode = encode,
};
