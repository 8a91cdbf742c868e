#include <stdlib.h>

#include "compiler/cpu/frame.h"
#include "compiler/cpu/regalloc/allocator.h"

typedef struct move {
  bk_register_class class;
  bk_location to, from;
  struct move *overwriter;  // of `from`, which has to wait for this one
  uint32_t readers;         // of `to`, that are still to come
  bool is_done;
} move;

typedef BK_LIST(move) move_list;

// Where paths meet: what each register holds, and where each value that is passed on arrives.
typedef struct {
  bk_register_file file;
  bk_location *arrivals;
} meeting;

static bool same_place(bk_location a, bk_location b) { return a.where == b.where && a.at == b.at; }

static bk_location spare_slot(bk_allocator *a, int which) {
  if (!a->spare_slots[which]) a->spare_slots[which] = bk_new_slot(a, BK_VECTOR);
  return (bk_location){BK_IN_FRAME, a->spare_slots[which]};
}

static void output_any_move(bk_allocator *a, move m) {
  if (m.to.where == BK_IN_REGISTER || m.from.where == BK_IN_REGISTER) {
    bk_output_move(a, m.class, m.to, m.from);
    return;
  }
  bk_location borrowed = bk_register(0);
  bk_output_move(a, m.class, spare_slot(a, 0), borrowed);
  bk_output_move(a, m.class, borrowed, m.from);
  bk_output_move(a, m.class, m.to, borrowed);
  bk_output_move(a, m.class, borrowed, spare_slot(a, 0));
}

static int by_target(const void *first, const void *second) {
  const move *x = first;
  const move *y = second;
  if (x->class != y->class) return (int)x->class - (int)y->class;
  return x->to.where != y->to.where ? x->to.where - y->to.where
                                    : (x->to.at > y->to.at) - (x->to.at < y->to.at);
}

// A move that nothing waits for, and then each that waited only for the one before.
static void output_chain(bk_allocator *a, move *next) {
  while (next) {
    output_any_move(a, *next);
    next->is_done = true;
    next = next->overwriter && !--next->overwriter->readers ? next->overwriter : NULL;
  }
}

// As if all at once: a place is written only when no move still has to read it.
static void output_moves(bk_allocator *a, move_list moves) {
  if (!moves.count) return;
  qsort(moves.items, moves.count, sizeof(move), by_target);
  move *end = moves.items + moves.count;
  for (move *m = moves.items; m < end; m++) {
    move source = {.class = m->class, .to = m->from};
    m->overwriter = bsearch(&source, moves.items, moves.count, sizeof(move), by_target);
    if (m->overwriter) m->overwriter->readers++;
  }
  for (move *m = moves.items; m < end; m++) {
    if (!m->is_done && !m->readers) output_chain(a, m);
  }
  // Only cycles are left. Each is opened by setting one value aside.
  for (move *m = moves.items; m < end; m++) {
    if (m->is_done) continue;
    move *last = m;
    while (last->overwriter && last->overwriter != m) last = last->overwriter;
    output_any_move(a, (move){m->class, .to = spare_slot(a, 1), .from = m->to});
    last->from = spare_slot(a, 1);
    last->overwriter = NULL;
    output_chain(a, m);
  }
}

static void add_move(bk_allocator *a, move_list *moves, bk_vreg value, bk_location to) {
  bk_location from = bk_locate(a, value);
  if (!same_place(to, from))
    BK_PUSH(a->code->arena, *moves, (move){bk_class_of(a, value), .to = to, .from = from});
}

static move_list moves_to(bk_allocator *a, const meeting *target, const bk_virtual_instr *edge) {
  move_list moves = {0};
  for (int class = 0; class < BK_CLASSES; class ++) {
    for (int number = 0; number < BK_MAX_REGISTERS; number++) {
      bk_vreg value = target->file.holds[class][number];
      if (value) add_move(a, &moves, value, bk_register(number));
    }
  }
  for (uint32_t i = 0; i < edge->passed_count; i++)
    add_move(a, &moves, edge->passed[i], target->arrivals[i]);
  return moves;
}

static void arrive(bk_allocator *a, const meeting *target, const bk_virtual_instr *definer) {
  a->file = target->file;
  bk_release_dead(a, &a->file, a->at);
  for (uint32_t i = 0; i < definer->passed_count; i++) {
    if (target->arrivals[i].where == BK_IN_REGISTER) {
      bk_define(a, definer->result + i, target->arrivals[i].at);
    } else {
      a->slots[definer->result + i] = target->arrivals[i].at;
    }
  }
}

// Gives each passed value a register that `taken` has free, its present one if possible, until
// `spare` are left; the others arrive in the frame. Marks those registers in `taken`.
static bk_location *place_arrivals(bk_allocator *a, bk_register_file *taken,
                                   const bk_virtual_instr *edge, int spare) {
  bk_location *arrivals = BK_NEW(a->code->arena, bk_location, edge->passed_count);
  int placed[BK_CLASSES] = {0};
  for (int round = 0; round < 2; round++) {
    // Backwards, so that a loop's counter is served first.
    for (uint32_t i = edge->passed_count; i--;) {
      if (arrivals[i].where != BK_NOWHERE) continue;
      bk_register_class class = bk_class_of(a, edge->passed[i]);
      int number = round ? bk_find_register(a, taken, class, 0)
                         : bk_find_register(a, &a->file, class, edge->passed[i]);
      if (number >= 0 && !taken->holds[class][number] &&
          placed[class] < a->code->target->registers[class] - spare) {
        placed[class]++;
        taken->holds[class][number] = edge->passed[i];
        arrivals[i] = bk_register(number);
      } else if (round) {
        arrivals[i] = (bk_location){BK_IN_FRAME, bk_new_slot(a, class)};
      }
    }
  }
  return arrivals;
}

static const bk_virtual_instr *current(const bk_allocator *a) {
  return &a->code->instrs.items[a->at];
}

static void compare(bk_allocator *a) {
  const bk_vreg *sources = current(a)->sources;
  bk_allocate_instr(a,
                    &(bk_virtual_instr){.op = BK_M_COMPARE, .sources = {sources[0], sources[1]}});
}

static void branch(bk_allocator *a, unsigned condition, uint32_t label) {
  bk_output(a, (bk_machine_instr){
                   .op = BK_M_BRANCH, .detail = (uint8_t)condition, .imm = (int32_t)label});
}

static void mark(bk_allocator *a, uint32_t label, bool starts_loop) {
  bk_output(a, (bk_machine_instr){.op = BK_M_LABEL, .detail = starts_loop, .imm = (int32_t)label});
}

// The first side leaves the registers as it likes, and the second has to match it.
static void allocate_if(bk_allocator *a) {
  const bk_virtual_instr *opener = current(a);
  int32_t end = a->liveness.positions[a->at].end;
  uint32_t second_side = a->labels++;
  uint32_t done = a->labels++;
  compare(a);
  bk_release_dead(a, &a->file, a->at++);
  bk_register_file before = a->file;
  branch(a, opener->detail ^ 1U, second_side);
  bk_allocate_block(a);

  meeting join = {.file = a->file};
  bk_release_dead(a, &join.file, end);
  bk_register_file taken = join.file;
  join.arrivals = place_arrivals(a, &taken, current(a), 0);
  output_moves(a, moves_to(a, &join, current(a)));
  if (!opener->imm) branch(a, BK_ALWAYS, done);

  a->section += (uint32_t)opener->imm;
  mark(a, second_side, false);
  a->file = before;
  bk_release_dead(a, &a->file, a->at++);
  bk_allocate_block(a);
  output_moves(a, moves_to(a, &join, current(a)));
  if (opener->imm) branch(a, BK_ALWAYS, done);
  a->section -= (uint32_t)opener->imm;
  mark(a, done, false);
  arrive(a, &join, current(a));
}

// Values from outside get the registers that the loop's own can spare: first those that it uses,
// then those that only pass through.
static int keep_outsiders(bk_allocator *a, bk_register_file *kept, bk_register_class class,
                          bk_vreg *favourites) {
  int registers = a->code->target->registers[class];
  int room = registers - 1 - bk_loop_pressure(&a->liveness, a->at, class);
  int count = bk_loop_favourites(&a->liveness, a->at, class, favourites, room);
  for (int i = 0; i < count; i++) {
    int number = bk_find_register(a, &a->file, class, favourites[i]);
    if (number >= 0) kept->holds[class][number] = favourites[i];
  }
  room -= count;
  for (int number = 0; number < registers && room > 0; number++) {
    bk_vreg value = a->file.holds[class][number];
    const bk_lifetime *lifetime = &a->liveness.lifetimes[value];
    if (!value || kept->holds[class][number] || lifetime->last <= a->at || lifetime->defined < 0)
      continue;
    kept->holds[class][number] = value;
    room--;
  }
  return count;
}

static meeting plan_header(bk_allocator *a) {
  meeting header = {0};
  bk_vreg favourites[BK_CLASSES][BK_MAX_REGISTERS];
  int counts[BK_CLASSES];
  for (int class = 0; class < BK_CLASSES; class ++) {
    counts[class] = keep_outsiders(a, &header.file, class, favourites[class]);
  }
  bk_register_file taken = header.file;
  header.arrivals = place_arrivals(a, &taken, current(a), 2);
  for (int class = 0; class < BK_CLASSES; class ++) {
    for (int i = 0; i < counts[class]; i++) {
      bk_vreg value = favourites[class][i];
      int number = bk_find_register(a, &taken, class, 0);
      if (number < 0 || bk_find_register(a, &header.file, class, value) >= 0) continue;
      header.file.holds[class][number] = taken.holds[class][number] = value;
    }
  }
  return header;
}

static void allocate_exit(bk_allocator *a, const meeting *after, uint32_t done) {
  compare(a);
  move_list moves = moves_to(a, after, current(a));
  uint32_t way_out = moves.count ? a->labels++ : done;
  branch(a, current(a)->detail, way_out);
  if (moves.count) {
    a->section++;
    mark(a, way_out, false);
    output_moves(a, moves);
    branch(a, BK_ALWAYS, done);
    a->section--;
  }
  bk_release_dead(a, &a->file, a->at);
}

static void return_if_faulted(bk_allocator *a) {
  bk_location fault = {BK_IN_FRAME, BK_FRAME_FIELD(fault, 0)};
  bk_output(a, (bk_machine_instr){.op = BK_M_COMPARE, .sources = {fault, {BK_IMMEDIATE, 0}}});
  branch(a, BK_IF_NE, a->way_out);
}

// Results lie where the carried values did, so running out of iterations needs no moves of its own.
static void allocate_loop(bk_allocator *a) {
  const bk_virtual_instr *opener = current(a);
  int32_t end = a->liveness.positions[a->at].end;
  const bk_virtual_instr *closer = &a->code->instrs.items[end];
  uint32_t top = a->labels++;
  uint32_t done = a->labels++;
  if (opener->detail != BK_ALWAYS) compare(a);
  meeting header = plan_header(a);
  output_moves(a, moves_to(a, &header, opener));
  if (opener->detail != BK_ALWAYS) branch(a, opener->detail ^ 1U, done);
  mark(a, top, true);
  if (opener->imm) return_if_faulted(a);
  arrive(a, &header, opener);
  for (uint32_t i = 0; i < closer->passed_count; i++) {
    if (header.arrivals[i].where != BK_IN_REGISTER) continue;
    a->wishes[closer->passed[i]] = (uint8_t)(header.arrivals[i].at + 1);
  }
  meeting after = header;
  bk_release_dead(a, &after.file, end);
  for (;;) {
    a->at++;
    bk_allocate_block(a);
    if (a->at == end) break;
    allocate_exit(a, &after, done);
  }
  compare(a);
  output_moves(a, moves_to(a, &header, closer));
  branch(a, closer->detail, top);
  mark(a, done, false);
  arrive(a, &after, closer);
}

void bk_allocate_block(bk_allocator *a) {
  for (; a->at < (int32_t)a->code->instrs.count; a->at++) {
    const bk_virtual_instr *instr = current(a);
    if (instr->op == BK_L_IF) {
      allocate_if(a);
    } else if (instr->op == BK_L_LOOP) {
      allocate_loop(a);
    } else if (bk_is_control(instr)) {
      return;
    } else {
      bk_allocate_instr(a, instr);
    }
  }
}
