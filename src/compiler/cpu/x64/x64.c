#include "compiler/cpu/x64/x64.h"

// rax is the encoder's own, rdi holds the frame, and the last six are the caller's to keep.
static const uint8_t general_registers[] = {1, 2, 6, 8, 9, 10, 11, 3, 5, 12, 13, 14, 15};
enum {
  GENERAL_COUNT = sizeof general_registers,
  FIRST_SAVED = GENERAL_COUNT - 6,
  LOOP_ALIGNMENT = 32
};

int x64_general(int number) { return general_registers[number]; }

static unsigned high_bit(int number) { return number >= 8; }

static void put_operand(bk_assembler *as, int reg, x64_operand rm, int trailing_bytes) {
  unsigned field = (reg & 7U) << 3;
  if (rm.kind == X64_REGISTER) {
    bk_put(as, 0xc0 | field | (rm.base & 7U));
    return;
  }
  if (rm.kind == X64_POOL) {
    bk_put(as, field | 5);
    bk_put_word(as, (uint32_t)rm.displacement - (as->bytes.count + 4 + (uint32_t)trailing_bytes));
    return;
  }
  unsigned base = rm.base & 7U;
  unsigned mode = rm.displacement == (int8_t)rm.displacement ? 1 : 2;
  if (!rm.displacement && base != 5) mode = 0;
  bool has_sib = rm.index != X64_NONE || base == 4;
  bk_put(as, mode << 6 | field | (has_sib ? 4 : base));
  if (has_sib) {
    bk_put(as, rm.index == X64_NONE ? 0x20 | base
                                    : (unsigned)rm.shift << 6 | (rm.index & 7U) << 3 | base);
  }
  if (mode == 1) bk_put(as, (uint32_t)rm.displacement);
  if (mode == 2) bk_put_word(as, (uint32_t)rm.displacement);
}

static unsigned extension_bits(int reg, x64_operand rm) {
  return high_bit(reg) << 2 | high_bit(rm.index) << 1 | high_bit(rm.base);
}

void x64_plain(bk_assembler *as, unsigned opcode, int reg, x64_operand rm) {
  unsigned rex = (opcode & X64_W ? 8 : 0) | extension_bits(reg, rm);
  if (opcode & X64_66) bk_put(as, 0x66);
  if (rex || (opcode & X64_BYTE && reg >= 4)) bk_put(as, 0x40 | rex);
  if (opcode & X64_0F) bk_put(as, 0x0f);
  bk_put(as, opcode);
  put_operand(as, reg, rm, 0);
}

void x64_vex(bk_assembler *as, unsigned opcode, int reg, int extra, x64_operand rm, int immediate) {
  unsigned map = opcode >> 10 & 3;
  unsigned extensions = extension_bits(reg, rm);
  unsigned tail = (~(unsigned)extra & 15) << 3 | (opcode & X64_XMM ? 0 : 4) | (opcode >> 8 & 3);
  if (map == 1 && !(opcode & X64_W) && !(extensions & 3)) {
    bk_put(as, 0xc5);
    bk_put(as, (extensions ? 0 : 0x80) | tail);
  } else {
    bk_put(as, 0xc4);
    bk_put(as, (~extensions & 7) << 5 | map);
    bk_put(as, (opcode & X64_W ? 0x80 : 0) | tail);
  }
  bk_put(as, opcode);
  put_operand(as, reg, rm, immediate != X64_NO_IMMEDIATE);
  if (immediate != X64_NO_IMMEDIATE) bk_put(as, (uint32_t)immediate);
}

x64_operand x64_address(const bk_machine_instr *instr) {
  const bk_location *sources = instr->sources;
  x64_operand address =
      x64_memory(sources[0].where ? x64_general(sources[0].at) : X64_FRAME, instr->imm);
  address.shift = bk_element_shift(instr->detail);
  if (sources[1].where) {
    address.index = instr->op == BK_V_GATHER ? sources[1].at : x64_general(sources[1].at);
  }
  return address;
}

static void align_loop(bk_assembler *as) {
  static const uint8_t long_nop[] = {0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0};
  static const uint8_t short_nop[] = {0x0f, 0x1f, 0x40, 0};
  for (uint32_t gap = -as->bytes.count % LOOP_ALIGNMENT; gap;
       gap = -as->bytes.count % LOOP_ALIGNMENT) {
    if (gap < sizeof short_nop) {
      for (; gap > 1; gap--) bk_put(as, 0x66);
      bk_put(as, 0x90);
      return;
    }
    bool is_long = gap >= sizeof long_nop;
    for (size_t i = 0; i < (is_long ? sizeof long_nop : sizeof short_nop); i++) {
      bk_put(as, (is_long ? long_nop : short_nop)[i]);
    }
  }
}

static void push_or_pop(bk_assembler *as, unsigned opcode, int number) {
  if (x64_general(number) >= 8) bk_put(as, 0x41);
  bk_put(as, opcode | (x64_general(number) & 7U));
}

static void encode_one(bk_assembler *as, const bk_machine_instr *instr) {
  bk_machine_op op = instr->op;
  if (op == BK_M_LABEL) {
    if (instr->detail) align_loop(as);
    as->labels[instr->imm] = as->bytes.count;
  } else if (op == BK_M_RETURN) {
    for (int number = GENERAL_COUNT; number-- > FIRST_SAVED;) push_or_pop(as, 0x58, number);
    bk_put_word(as, 0xc377f8c5);  // vzeroupper; ret
  } else if (bk_is_vector_op(op)) {
    x64_encode_vector(as, instr);
  } else {
    x64_encode_scalar(as, instr);
  }
}

static bk_bytes encode(bk_arena *arena, const bk_machine_code *code) {
  bk_assembler as = bk_start_assembling(arena, code);
  bk_put_word(&as, 0xfa1e0ff3);  // endbr64
  for (int number = FIRST_SAVED; number < GENERAL_COUNT; number++) push_or_pop(&as, 0x50, number);
  for (uint32_t i = 0; i < code->count; i++) encode_one(&as, &code->instrs[i]);
  for (uint32_t i = 0; i < as.fixups.count; i++) {
    bk_fixup fixup = as.fixups.items[i];
    bk_or_into_word(&as, fixup.at, as.labels[fixup.label] - (fixup.at + 4));
  }
  return as.bytes;
}

const bk_target bk_avx2_target = {
    .name = "AVX2",
    .lanes = 8,
    .registers = {[BK_SCALAR] = GENERAL_COUNT, [BK_VECTOR] = 16},
    .memory_sources = x64_memory_sources,
    .needs_temporary = x64_needs_temporary,
    .encode = encode,
};
