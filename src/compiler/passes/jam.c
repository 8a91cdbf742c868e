#include "compiler/passes/jam.h"

#include <string.h>

#include "compiler/build/observer.h"

// Fewer instructions than this are cheaper to run for nobody than to branch around.
enum { WORTH_SKIPPING = 10 };

// A value for each copy in the tile. Copies that differ only along other axes share theirs.
typedef struct {
  bk_axes axes;
  bk_value *values;  // by copy number; only leaders' entries are filled
} spread;

typedef struct {
  const bk_jam *jam;
  bk_builder *builder;
  const bk_program *source;
  const bk_axes *axes;
  bk_axes differing;  // axes with more than one thread in the tile
  int copies;
  int (*positions)[3];
  uint8_t *leaders[BK_ALL_AXES + 1];
  spread *map;
} jammer;

static int leader(const jammer *j, bk_axes axes, int copy) {
  return j->leaders[axes & BK_ALL_AXES][copy];
}

// NOLINTBEGIN(bugprone-macro-parentheses): `copy` is being declared
#define FOR_LEADERS(j, axes, copy)               \
  for (int copy = 0; copy < (j)->copies; copy++) \
    if (leader(j, axes, copy) == copy)
// NOLINTEND(bugprone-macro-parentheses)

static spread new_spread(const jammer *j, bk_axes axes) {
  return (spread){axes, BK_NEW(j->source->arena, bk_value, j->copies)};
}

static bk_value of(const jammer *j, spread value, int copy) {
  return value.values[leader(j, value.axes, copy)];
}

static spread everywhere(const jammer *j, bk_value value) {
  spread result = new_spread(j, 0);
  result.values[0] = value;
  return result;
}

static spread combine(const jammer *j, bk_op op, spread a, spread b) {
  spread result = new_spread(j, a.axes | b.axes);
  FOR_LEADERS(j, result.axes, copy) {
    result.values[copy] = bk_binary(j->builder, op, of(j, a, copy), of(j, b, copy));
  }
  return result;
}

static spread negate(const jammer *j, spread condition) {
  return combine(j, BK_OP_XOR, condition, everywhere(j, bk_bool(j->builder, true)));
}

static spread choose(const jammer *j, spread condition, spread a, spread b) {
  spread result = new_spread(j, condition.axes | a.axes | b.axes);
  FOR_LEADERS(j, result.axes, copy) {
    result.values[copy] =
        bk_select(j->builder, of(j, condition, copy), of(j, a, copy), of(j, b, copy));
  }
  return result;
}

static bk_value nobody(const jammer *j, spread mask) {
  bk_value any = bk_bool(j->builder, false);
  FOR_LEADERS(j, mask.axes, copy) { any = bk_binary(j->builder, BK_OP_OR, any, mask.values[copy]); }
  return bk_unary(j->builder, BK_OP_NOT, bk_unary(j->builder, BK_OP_ANY, any));
}

// The values that cross one edge of a branch or loop, with the axes that each is kept along.
typedef struct {
  uint32_t count;
  bk_axes *axes;
  uint32_t width;  // values in all
} bundle;

static spread *new_spreads(const jammer *j, uint32_t count) {
  return BK_NEW(j->source->arena, spread, count);
}

static bundle new_bundle(const jammer *j, uint32_t capacity) {
  return (bundle){.axes = BK_NEW(j->source->arena, bk_axes, capacity)};
}

static void add_slot(const jammer *j, bundle *slots, bk_axes axes) {
  slots->axes[slots->count++] = axes;
  FOR_LEADERS(j, axes, copy) { slots->width++; }
}

static const bk_value *pack(const jammer *j, const bundle *slots, const spread *values) {
  bk_value *packed = BK_NEW(j->source->arena, bk_value, slots->width);
  uint32_t used = 0;
  for (uint32_t slot = 0; slot < slots->count; slot++) {
    FOR_LEADERS(j, slots->axes[slot], copy) { packed[used++] = of(j, values[slot], copy); }
  }
  return packed;
}

static spread *unpack(const jammer *j, const bundle *slots, bk_value first) {
  spread *values = new_spreads(j, slots->count);
  for (uint32_t slot = 0; slot < slots->count; slot++) {
    values[slot] = new_spread(j, slots->axes[slot]);
    FOR_LEADERS(j, slots->axes[slot], copy) { values[slot].values[copy] = first++; }
  }
  return values;
}

static void gather_operands(const jammer *j, bk_value at, uint32_t skip, spread *values) {
  const bk_node *node = &j->source->nodes[at];
  for (uint32_t i = skip; i < node->count; i++) values[i - skip] = j->map[node->operands[i]];
}

static void jam_range(jammer *j, bk_value from, bk_value to, spread mask);

static spread *jam_side(jammer *j, bk_value from, bk_value to, spread mask) {
  jam_range(j, from + 1, to, mask);
  spread *yields = new_spreads(j, j->source->nodes[to].count);
  gather_operands(j, to, 0, yields);
  return yields;
}

static uint32_t side_cost(const bk_program *source, bk_value from, bk_value to) {
  uint32_t cost = 0;
  for (bk_value at = from + 1; at < to && cost < 1000; at++) {
    bk_op op = source->nodes[at].op;
    cost += op == BK_OP_LOOP || bk_ops[op].kind == BK_KIND_EFFECT ? WORTH_SKIPPING : 1;
  }
  return cost;
}

// Whether all of a branch is the same in each iteration of the loop that is being built around it.
// The builder lifts both sides out of that loop, and only a selection can follow them.
static bool is_invariant(const jammer *j, bk_value at) {
  const bk_node *nodes = j->source->nodes;
  if (!j->jam->lane_axes) return false;
  for (bk_value inner = at; inner <= nodes[at].end; inner++) {
    const bk_node *node = &nodes[inner];
    bool is_control = bk_ops[node->op].kind == BK_KIND_CONTROL;
    if (is_control ? node->op == BK_OP_LOOP : !bk_is_pure(j->source, node)) return false;
    for (uint32_t i = 0; i < node->count; i++) {
      bk_value used = node->operands[i];
      if (used < at && !bk_is_invariant(j->builder, j->map[used].values[0])) return false;
    }
  }
  return true;
}

// Runs one side for the threads that take it, and lays what it yields over `results`.
static spread *overlay_side(jammer *j, bk_value from, bk_value to, spread mask, spread taken,
                            const bundle *slots, spread *results) {
  bool skippable = side_cost(j->source, from, to) >= WORTH_SKIPPING &&
                   !is_invariant(j, j->source->nodes[to].parent);
  mask = combine(j, BK_OP_AND, mask, taken);
  if (skippable) {
    const bk_node *yielded = &j->source->nodes[to];
    spread *unchanged = results ? results : new_spreads(j, slots->count);
    for (uint32_t slot = 0; !results && slot < slots->count; slot++) {
      bk_type type = j->source->nodes[yielded->operands[slot]].type;
      unchanged[slot] = everywhere(j, bk_zero(j->builder, type));
    }
    // The skip comes first: register allocation favours the first side.
    bk_open_if(j->builder, nobody(j, mask));
    bk_open_else(j->builder, pack(j, slots, unchanged), slots->width);
  }
  spread *yields = jam_side(j, from, to, mask);
  for (uint32_t slot = 0; results && slot < slots->count; slot++) {
    yields[slot] = choose(j, taken, yields[slot], results[slot]);
  }
  if (!skippable) return yields;
  return unpack(j, slots, bk_close_if(j->builder, pack(j, slots, yields), slots->width));
}

// The dearer side goes last, so that skipping it skips the merging too.
static spread *jam_both_sides(jammer *j, bk_value at, spread mask, const bundle *slots) {
  const bk_node *node = &j->source->nodes[at];
  spread condition = j->map[node->operands[0]];
  bk_value bounds[3] = {at, node->middle, node->end};
  spread taken[2] = {condition, negate(j, condition)};
  int side = side_cost(j->source, at, node->middle) > side_cost(j->source, node->middle, node->end);
  spread *results = overlay_side(j, bounds[side], bounds[side + 1], mask, taken[side], slots, NULL);
  side = !side;
  return overlay_side(j, bounds[side], bounds[side + 1], mask, taken[side], slots, results);
}

// For a branch on whether a loop has come to the thread's own number, as all pairs of bodies have:
// the side that nearly all tiles take together, 0 or 1. Otherwise -1.
static int usual_side(const jammer *j, bk_value at) {
  enum { MAX_COPIED = 80 };
  const bk_node *nodes = j->source->nodes;
  const bk_node *test = NULL;
  int side = bk_unequal_side(j->source, at, &test);
  if (side < 0 || !j->jam->lane_axes ||
      nodes[at].end - at > MAX_COPIED || bk_loop_of(j->source, at) == BK_NONE) {
    return -1;
  }
  int own = nodes[test->operands[1]].op == BK_OP_THREAD;
  if (nodes[test->operands[own]].op != BK_OP_THREAD || j->axes[test->operands[!own]]) return -1;
  for (bk_value inner = at + 1; inner < nodes[at].end; inner++) {
    if (nodes[inner].op == BK_OP_IF || nodes[inner].op == BK_OP_LOOP) return -1;
  }
  return side;
}

static spread *jam_if(jammer *j, bk_value at, spread mask) {
  const bk_program *source = j->source;
  const bk_node *node = &source->nodes[at];
  spread condition = j->map[node->operands[0]];
  uint32_t count = source->nodes[node->end].count;
  bundle slots = new_bundle(j, count);
  for (uint32_t slot = 0; slot < count; slot++) {
    add_slot(j, &slots,
             j->axes[at] | j->axes[bk_operand_of(source, node->middle, slot)] |
                 j->axes[bk_operand_of(source, node->end, slot)]);
  }
  if (is_invariant(j, at)) return jam_both_sides(j, at, mask, &slots);
  if (!(j->axes[at] & j->differing)) {
    bk_open_if(j->builder, condition.values[0]);
    bk_open_else(j->builder, pack(j, &slots, jam_side(j, at, node->middle, mask)), slots.width);
    const bk_value *others = pack(j, &slots, jam_side(j, node->middle, node->end, mask));
    return unpack(j, &slots, bk_close_if(j->builder, others, slots.width));
  }
  bk_note(source, "masked branch", BK_NONE, 0);
  int usual = usual_side(j, at);
  if (usual < 0) return jam_both_sides(j, at, mask, &slots);
  bk_open_likely_if(j->builder, nobody(j, usual ? condition : negate(j, condition)));
  const spread *yields =
      jam_side(j, usual ? node->middle : at, usual ? node->end : node->middle, mask);
  bk_open_else(j->builder, pack(j, &slots, yields), slots.width);
  const bk_value *others = pack(j, &slots, jam_both_sides(j, at, mask, &slots));
  return unpack(j, &slots, bk_close_if(j->builder, others, slots.width));
}

// A loop that threads leave at different times also carries what each had when it left, and which
// are still running: the state is [carried..., kept..., running].
typedef struct {
  uint32_t count;  // carried values of the source
  bool diverges;
  bundle slots;
  spread *state;
} loop_state;

static spread running(const loop_state *loop, spread mask) {
  return loop->diverges ? loop->state[2 * (size_t)loop->count] : mask;
}

static void jam_exit(jammer *j, loop_state *loop, spread condition, const spread *values) {
  spread *kept = loop->state + loop->count;
  spread *leaving = new_spreads(j, loop->slots.count);
  bk_value done = condition.values[0];
  if (condition.axes & j->differing) {
    // Threads that stay will overwrite what they keep here.
    spread *active = &kept[loop->count];
    for (uint32_t i = 0; i < loop->count; i++) kept[i] = choose(j, *active, values[i], kept[i]);
    *active = combine(j, BK_OP_AND, *active, negate(j, condition));
    done = nobody(j, *active);
    values = loop->state;
  }
  memcpy(leaving, loop->state, loop->slots.count * sizeof *leaving);
  memcpy(leaving, values, loop->count * sizeof *leaving);
  bk_exit_if(j->builder, done, pack(j, &loop->slots, leaving), loop->slots.width);
}

static loop_state plan_loop(const jammer *j, bk_value at, spread mask) {
  const bk_node *node = &j->source->nodes[at];
  loop_state loop = {.count = node->count - 1, .diverges = j->axes[at] & j->differing};
  loop.slots = new_bundle(j, 2 * loop.count + 1);
  loop.state = new_spreads(j, 2 * loop.count + 1);
  gather_operands(j, at, 1, loop.state);
  bk_axes *axes = BK_NEW(j->source->arena, bk_axes, loop.count);
  for (bk_value carried = at + 1; carried < node->middle; carried++) {
    const bk_node *header = &j->source->nodes[carried];
    if (header->op == BK_OP_CARRIED) axes[header->imm.i] = j->axes[carried];
  }
  for (uint32_t i = 0; i < loop.count; i++) add_slot(j, &loop.slots, axes[i]);
  if (!loop.diverges) return loop;
  bk_note(j->source, "masked loop", BK_NONE, 0);
  for (uint32_t i = 0; i < loop.count; i++) {
    loop.state[loop.slots.count] = loop.state[i];
    add_slot(j, &loop.slots, axes[i] | j->axes[at] | mask.axes);
  }
  loop.state[loop.slots.count] = mask;
  add_slot(j, &loop.slots, j->axes[at] | mask.axes);
  return loop;
}

static bk_value open_loop(const jammer *j, loop_state *loop, spread iterations) {
  bk_value most = iterations.values[0];
  if (iterations.axes & j->differing) {
    int64_t high = 0;
    FOR_LEADERS(j, iterations.axes, copy) {
      high = bk_max(high, bk_built(j->builder, iterations.values[copy])->range.high);
    }
    most = bk_int(j->builder, (int32_t)high);
  }
  bool *varying = BK_NEW(j->source->arena, bool, loop->slots.width);
  uint32_t used = 0;
  for (uint32_t slot = 0; slot < loop->slots.count; slot++) {
    bk_axes axes = loop->slots.axes[slot];
    FOR_LEADERS(j, axes, copy) { varying[used++] = axes & j->jam->lane_axes; }
  }
  bk_value iteration =
      bk_open_loop(j->builder, most, pack(j, &loop->slots, loop->state), varying, used);
  loop->state = unpack(j, &loop->slots, iteration + 1);
  return iteration;
}

static spread *jam_loop(jammer *j, bk_value at, spread mask) {
  const bk_node *nodes = j->source->nodes;
  loop_state loop = plan_loop(j, at, mask);
  spread iterations = j->map[nodes[at].operands[0]];
  spread iteration = everywhere(j, open_loop(j, &loop, iterations));
  for (bk_value header = at + 1; header < nodes[at].middle; header++) {
    j->map[header] =
        nodes[header].op == BK_OP_ITERATION ? iteration : loop.state[nodes[header].imm.i];
  }
  if (iterations.axes & j->differing)
    jam_exit(j, &loop, combine(j, BK_OP_LE, iterations, iteration), loop.state);

  spread *values = new_spreads(j, loop.count);
  bk_value from = nodes[at].middle;
  for (bk_value exit = from; exit < nodes[at].end; exit++) {
    if (nodes[exit].op != BK_OP_EXIT || nodes[exit].parent != at) continue;
    jam_range(j, from, exit, running(&loop, mask));
    gather_operands(j, exit, 1, values);
    jam_exit(j, &loop, j->map[nodes[exit].operands[0]], values);
    from = exit + 1;
  }
  jam_range(j, from, nodes[at].end, running(&loop, mask));
  gather_operands(j, nodes[at].end, 0, loop.state);
  const bk_value *nexts = pack(j, &loop.slots, loop.state);
  loop.state = unpack(j, &loop.slots, bk_close_loop(j->builder, nexts, loop.slots.width));
  for (uint32_t i = 0; loop.diverges && i < loop.count; i++) {
    values[i] = choose(j, running(&loop, mask), loop.state[i], loop.state[loop.count + i]);
  }
  return loop.diverges ? values : loop.state;
}

bk_value bk_jam_plainly(const bk_jam *jam, const bk_copy *copy) {
  const bk_node *node = copy->node;
  int32_t always = 0;
  bool guarded = bk_ops[node->op].kind == BK_KIND_EFFECT && node->op != BK_OP_BARRIER &&
                 !(bk_is_int(&jam->builder->program, copy->mask, &always) && always);
  if (guarded) bk_open_if(jam->builder, copy->mask);
  bk_value value =
      bk_emit(jam->builder, node->op, node->type, node->imm.i, copy->operands, node->count);
  if (guarded) bk_close_branch(jam->builder);
  return value;
}

static spread new_result(const jammer *j, bk_value at, spread mask) {
  const bk_node *node = &j->source->nodes[at];
  bool is_effect = bk_ops[node->op].kind == BK_KIND_EFFECT && node->op != BK_OP_BARRIER;
  return new_spread(j, j->axes[at] | (is_effect ? mask.axes : 0));
}

static bk_value emit_copy(const jammer *j, bk_value at, int number, spread mask) {
  const bk_jam *jam = j->jam;
  const bk_node *node = &j->source->nodes[at];
  if (node->op == BK_OP_THREAD) return jam->threads[node->imm.i][j->positions[number][node->imm.i]];
  bk_value operands[3];
  for (uint32_t i = 0; i < node->count; i++) operands[i] = of(j, j->map[node->operands[i]], number);
  bk_copy copy = {at, node, operands, of(j, mask, number), .number = number};
  memcpy(copy.position, j->positions[number], sizeof copy.position);
  return (jam->emit ? jam->emit : bk_jam_plainly)(jam, &copy);
}

static void jam_instruction(jammer *j, bk_value at, spread mask) {
  spread result = new_result(j, at, mask);
  FOR_LEADERS(j, result.axes, number) { result.values[number] = emit_copy(j, at, number, mask); }
  j->map[at] = result;
}

static int64_t place_in_window(const bk_window *window, bk_value at, int row) {
  return window->offsets[at] + (int64_t)row * window->step;
}

// The last load of the window in each column of the tile.
typedef struct {
  int64_t place;
  bk_value value;
} last_load;

static void jam_row(jammer *j, bk_value at, int row, spread mask, last_load *lasts) {
  const bk_window *window = j->jam->window;
  const bk_node *node = &j->source->nodes[at];
  bk_axes rows = (bk_axes)(1 << window->axis);
  if (!row) j->map[at] = new_result(j, at, mask);
  spread *result = &j->map[at];
  // A weight is loaded again for each row, which is cheaper than keeping it.
  if (node->op == BK_OP_LOAD && bk_is_pure(j->source, node)) result->axes |= rows;
  FOR_LEADERS(j, result->axes, number) {
    if (j->positions[number][window->axis] != row) continue;
    last_load *last = &lasts[leader(j, ~rows, number)];
    int64_t place = place_in_window(window, at, row);
    bool is_made = window->members[at] && last->place == place;
    result->values[number] = is_made ? last->value : emit_copy(j, at, number, mask);
    if (window->members[at]) *last = (last_load){place, result->values[number]};
  }
}

static void jam_window(jammer *j, spread mask) {
  const bk_window *window = j->jam->window;
  int rows = j->jam->sides[window->axis];
  bk_value next[BK_MAX_TILE_SIDE];
  for (int row = 0; row < rows; row++) next[row] = window->from;
  last_load *lasts = BK_NEW(j->source->arena, last_load, j->copies);
  for (int copy = 0; copy < j->copies; copy++) lasts[copy].place = -1;
  while (next[rows - 1] < window->to) {
    int first = rows - 1;
    for (int row = rows - 2; row >= 0; row--) {
      if (next[row] == window->to) break;
      if (place_in_window(window, next[row], row) <= place_in_window(window, next[first], first))
        first = row;
    }
    jam_row(j, next[first]++, first, mask, lasts);
  }
}

static void jam_range(jammer *j, bk_value from, bk_value to, spread mask) {
  const bk_node *nodes = j->source->nodes;
  const spread *results = NULL;
  for (bk_value at = from; at < to; at++) {
    if (nodes[at].op == BK_OP_IF || nodes[at].op == BK_OP_LOOP) {
      results = (nodes[at].op == BK_OP_IF ? jam_if : jam_loop)(j, at, mask);
      at = nodes[at].end;
    } else if (nodes[at].op == BK_OP_RESULT && results) {
      j->map[at] = results[nodes[at].imm.i];
    } else if (j->jam->window && at == j->jam->window->from) {
      jam_window(j, mask);
      at = j->jam->window->to - 1;
    } else {
      jam_instruction(j, at, mask);
    }
  }
}

static void number_copies(jammer *j) {
  const int *sides = j->jam->sides;
  j->copies = sides[0] * sides[1] * sides[2];
  j->positions = bk_arena_alloc(j->source->arena, (size_t)j->copies, sizeof *j->positions);
  for (int axes = 0; axes <= BK_ALL_AXES; axes++) {
    j->leaders[axes] = BK_NEW(j->source->arena, uint8_t, j->copies);
    for (int copy = 0; copy < j->copies; copy++) {
      for (int axis = 0, stride = 1; axis < 3; stride *= sides[axis++]) {
        j->positions[copy][axis] = copy / stride % sides[axis];
        if (axes >> axis & 1) j->leaders[axes][copy] += j->positions[copy][axis] * stride;
      }
    }
  }
}

void bk_jam_program(const bk_jam *jam, const bk_program *source) {
  jammer j = {jam, jam->builder, source, .differing = jam->lane_axes};
  j.axes = bk_dependence(source, jam->ragged);
  j.map = new_spreads(&j, source->count);
  number_copies(&j);
  spread mask = everywhere(&j, bk_bool(j.builder, true));
  for (int axis = 0; axis < 3; axis++) {
    if (jam->sides[axis] > 1) j.differing |= 1 << axis;
    if (!(jam->ragged >> axis & 1)) continue;
    spread inside = new_spread(&j, (bk_axes)(1 << axis));
    FOR_LEADERS(&j, inside.axes, copy) {
      inside.values[copy] = jam->inside[axis][j.positions[copy][axis]];
    }
    mask = combine(&j, BK_OP_AND, mask, inside);
  }
  jam_range(&j, 0, source->count, mask);
}
