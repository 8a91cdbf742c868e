// What allocate.c (single instructions) and allocate_flow.c (branches and loops) share.
#ifndef BK_COMPILER_CPU_REGALLOC_ALLOCATOR_H
#define BK_COMPILER_CPU_REGALLOC_ALLOCATOR_H

#include "compiler/cpu/regalloc/liveness.h"

typedef struct {
  bk_vreg holds[BK_CLASSES][BK_MAX_REGISTERS];
} bk_register_file;

typedef struct {
  bk_machine_instr instr;
  uint32_t section;    // rare paths are moved behind the rest
  bk_vreg if_spilled;  // the instruction stands only if this value is ever read from the frame
} bk_allocated_instr;

typedef struct {
  const bk_virtual_code *code;
  bk_liveness liveness;
  int32_t at;
  bk_register_file file;
  int32_t *slots;   // by value: its place in the frame, or 0
  uint8_t *wishes;  // by value: one more than the register where it will be wanted, or 0
  int32_t frame_bytes;
  int32_t spare_slots[2];
  uint32_t labels, section;
  uint32_t way_out;  // the label of the routine's return
  BK_LIST(bk_allocated_instr) output;
} bk_allocator;

static inline bk_register_class bk_class_of(const bk_allocator *a, bk_vreg value) {
  return a->code->vregs.items[value].class;
}

static inline bk_location bk_register(int number) { return (bk_location){BK_IN_REGISTER, number}; }

// The register that holds `value` (for 0, a free one) in this file, or -1.
int bk_find_register(const bk_allocator *a, const bk_register_file *file, bk_register_class class,
                     bk_vreg value);
int32_t bk_new_slot(bk_allocator *a, bk_register_class class);
// Where the value can be read now.
bk_location bk_locate(bk_allocator *a, bk_vreg value);
// Frees the registers of values that are not used after `at`.
void bk_release_dead(const bk_allocator *a, bk_register_file *file, int32_t at);

void bk_output(bk_allocator *a, bk_machine_instr instr);
// At least one side is a register.
void bk_output_move(bk_allocator *a, bk_register_class class, bk_location to, bk_location from);
// Notes that a register has just received the value.
void bk_define(bk_allocator *a, bk_vreg value, int number);

// Any instruction without control flow, including the comparison of one with.
void bk_allocate_instr(bk_allocator *a, const bk_virtual_instr *instr);
// Allocates from `a->at` up to the next `else`, `exit` or end of a block.
void bk_allocate_block(bk_allocator *a);

#endif
