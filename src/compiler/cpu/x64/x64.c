// An instruction is a prefix, an opcode byte, a ModRM byte that names a register and an operand,
// and perhaps an immediate. The prefix holds the registers' high bits: REX for ordinary
// instructions, VEX for vectors, and EVEX for 512 bits, masks and the registers from 16 on.
#include "compiler/cpu/x64/x64.h"

enum { RCX = 1, RDX, RBX, RSP, RBP, RSI, R8 = 8, R9, R10, R11, R12, R13, R14, R15 };
enum { OPERAND_SIZE = 0x66, ESCAPE = 0x0f, REX = 0x40, REX_B = 0x41, REX_W = 0x48 };
enum { VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62 };
enum { PUSH = 0x50, POP = 0x58, NOP = 0x90, RET = 0xc3 };
static const uint8_t ENDBR64[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const uint8_t VZEROUPPER[] = {0xc5, 0xf8, 0x77};
static const uint8_t NOP4[] = {0x0f, 0x1f, 0x40, 0};
static const uint8_t NOP8[] = {0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0};

// rax is the encoder's own, rdi holds the frame, and the last six are the caller's to keep.
static const uint8_t general_registers[X64_GENERAL_COUNT] = {RCX, RDX, RSI, R8,  R9,  R10, R11,
                                                             RBX, RBP, R12, R13, R14, R15};
enum { FIRST_SAVED = X64_GENERAL_COUNT - 6, LOOP_ALIGNMENT = 32 };

int x64_general(int number) { return general_registers[number]; }

static unsigned bit(int number, int which) { return number > 0 && number >> which & 1; }

static void put_bytes(bk_assembler *as, const uint8_t *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) bk_put(as, bytes[i]);
}

// A displacement of one byte counts in `unit`s.
static void put_operand(bk_assembler *as, int reg, x64_operand rm, int trailing_bytes, int unit) {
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
  unsigned mode = rm.displacement == unit * (int8_t)(rm.displacement / unit) ? 1 : 2;
  if (!rm.displacement && base != RBP) mode = 0;
  bool has_sib = rm.index != X64_NONE || base == RSP;
  bk_put(as, mode << 6 | field | (has_sib ? 4 : base));
  if (has_sib) {
    bk_put(as, rm.index == X64_NONE ? 0x20 | base
                                    : (unsigned)rm.shift << 6 | (rm.index & 7U) << 3 | base);
  }
  if (mode == 1) bk_put(as, (uint32_t)(rm.displacement / unit));
  if (mode == 2) bk_put_word(as, (uint32_t)rm.displacement);
}

static unsigned extension_bits(int reg, x64_operand rm) {
  return bit(reg, 3) << 2 | bit(rm.index, 3) << 1 | bit(rm.base, 3);
}

void x64_plain(bk_assembler *as, unsigned opcode, int reg, x64_operand rm) {
  unsigned rex = (opcode & X64_W ? REX_W : 0) | extension_bits(reg, rm);
  if (opcode & X64_66) bk_put(as, OPERAND_SIZE);
  if (rex || (opcode & X64_BYTE && reg >= RSP)) bk_put(as, REX | rex);
  if (opcode & X64_0F) bk_put(as, ESCAPE);
  bk_put(as, opcode);
  put_operand(as, reg, rm, 0, 1);
}

static unsigned prefix_of(unsigned opcode) { return opcode / X64_66 & 3; }
static unsigned map_of(unsigned opcode) { return opcode / X64_0F & 3; }
static unsigned length_of(unsigned opcode) { return opcode / X64_YMM & 3; }
static unsigned mask_of(unsigned opcode) { return opcode / X64_K1 & 7; }

static int memory_bytes(unsigned opcode) {
  unsigned size = opcode & X64_M64;
  if (size >= X64_M8) return 1 << (size - X64_M8) / X64_HALF;
  return 16 << length_of(opcode) >> size / X64_HALF;
}

static void put_vex(bk_assembler *as, unsigned opcode, int reg, int extra, x64_operand rm) {
  unsigned extensions = extension_bits(reg, rm);
  unsigned tail = (~(unsigned)extra & 15) << 3 | length_of(opcode) << 2 | prefix_of(opcode);
  if (map_of(opcode) == 1 && !(opcode & X64_W) && !(extensions & 3)) {
    bk_put(as, VEX2);
    bk_put(as, (extensions ? 0 : 0x80) | tail);
  } else {
    bk_put(as, VEX3);
    bk_put(as, (~extensions & 7) << 5 | map_of(opcode));
    bk_put(as, (opcode & X64_W ? 0x80 : 0) | tail);
  }
}

// A register operand's fifth bit goes where an index's fourth would, and a vector index's fifth
// where `extra`'s would.
static void put_evex(bk_assembler *as, unsigned opcode, int reg, int extra, x64_operand rm) {
  unsigned extensions = (extension_bits(reg, rm) | bit(rm.base, 4) << 1) << 1 | bit(reg, 4);
  bk_put(as, EVEX);
  bk_put(as, (~extensions & 15) << 4 | map_of(opcode));
  bk_put(as, (opcode & (X64_W | X64_EVEX_W) ? 0x80 : 0) | (~(unsigned)extra & 15) << 3 | 4 |
                 prefix_of(opcode));
  bk_put(as, (opcode & X64_ZEROING ? 0x80 : 0) | length_of(opcode) << 5 |
                 (bit(extra, 4) || bit(rm.index, 4) ? 0 : 8) | mask_of(opcode));
}

void x64_vex(bk_assembler *as, unsigned opcode, int reg, int extra, x64_operand rm, int immediate) {
  bool is_evex = opcode & (X64_EVEX | X64_ZMM) || mask_of(opcode) || bit(reg, 4) || bit(extra, 4) ||
                 bit(rm.base, 4) || bit(rm.index, 4);
  (is_evex ? put_evex : put_vex)(as, opcode, reg, extra, rm);
  bk_put(as, opcode);
  put_operand(as, reg, rm, immediate != X64_NO_IMMEDIATE, is_evex ? memory_bytes(opcode) : 1);
  if (immediate != X64_NO_IMMEDIATE) bk_put(as, (uint32_t)immediate);
}

x64_operand x64_address(const bk_machine_instr *instr) {
  const bk_location *sources = instr->sources;
  x64_operand address =
      x64_memory(sources[0].where ? x64_general(sources[0].at) : X64_FRAME, instr->imm);
  address.shift = bk_element_shift(instr->detail);
  if (sources[1].where) {
    bool is_vector = instr->op == BK_V_GATHER || instr->op == BK_V_SCATTER;
    address.index = is_vector ? sources[1].at : x64_general(sources[1].at);
  }
  return address;
}

static void align_loop(bk_assembler *as) {
  uint32_t gap = -as->bytes.count % LOOP_ALIGNMENT;
  for (; gap >= sizeof NOP8; gap -= sizeof NOP8) put_bytes(as, NOP8, sizeof NOP8);
  for (; gap >= sizeof NOP4; gap -= sizeof NOP4) put_bytes(as, NOP4, sizeof NOP4);
  for (; gap; gap--) bk_put(as, gap > 1 ? OPERAND_SIZE : NOP);
}

static void push_or_pop(bk_assembler *as, unsigned opcode, int number) {
  if (x64_general(number) >= R8) bk_put(as, REX_B);
  bk_put(as, opcode | (x64_general(number) & 7U));
}

static void enter(bk_assembler *as) {
  put_bytes(as, ENDBR64, sizeof ENDBR64);
  for (int number = FIRST_SAVED; number < X64_GENERAL_COUNT; number++) {
    push_or_pop(as, PUSH, number);
  }
}

static void leave(bk_assembler *as) {
  for (int number = X64_GENERAL_COUNT; number-- > FIRST_SAVED;) push_or_pop(as, POP, number);
  put_bytes(as, VZEROUPPER, sizeof VZEROUPPER);
  bk_put(as, RET);
}

bk_bytes x64_encode_routine(bk_arena *arena, const bk_machine_code *code,
                            x64_encoder *encode_vector) {
  bk_assembler as = bk_start_assembling(arena, code);
  enter(&as);
  for (const bk_machine_instr *instr = code->instrs; instr < code->instrs + code->count; instr++) {
    if (instr->op == BK_M_LABEL) {
      if (instr->detail) align_loop(&as);
      as.labels[instr->imm] = as.bytes.count;
    } else if (instr->op == BK_M_RETURN) {
      leave(&as);
    } else {
      (bk_is_vector_op(instr->op) ? encode_vector : x64_encode_scalar)(&as, instr);
    }
  }
  for (uint32_t i = 0; i < as.fixups.count; i++) {
    bk_fixup fixup = as.fixups.items[i];
    bk_or_into_word(&as, fixup.at, as.labels[fixup.label] - (fixup.at + 4));
  }
  return as.bytes;
}
