// Machine operations on unlimited single-assignment registers, still with structured control flow.
#ifndef BK_COMPILER_CPU_LOWER_VIRTUAL_H
#define BK_COMPILER_CPU_LOWER_VIRTUAL_H

#include "compiler/cpu/machine.h"

// 0 is no register.
typedef uint32_t bk_vreg;

typedef struct {
  bk_register_class class;
  bk_location home;  // of a constant or a frame's field, which no instruction defines
} bk_vreg_info;

typedef struct {
  uint8_t op, type, detail;
  bool may_wait;  // cheap and pure: best left until its first use
  int32_t imm;
  bk_vreg result;
  bk_vreg sources[BK_MAX_SOURCES];
  // What control flow passes on. `loop`, `end_loop` and `end_if` define as many registers, from
  // `result` on. A loop's last is its counter, for which an `exit` passes nothing.
  uint32_t passed_count;
  const bk_vreg *passed;
} bk_virtual_instr;

struct bk_virtual_code {
  bk_arena *arena;
  const bk_target *target;
  BK_LIST(bk_virtual_instr) instrs;
  BK_LIST(bk_vreg_info) vregs;
  BK_LIST(uint32_t) constants;  // until scheduling, where vectors in the pool are at home
  bk_bytes pool;
};

static inline bool bk_is_control(const bk_virtual_instr *instr) { return instr->op >= BK_L_IF; }

bk_virtual_code *bk_virtual_create(bk_arena *arena, const bk_target *target);
bk_vreg bk_new_vreg(bk_virtual_code *code, bk_register_class class, bk_location home);
bk_vreg bk_immediate_vreg(bk_virtual_code *code, int32_t value);
// A constant with these 32-bit words, as many as a vector register holds.
bk_vreg bk_pooled(bk_virtual_code *code, bk_register_class class, const uint32_t *words);
// Appends any instruction but control flow, and gives its result, if it has one.
bk_vreg bk_append(bk_virtual_code *code, bk_virtual_instr instr);

// Drops what nothing uses, lays out the pool, and moves instructions that may wait down to their
// first use.
void bk_schedule(bk_virtual_code *code);

#endif
