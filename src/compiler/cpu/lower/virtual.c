#include "compiler/cpu/lower/virtual.h"

#include <string.h>

bk_virtual_code *bk_virtual_create(bk_arena *arena, const bk_target *target) {
  bk_virtual_code *code = BK_NEW(arena, bk_virtual_code, 1);
  code->arena = arena;
  code->target = target;
  bk_new_vreg(code, BK_SCALAR, (bk_location){BK_NOWHERE, 0});
  return code;
}

bk_vreg bk_new_vreg(bk_virtual_code *code, bk_register_class class, bk_location home) {
  BK_PUSH(code->arena, code->vregs, (bk_vreg_info){class, home});
  return code->vregs.count - 1;
}

bk_vreg bk_immediate_vreg(bk_virtual_code *code, int32_t value) {
  return bk_new_vreg(code, BK_SCALAR, (bk_location){BK_IMMEDIATE, value});
}

bk_vreg bk_pooled(bk_virtual_code *code, bk_register_class class, const uint32_t *words) {
  bk_location home = {BK_IN_POOL, (int32_t)code->constants.count};
  for (int word = 0; word < code->target->vector_bytes / 4; word++)
    BK_PUSH(code->arena, code->constants, words[word]);
  return bk_new_vreg(code, class, home);
}

static bk_register_class class_of_result(const bk_target *target, const bk_virtual_instr *instr) {
  bk_machine_op op = instr->op;
  if (op == BK_S_STORE || op == BK_S_ATOMIC_ADD || (op >= BK_V_STORE && op <= BK_V_STORE_LANE))
    return BK_NO_CLASS;
  if (op < BK_V_ADD || op == BK_V_FIRST_LANE || op == BK_V_ANY) return BK_SCALAR;
  bool is_mask = instr->type == BK_BOOL || bk_is_comparison(op);
  return is_mask && bk_has_masks(target) ? BK_MASK : BK_VECTOR;
}

bk_vreg bk_append(bk_virtual_code *code, bk_virtual_instr instr) {
  bk_register_class class = class_of_result(code->target, &instr);
  if (class != BK_NO_CLASS) instr.result = bk_new_vreg(code, class, (bk_location){0});
  BK_PUSH(code->arena, code->instrs, instr);
  return instr.result;
}

enum { MAX_WAITING_CHAIN = 32 };

typedef struct {
  bk_virtual_code *code;
  const bk_virtual_instr **waiting;  // by result
  BK_LIST(bk_vreg) queue;
} scheduler;

static void place(scheduler *s, const bk_virtual_instr *instr);

static void demand(scheduler *s, bk_vreg value) {
  const bk_virtual_instr *instr = s->waiting[value];
  s->waiting[value] = NULL;
  if (instr) place(s, instr);
}

static void place(scheduler *s, const bk_virtual_instr *instr) {
  for (int i = 0; i < BK_MAX_SOURCES; i++) demand(s, instr->sources[i]);
  s->code->instrs.items[s->code->instrs.count++] = *instr;
}

static const bool *find_live(const bk_virtual_code *code) {
  bool *live = BK_NEW(code->arena, bool, code->vregs.count);
  live[0] = true;
  for (uint32_t at = code->instrs.count; at--;) {
    const bk_virtual_instr *instr = &code->instrs.items[at];
    if (!bk_is_control(instr) && !live[instr->result]) continue;
    for (int i = 0; i < BK_MAX_SOURCES; i++) live[instr->sources[i]] = true;
    for (uint32_t i = 0; i < instr->passed_count; i++) live[instr->passed[i]] = true;
  }
  return live;
}

static void lay_out_pool(bk_virtual_code *code, const bool *live) {
  uint32_t size = (uint32_t)code->target->vector_bytes;
  code->pool.items = BK_NEW(code->arena, uint8_t, code->constants.count * sizeof(uint32_t));
  for (bk_vreg value = 1; value < code->vregs.count; value++) {
    bk_location *home = &code->vregs.items[value].home;
    if (home->where != BK_IN_POOL || !live[value]) continue;
    memcpy(code->pool.items + code->pool.count, code->constants.items + home->at, size);
    home->at = (int32_t)code->pool.count;
    code->pool.count += size;
  }
}

void bk_schedule(bk_virtual_code *code) {
  const bool *live = find_live(code);
  lay_out_pool(code, live);
  const bk_virtual_instr *instrs = code->instrs.items;
  uint32_t count = code->instrs.count;
  if (!count) return;
  scheduler s = {code, BK_NEW(code->arena, const bk_virtual_instr *, code->vregs.count), {0}};
  uint8_t *chain = BK_NEW(code->arena, uint8_t, code->vregs.count);
  code->instrs.items = BK_NEW(code->arena, bk_virtual_instr, count);
  code->instrs.count = 0;
  code->instrs.capacity = count;
  for (const bk_virtual_instr *instr = instrs; instr < instrs + count; instr++) {
    if (bk_is_control(instr)) {
      for (uint32_t i = 0; i < s.queue.count; i++) demand(&s, s.queue.items[i]);
      s.queue.count = 0;
    } else if (!live[instr->result]) {
      continue;
    }
    int64_t length = 0;
    for (int i = 0; i < BK_MAX_SOURCES; i++) length = bk_max(length, chain[instr->sources[i]]);
    if (instr->may_wait && length < MAX_WAITING_CHAIN) {
      chain[instr->result] = (uint8_t)(length + 1);
      s.waiting[instr->result] = instr;
      BK_PUSH(code->arena, s.queue, instr->result);
    } else {
      place(&s, instr);
    }
  }
}
