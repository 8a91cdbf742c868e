#include "compiler/cpu/vectorise/estimate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/analysis/stride.h"
#include "compiler/cpu/vectorise/access.h"
#include "compiler/cpu/vectorise/records.h"

static const double BRANCH_SHARE = 0.3;   // of runs that reach a branch's side
static const double WINDOW = 100;         // instructions that the core looks ahead
static const double ASTRIDE_LINES = 1.5;  // a stencil's loads, of which many cross a cache line
static const double SCATTER_CYCLES = 3;   // for each lane

typedef struct {
  const bk_program *program;
  const bk_axes *axes;
  const bk_stride *strides;             // between lanes
  const bk_stride *along[3];            // and along each axis, once needed
  const bk_stride *between_iterations;  // of the last loop that needed them
  bk_value iteration;
  const bk_record_field *records;
  const bk_staged_loads *staged;
  const bk_window *window;
  bk_axes lane_axes;
  bk_cost_profile profile;
  uint32_t *block_of;
  double *ready;  // the cycle at which each value is done, counted within its block
} profiler;

typedef struct {
  double cycles, latency;
} price;

static price arithmetic_price(const bk_node *node) {
  switch (node->op) {
    case BK_OP_INVERSE_SQRT: return (price){2.5, 20};
    case BK_OP_DIV: return (price){4, 11};
    case BK_OP_SQRT: return (price){5, 14};
    case BK_OP_QUOT:
    case BK_OP_REM:
    case BK_OP_QUOT_U:
    case BK_OP_REM_U: return (price){4, 14};
    case BK_OP_MUL_MOD_U: return (price){30, 80};
    case BK_OP_FMA:
    case BK_OP_MUL: return (price){0.5, 4};
    case BK_OP_NEG: return (price){0.1, 0};
    case BK_OP_BITS:
    case BK_OP_FROM_BITS: return (price){0, 0};
    default: return (price){0.35, bk_is_float(node->type) && node->op != BK_OP_SELECT ? 3 : 1};
  }
}

// How much more than on 256 bits an instruction costs. Cores have fewer units for 512 bits, and
// their dividers and cache lines are no wider for it.
static double width_factor(const bk_target *target, bk_type type, bool scales) {
  int parts = bk_parts_of(target, type);
  bool is_widest = target->lanes * (type == BK_F64 ? 8 : 4) > 32 * parts;
  return parts * (!is_widest ? 1 : scales ? 1.8 : 1.2);
}

static double scatter_cycles(const bk_target *target) {
  return SCATTER_CYCLES * (double)bk_max(target->lanes, 8);
}

// What is staged for a load or its conversion, or BK_NONE.
static bk_value staged_value(const profiler *p, bk_value at) {
  for (int i = 0; i < p->staged->count; i++) {
    if (p->staged->loads[i] == at || p->staged->values[i] == at) return p->staged->values[i];
  }
  return BK_NONE;
}

static bool is_staged(const profiler *p, bk_value at) { return staged_value(p, at) != BK_NONE; }

// A load, or a conversion that comes straight from one.
static bool is_loaded(const profiler *p, bk_value at) {
  const bk_node *node = &p->program->nodes[at];
  if (node->op == BK_OP_TO_FLOAT) node = &p->program->nodes[node->operands[0]];
  return node->op == BK_OP_LOAD;
}

static double access_cycles(const profiler *p, bk_value at) {
  const bk_node *node = &p->program->nodes[at];
  bk_value index = node->operands[0];
  bk_stride stride = p->axes[index] & p->lane_axes ? p->strides[index] : (bk_stride){0, false};
  const bk_target *target = p->profile.target;
  int lanes = target->lanes;
  bk_type type = bk_element_type(p->program->decls->buffers[bk_buffer_of(node)].element);
  if (is_staged(p, at)) type = p->program->nodes[staged_value(p, at)].type;
  bool shuffles = bk_parts_of(target, type) == 1;
  double width = width_factor(target, type, !is_staged(p, at));
  bool is_local = p->program->decls->buffers[bk_buffer_of(node)].space == BK_SPACE_LOCAL;
  if (node->op == BK_OP_ATOMIC_ADD)
    return (bk_is_private_sum(p->program, bk_buffer_of(node)) ? 2.0 : 8.0) * lanes;
  if (node->op == BK_OP_STORE) {
    if (p->records[at].size && shuffles) return 3 * width;
    if (stride.step == BK_IRREGULAR || stride.mostly) return scatter_cycles(target);
    return stride.step == !is_local || !(p->axes[at] & p->lane_axes) ? width : 1.5 * lanes;
  }
  // Staged data streams from the second cache, which cannot keep up with 512-bit loads.
  if (is_staged(p, at)) return (width > bk_parts_of(target, type) ? 1.1 : 0.5) * width;
  int64_t distance = llabs(stride.step);
  if (distance > (is_local ? 0 : shuffles ? BK_MAX_SHUFFLED_STRIDE : 1)) {
    bool blends = target->prefers_blends && stride.step > 0 && !stride.mostly && !is_local;
    return (blends ? 0.75 : 1.5) * lanes;
  }
  double cycles = distance > 1 || stride.step < 0 ? 1.5 + 0.5 * (double)distance : 0.5;
  // A guess at the stride comes free where every vector starts at a multiple of the lanes.
  int axis = __builtin_ctz(p->lane_axes);
  bool is_astride = p->block_of[at] && axis < 3 && bk_likely_extent(p->program, axis) % lanes;
  return cycles * (distance ? width : 1) + (is_astride ? 9 : 3) * stride.mostly;
}

static double fill_cycles(const profiler *p, bk_value load) {
  bk_stride stride = p->strides[bk_operand_of(p->program, load, 0)];
  return stride.step == 1 ? 4 : 1.5 * p->profile.target->lanes;
}

static bool is_far(int32_t step) {
  enum { LINE_ELEMENTS = 16 };
  return step != BK_IRREGULAR && abs(step) >= LINE_ELEMENTS;
}

// Whether each iteration of the loop around a load takes it to another line of a large buffer.
static bool leaps(profiler *p, bk_value at) {
  enum { CACHED_ELEMENTS = 1 << 15, MOST_LOOPS = 16 };
  const bk_node *node = &p->program->nodes[at];
  int64_t length = bk_known_length(p->program, bk_buffer_of(node));
  bk_value iteration = bk_loop_of(p->program, at) + 1;
  if ((length != BK_UNKNOWN && length <= CACHED_ELEMENTS) || p->block_of[at] > MOST_LOOPS ||
      p->program->nodes[iteration].op != BK_OP_ITERATION) {
    return false;
  }
  if (p->iteration != iteration) p->between_iterations = bk_strides(p->program, iteration);
  p->iteration = iteration;
  return is_far(p->between_iterations[node->operands[0]].step);
}

// Lanes that lie far apart touch a cache line each, and so do iterations that leap. Copies along a
// dense axis then share it.
static void add_cache_lines(profiler *p, bk_block_cost *block, bk_value at, double share) {
  const bk_node *node = &p->program->nodes[at];
  bk_value index = node->operands[0];
  if (is_staged(p, at)) return;
  int lines = p->block_of[at] ? !(p->axes[at] & p->lane_axes) && leaps(p, at)
                              : is_far(p->strides[index].step) * p->profile.target->lanes;
  if (!lines) return;
  bk_axes axes = p->axes[at] & BK_ALL_AXES;
  for (int axis = 0; axis < 3; axis++) {
    if (!p->along[axis])
      p->along[axis] = bk_strides(p->program, bk_find_leaf(p->program, BK_OP_THREAD, axis));
    if (p->along[axis][index].step == 1) axes &= ~(1 << axis);
  }
  block->memory[axes] += share * lines * (node->op == BK_OP_LOAD ? 3 : 6);
}

// Index arithmetic ends up in general registers and in addresses.
static bool is_scalar(const profiler *p, bk_value at) {
  if (bk_is_float(p->program->nodes[at].type)) return false;
  if (!(p->axes[at] & p->lane_axes)) return true;
  return p->strides[at].step != BK_IRREGULAR && p->strides[at].step && !p->strides[at].mostly;
}

static void count_store(profiler *p, const bk_node *store, double runs) {
  const bk_buffer_decl *buffer = &p->program->decls->buffers[bk_buffer_of(store)];
  p->profile.stores += runs;
  if (buffer->space == BK_SPACE_OUTPUT)
    p->profile.stored_bytes += runs * (double)bk_element_size(buffer->element);
}

static void wait_for_branch(profiler *p, bk_value result) {
  const bk_program *program = p->program;
  bk_value opener = bk_operand_of(program, result, 0);
  const bk_node *branch = &program->nodes[opener];
  int side = bk_unequal_side(program, opener, NULL);
  bk_value before = side < 0 ? branch->operands[0]
                             : bk_operand_of(program, side ? branch->end : branch->middle,
                                             (uint32_t)program->nodes[result].imm.i);
  if (p->block_of[before] == p->block_of[result]) p->ready[result] = p->ready[before];
}

static void add_instruction(profiler *p, bk_block_cost *block, bk_value at, double share) {
  const bk_node *node = &p->program->nodes[at];
  bk_op_kind kind = bk_ops[node->op].kind;
  bk_axes axes = p->axes[at] & BK_ALL_AXES;
  price cost = {0, 0};
  if (kind == BK_KIND_MEMORY || (kind == BK_KIND_EFFECT && node->op != BK_OP_FAIL)) {
    double cycles = share * access_cycles(p, at);
    if (p->window->count && p->window->members[at]) {
      cycles *= ASTRIDE_LINES;
      block->window_registers = bk_parts_of(p->profile.target, node->type);
      block->shared_memory[axes] += cycles * p->window->shared / p->window->count;
    }
    block->memory[axes] += cycles;
    if (is_staged(p, at)) p->profile.fill_cycles += block->runs * fill_cycles(p, at);
    add_cache_lines(p, block, at, share);
    if (node->op == BK_OP_STORE) count_store(p, node, share * block->runs);
    bool gathers = p->axes[at] & p->lane_axes && p->strides[node->operands[0]].step == BK_IRREGULAR;
    cost.latency = gathers ? 30 : 7;
  } else if (kind != BK_KIND_LEAF && kind < BK_KIND_MEMORY && !is_staged(p, at)) {
    cost = arithmetic_price(node);
    bk_type from = p->program->nodes[node->operands[node->count - 1]].type;
    bk_type widest = from == BK_F64 ? from : node->type;
    // Going between one register and two takes a shuffle as well.
    bool has_lanes = p->axes[at] & p->lane_axes || p->lane_axes == BK_ON_LANE;
    if (from != node->type && has_lanes && bk_parts_of(p->profile.target, widest) > 1)
      cost.cycles += 0.2;
    cost.cycles *= width_factor(p->profile.target, has_lanes ? widest : BK_F32, cost.cycles >= 4);
    if (is_scalar(p, at)) block->scalar += share * 0.25;
    if (!is_scalar(p, at)) block->arithmetic[axes] += share * cost.cycles;
  }
  // In a loop, only what waits for the last iteration holds up the next.
  bool in_loop = p->block_of[at] != 0;
  p->ready[at] = node->op == BK_OP_CARRIED || !in_loop ? 0 : -INFINITY;
  for (uint32_t i = 0; i < node->count && kind != BK_KIND_CONTROL; i++) {
    if (p->block_of[node->operands[i]] != p->block_of[at]) continue;
    p->ready[at] = fmax(p->ready[at], p->ready[node->operands[i]] + cost.latency);
  }
  if (!in_loop && node->parent == BK_NONE) block->latency = fmax(block->latency, p->ready[at]);
  for (uint32_t i = 0; node->op == BK_OP_END_LOOP && i < node->count; i++) {
    if (p->block_of[node->operands[i]] != p->block_of[at]) continue;
    block->latency = fmax(block->latency, p->ready[node->operands[i]]);
  }
  if (node->op == BK_OP_RESULT && p->program->nodes[node->operands[0]].op == BK_OP_IF) {
    wait_for_branch(p, at);
  }
}

static bk_axes scattered_entry(const profiler *p, bk_value loop) {
  const bk_node *nodes = p->program->nodes;
  bk_value branch = nodes[loop].parent;
  if (branch == BK_NONE || nodes[branch].op != BK_OP_IF) return 0;
  const bk_node *test = &nodes[nodes[branch].operands[0]];
  if (test->op == BK_OP_NOT) test = &nodes[test->operands[0]];
  for (uint32_t i = 0; bk_ops[test->op].kind == BK_KIND_COMPARE && i < 2; i++) {
    bk_stride stride = p->strides[test->operands[i]];
    if (stride.step == BK_IRREGULAR || stride.mostly) return p->axes[branch] & BK_ALL_AXES;
  }
  return 0;
}

static double share_of_side(const bk_program *program, bk_value at) {
  bk_value opener = program->nodes[at].parent;
  int side = at > program->nodes[opener].middle;
  return side == bk_unequal_side(program, opener, NULL) ? 1 : BRANCH_SHARE;
}

static void add_costs(profiler *p) {
  const bk_program *program = p->program;
  double *shares = BK_NEW(program->arena, double, program->count);
  BK_PUSH(program->arena, p->profile.blocks, (bk_block_cost){.runs = 1, .scalar = 1});
  uint32_t *body_of = BK_NEW(program->arena, uint32_t, program->count);
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    shares[at] = 1;
    if (node->parent != BK_NONE) {
      bool in_branch = program->nodes[node->parent].op == BK_OP_IF;
      p->block_of[at] = in_branch ? p->block_of[node->parent] : body_of[node->parent];
      if (in_branch) shares[at] = shares[node->parent] * share_of_side(program, at);
    }
    bk_block_cost *block = &p->profile.blocks.items[p->block_of[at]];
    add_instruction(p, block, at, shares[at]);
    if (node->op == BK_OP_CARRIED && !is_scalar(p, at))
      block->carried += bk_parts_of(p->profile.target, node->type);
    if (node->op != BK_OP_LOOP) continue;
    body_of[at] = p->profile.blocks.count;
    double runs = fmin(block->runs * shares[at] * bk_likely_iterations(program, at), 1e15);
    BK_PUSH(program->arena, p->profile.blocks,
            (bk_block_cost){.runs = runs,
                            .scalar = 0.5,
                            .is_counted = p->axes[node->operands[0]],
                            .course = p->axes[at],
                            .entry = scattered_entry(p, at)});
  }
}

static bool takes_vector_register(const profiler *p, bk_value at) {
  const bk_node *node = &p->program->nodes[at];
  bool in_branch = node->parent != BK_NONE && p->program->nodes[node->parent].op == BK_OP_IF;
  if (node->type == BK_BOOL && bk_has_masks(p->profile.target)) return false;
  return node->type != BK_VOID && bk_ops[node->op].kind != BK_KIND_LEAF && !is_scalar(p, at) &&
         (!in_branch || p->block_of[at]) && (p->axes[at] || p->block_of[at]);
}

static int registers_for(const profiler *p, bk_value at) {
  return p->axes[at] & p->lane_axes ? bk_parts_of(p->profile.target, p->program->nodes[at].type)
                                    : 1;
}

static int *live_count(const profiler *p, bk_block_cost *live, bk_value at) {
  bk_block_cost *block = &live[p->block_of[at]];
  int *counts = is_loaded(p, at) ? block->loads : block->values;
  return &counts[p->axes[at] & BK_ALL_AXES];
}

static int crowding(const bk_block_cost *block) {
  int total = 0;
  for (int axes = 0; axes < BK_AXIS_SETS; axes++) {
    total += block->values[axes] * (1 + __builtin_popcount((unsigned)axes)) + block->loads[axes];
  }
  return total;
}

static void note_crowding(const profiler *p, const bk_block_cost *live, bk_value at) {
  bk_block_cost *block = &p->profile.blocks.items[p->block_of[at]];
  live += p->block_of[at];
  if (crowding(live) <= crowding(block)) return;
  memcpy(block->values, live->values, sizeof block->values);
  memcpy(block->loads, live->loads, sizeof block->loads);
}

// Walks backwards, so that a value comes alive at its last use and dies at its definition.
static void add_pressure(profiler *p) {
  const bk_program *program = p->program;
  bk_block_cost *live = BK_NEW(program->arena, bk_block_cost, p->profile.blocks.count);
  bool *alive = BK_NEW(program->arena, bool, program->count);
  for (bk_value at = program->count; at--;) {
    const bk_node *node = &program->nodes[at];
    // A result takes over an operand's register, unless the tile's other copies still need that.
    bool takes_over = !node->count;
    for (uint32_t i = 0; i < node->count; i++) {
      bk_value used = node->operands[i];
      if (alive[used] || !takes_vector_register(p, used)) continue;
      alive[used] = true;
      takes_over |= p->axes[used] == p->axes[at];
      *live_count(p, live, used) += registers_for(p, used);
    }
    if (!takes_over) note_crowding(p, live, at);
    if (alive[at]) *live_count(p, live, at) -= registers_for(p, at);
    note_crowding(p, live, at);
  }
}

bk_cost_profile bk_profile_costs(const bk_program *program, const bk_target *target, int lane_axis,
                                 const bk_staged_loads *staged, const bk_window *window) {
  bool across_threads = lane_axis != BK_NO_AXIS;
  bk_value moving = bk_find_leaf(program, across_threads ? BK_OP_THREAD : BK_OP_LANE, lane_axis);
  const bk_stride *strides = bk_strides(program, moving);
  profiler p = {program,
                bk_dependence(program, 0),
                strides,
                {NULL},
                NULL,
                BK_NONE,
                bk_find_records(program, strides),
                staged,
                window,
                (bk_axes)(across_threads ? 1 << lane_axis : BK_ON_LANE),
                {.target = target, .window_axis = window->axis},
                BK_NEW(program->arena, uint32_t, program->count),
                BK_NEW(program->arena, double, program->count)};
  add_costs(&p);
  add_pressure(&p);
  return p.profile;
}

static double block_cycles(const bk_cost_profile *profile, const bk_block_cost *block,
                           const bk_tile *tile, const int copies[BK_AXIS_SETS]) {
  const bk_target *target = profile->target;
  int slowest = tile->sides[2] > 1 ? 4 : tile->sides[1] > 1 ? 2 : 1;
  double arithmetic = 0;
  double memory = 0;
  double registers = 0;
  for (int axes = 0; axes < BK_AXIS_SETS; axes++) {
    arithmetic += block->arithmetic[axes] * copies[axes];
    memory += block->memory[axes] * copies[axes];
    memory -=
        block->shared_memory[axes] * (copies[axes] - copies[axes & ~(1 << profile->window_axis)]);
    registers += block->values[axes] * copies[axes];
    // A load waits for its first use, so only those that the next row needs too are held.
    registers += block->loads[axes] * (axes & slowest ? 1 : copies[axes]);
  }
  // A row of the window's loads is held, with a weight, while all of the tile's rows use it.
  if (block->window_registers && tile->sides[profile->window_axis] > 1)
    registers += 1 + block->window_registers * (tile->sides[tile->lane_axis] - 1);
  int parting = copies[block->course & BK_ALL_AXES];
  bool diverges =
      parting > 1 || (tile->lane_axis != BK_NO_AXIS && block->course >> tile->lane_axis & 1);
  if (diverges) {
    // Where threads leave by their counts, each keeps a second set of what it carries.
    int kept = block->is_counted ? parting * block->carried : 0;
    arithmetic += parting + 0.5 * kept;
    registers += kept;
    registers += bk_has_masks(target) ? parting : 2 * parting;
  }
  double spilled = fmax(0, registers - target->registers[BK_VECTOR]);
  if (diverges && bk_has_masks(target))
    spilled += fmax(0, parting + 2 - target->registers[BK_MASK]);
  // Spills hide behind long arithmetic. They do not among loads, or where they hit the sums that
  // each step adds to.
  bool spills_sums = block->window_registers ||
                     block->carried * copies[BK_ALL_AXES] >= target->registers[BK_VECTOR];
  double disturbed = spills_sums ? fmax(arithmetic, memory + 2 * spilled) : memory;
  memory += 2 * spilled;
  double issue = (arithmetic + memory) / 2 + block->scalar;
  double latency = block->latency;
  if (block == profile->blocks.items) latency *= fmin(1, 5 * issue / WINDOW);
  double busiest = fmax(fmax(arithmetic, memory), fmax(issue, latency));
  // No unit is ever kept perfectly full, and a wider tile waits longer for its slowest thread.
  return (busiest + 0.2 * (issue + latency) + spilled * (0.5 + 0.05 * disturbed)) *
         (diverges ? 1 + 0.08 * parting : 1);
}

double bk_tile_cycles(const bk_cost_profile *profile, const bk_tile *tile) {
  int copies[BK_AXIS_SETS];
  for (int axes = 0; axes < BK_AXIS_SETS; axes++) {
    copies[axes] = 1;
    for (int axis = 0; axis < 3; axis++) copies[axes] *= axes >> axis & 1 ? tile->sides[axis] : 1;
  }
  double masked_store = bk_has_masks(profile->target) ? 1 : scatter_cycles(profile->target);
  double cycles = tile->ragged ? profile->stores * masked_store * copies[BK_ALL_AXES] : 0;
  for (uint32_t i = 0; i < profile->blocks.count; i++) {
    const bk_block_cost *block = &profile->blocks.items[i];
    // A larger tile is likelier to have one thread that enters.
    cycles +=
        block->runs * pow(copies[block->entry], 0.75) * block_cycles(profile, block, tile, copies);
  }
  return cycles;
}
