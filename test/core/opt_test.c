// That each transformation happens where it should. simd_test.c checks what the results compute.
#include <stdio.h>

#include "compiler/cpu/vectorise/tiling.h"
#include "compiler/passes/interior.h"
#include "compiler/passes/reduction.h"
#include "compiler/passes/simplify.h"
#include "compiler/passes/unflatten.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/shapes.h"

typedef struct {
  test_case *c;
  void (*examine)(const bk_program *program);
} examination;

static void import_and_examine(bk_arena *arena, void *context) {
  const examination *e = context;
  test_facts known;
  test_case_facts(e->c, TEST_KNOWS_ALL, &known);
  e->examine(bk_simplified(bk_program_import(arena, e->c->ir, &known.facts)));
}

static void with_simplified(test_case *c, void (*examine)(const bk_program *program)) {
  CHECK(bk_arena_run(import_and_examine, &(examination){c, examine}, NULL));
  test_case_free(c);
}

static uint32_t count(const bk_program *program, bk_op op) {
  uint32_t found = 0;
  for (bk_value at = 0; at < program->count; at++) found += program->nodes[at].op == op;
  return found;
}

static bool all_loads_are_proven(const bk_program *program) {
  for (bk_value at = 0; at < program->count; at++) {
    const bk_node *node = &program->nodes[at];
    if (node->op != BK_OP_LOAD) continue;
    if (!bk_in_bounds(program, bk_buffer_of(node), program->nodes[node->operands[0]].range, 1))
      return false;
  }
  return true;
}

static bk_tiling tiling_for(const bk_program *program, const bk_target *target) {
  return bk_choose_tiling(program, &(bk_tiling_rules){target, true, 1600});
}

static void has_a_bare_interior(const bk_program *program) {
  const bk_program *interior = bk_interior(program, 0);
  CHECK_EQUAL(count(interior, BK_OP_LOOP), 0);
  CHECK_EQUAL(count(interior, BK_OP_MIN) + count(interior, BK_OP_MAX) +
                  count(interior, BK_OP_SELECT) + count(interior, BK_OP_REM_U),
              0);
  CHECK(all_loads_are_proven(interior));
  CHECK(interior->threads[0].low <= 2 && interior->threads[0].high >= 97);
  CHECK(interior->threads[1].low <= 3 && interior->threads[1].high >= 46);
}

static void stencils_lose_their_border_tests_inside(void) {
  for (test_border border = TEST_CLAMPED; border <= TEST_UNGUARDED; border++) {
    with_simplified(test_stencil(100, 50, 2, border), has_a_bare_interior);
  }
}

static void is_tiled_and_staged(const bk_program *program) {
  program = bk_unflattened(program);
  CHECK(all_loads_are_proven(program));
  const bk_target *targets[] = {&bk_avx2_target, &bk_neon_target};
  for (int i = 0; i < 2; i++) {
    bk_tiling tiling = tiling_for(program, targets[i]);
    int sums = tiling.tile.sides[0] * tiling.tile.sides[1];
    CHECK(tiling.tile.sides[0] > 1 && tiling.tile.sides[1] > 1);
    CHECK(sums >= 8 && sums < targets[i]->registers[BK_VECTOR]);
    CHECK_EQUAL(tiling.staged.count, 1);
  }
}

static void products_fill_the_registers_in_every_layout(void) {
  for (test_layout layout = TEST_PLAIN; layout <= TEST_FLAT; layout++) {
    with_simplified(test_product(201, 199, 300, layout, "f32"), is_tiled_and_staged);
  }
}

static void has_its_rows_in_the_lanes(const bk_program *program) {
  CHECK_EQUAL(tiling_for(program, &bk_avx2_target).tile.lane_axis, 0);
}

static void large_products_of_doubles_read_whole_lines(void) {
  with_simplified(test_product(1024, 1024, 1024, TEST_PLAIN, "f64"), has_its_rows_in_the_lanes);
}

static uint32_t expected_selects;

static void has_expected_selects(const bk_program *program) {
  CHECK_EQUAL(count(program, BK_OP_SELECT), expected_selects);
}

// The branch itself becomes one select.
static void a_guard_stands_for_the_tests_that_it_implies(void) {
  static const char *const tests[] = {"%c = lt %1 %x", "%c = le %1 %x", "%c = le %1 %j",
                                      "%c = lt %x %1"};
  static const uint32_t selects[] = {1, 2, 1, 2};
  for (int i = 0; i < 4; i++) {
    char text[400];
    (void)snprintf(text, sizeof text,
                   "input i32; output i32; %%x = thread 0; %%n = size 0; %%1 = const 1;"
                   "%%2 = const 2; %%j = sub %%x %%2; %s; %%b = if %%c; %%in = lt_u %%j %%n;"
                   "%%v = load 0 %%j; %%s = select %%in %%v %%1; else %%s; end_if %%2;"
                   "%%r = result 0 %%b; store 1 %%x %%r",
                   tests[i]);
    expected_selects = selects[i];
    with_simplified(test_case_parse(text, (int32_t[]){50, 1, 1}, (int32_t[]){50, 50}),
                    has_expected_selects);
  }
}

static void has_its_loop_in_the_lanes(const bk_program *program) {
  CHECK_EQUAL(tiling_for(program, &bk_avx2_target).tile.lane_axis, BK_NO_AXIS);
}

static void threads_that_walk_their_own_rows_split_the_loop(void) {
  with_simplified(test_product(1, 500, 500, TEST_PLAIN, "f32"), has_its_loop_in_the_lanes);
  with_simplified(test_row_search(500, 500, false, false), has_its_loop_in_the_lanes);
}

static void is_split_unless_reproducible(const bk_program *program) {
  bool is_free = !program->decls->reproducible;
  CHECK_EQUAL(bk_split_reductions(program, 8, 1) != NULL, is_free);
}

static void reproducible_sums_are_left_alone(void) {
  for (int reproducible = 0; reproducible < 2; reproducible++) {
    test_case *c = test_product(1, 500, 500, TEST_PLAIN, "f32");
    c->ir->reproducible = reproducible;
    with_simplified(c, is_split_unless_reproducible);
  }
}

static void is_straight_line_code(const bk_program *program) {
  CHECK_EQUAL(count(program, BK_OP_STORE), 1);
  CHECK_EQUAL(count(program, BK_OP_LOOP) + count(program, BK_OP_IF), 0);
}

static void a_small_local_array_lives_in_values(void) {
  with_simplified(test_median(100, 9), is_straight_line_code);
}

static void carries_only_the_sum(const bk_program *program) {
  CHECK_EQUAL(count(program, BK_OP_CARRIED), 1);
  CHECK(all_loads_are_proven(program));
  for (bk_value at = 0; at < program->count; at++) {
    if (program->nodes[at].op == BK_OP_SQRT) CHECK_EQUAL(program->nodes[at].parent, BK_NONE);
  }
}

static void counters_and_invariants_leave_the_loop(void) {
  const char *text =
      "input f32; output f32; %x = thread 0; %n = const 100; %step = const 3; %zero = const.f32 0;"
      "%l = loop %n %x %zero %zero; %i = carried 0 %l; %sum = carried 1 %l; %dead = carried 2 %l;"
      "%own = load 0 %x; %root = sqrt %own; %v = load 0 %i; %term = mul %v %root;"
      "%j = add %i %step; %next = add %sum %term; %unused = add %dead %v;"
      "end_loop %j %next %unused; %total = result 1 %l; store 1 %x %total";
  with_simplified(test_case_parse(text, (int32_t[]){3, 1, 1}, (int32_t[]){300, 3}),
                  carries_only_the_sum);
}

static void rounds_outside_the_tiles(const bk_program *program) {
  bk_tiling tiling = tiling_for(program, &bk_avx2_target);
  const bk_program *tiled = bk_vectorise(tiling.program, &tiling.tile, &bk_avx2_target).program;
  CHECK_EQUAL(count(program, BK_OP_IF), 1);
  CHECK_EQUAL(count(tiled, BK_OP_FLOOR), 1);
  for (bk_value at = 0; at < tiled->count; at++) {
    if (tiled->nodes[at].op == BK_OP_FLOOR) CHECK_EQUAL(tiled->nodes[at].parent, BK_NONE);
  }
}

// As Math.sin of an argument does, which has a branch for large angles.
static void what_follows_an_invariant_branch_leaves_the_loop(void) {
  const char *text =
      "input f32; output f32; %x = thread 0; %0 = const 0; %t = load 0 %0; %one = const.f32 1;"
      "%c = lt %one %t; %b = if %c; %p = sqrt %t; %q = sqrt %p; %r = sqrt %q; %s = sqrt %r;"
      "else %s; end_if %t; %chosen = result 0 %b; %whole = floor %chosen; %v = load 0 %x;"
      "%y = mul %v %whole; store 1 %x %y";
  with_simplified(test_case_parse(text, (int32_t[]){4096, 1, 1}, (int32_t[]){4096, 4096}),
                  rounds_outside_the_tiles);
}

int main(void) {
  RUN(stencils_lose_their_border_tests_inside);
  RUN(products_fill_the_registers_in_every_layout);
  RUN(large_products_of_doubles_read_whole_lines);
  RUN(a_guard_stands_for_the_tests_that_it_implies);
  RUN(threads_that_walk_their_own_rows_split_the_loop);
  RUN(reproducible_sums_are_left_alone);
  RUN(a_small_local_array_lives_in_values);
  RUN(counters_and_invariants_leave_the_loop);
  RUN(what_follows_an_invariant_branch_leaves_the_loop);
  return test_summary();
}
