// An engine allows 50,000 locals, and its compile time grows with their number times that of the
// blocks. So each is used again as soon as its register's live range has ended.
#include "compiler/cpu/wasm/wasm.h"

typedef struct {
  const bk_virtual_code *code;
  uint32_t *partner;       // of an `if` or a `loop`: where it ends
  uint32_t *first, *last;  // by register: positions, counted from 1. The entry is 0
  BK_LIST(uint32_t) loops;
} ranges;

static void pair_blocks(ranges *r) {
  BK_LIST(uint32_t) open = {0};
  for (uint32_t at = 1; at <= r->code->instrs.count; at++) {
    bk_machine_op op = r->code->instrs.items[at - 1].op;
    if (op == BK_L_IF || op == BK_L_LOOP) BK_PUSH(r->code->arena, open, at);
    if (open.count && (op == BK_L_END_IF || op == BK_L_END_LOOP))
      r->partner[open.items[--open.count]] = at;
  }
}

// What was made before a loop is needed until its last iteration.
static void use(ranges *r, bk_vreg value, uint32_t at) {
  for (uint32_t depth = r->loops.count; depth-- && r->loops.items[depth] > r->first[value];) {
    at = r->partner[r->loops.items[depth]];
  }
  if (at > r->last[value]) r->last[value] = at;
}

static void define(ranges *r, bk_vreg value, uint32_t count, uint32_t from, uint32_t to) {
  for (uint32_t i = 0; i < count; i++) {
    r->first[value + i] = from;
    r->last[value + i] = to;
  }
}

static void find_ranges(ranges *r) {
  const bk_virtual_instr *instrs = r->code->instrs.items;
  for (uint32_t at = 1; at <= r->code->instrs.count; at++) {
    const bk_virtual_instr *instr = &instrs[at - 1];
    for (int i = 0; i < BK_MAX_SOURCES; i++) use(r, instr->sources[i], at);
    for (uint32_t i = 0; i < instr->passed_count; i++) use(r, instr->passed[i], at);
    uint32_t end = r->partner[at];
    if (instr->op == BK_L_IF) {
      define(r, instrs[end - 1].result, instrs[end - 1].passed_count, at, end);
    } else if (instr->op == BK_L_LOOP) {
      define(r, instr->result, instr->passed_count, at, end);
      BK_PUSH(r->code->arena, r->loops, at);
    } else if (instr->op == BK_L_END_LOOP) {
      define(r, instr->result, instr->passed_count, at, at);
      r->loops.count--;
    } else if (!bk_is_control(instr) && instr->result) {
      define(r, instr->result, 1, at, at);
    }
  }
}

const uint32_t *wasm_assign_locals(const bk_virtual_code *code, uint32_t counts[BK_CLASSES]) {
  bk_arena *arena = code->arena;
  uint32_t positions = code->instrs.count + 1;
  uint32_t registers = code->vregs.count;
  ranges r = {code, BK_NEW(arena, uint32_t, positions), BK_NEW(arena, uint32_t, registers),
              .last = BK_NEW(arena, uint32_t, registers)};
  pair_blocks(&r);
  find_ranges(&r);

  // For each position, the registers that begin there and those that end there, as linked lists.
  bk_vreg *beginning = BK_NEW(arena, bk_vreg, positions);
  bk_vreg *ending = BK_NEW(arena, bk_vreg, positions);
  bk_vreg *next_beginning = BK_NEW(arena, bk_vreg, registers);
  bk_vreg *next_ending = BK_NEW(arena, bk_vreg, registers);
  for (bk_vreg value = 1; value < registers; value++) {
    if (!r.last[value] || code->vregs.items[value].home.where == BK_IMMEDIATE) continue;
    next_beginning[value] = beginning[r.first[value]];
    next_ending[value] = ending[r.last[value]];
    beginning[r.first[value]] = ending[r.last[value]] = value;
  }

  uint32_t *locals = BK_NEW(arena, uint32_t, registers);
  BK_LIST(uint32_t) vacant[BK_CLASSES] = {0};
  for (uint32_t at = 0; at < positions; at++) {
    for (bk_vreg value = beginning[at]; value; value = next_beginning[value]) {
      bk_register_class class = code->vregs.items[value].class;
      locals[value] = vacant[class].count ? vacant[class].items[--vacant[class].count]
                                          : WASM_FIRST_LOCAL + counts[class]++;
    }
    for (bk_vreg value = ending[at]; value; value = next_ending[value]) {
      BK_PUSH(arena, vacant[code->vregs.items[value].class], locals[value]);
    }
  }
  for (bk_vreg value = 1; value < registers; value++) {
    if (locals[value] && code->vregs.items[value].class == BK_VECTOR)
      locals[value] += counts[BK_SCALAR];
  }
  return locals;
}
