#include <stdlib.h>

#include "generator_state.h"
#include "harness.h"

enum {
  MAX_PASSED = 20,
  MAX_NESTING = 4,
  MAX_LENGTH = 1 << 16,
  SOFT_MAX_INSTRUCTIONS = 1500,
  THREAD_ITERATIONS = 6000,  // threads times loop iterations: bounds the interpreter's time
};

typedef struct {
  uint32_t count;
  bk_type types[MAX_PASSED];
} signature;

static void statements(generator *g, int32_t count);

static bool chance(generator *g, int32_t percent) { return test_chance(&g->random, percent); }
static int32_t between(generator *g, int32_t low, int32_t high) {
  return test_between(&g->random, low, high);
}

static signature any_signature(generator *g) {
  signature s = {.count = (uint32_t)between(g, 0, chance(g, 8) ? MAX_PASSED : 3)};
  for (uint32_t i = 0; i < s.count; i++) s.types[i] = gen_type(g);
  return s;
}

// Emits a control instruction that passes values of those types, after `leading` if that is given.
static bk_value pass(generator *g, bk_op op, const bk_value *leading, const signature *s) {
  bk_value operands[MAX_PASSED + 1] = {0};
  size_t count = 0;
  if (leading) operands[count++] = *leading;
  for (uint32_t i = 0; i < s->count; i++) operands[count++] = gen_tame(g, gen_pick(g, s->types[i]));
  return gen_emit(g, op, BK_VOID, 0, operands, count);
}

static void name_values(generator *g, bk_op op, bk_value block, const signature *s) {
  bool backwards = chance(g, 20);
  for (uint32_t i = 0; i < s->count; i++) {
    uint32_t slot = backwards ? s->count - 1 - i : i;
    if (chance(g, 92)) gen_offer(g, GEN_EMIT(g, op, s->types[slot], slot, block));
  }
}

static void if_statement(generator *g) {
  signature s = any_signature(g);
  bk_value condition = chance(g, 70) ? gen_compute(g, BK_BOOL) : gen_pick(g, BK_BOOL);
  bk_value block = GEN_EMIT(g, BK_OP_IF, BK_VOID, 0, condition);
  uint32_t outer = g->pool_count;
  for (int branch = 0; branch < 2; branch++) {
    statements(g, between(g, 0, 5));
    pass(g, branch ? BK_OP_END_IF : BK_OP_ELSE, NULL, &s);
    g->pool_count = outer;
  }
  name_values(g, BK_OP_RESULT, block, &s);
}

// A constant, a parameter, or something that differs between threads; never above `most`.
static bk_value loop_count(generator *g, int32_t most) {
  if (chance(g, 45)) return gen_constant(g, BK_I32, chance(g, 95) ? most : between(g, -1, 0));
  if (chance(g, 50)) {
    bk_value count = gen_emit(g, BK_OP_PARAM, BK_I32, 1, NULL, 0);
    return g->c->params[1].i32 <= most ? count : gen_with(g, BK_OP_MIN, count, most);
  }
  return gen_with(g, BK_OP_REM, gen_pick(g, BK_I32), most + 1);
}

static int32_t most_iterations(generator *g, int32_t wish) {
  int32_t most = between(g, 1, wish);
  return most < g->iterations_left ? most : (int32_t)g->iterations_left;
}

static bk_value begin_turn(generator *g, bk_value loop, int32_t most) {
  bk_value iteration = GEN_EMIT(g, BK_OP_ITERATION, BK_I32, 0, loop);
  g->axes[g->axis_count++] = (gen_index){iteration, most - 1};
  g->iterations_left /= most;
  gen_offer(g, iteration);
  return iteration;
}

static void loop_statement(generator *g) {
  signature s = any_signature(g);
  int32_t most = most_iterations(g, chance(g, 70) ? 5 : 20);
  bool endless = chance(g, 15);
  bk_value count = loop_count(g, most),
           limit = endless ? gen_constant(g, BK_I32, INT32_MAX) : count;
  uint32_t outer = g->pool_count;
  int64_t iterations_left = g->iterations_left;
  bk_value loop = pass(g, BK_OP_LOOP, &limit, &s), iteration = begin_turn(g, loop, most);
  name_values(g, BK_OP_CARRIED, loop, &s);
  if (endless) {
    bk_value done = GEN_EMIT(g, BK_OP_LE, BK_BOOL, 0, count, iteration);
    pass(g, BK_OP_EXIT, &done, &s);
  }
  statements(g, between(g, 1, 5));
  while (chance(g, 35)) {
    bk_value condition = gen_compute(g, BK_BOOL);
    pass(g, BK_OP_EXIT, &condition, &s);
    statements(g, between(g, 0, 3));
  }
  pass(g, BK_OP_END_LOOP, NULL, &s);
  g->pool_count = outer;
  g->iterations_left = iterations_left;
  g->axis_count--;
  name_values(g, BK_OP_RESULT, loop, &s);
}

static bk_value affine_load(generator *g, bk_type type) {
  int buffer = gen_buffer(g, GEN_INPUT);
  bk_value value = gen_convert(g, gen_load(g, buffer, gen_affine_index(g, buffer)), type);
  gen_offer(g, value);
  return value;
}

// The shape of products, convolutions and searches, which the optimiser works hardest on.
static bk_value reduction(generator *g, bk_value initial, bk_op op, int nested) {
  bk_type type = g->ir->instrs[initial].type;
  int32_t most = most_iterations(g, nested ? 5 : 70);
  bk_value count = loop_count(g, most);
  uint32_t outer = g->pool_count;
  int64_t iterations_left = g->iterations_left;
  bk_value loop = GEN_EMIT(g, BK_OP_LOOP, BK_VOID, 0, count, initial);
  begin_turn(g, loop, most);
  bk_value total = GEN_EMIT(g, BK_OP_CARRIED, type, 0, loop);
  if (nested) {
    total = reduction(g, total, op, nested - 1);
  } else {
    bk_value term = affine_load(g, type);
    if (chance(g, 70)) {
      bk_value factor = affine_load(g, type);
      term = GEN_EMIT(g, BK_OP_MUL, type, 0, term, factor);
      gen_offer(g, term);
    }
    if (chance(g, 25)) term = gen_tame(g, gen_compute(g, type));
    total = chance(g, 80) || op == BK_OP_SUB ? GEN_EMIT(g, op, type, 0, total, term)
                                             : GEN_EMIT(g, op, type, 0, term, total);
  }
  GEN_EMIT(g, BK_OP_END_LOOP, BK_VOID, 0, total);
  g->pool_count = outer;
  g->iterations_left = iterations_left;
  g->axis_count--;
  return GEN_EMIT(g, BK_OP_RESULT, type, 0, loop);
}

static void reduction_statement(generator *g) {
  static const bk_op ops[] = {BK_OP_ADD, BK_OP_ADD, BK_OP_ADD, BK_OP_SUB, BK_OP_MIN, BK_OP_MAX};
  bk_type type = gen_number_type(g);
  bk_op op = TEST_PICK(&g->random, ops);
  bk_value initial = chance(g, 60) ? gen_constant(g, type, 0) : gen_tame(g, gen_pick(g, type));
  bk_value total = reduction(g, initial, op, chance(g, 25));
  // Taming would hide most of a wrong sum, but its low digits show it.
  if (g->c->floats == TEST_FLOATS_WHOLE) total = gen_convert(g, total, BK_I32);
  gen_offer(g, total);
}

static void load_statement(generator *g) {
  static const gen_role roles[] = {GEN_INPUT, GEN_INPUT, GEN_INPUT,
                                   GEN_OWNED, GEN_LOCAL, GEN_LOCAL};
  int buffer = gen_buffer(g, TEST_PICK(&g->random, roles));
  if (buffer < 0) buffer = gen_buffer(g, GEN_INPUT);
  bk_value index = g->roles[buffer] == GEN_OWNED
                       ? gen_own_index(g, buffer, between(g, 0, g->slots[buffer] - 1))
                       : gen_any_index(g, buffer);
  gen_offer(g, gen_load(g, buffer, index));
}

static void effect_statement(generator *g) {
  static const gen_role roles[] = {GEN_OWNED, GEN_COUNTER, GEN_SCATTER, GEN_LOCAL, GEN_LOCAL};
  if (chance(g, 4)) {
    bk_value detail = gen_pick(g, BK_I32);
    GEN_EMIT(g, BK_OP_FAIL, BK_VOID, between(g, 1, 1000), detail);
    return;
  }
  gen_role role = TEST_PICK(&g->random, roles);
  int buffer = gen_buffer(g, role);
  if (buffer < 0) return;
  bk_type type = gen_buffer_type(g, buffer);
  bk_value index = role == GEN_OWNED ? gen_own_index(g, buffer, between(g, 0, g->slots[buffer] - 1))
                                     : gen_any_index(g, buffer);
  bk_value value = role == GEN_SCATTER ? gen_convert(g, gen_with(g, BK_OP_XOR, index, 21), type)
                                       : gen_pick(g, type);
  if (role == GEN_COUNTER) {
    GEN_EMIT(g, BK_OP_ATOMIC_ADD, BK_VOID, buffer, index, value);
  } else {
    gen_store(g, buffer, index, value);
  }
}

static void statements(generator *g, int32_t count) {
  g->depth++;
  for (int32_t i = 0; i < count && g->ir->count < SOFT_MAX_INSTRUCTIONS; i++) {
    int32_t kind = between(g, g->depth < MAX_NESTING ? 0 : 21, 99);
    if (kind < 9) {
      if_statement(g);
    } else if (kind < 16) {
      loop_statement(g);
    } else if (kind < 21) {
      reduction_statement(g);
    } else if (kind < 42) {
      load_statement(g);
    } else if (kind < 54) {
      effect_statement(g);
    } else {
      gen_offer(g, gen_compute(g, gen_type(g)));
    }
  }
  g->depth--;
}

static void choose_size(generator *g) {
  static const int32_t widths[] = {1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 131};
  int32_t *size = g->c->size, dimensions = between(g, 1, 3);
  size[0] = chance(g, 70) ? TEST_PICK(&g->random, widths) : between(g, 1, 80);
  size[1] = dimensions > 1 ? between(g, 1, dimensions == 2 ? 19 : 6) : 1;
  size[2] = dimensions > 2 ? between(g, 1, 4) : 1;
  if (dimensions == 1 && chance(g, 10)) size[0] = between(g, 200, 5000);
  g->iterations_left = 8 + THREAD_ITERATIONS / (size[0] * size[1] * size[2]);
  if (g->iterations_left > 200) g->iterations_left = 200;
}

static void declare(generator *g, gen_role role, bk_space space, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    uint32_t b = g->ir->buffer_count++;
    bk_element element = (bk_element)between(g, 0, BK_ELEMENT_COUNT - 1);
    if (role == GEN_LOCAL || chance(g, 55)) {
      bk_type type = gen_number_type(g);
      element = type == BK_F64 ? BK_ELEMENT_F64 : BK_ELEMENT_F32;
      if (type == BK_I32) element = BK_ELEMENT_I32;
    }
    if (role == GEN_COUNTER) element = BK_ELEMENT_I32;
    int32_t length = role == GEN_LOCAL ? between(g, 1, 12) : 0;
    g->ir->buffers[b] = (bk_buffer_decl){element, space, length};
    g->roles[b] = role;
    g->slots[b] = chance(g, 65) ? 1 : between(g, 2, 4);
  }
}

static void declare_params(generator *g) {
  g->ir->param_count = (uint32_t)between(g, 2, 6);
  for (uint32_t p = 0; p < g->ir->param_count; p++) {
    bk_type type = p < 2 ? BK_I32 : gen_number_type(g);
    bk_scalar *param = &g->c->params[p];
    g->ir->param_types[p] = (uint8_t)type;
    if (type == BK_I32) param->i32 = p < 2 ? between(g, 1, 24) : test_any_integer(&g->random);
    if (type == BK_F32) param->f32 = (float)test_any_float(&g->random, type, g->c->floats);
    if (type == BK_F64) param->f64 = test_any_float(&g->random, type, g->c->floats);
    gen_offer(g, gen_emit(g, BK_OP_PARAM, type, p, NULL, 0));
  }
}

static void begin_thread(generator *g) {
  g->cell = gen_constant(g, BK_I32, 0);
  g->axis_count = 3;
  for (int axis = 2; axis >= 0; axis--) {
    bk_value id = gen_emit(g, BK_OP_THREAD, BK_I32, axis, NULL, 0);
    bk_value size = gen_emit(g, BK_OP_SIZE, BK_I32, axis, NULL, 0);
    bk_value before = GEN_EMIT(g, BK_OP_MUL, BK_I32, 0, g->cell, size);
    g->cell = GEN_EMIT(g, BK_OP_ADD, BK_I32, 0, before, id);
    g->axes[axis] = (gen_index){id, g->c->size[axis] - 1};
    gen_offer(g, size);
    gen_offer(g, id);
  }
}

static void fill_local(generator *g, int buffer) {
  bk_type type = gen_buffer_type(g, buffer);
  int32_t length = g->ir->buffers[buffer].length;
  if (chance(g, 50)) {
    for (int32_t i = 0; i < length; i++) {
      bk_value index = gen_constant(g, BK_I32, i);
      gen_store(g, buffer, index, gen_pick(g, type));
    }
    return;
  }
  bk_value count = gen_constant(g, BK_I32, length),
           loop = GEN_EMIT(g, BK_OP_LOOP, BK_VOID, 0, count);
  bk_value iteration = GEN_EMIT(g, BK_OP_ITERATION, BK_I32, 0, loop);
  gen_store(g, buffer, iteration,
            gen_convert(g, GEN_EMIT(g, BK_OP_ADD, BK_I32, 0, iteration, g->cell), type));
  gen_emit(g, BK_OP_END_LOOP, BK_VOID, 0, NULL, 0);
}

// Folds many values into one, so that they are all live to the end and a wrong one shows.
static bk_value digest(generator *g, uint32_t first) {
  bk_value hash = g->cell;
  for (uint32_t at = first; at < g->pool_count; at++) {
    bk_value value = g->pool[at];
    hash = gen_with(g, BK_OP_MUL, hash, 31);
    value =
        bk_is_float(g->ir->instrs[value].type) ? gen_bits(g, value) : gen_convert(g, value, BK_I32);
    hash = GEN_EMIT(g, BK_OP_ADD, BK_I32, 0, hash, value);
  }
  return hash;
}

static void write_output(generator *g, int buffer) {
  bk_type type = gen_buffer_type(g, buffer);
  for (int32_t slot = 0; slot < g->slots[buffer]; slot++) {
    bk_value index = gen_own_index(g, buffer, slot);
    bool branches = chance(g, 15);
    if (branches) {
      bk_value condition = gen_compute(g, BK_BOOL);
      GEN_EMIT(g, BK_OP_IF, BK_VOID, 0, condition);
      gen_store(g, buffer, index, gen_compute(g, type));
      gen_emit(g, BK_OP_ELSE, BK_VOID, 0, NULL, 0);
    }
    gen_store(g, buffer, index, gen_pick(g, type));
    if (branches) gen_emit(g, BK_OP_END_IF, BK_VOID, 0, NULL, 0);
  }
}

// Often just enough for every affine index, or one too few: where bounds proofs go wrong.
static int32_t choose_length(generator *g, int buffer) {
  const int32_t *size = g->c->size;
  if (g->roles[buffer] == GEN_OUTPUT || g->roles[buffer] == GEN_OWNED) {
    int32_t length = size[0] * size[1] * size[2] * g->slots[buffer];
    return chance(g, 88) ? length : between(g, length / 2, length - 1);
  }
  int32_t enough = g->reach[buffer] < MAX_LENGTH ? (int32_t)g->reach[buffer] + 1 : MAX_LENGTH;
  if (chance(g, 2)) return 0;
  if (chance(g, 60)) return enough;
  return chance(g, 40) ? enough - 1 : between(g, 1, enough + 30);
}

static void write_program(generator *g) {
  bool simple = chance(g, 35), has_digest = chance(g, 75);
  if (has_digest) {
    g->ir->buffers[g->ir->buffer_count++] = (bk_buffer_decl){BK_ELEMENT_I32, BK_SPACE_OUTPUT, 0};
    g->roles[0] = GEN_OUTPUT;
    g->slots[0] = 1;
  }
  declare(g, GEN_INPUT, BK_SPACE_INPUT, between(g, 1, chance(g, 85) ? 3 : 14));
  declare(g, GEN_OUTPUT, BK_SPACE_OUTPUT, between(g, 1, simple ? 1 : 3));
  if (!simple) {
    declare(g, GEN_OWNED, BK_SPACE_UPDATE, between(g, 0, 2));
    declare(g, GEN_COUNTER, BK_SPACE_UPDATE, between(g, 0, 1));
    declare(g, GEN_SCATTER, BK_SPACE_UPDATE, between(g, 0, 1));
    declare(g, GEN_LOCAL, BK_SPACE_LOCAL, between(g, 0, 2));
  }
  declare_params(g);
  begin_thread(g);
  uint32_t first_computed = g->pool_count, bound = bk_ir_bound_buffers(g->ir);
  for (int32_t i = between(g, 0, 3); i > 0; i--) affine_load(g, gen_number_type(g));
  for (uint32_t b = bound; b < g->ir->buffer_count; b++) fill_local(g, (int)b);
  statements(g, between(g, 1, chance(g, 30) && !simple ? 60 : 8));
  if (simple && chance(g, 70)) reduction_statement(g);
  for (uint32_t b = has_digest; b < bound; b++) {
    if (g->roles[b] == GEN_OUTPUT) write_output(g, (int)b);
  }
  if (has_digest) gen_store(g, 0, g->cell, digest(g, first_computed));
  for (uint32_t b = 0; b < bound; b++) g->c->lengths[b] = choose_length(g, (int)b);
}

test_case *test_generate(uint64_t seed, test_abilities abilities) {
  generator *g = test_need(calloc(1, sizeof *g));
  test_case *c = g->c = test_need(calloc(1, sizeof *c));
  g->ir = c->ir = test_need(bk_ir_create(NULL));
  g->random.state = c->seed = seed;
  g->has_f64 = chance(g, 40) && abilities.has_f64;
  c->floats = chance(g, 40) ? TEST_FLOATS_WHOLE : abilities.floats;
  c->ir->reproducible = c->floats != TEST_FLOATS_WHOLE;
  choose_size(g);
  write_program(g);
  test_case_fill(c);
  free(g);
  return c;
}
