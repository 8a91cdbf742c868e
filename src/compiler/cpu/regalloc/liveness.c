#include "compiler/cpu/regalloc/liveness.h"

static void find_nesting(const bk_liveness *liveness) {
  const bk_virtual_code *code = liveness->code;
  int32_t *open = BK_NEW(code->arena, int32_t, code->instrs.count);
  int32_t depth = 0;
  bk_position here = {.loop = -1};
  for (int32_t at = 0; at < (int32_t)code->instrs.count; at++) {
    bk_machine_op op = code->instrs.items[at].op;
    liveness->positions[at] = here;
    if (op == BK_L_IF || op == BK_L_LOOP) open[depth++] = at;
    if (op == BK_L_LOOP) here.loop = at;
    if (op == BK_L_ELSE) here.rare |= code->instrs.items[open[depth - 1]].imm;
    if (op != BK_L_END_IF && op != BK_L_END_LOOP) continue;
    here = liveness->positions[open[--depth]];
    liveness->positions[open[depth]].end = at;
  }
}

static uint32_t use_count(const bk_virtual_instr *instr) {
  return BK_MAX_SOURCES + instr->passed_count;
}

static bk_vreg use(const bk_virtual_instr *instr, uint32_t i) {
  return i < BK_MAX_SOURCES ? instr->sources[i] : instr->passed[i - BK_MAX_SOURCES];
}

static void record_use(const bk_liveness *liveness, bk_lifetime *lifetime, int32_t at) {
  lifetime->uses[lifetime->use_count++] = at;
  if (at <= lifetime->last) return;
  lifetime->last = at;
  for (int32_t loop = liveness->positions[at].loop; loop > lifetime->defined;
       loop = liveness->positions[loop].loop) {
    lifetime->last = liveness->positions[loop].end;
  }
}

static void find_lifetimes(const bk_liveness *liveness) {
  const bk_virtual_code *code = liveness->code;
  bk_lifetime *lifetimes = liveness->lifetimes;
  size_t total = 0;
  for (uint32_t at = 0; at < code->instrs.count; at++) {
    const bk_virtual_instr *instr = &code->instrs.items[at];
    for (uint32_t i = 0; i < use_count(instr); i++) lifetimes[use(instr, i)].use_count++;
    total += use_count(instr);
  }
  int32_t *uses = BK_NEW(code->arena, int32_t, total - lifetimes[0].use_count);
  for (bk_vreg value = 1; value < code->vregs.count; value++) {
    uint32_t count = lifetimes[value].use_count;
    lifetimes[value] = (bk_lifetime){-1, -1, 0, uses};
    uses += count;
  }
  for (int32_t at = 0; at < (int32_t)code->instrs.count; at++) {
    const bk_virtual_instr *instr = &code->instrs.items[at];
    for (uint32_t i = 0; i < use_count(instr); i++) {
      if (use(instr, i)) record_use(liveness, &lifetimes[use(instr, i)], at);
    }
    uint32_t results = bk_is_control(instr) ? instr->passed_count : 1;
    for (uint32_t i = 0; instr->result && i < results; i++) {
      lifetimes[instr->result + i].defined = lifetimes[instr->result + i].last = at;
    }
  }
}

static void count_live(const bk_liveness *liveness) {
  const bk_virtual_code *code = liveness->code;
  bk_position *positions = liveness->positions;
  for (bk_vreg value = 1; value < code->vregs.count; value++) {
    const bk_lifetime *lifetime = &liveness->lifetimes[value];
    if (lifetime->defined < 0) continue;
    positions[lifetime->defined].live[code->vregs.items[value].class]++;
    positions[lifetime->last].live[code->vregs.items[value].class]--;
  }
  for (uint32_t at = 1; at < code->instrs.count; at++) {
    for (int class = 0; class < BK_CLASSES; class ++) {
      positions[at].live[class] += positions[at - 1].live[class];
    }
  }
}

bk_liveness bk_analyse_liveness(const bk_virtual_code *code) {
  bk_liveness liveness = {code, BK_NEW(code->arena, bk_lifetime, code->vregs.count),
                          BK_NEW(code->arena, bk_position, code->instrs.count)};
  find_nesting(&liveness);
  find_lifetimes(&liveness);
  count_live(&liveness);
  return liveness;
}

static int32_t first_use_after(const bk_lifetime *lifetime, int32_t at) {
  uint32_t low = 0;
  uint32_t high = lifetime->use_count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (lifetime->uses[middle] > at) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low < lifetime->use_count ? lifetime->uses[low] : INT32_MAX;
}

int64_t bk_next_use(const bk_liveness *liveness, bk_vreg value, int32_t at) {
  const bk_lifetime *lifetime = &liveness->lifetimes[value];
  int32_t next = first_use_after(lifetime, at);
  int64_t loops_left = 0;
  for (int32_t loop = liveness->positions[at].loop; loop >= 0;
       loop = liveness->positions[loop].loop, loops_left += (int64_t)1 << 32) {
    int32_t end = liveness->positions[loop].end;
    if (next <= end) break;
    int32_t again = first_use_after(lifetime, loop);
    if (lifetime->defined < loop && again <= at) return loops_left + (end - at) + (again - loop);
  }
  return loops_left + next - at;
}

int bk_loop_pressure(const bk_liveness *liveness, int32_t loop, bk_register_class class) {
  const bk_virtual_instr *header = &liveness->code->instrs.items[loop];
  const bk_position *positions = liveness->positions;
  int64_t outside = positions[loop].live[class];
  for (bk_vreg value = header->result; value < header->result + header->passed_count; value++) {
    outside -=
        liveness->code->vregs.items[value].class == class && liveness->lifetimes[value].last > loop;
  }
  int64_t most = 0;
  for (int32_t at = loop; at < positions[loop].end; at++) {
    if (positions[at].rare == positions[loop].rare) most = bk_max(most, positions[at].live[class]);
  }
  return (int)(most - outside);
}

static int64_t weight_in_loop(const bk_liveness *liveness, bk_vreg value, int32_t loop) {
  enum { INNER_LOOP_WEIGHT = 16, USES_COUNTED = 16 };
  const bk_position *positions = liveness->positions;
  int64_t weight = 0;
  int32_t at = loop;
  for (int i = 0; i < USES_COUNTED; i++) {
    at = first_use_after(&liveness->lifetimes[value], at);
    if (at > positions[loop].end) break;
    if (positions[at].rare != positions[loop].rare) continue;
    weight += positions[at].loop == loop ? 1 : INNER_LOOP_WEIGHT;
  }
  return weight;
}

int bk_loop_favourites(const bk_liveness *liveness, int32_t loop, bk_register_class class,
                       bk_vreg *favourites, int most) {
  int64_t weights[BK_MAX_REGISTERS];
  int count = 0;
  for (int32_t at = loop + 1; most > 0 && at <= liveness->positions[loop].end; at++) {
    const bk_vreg *sources = liveness->code->instrs.items[at].sources;
    for (int i = 0; i < BK_MAX_SOURCES; i++) {
      bk_vreg value = sources[i];
      const bk_vreg_info *info = &liveness->code->vregs.items[value];
      const bk_lifetime *lifetime = &liveness->lifetimes[value];
      bool skip = !value || info->class != class || info->home.where == BK_IMMEDIATE ||
                  lifetime->defined >= loop || first_use_after(lifetime, loop) != at;
      for (int earlier = 0; earlier < i; earlier++) skip |= sources[earlier] == value;
      int64_t weight = skip ? 0 : weight_in_loop(liveness, value, loop);
      if (!weight || (count == most && weight <= weights[count - 1])) continue;
      int place = count < most ? count++ : count - 1;
      for (; place > 0 && weights[place - 1] < weight; place--) {
        weights[place] = weights[place - 1];
        favourites[place] = favourites[place - 1];
      }
      weights[place] = weight;
      favourites[place] = value;
    }
  }
  return count;
}
