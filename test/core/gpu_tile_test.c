// Register tiles and staging in shared memory: that they are chosen, and that they are right.
#include <string.h>

#include "backends/gpu/gpu.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/ir_text.h"
#include "support/shapes.h"
#include "support/shaping.h"

// out[y][x] = max(0, sum of a[y][k] * b[k][x]); the inner length is parameter 0.
#define PRODUCT(element, b_index)                                                  \
  "input " element "; input " element                                              \
  "; output f32; parameter i32\n"                                                  \
  "%x = thread 0; %y = thread 1; %w = size 0; %n = param 0; %zero = const.f32 0\n" \
  "%l = loop %n %zero; %k = iteration %l; %sum = carried 0 %l\n"                   \
  "  %row = mul %y %n; %i = add %row %k; %a = load 0 %i;" b_index                  \
  "; %b = load 1 %j\n"                                                             \
  "  %next = fma %a %b %sum\n"                                                     \
  "end_loop %next; %r = result 0 %l\n"                                             \
  "%v = max %r %zero; %start = mul %y %w; %cell = add %start %x; store 2 %cell %v"

static const char product[] = PRODUCT("f32", "%t = mul %k %w; %j = add %t %x");
static const char transposed_halves[] = PRODUCT("f16", "%t = mul %x %n; %j = add %t %k");

// Each point sums over all the others, and counts into a histogram on the way out.
static const char all_pairs[] =
    "input f32; output f32; update i32; parameter i32\n"
    "%x = thread 0; %n = param 0; %zero = const.f32 0; %one = const 1; %two = const 2\n"
    "%own = mul %x %two; %px = load 0 %own\n"
    "%l = loop %n %zero; %k = iteration %l; %sum = carried 0 %l; %other = ne %k %x\n"
    "  %if = if %other; %i = mul %k %two; %j = add %i %one; %qx = load 0 %i; %mass = load 0 %j\n"
    "    %d = sub %px %qx; %size = abs %d; %pull = mul %size %mass; %more = add %sum %pull\n"
    "  else %more; end_if %sum; %next = result 0 %if\n"
    "end_loop %next; %r = result 0 %l; store 1 %x %r; %bin = rem %x %two; atomic_add 2 %bin %one";

static const char matrix_vector[] =
    "input i8; input i32; output i32; parameter i32\n"
    "%x = thread 0; %n = param 0; %zero = const 0; %row = mul %x %n\n"
    "%l = loop %n %zero; %k = iteration %l; %sum = carried 0 %l\n"
    "  %i = add %row %k; %a = load 0 %i; %b = load 1 %k; %p = mul %a %b; %next = add %sum %p\n"
    "end_loop %next; %r = result 0 %l; store 2 %x %r";

// Three dimensions, an outer loop, and two taps of each of the n channels.
static const char convolution[] =
    "input f32; input f32; output f32; parameter i32\n"
    "%x = thread 0; %y = thread 1; %z = thread 2; %w = size 0; %h = size 1; %n = param 0\n"
    "%zero = const.f32 0; %one = const 1; %rows = const 17; %channels = const 21\n"
    "%outer = loop %rows %zero; %dy = iteration %outer; %before = carried 0 %outer\n"
    "  %l = loop %channels %before; %c = iteration %l; %sum = carried 0 %l\n"
    "    %t0 = mul %c %h; %t1 = add %t0 %y; %t2 = add %t1 %dy; %t3 = mul %t2 %w; %i = add %t3 %x\n"
    "    %i1 = add %i %one; %left = load 0 %i; %right = load 0 %i1; %edge = sub %right %left\n"
    "    %u0 = mul %z %n; %u1 = add %u0 %c; %j = add %u1 %dy; %weight = load 1 %j\n"
    "    %p = mul %edge %weight; %next = add %sum %p\n"
    "  end_loop %next; %inner = result 0 %l\n"
    "end_loop %inner; %r = result 0 %outer\n"
    "%c0 = mul %z %h; %c1 = add %c0 %y; %c2 = mul %c1 %w; %cell = add %c2 %x; store 2 %cell %r";

static test_case *product_case(const char *text, int32_t width, int32_t height, int32_t inner) {
  test_case *c = test_case_parse(text, (int32_t[]){width, height, 1},
                                 (int32_t[]){height * inner, inner * width, width * height});
  c->params[0].i32 = inner;
  return c;
}

static bk_gpu_kernel prepare_square_product(int64_t n, const bk_gpu_limits *limits) {
  bk_ir *ir = test_parse(product);
  bk_facts facts = {{n, n, 1}, (int64_t[]){n * n, n * n, n * n}, &n};
  bk_gpu_kernel kernel = test_shape(ir, &facts, limits);
  bk_ir_free(ir);
  return kernel;
}

static void a_large_product_gets_eight_by_eight_cells_and_no_checks(void) {
  bk_gpu_kernel kernel = prepare_square_product(2048, &test_large_gpu);
  CHECK(kernel.cooperative);
  CHECK_EQUAL(kernel.span[0] / kernel.group[0], 8);
  CHECK_EQUAL(kernel.span[1] / kernel.group[1], 8);
  uint32_t shared_loads = 0;
  for (bk_value at = 0; at < kernel.ir->count; at++) {
    const bk_instr *instr = &kernel.ir->instrs[at];
    if (instr->op == BK_OP_LOAD || instr->op == BK_OP_STORE) CHECK(kernel.in_bounds[at]);
    shared_loads +=
        instr->op == BK_OP_LOAD && kernel.ir->buffers[instr->imm.i].space == BK_SPACE_SHARED;
  }
  CHECK_EQUAL(test_count_op(kernel.ir, BK_OP_FMA), 4 * shared_loads);
  CHECK_EQUAL(test_count_op(kernel.ir, BK_OP_BARRIER), 2);
  CHECK_EQUAL(test_count_op(kernel.ir, BK_OP_IF), 0);
  bk_gpu_kernel_free(&kernel);
}

static void a_small_product_still_occupies_the_device(void) {
  bk_gpu_kernel kernel = prepare_square_product(512, &test_large_gpu);
  CHECK(kernel.cooperative);
  CHECK((512 / kernel.span[0]) * (512 / kernel.span[1]) >= 128);
  bk_gpu_kernel_free(&kernel);
}

static void tiles_keep_within_the_limits(void) {
  const bk_gpu_limits small = {64, {64, 4, 4}, 2048, 2, 16, .choice = 0};
  bk_gpu_kernel kernel = prepare_square_product(1000, &small);
  CHECK(kernel.cooperative);
  CHECK(kernel.group[0] * kernel.group[1] <= 64 && kernel.group[1] <= 4);
  CHECK(kernel.span[0] * kernel.span[1] <= 16 * kernel.group[0] * kernel.group[1]);
  CHECK(4 * (kernel.ir->buffers[3].length + kernel.ir->buffers[4].length) <= 2048);
  bk_gpu_kernel_free(&kernel);
}

static void ordinary_memory_is_not_staged_in(void) {
  bk_gpu_limits mali = {256, {256, 256, 256}, 32768, 4, 16, true, .shared_is_global = true};
  bk_gpu_kernel kernel = prepare_square_product(512, &mali);
  CHECK_EQUAL(test_count_op(kernel.ir, BK_OP_BARRIER), 0);
  CHECK_EQUAL(test_count_op(kernel.ir, BK_OP_FMA), 16);
  CHECK(kernel.needs_alignment[1] && kernel.needs_alignment[2] && kernel.choices > 1);
  bk_gpu_kernel_free(&kernel);
}

static void a_stencil_shares_its_halo(void) {
  test_case *c = test_stencil(2048, 2048, 2, TEST_CLAMPED);
  bk_gpu_kernel kernel = test_shape_case(c, &test_large_gpu);
  int32_t cells = kernel.span[0] * kernel.span[1] / (kernel.group[0] * kernel.group[1]);
  CHECK(test_count_op(kernel.ir, BK_OP_LOAD) < 25U * cells / 4);
  bk_gpu_kernel_free(&kernel);
  test_case_free(c);
}

static void loops_that_threads_leave_apart_get_no_barriers(void) {
  static const char *const programs[] = {
      "input i32; output i32; %x = thread 0; %zero = const 0\n"
      "%l = loop %x %zero; %k = iteration %l; %s = carried 0 %l; %a = load 0 %k; %t = add %s %a\n"
      "end_loop %t; %r = result 0 %l; store 1 %x %r",
      "input i32; output i32; %x = thread 0; %zero = const 0; %n = const 500\n"
      "%l = loop %n %zero; %k = iteration %l; %s = carried 0 %l; %a = load 0 %k; %t = add %s %a\n"
      "%found = eq %a %x; exit %found %s; end_loop %t; %r = result 0 %l; store 1 %x %r",
      "input i32; update i32; %x = thread 0; %zero = const 0; %n = load 1 %zero\n"
      "%l = loop %n %x; %k = iteration %l; %s = carried 0 %l; %a = load 0 %k; %t = xor %s %a\n"
      "end_loop %t; %r = result 0 %l; store 1 %x %r"};
  for (size_t i = 0; i < TEST_COUNT(programs); i++) {
    bk_ir *ir = test_parse(programs[i]);
    bk_gpu_kernel kernel = test_shape(ir, &(bk_facts){.size = {1 << 20, 1, 1}}, &test_large_gpu);
    CHECK_EQUAL(test_count_op(kernel.ir, BK_OP_BARRIER), 0);
    bk_gpu_kernel_free(&kernel);
    bk_ir_free(ir);
  }
}

static void check_tiled(bk_backend_device *device, test_case *c, unsigned knows) {
  ((bk_gpu *)device)->limits.shared_is_global = false;
  CHECK(test_agrees(device, c, (test_options){.knows = knows, .aligned = true}));
  CHECK(strstr(test_shim_source(), "BARRIER;"));
  test_case_free(c);
}

// Few units make even these small launches take the widest tiles.
static void use_few_units(bk_backend_device *device) { ((bk_gpu *)device)->limits.units = 1; }

static void products_are_right_at_odd_sizes(bk_backend_device *device) {
  use_few_units(device);
  check_tiled(device, product_case(product, 127, 121, 37), TEST_KNOWS_ALL);
  if (test_shim.guise == TEST_AS_IT_IS) return;
  check_tiled(device, product_case(transposed_halves, 61, 29, 19), 0);
}

static void staged_loops_of_unknown_length_may_be_short(bk_backend_device *device) {
  static const int32_t lengths[] = {0, 1, 64};
  for (size_t i = 0; i < TEST_COUNT(lengths); i++) {
    check_tiled(device, product_case(product, 20, 9, lengths[i]), 0);
  }
}

static void other_shapes_are_staged_too(bk_backend_device *device) {
  use_few_units(device);
  test_case *c = test_case_parse(all_pairs, (int32_t[]){601, 1, 1}, (int32_t[]){1202, 601, 2});
  c->params[0].i32 = 601;
  check_tiled(device, c, TEST_KNOWS_ALL);
  c = test_case_parse(matrix_vector, (int32_t[]){77, 1, 1}, (int32_t[]){77 * 45, 45, 77});
  c->params[0].i32 = 45;
  check_tiled(device, c, TEST_KNOWS_SIZE);
  c = test_case_parse(convolution, (int32_t[]){13, 3, 11}, (int32_t[]){13 * 70, 260, 13 * 3 * 11});
  c->params[0].i32 = 21;
  check_tiled(device, c, TEST_KNOWS_ALL);
}

static void a_reproducible_sum_keeps_its_order(bk_backend_device *device) {
  test_case *c = product_case(product, 33, 18, 50);
  c->ir->reproducible = true;
  test_random random = {1};
  // Products with powers of two are exact, so it does not matter whether the device fuses them.
  for (int32_t i = 0; i < c->lengths[0]; i++) {
    ((float *)c->data[0])[i] = (float)test_between(&random, -999999, 999999) / 7;
  }
  for (int32_t i = 0; i < c->lengths[1]; i++) {
    ((float *)c->data[1])[i] = (float)(1 << test_between(&random, 0, 12));
  }
  check_tiled(device, c, TEST_KNOWS_ALL);
}

static void check_jammed(bk_backend_device *device, test_case *c, bool aligned, bool has_vectors) {
  bk_gpu_kernel kernel = test_shape_case(c, &((bk_gpu *)device)->limits);
  CHECK(kernel.cooperative && !test_count_op(kernel.ir, BK_OP_BARRIER));
  CHECK(test_agrees(device, c, (test_options){.knows = TEST_KNOWS_ALL, .aligned = aligned}));
  CHECK_EQUAL(strstr(test_shim_source(), " = (float4)(") != NULL, has_vectors);
  bk_gpu_kernel_free(&kernel);
  test_case_free(c);
}

static void blocks_of_cells_are_right_at_the_edges(bk_backend_device *device) {
  static const char difference[] =
      "input f32; input f32; output f32; %x = thread 0\n"
      "%a = load 0 %x; %b = load 1 %x; %d = sub %a %b; store 2 %x %d";
  enum { LENGTH = 5004 };
  use_few_units(device);
  ((bk_gpu *)device)->limits.shared_bytes = 0;
  bool has_vectors = ((bk_gpu *)device)->limits.has_vectors;
  check_jammed(device, test_stencil(131, 103, 2, TEST_CLAMPED), true, false);
  check_jammed(device, test_stencil(130, 101, 1, TEST_GUARDED), false, false);
  check_jammed(device, product_case(product, 132, 120, 17), true, has_vectors);
  for (int aligned = 0; has_vectors && aligned < 2; aligned++) {
    int32_t lengths[] = {LENGTH, LENGTH + 1, LENGTH};
    test_case *c = test_case_parse(difference, (int32_t[]){LENGTH, 1, 1}, lengths);
    c->seed = 2;  // which puts a view at an odd offset
    check_jammed(device, c, aligned, aligned);
  }
}

static bool is_tiled(const bk_gpu_kernel *kernel) {
  return kernel->cooperative && kernel->span[0] >= kernel->group[0];
}

static void random_tiled_programs_are_right(bk_backend_device *device) {
  use_few_units(device);
  ((bk_gpu *)device)->limits.shared_is_global = false;
  test_random_shapes(device, is_tiled, test_is_gl(device) ? 8 : 2);
}

int main(void) {
  RUN(ordinary_memory_is_not_staged_in);
  RUN(a_stencil_shares_its_halo);
  RUN(a_large_product_gets_eight_by_eight_cells_and_no_checks);
  RUN(a_small_product_still_occupies_the_device);
  RUN(tiles_keep_within_the_limits);
  RUN(loops_that_threads_leave_apart_get_no_barriers);
  RUN_ON_GPUS(products_are_right_at_odd_sizes, TEST_AS_ANY);
  RUN_ON_GPUS(staged_loops_of_unknown_length_may_be_short, TEST_AS_IT_IS);
  RUN_ON_GPUS(other_shapes_are_staged_too, TEST_AS_IT_IS);
  RUN_ON_GPUS(a_reproducible_sum_keeps_its_order, TEST_AS_IT_IS);
  RUN_ON_GPUS(blocks_of_cells_are_right_at_the_edges, TEST_AS_DISCRETE);
  RUN_ON_GPUS(random_tiled_programs_are_right, TEST_AS_IT_IS);
  return test_summary();
}
