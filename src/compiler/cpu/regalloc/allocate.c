#include "compiler/cpu/regalloc/allocate.h"

#include "compiler/cpu/regalloc/allocator.h"

int bk_find_register(const bk_allocator *a, const bk_register_file *file, bk_register_class class,
                     bk_vreg value) {
  for (int number = 0; number < a->code->target->registers[class]; number++) {
    if (file->holds[class][number] == value) return number;
  }
  return -1;
}

int32_t bk_new_slot(bk_allocator *a, bk_register_class class) {
  int32_t size = class == BK_VECTOR ? a->code->target->vector_bytes : 8;
  int32_t slot = (a->frame_bytes + size - 1) / size * size;
  a->frame_bytes = slot + size;
  return slot;
}

bk_location bk_locate(bk_allocator *a, bk_vreg value) {
  const bk_vreg_info *info = &a->code->vregs.items[value];
  int number = bk_find_register(a, &a->file, info->class, value);
  if (number >= 0) return bk_register(number);
  if (info->home.where != BK_NOWHERE) return info->home;
  if (!a->slots[value]) a->slots[value] = bk_new_slot(a, info->class);
  return (bk_location){BK_IN_FRAME, a->slots[value]};
}

void bk_release_dead(const bk_allocator *a, bk_register_file *file, int32_t at) {
  for (int class = 0; class < BK_CLASSES; class ++) {
    for (int number = 0; number < a->code->target->registers[class]; number++) {
      bk_vreg *held = &file->holds[class][number];
      if (a->liveness.lifetimes[*held].last <= at) *held = 0;
    }
  }
}

void bk_output(bk_allocator *a, bk_machine_instr instr) {
  BK_PUSH(a->code->arena, a->output, (bk_allocated_instr){instr, a->section, 0});
}

void bk_output_move(bk_allocator *a, bk_register_class class, bk_location to, bk_location from) {
  bk_machine_instr move = {.type = class == BK_MASK ? BK_BOOL : BK_VOID, .sources = {from}};
  if (to.where == BK_IN_REGISTER) {
    move.op = class == BK_SCALAR ? BK_S_MOVE : BK_V_MOVE;
    move.result = (uint8_t)to.at;
  } else {
    move.op = class == BK_SCALAR ? BK_S_SPILL : BK_V_SPILL;
    move.imm = to.at;
  }
  bk_output(a, move);
}

void bk_define(bk_allocator *a, bk_vreg value, int number) {
  bk_register_class class = bk_class_of(a, value);
  bk_output_move(a, class, (bk_location){BK_IN_FRAME, 0}, bk_register(number));
  a->output.items[a->output.count - 1].if_spilled = value;
  a->file.holds[class][number] = a->liveness.lifetimes[value].last > a->at ? value : 0;
}

// A free register, or else the one whose value is needed latest; never one of the `pinned`.
static int claim(bk_allocator *a, bk_register_class class, uint32_t pinned) {
  const bk_vreg *holds = a->file.holds[class];
  int count = a->code->target->registers[class];
  // From the top, since loops keep their carried values at the bottom.
  for (int number = count; number--;) {
    if (!holds[number] && !(pinned >> number & 1)) return number;
  }
  int best = 0;
  int64_t latest = -1;
  for (int number = 0; number < count; number++) {
    if (pinned >> number & 1) continue;
    int64_t next = bk_next_use(&a->liveness, holds[number], a->at);
    // Constants and values already spilled need no store.
    if (a->slots[holds[number]] || a->liveness.lifetimes[holds[number]].defined < 0) next *= 2;
    if (next <= latest) continue;
    latest = next;
    best = number;
  }
  a->file.holds[class][best] = 0;
  return best;
}

static bool takes_immediate(bk_machine_op op, int source) {
  if (op == BK_S_SELECT) return source > 0;
  return source == 1 && (op <= BK_S_MUL_HIGH_U || op == BK_M_COMPARE);
}

static bool is_better_in_register(const bk_allocator *a, bk_vreg value) {
  enum { SOON = 12 };
  return a->liveness.lifetimes[value].last > a->at &&
         bk_next_use(&a->liveness, value, a->at) < SOON &&
         bk_find_register(a, &a->file, BK_VECTOR, 0) >= 0;
}

static void fetch_sources(bk_allocator *a, const bk_virtual_instr *instr, bk_machine_instr *out,
                          uint32_t pinned[BK_CLASSES]) {
  for (int i = 0; i < BK_MAX_SOURCES; i++) {
    if (!instr->sources[i]) continue;
    out->sources[i] = bk_locate(a, instr->sources[i]);
    if (out->sources[i].where != BK_IN_REGISTER) continue;
    pinned[bk_class_of(a, instr->sources[i])] |= 1U << out->sources[i].at;
  }
  unsigned may_stay = a->code->target->memory_sources(out);
  for (int i = BK_MAX_SOURCES; i--;) {
    bk_vreg value = instr->sources[i];
    if (!value || out->sources[i].where == BK_IN_REGISTER) continue;
    bk_location from = out->sources[i] = bk_locate(a, value);
    if (from.where == BK_IN_REGISTER) continue;
    if (from.where == BK_IMMEDIATE && takes_immediate(instr->op, i)) continue;
    if (may_stay >> i & 1 && !is_better_in_register(a, value)) {
      may_stay = 0;
      continue;
    }
    bk_register_class class = bk_class_of(a, value);
    int number = claim(a, class, pinned[class]);
    out->sources[i] = bk_register(number);
    bk_output_move(a, class, out->sources[i], from);
    a->file.holds[class][number] = value;
    pinned[class] |= 1U << number;
  }
}

static int choose_result(bk_allocator *a, const bk_virtual_instr *instr,
                         const bk_machine_instr *out, uint32_t pinned) {
  bk_register_class class = bk_class_of(a, instr->result);
  const bk_vreg *holds = a->file.holds[class];
  int wish = a->wishes[instr->result] - 1;
  if (wish >= 0 && !holds[wish] && !(pinned >> wish & 1)) return wish;
  // Overwriting a source saves a move where the machine must: a sum's, or the first.
  for (int i = 0; i < BK_MAX_SOURCES; i++) {
    int source = instr->op == BK_V_FMA ? (i + 2) % 3 : i;
    int number = out->sources[source].at;
    if (out->sources[source].where == BK_IN_REGISTER &&
        bk_class_of(a, instr->sources[source]) == class && !holds[number] &&
        !(pinned >> number & 1)) {
      return number;
    }
  }
  return claim(a, class, pinned);
}

void bk_allocate_instr(bk_allocator *a, const bk_virtual_instr *instr) {
  bk_machine_instr out = {instr->op, instr->type, instr->detail, .imm = instr->imm};
  uint32_t pinned[BK_CLASSES] = {0};
  fetch_sources(a, instr, &out, pinned);
  bk_register_class spare = a->code->target->temporary_for(&out);
  if (spare != BK_NO_CLASS) {
    out.temporary = (uint8_t)claim(a, spare, pinned[spare]);
    pinned[spare] |= 1U << out.temporary;
  } else {
    pinned[BK_VECTOR] = pinned[BK_MASK] = 0;
  }
  pinned[BK_SCALAR] = 0;
  // What a comparison reads may still be passed on by the control flow that it belongs to.
  for (int i = 0; instr->op != BK_M_COMPARE && i < BK_MAX_SOURCES; i++) {
    if (out.sources[i].where == BK_IN_REGISTER &&
        a->liveness.lifetimes[instr->sources[i]].last <= a->at) {
      a->file.holds[bk_class_of(a, instr->sources[i])][out.sources[i].at] = 0;
    }
  }
  if (instr->result) {
    out.result = (uint8_t)choose_result(a, instr, &out, pinned[bk_class_of(a, instr->result)]);
  }
  bk_output(a, out);
  if (instr->result) bk_define(a, instr->result, out.result);
}

bk_machine_code bk_allocate_registers(const bk_virtual_code *code, int32_t *frame_bytes) {
  bk_allocator a = {.code = code,
                    .liveness = bk_analyse_liveness(code),
                    .slots = BK_NEW(code->arena, int32_t, code->vregs.count),
                    .wishes = BK_NEW(code->arena, uint8_t, code->vregs.count),
                    .frame_bytes = *frame_bytes};
  a.way_out = a.labels++;
  bk_allocate_block(&a);
  bk_output(&a, (bk_machine_instr){.op = BK_M_LABEL, .imm = (int32_t)a.way_out});
  bk_output(&a, (bk_machine_instr){.op = BK_M_RETURN});
  *frame_bytes = a.frame_bytes;

  bk_machine_instr *instrs = BK_NEW(code->arena, bk_machine_instr, a.output.count);
  uint32_t count = 0;
  for (uint32_t section = 0, last_section = 0; section <= last_section; section++) {
    for (const bk_allocated_instr *out = a.output.items; out < a.output.items + a.output.count;
         out++) {
      if (out->section > last_section) last_section = out->section;
      if (out->section != section || (out->if_spilled && !a.slots[out->if_spilled])) continue;
      instrs[count] = out->instr;
      if (out->if_spilled) instrs[count].imm = a.slots[out->if_spilled];
      count++;
    }
  }
  return (bk_machine_code){code->target, instrs, count, a.labels, code->pool};
}
