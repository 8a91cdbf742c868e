#include "compiler/cpu/x64/x64.h"

// _OUT marks the form that writes its ModRM operand.
enum {
  MOV = X64_MOV,
  MOV_OUT = 0x89,
  MOV_BYTE_OUT = X64_BYTE | 0x88,
  MOV_IMM32 = 0xb8,
  MOVSX_BYTE = X64_0F | 0xbe,
  MOVSX_WORD = X64_0F | 0xbf,
  MOVZX_BYTE = X64_0F | 0xb6,
  MOVZX_WORD = X64_0F | 0xb7,
  MOVSXD = X64_W | 0x63,
  CMOVCC = X64_0F | 0x40,
  LEA = 0x8d,
  ADD_OUT = 0x01,
  IMUL = X64_0F | 0xaf,
  IMUL_IMM32 = 0x69,
  SHLX = X64_66 | X64_0F38 | 0xf7,
  SARX = X64_F3 | X64_0F38 | 0xf7,
  SHRX = X64_F2 | X64_0F38 | 0xf7,
  JMP = 0xe9,
  JCC = 0x80,
};
enum { LOCK = 0xf0, ESCAPE = 0x0f, REX_B = 0x41 };
// Groups of instructions, and the members that three more bits select.
enum { ALU = 0x03, ALU_IMM8 = 0x83, ALU_IMM32 = 0x81, OR = 1, AND = 4, SUB = 5, XOR = 6, CMP = 7 };
enum { SHIFT_IMM8 = 0xc1, SHL = 4, SHR = 5, SAR = 7 };

enum { CC_B = 2, CC_AE, CC_E, CC_NE, CC_L = 12, CC_GE, CC_LE, CC_G };
static const uint8_t condition_codes[BK_ALWAYS] = {CC_E,  CC_NE, CC_L, CC_GE,
                                                   CC_LE, CC_G,  CC_B, CC_AE};

static bool is_immediate(bk_location source) { return source.where == BK_IMMEDIATE; }

static x64_operand operand(bk_location source) {
  if (source.where == BK_IN_FRAME) return x64_memory(X64_FRAME, source.at);
  return x64_register(x64_general(source.at));
}

static bool is_register(bk_location source, int number) {
  return source.where == BK_IN_REGISTER && x64_general(source.at) == number;
}

static void move(bk_assembler *as, int to, bk_location from) {
  if (is_immediate(from)) {
    if (to >= 8) bk_put(as, REX_B);
    bk_put(as, MOV_IMM32 | (to & 7U));
    bk_put_word(as, (uint32_t)from.at);
  } else if (!is_register(from, to)) {
    x64_plain(as, X64_W | MOV, to, operand(from));
  }
}

static void arithmetic(bk_assembler *as, int group, int to, bk_location from) {
  if (!is_immediate(from)) {
    x64_plain(as, (unsigned)group << 3 | ALU, to, operand(from));
  } else if (from.at == (int8_t)from.at) {
    x64_plain(as, ALU_IMM8, group, x64_register(to));
    bk_put(as, (uint32_t)from.at);
  } else {
    x64_plain(as, ALU_IMM32, group, x64_register(to));
    bk_put_word(as, (uint32_t)from.at);
  }
}

static void two_address(bk_assembler *as, const bk_machine_instr *instr, int to) {
  static const uint8_t groups[] = {
      [BK_S_SUB] = SUB, [BK_S_AND] = AND, [BK_S_OR] = OR, [BK_S_XOR] = XOR};
  bk_location b = instr->sources[1];
  int work = is_register(b, to) ? X64_RAX : to;
  move(as, work, instr->sources[0]);
  if (instr->op == BK_S_MUL) {
    x64_plain(as, IMUL, work, operand(b));
  } else {
    arithmetic(as, groups[instr->op], work, b);
  }
  if (work != to) x64_plain(as, MOV, to, x64_register(work));
}

static void shift(bk_assembler *as, const bk_machine_instr *instr, int to) {
  bk_location count = instr->sources[1];
  bk_machine_op op = instr->op;
  if (is_immediate(count)) {
    move(as, to, instr->sources[0]);
    x64_plain(as, SHIFT_IMM8, op == BK_S_SHL ? SHL : op == BK_S_SHR ? SAR : SHR, x64_register(to));
    bk_put(as, count.at & 31U);
    return;
  }
  x64_vex(as,
          op == BK_S_SHL   ? SHLX
          : op == BK_S_SHR ? SARX
                           : SHRX,
          to, x64_general(count.at), operand(instr->sources[0]), X64_NO_IMMEDIATE);
}

static void choose(bk_assembler *as, const bk_machine_instr *instr, int to) {
  const bk_location *sources = instr->sources;
  arithmetic(as, CMP, x64_general(sources[0].at), sources[1]);
  bool swap = is_register(sources[2], to);
  bk_location chosen = sources[2 + swap];
  if (is_immediate(chosen)) move(as, X64_RAX, chosen);
  move(as, to, sources[3 - swap]);
  x64_plain(as, X64_W | CMOVCC | condition_codes[instr->detail ^ swap], to,
            is_immediate(chosen) ? x64_register(X64_RAX) : operand(chosen));
}

static void memory_op(bk_assembler *as, const bk_machine_instr *instr, int to) {
  static const unsigned loads[BK_ELEMENT_COUNT] = {[BK_ELEMENT_I32] = MOV,
                                                   [BK_ELEMENT_I16] = MOVSX_WORD,
                                                   [BK_ELEMENT_U16] = MOVZX_WORD,
                                                   [BK_ELEMENT_I8] = MOVSX_BYTE,
                                                   [BK_ELEMENT_U8] = MOVZX_BYTE};
  static const unsigned stores[] = {MOV_BYTE_OUT, X64_66 | MOV_OUT, MOV_OUT};
  x64_operand address = x64_address(instr);
  int value = x64_general(instr->sources[2].at);
  switch (instr->op) {
    case BK_S_ADDRESS: x64_plain(as, X64_W | LEA, to, address); break;
    case BK_S_LOAD: x64_plain(as, loads[instr->detail], to, address); break;
    case BK_S_STORE: x64_plain(as, stores[address.shift], value, address); break;
    default: bk_put(as, LOCK); x64_plain(as, ADD_OUT, value, address);
  }
}

static void add(bk_assembler *as, int to, bk_location a, bk_location b) {
  x64_operand sum = x64_memory(x64_general(a.at), is_immediate(b) ? b.at : 0);
  if (!is_immediate(b)) sum.index = x64_general(b.at);
  x64_plain(as, LEA, to, sum);
}

static void branch(bk_assembler *as, const bk_machine_instr *instr) {
  if (instr->detail != BK_ALWAYS) bk_put(as, ESCAPE);
  bk_put(as, instr->detail == BK_ALWAYS ? JMP : JCC | condition_codes[instr->detail]);
  bk_refer_to(as, instr->imm);
  bk_put_word(as, 0);
}

void x64_encode_scalar(bk_assembler *as, const bk_machine_instr *instr) {
  int to = x64_general(instr->result);
  bk_location a = instr->sources[0];
  bk_location b = instr->sources[1];
  switch (instr->op) {
    case BK_S_ADD: add(as, to, a, b); break;
    case BK_S_MUL:
      if (!is_immediate(b)) {
        two_address(as, instr, to);
        break;
      }
      x64_plain(as, IMUL_IMM32, to, operand(a));
      bk_put_word(as, (uint32_t)b.at);
      break;
    case BK_S_SUB:
    case BK_S_AND:
    case BK_S_OR:
    case BK_S_XOR: two_address(as, instr, to); break;
    case BK_S_SHL:
    case BK_S_SHR:
    case BK_S_SHR_U: shift(as, instr, to); break;
    case BK_S_MUL_HIGH_U:
      move(as, X64_RAX, b);
      x64_plain(as, X64_W | IMUL, X64_RAX, operand(a));
      x64_plain(as, X64_W | SHIFT_IMM8, SHR, x64_register(X64_RAX));
      bk_put(as, 32);
      x64_plain(as, MOV, to, x64_register(X64_RAX));
      break;
    case BK_S_SELECT: choose(as, instr, to); break;
    case BK_S_WIDEN: x64_plain(as, MOVSXD, to, operand(a)); break;
    case BK_S_MOVE: move(as, to, a); break;
    case BK_S_SPILL:
      x64_plain(as, X64_W | MOV_OUT, x64_general(a.at), x64_memory(X64_FRAME, instr->imm));
      break;
    case BK_M_COMPARE:
      if (a.where != BK_IN_FRAME) {
        arithmetic(as, CMP, x64_general(a.at), b);
        break;
      }
      x64_plain(as, ALU_IMM8, CMP, operand(a));
      bk_put(as, 0);
      break;
    case BK_M_BRANCH: branch(as, instr); break;
    default: memory_op(as, instr, to);
  }
}
