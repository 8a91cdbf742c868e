// Loops that a workgroup shares: that they are chosen, and that they are right.
#include <stdio.h>
#include <string.h>

#include "backends/opencl/opencl.h"
#include "compiler/gpu/rough.h"
#include "support/harness.h"
#include "support/ir_text.h"
#include "support/shapes.h"
#include "support/shaping.h"

// Each cell has a row of n elements.
#define ROWS "parameter i32; %x = thread 0; %n = param 0; %row = mul %x %n; %one = const 1\n"

static const char row_sums[] =
    "input f32; output f32;" ROWS
    "%start = const.f32 5; %l = loop %n %start; %k = iteration %l; %s = carried 0 %l\n"
    "  %i = add %row %k; %a = load 0 %i; %t = add %s %a\n"
    "end_loop %t; %r = result 0 %l; store 1 %x %r";

// Blocks of 40 with compensation, as the front end writes them, and then a count in a plain nest.
static const char nests[] =
    "input f32; update i32;" ROWS
    "%w = const 40; %blocks = quot %n %w; %z = const.f32 0; %huge = const.f32 1e30\n"
    "%o = loop %blocks %z %z; %b = iteration %o; %total = carried 0 %o; %excess = carried 1 %o\n"
    "  %l = loop %w %z; %k = iteration %l; %s = carried 0 %l\n"
    "    %f = mul %b %w; %j = add %f %k; %i = add %row %j; %a = load 0 %i; %t = add %s %a\n"
    "  end_loop %t; %part = result 0 %l\n"
    "  %term = sub %part %excess; %next = add %total %term; %gain = sub %next %total\n"
    "  %lost = sub %gain %term; %size = abs %lost; %ok = lt %size %huge\n"
    "  %kept = select %ok %lost %z\n"
    "end_loop %next %kept; %sum = result 0 %o; %whole = to_int %sum; atomic_add 1 %x %whole\n"
    "%p = loop %w %one; %u = iteration %p; %c = carried 0 %p\n"
    "  %q = loop %blocks %c; %v = iteration %q; %d = carried 0 %q\n"
    "    %g = mul %u %blocks; %h = add %g %v; %e = load 0 %h; %m = to_int %e; %d1 = add %d %m\n"
    "  end_loop %d1; %c1 = result 0 %q\n"
    "end_loop %c1; %count = result 0 %p; atomic_add 1 %x %count";

// The outer loop has terms of its own, which must count once. Its result feeds a second loop.
static const char twice_over[] =
    "input i32; output i32;" ROWS
    "%w = const 37; %o = loop %n %one; %b = iteration %o; %c = carried 0 %o\n"
    "  %l = loop %w %c; %k = iteration %l; %s = carried 0 %l\n"
    "    %j = add %b %k; %a = load 0 %j; %t = add %s %a\n"
    "  end_loop %t; %part = result 0 %l; %next = add %part %b\n"
    "end_loop %next; %sum = result 0 %o; %no = lt %one %one\n"
    "%p = loop %n %one %no; %u = iteration %p; %m = carried 0 %p; %any = carried 1 %p\n"
    "  %i = add %row %u; %e = load 0 %i; %d = xor %e %sum; %m1 = max %m %d\n"
    "  %hit = eq %e %u; %any1 = or %any %hit\n"
    "end_loop %m1 %any1; %most = result 0 %p; %found = result 1 %p\n"
    "%r = select %found %most %sum; store 1 %x %r";

#define SCAN(second_slot, second_next)                        \
  "input i32; output i32;" ROWS "%l = loop %n %x" second_slot \
  "; %k = iteration %l; %s = carried 0 %l\n" second_next      \
  "  %i = add %row %k; %a = load 0 %i; store 1 %i %v; %t = add %s %a; end_loop %t"

static const char one_scan[] = "for_groups;" SCAN("", "%v = add %s %one;");
static const char unmarked_scan[] = SCAN("", "%v = add %s %one;");
static const char two_scans[] =
    "for_groups;" SCAN(" %one", "%c = carried 1 %l; %v = xor %s %c; %c1 = sub %c %k;") " %c1";
static const char no_scan[] =
    "for_groups;" SCAN(" %one", "%c = carried 1 %l; %v = xor %s %c; %c1 = add %c %s;") " %c1";

static test_case *rows_of(const char *text, int32_t rows, int32_t length) {
  int32_t lengths[] = {rows * length, strstr(text, "store 1 %i") ? rows * length : rows};
  test_case *c = test_case_parse(text, (int32_t[]){rows, 1, 1}, lengths);
  c->params[0].i32 = length;
  return c;
}

static bool is_shared(const bk_gpu_kernel *kernel) { return kernel->span[0] < kernel->group[0]; }

static bool is_shared_on_a_large_gpu(const char *text, int64_t rows, int64_t length) {
  bk_ir *ir = test_parse(text);
  bk_gpu_kernel kernel = test_shape(ir, &(bk_facts){{rows, 1, 1}, NULL, &length}, &test_large_gpu);
  bool shares = is_shared(&kernel);
  bk_gpu_kernel_free(&kernel);
  bk_ir_free(ir);
  return shares;
}

static void long_loops_of_few_cells_are_shared(void) {
  CHECK(is_shared_on_a_large_gpu(row_sums, 256, 16384));
  CHECK(is_shared_on_a_large_gpu(row_sums, 3, BK_UNKNOWN));
  CHECK(is_shared_on_a_large_gpu(one_scan, BK_UNKNOWN, BK_UNKNOWN));
  CHECK(!is_shared_on_a_large_gpu(row_sums, 1 << 20, 40));
  CHECK(!is_shared_on_a_large_gpu(row_sums, 1 << 20, BK_UNKNOWN));
  CHECK(!is_shared_on_a_large_gpu(row_sums, BK_UNKNOWN, BK_UNKNOWN));
}

static void what_needs_its_order_is_not(void) {
  char text[sizeof row_sums + 16] = "reproducible;";
  memcpy(text + strlen(text), row_sums, sizeof row_sums);
  CHECK(!is_shared_on_a_large_gpu(text, 4, 16384));
  CHECK(!is_shared_on_a_large_gpu(unmarked_scan, 4, 16384));
  CHECK(!is_shared_on_a_large_gpu(no_scan, 4, 16384));
}

static void check_shared(bk_backend_device *device, test_case *c, unsigned knows) {
  ((bk_gpu *)device)->limits.units = 132;
  CHECK(test_agrees(device, c, (test_options){.knows = knows}));
  CHECK(strstr(test_shim_source(), "BARRIER;") && strstr(test_shim_source(), "== 0u"));
  test_case_free(c);
}

static void reductions_are_right(bk_backend_device *device) {
  check_shared(device, rows_of(nests, 3, 6247), TEST_KNOWS_ALL);
  check_shared(device, test_row_search(7, 1501, false, false), TEST_KNOWS_ALL);
  if (test_shim.guise != TEST_AS_IT_IS) return;
  check_shared(device, test_row_search(2, 700, true, true), TEST_KNOWS_SIZE);
  check_shared(device, rows_of(nests, 2, 500), TEST_KNOWS_SIZE);
  check_shared(device, rows_of(twice_over, 5, 301), TEST_KNOWS_ALL);
}

static void loops_of_unknown_length_may_be_short(bk_backend_device *device) {
  static const int32_t lengths[] = {0, 1, 256, 1025};
  for (size_t i = 0; i < TEST_COUNT(lengths); i++) {
    check_shared(device, rows_of(row_sums, 3, lengths[i]), TEST_KNOWS_SIZE);
    test_case *c = rows_of(one_scan, 3, lengths[i]);
    check_shared(device, c, 0);
  }
}

// One cell's loop is cut into chunks for many groups, and a row's sum is taken once for all its
// cells.
static void launches_in_phases_are_right(bk_backend_device *device) {
  static const char shares[] =
      "input i32; output i32; parameter i32; %x = thread 0; %y = thread 1; %n = param 0\n"
      "%row = mul %y %n; %l = loop %n %y; %k = iteration %l; %s = carried 0 %l\n"
      "  %i = add %row %k; %a = load 0 %i; %t = add %s %a\n"
      "end_loop %t; %r = result 0 %l; %own = add %row %x; %v = sub %r %x; store 1 %own %v";
  test_case *cases[] = {rows_of(row_sums, 1, 300007),
                        test_case_parse(shares, (int32_t[]){300, 9, 1}, (int32_t[]){2700, 2700})};
  cases[1]->params[0].i32 = 300;
  ((bk_gpu *)device)->limits.units = 132;
  for (size_t i = 0; i < TEST_COUNT(cases); i++) {
    const char *dispatch = test_is_gl(device) ? "glDispatchCompute" : "clEnqueueNDRangeKernel";
    long before = test_shim_calls_of(dispatch);
    CHECK(test_agrees(device, cases[i], (test_options){.knows = TEST_KNOWS_ALL}));
    CHECK(test_is_gl(device) || test_shim_calls_of(dispatch) == before + 2);
    test_case_free(cases[i]);
  }
}

static void several_sums_are_scanned_together(bk_backend_device *device) {
  check_shared(device, rows_of(two_scans, 3, 777), 0);
}

// For a driver that has none, each thread is a subgroup by itself.
static const char lone_subgroups[] =
    "#define get_sub_group_id() ((uint)get_local_id(0))\n"
    "#define get_num_sub_groups() ((uint)get_local_size(0))\n"
    "#define get_sub_group_local_id() 0u\n"
    "#define get_max_sub_group_size() 1u\n"
    "#define sub_group_reduce_add(x) (x)\n"
    "#define sub_group_scan_exclusive_add(x) 0\n";

static void pose_with_subgroups(bk_backend_device *device, const char *definitions) {
  bk_cl_device *d = (bk_cl_device *)device;
  if (d->gpu.limits.has_subgroups && definitions == lone_subgroups) return;
  d->gpu.limits.has_subgroups = true;
  d->subgroup_option = "";
  test_shim.from = BK_CL_ENABLE_SUBGROUPS;
  test_shim.to = definitions;
}

static void subgroups_take_sums_and_scans(bk_backend_device *device) {
  pose_with_subgroups(device, lone_subgroups);
  check_shared(device, rows_of(nests, 3, 6247), TEST_KNOWS_ALL);
  CHECK_CONTAINS(test_shim_source(), "= sub_group_reduce_add(");
  check_shared(device, rows_of(two_scans, 3, 777), 0);
  CHECK_CONTAINS(test_shim_source(), "= sub_group_scan_exclusive_add(");
  check_shared(device, rows_of(twice_over, 5, 301), TEST_KNOWS_ALL);
}

static void refused_subgroups_are_done_without(bk_backend_device *device) {
  pose_with_subgroups(device, "#error no subgroups after all\n");
  check_shared(device, rows_of(row_sums, 3, 1025), TEST_KNOWS_SIZE);
  CHECK(!strstr(test_shim_source(), "sub_group"));
}

static void random_shared_programs_are_right(bk_backend_device *device) {
  ((bk_gpu *)device)->limits.units = 132;
  test_random_shapes(device, is_shared, test_is_gl(device) ? 8 : 2);
}

static uint32_t rough_operations(const char *header, const char *use) {
  char text[512];
  (void)snprintf(text, sizeof text,
                 "%s input f32; output f32; %%x = thread 0; %%n = const 20; %%own = load 0 %%x\n"
                 "%%l = loop %%n %%own; %%k = iteration %%l; %%s = carried 0 %%l\n"
                 "%%a = load 0 %%k; %%root = sqrt %%a; %%d = div %%root %%own; %s\n"
                 "end_loop %%t; %%r = result 0 %%l; store 1 %%x %%r",
                 header, use);
  bk_ir *ir = test_parse(text);
  bk_gpu_kernel kernel = test_shape(ir, &(bk_facts){.size = {1, 1, 1}}, &test_large_gpu);
  uint32_t count = 0;
  for (const bk_instr *i = kernel.ir->instrs; i < kernel.ir->instrs + kernel.ir->count; i++)
    count += (i->op == BK_OP_DIV || i->op == BK_OP_SQRT) && i->imm.i == BK_ROUGH;
  bk_gpu_kernel_free(&kernel);
  bk_ir_free(ir);
  return count;
}

static void only_the_terms_of_sums_are_divided_roughly(void) {
  CHECK_EQUAL(rough_operations("approximate;", "%t = add %s %d"), 2);
  CHECK_EQUAL(rough_operations("", "%t = add %s %d"), 0);
  CHECK_EQUAL(rough_operations("approximate;", "%f = floor %d; %t = add %s %f"), 0);
  CHECK_EQUAL(rough_operations("approximate;", "%t = mul %s %d"), 0);
}

int main(void) {
  RUN(only_the_terms_of_sums_are_divided_roughly);
  RUN(long_loops_of_few_cells_are_shared);
  RUN(what_needs_its_order_is_not);
  RUN_ON_GPUS(reductions_are_right, TEST_AS_IT_IS | TEST_AS_MINIMAL);
  RUN_ON_GPUS(loops_of_unknown_length_may_be_short, TEST_AS_IT_IS);
  RUN_ON_GPUS(several_sums_are_scanned_together, TEST_AS_IT_IS | TEST_AS_MINIMAL);
  RUN_ON_GPUS(subgroups_take_sums_and_scans, TEST_AS_IT_IS | TEST_WITHOUT_GL);
  RUN_ON_GPUS(refused_subgroups_are_done_without, TEST_AS_IT_IS | TEST_WITHOUT_GL);
  RUN_ON_GPUS(launches_in_phases_are_right, TEST_AS_IT_IS);
  RUN_ON_GPUS(random_shared_programs_are_right, TEST_AS_IT_IS);
  return test_summary();
}
