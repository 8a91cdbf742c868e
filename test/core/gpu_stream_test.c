// Launches that move their own arrays, in bands: that they overlap, and that they are right.
#include <stdio.h>
#include <string.h>

#include "backends/gpu/gpu.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/ir_text.h"
#include "support/shapes.h"
#include "support/shim.h"

enum { CELLS = 40003 };

static const test_options carried = {TEST_KNOWS_ALL, .aligned = true, .carries = true};

// Makes small launches count as large.
static void shrink_relay(bk_backend_device *device, size_t bytes) {
  ((bk_gpu *)device)->relay_bytes = bytes;
  ((bk_gpu *)device)->limits.units = 1;
}

static test_case *moving(const char *from, const char *to) {
  char text[256];
  (void)snprintf(text, sizeof text,
                 "input i32; output i32; %%x = thread 0; %%end = const %d; %%back = sub %%end %%x\n"
                 "%%a = load 0 %s; store 1 %s %%a",
                 CELLS - 1, from, to);
  return test_case_parse(text, (int32_t[]){CELLS, 1, 1}, (int32_t[]){CELLS, CELLS});
}

// Whether there were uploads after the first dispatch, and downloads before the last.
static void check_overlap(bk_backend_device *device, test_case *c, bool up, bool down) {
  memset(&test_shim.overlap, 0, sizeof test_shim.overlap);
  CHECK(test_agrees(device, c, carried));
  CHECK_EQUAL(test_shim.overlap.late_uploads > 0, up);
  CHECK_EQUAL(test_shim.overlap.early_downloads > 0, down);
  test_case_free(c);
}

static void transfers_overlap_where_the_order_allows(bk_backend_device *device) {
  shrink_relay(device, 4096);
  check_overlap(device, moving("%x", "%x"), true, true);
  check_overlap(device, moving("%back", "%x"), false, true);
  check_overlap(device, moving("%x", "%back"), true, false);
  check_overlap(device, moving("%back", "%back"), false, false);
  check_overlap(device, test_stencil(131, 601, 2, TEST_CLAMPED), true, true);
  check_overlap(device, test_stencil(131, 601, 1, TEST_WRAPPED), false, true);
  check_overlap(device, test_product(200, 1500, 40, TEST_PLAIN, "f32"), true, true);
}

static void a_band_has_groups_for_every_unit(bk_backend_device *device) {
  shrink_relay(device, 4096);
  ((bk_gpu *)device)->limits.units = 132;
  check_overlap(device, moving("%x", "%x"), false, false);
}

// The second view reads ahead of the first, in the same pinned array.
static void an_array_may_be_pinned_and_have_two_views(bk_backend_device *device) {
  static const char text[] =
      "input i32; input i32; output i32; %x = thread 0; %far = const 9000; %y = add %x %far\n"
      "%a = load 0 %x; %b = load 1 %y; %c = sub %b %a; store 2 %x %c";
  shrink_relay(device, 4096);
  const bk_backend *backend = device->backend;
  size_t bytes = CELLS * sizeof(int32_t);
  void *host = NULL;
  bk_memory *pinned = test_need(backend->alloc_shared(device, 2 * bytes, &host, NULL));
  int32_t *given = host, *result = given + CELLS;
  for (int32_t i = 0; i < CELLS; i++) given[i] = 3 * i;
  bk_ir *ir = test_parse(text);
  bk_code *code = test_need(backend->compile(device, &(bk_compile_request){.ir = ir}, NULL));
  bk_device_view in = {test_need(backend->alloc(device, bytes, NULL)), .length = CELLS};
  bk_device_view out = {test_need(backend->alloc(device, bytes, NULL)), .length = CELLS};
  bk_launch launch = {
      {CELLS, 1, 1}, (bk_device_view[]){in, in, out}, .arrays = (void *[]){given, NULL, result}};
  CHECK(backend->launch(device, code, &launch, NULL));
  CHECK(test_shim.overlap.late_uploads > 0);
  int wrong = 0;
  for (int32_t i = 0; i < CELLS; i++) wrong += result[i] != (i + 9000 < CELLS ? 27000 : -3 * i);
  CHECK_EQUAL(wrong, 0);
  bk_memory *all[] = {in.memory, out.memory, pinned};
  for (size_t i = 0; i < TEST_COUNT(all); i++) backend->release(device, all[i]);
  backend->free_code(device, code);
  bk_ir_free(ir);
}

static void phases_carry_arrays_too(bk_backend_device *device) {
  static const char shares[] =
      "input i32; output i32; %x = thread 0; %y = thread 1; %n = const 300\n"
      "%row = mul %y %n; %l = loop %n %y; %k = iteration %l; %s = carried 0 %l\n"
      "  %i = add %row %k; %a = load 0 %i; %t = add %s %a\n"
      "end_loop %t; %r = result 0 %l; %own = add %row %x; %v = sub %r %x; store 1 %own %v";
  shrink_relay(device, 4096);
  test_case *c = test_case_parse(shares, (int32_t[]){300, 200, 1}, (int32_t[]){60000, 60000});
  CHECK(test_agrees(device, c, carried));
  test_case_free(c);
}

static void random_programs_are_right_in_bands(bk_backend_device *device) {
  shrink_relay(device, 64);
  ((bk_gpu *)device)->limits.threads = 2;
  int64_t left = test_setting("TEST_PROGRAMS", 4);
  for (uint64_t seed = (uint64_t)test_setting("TEST_SEED", 1); left > 0; seed++) {
    test_case *c = test_generate(seed, test_abilities_of(device));
    if (c->size[0] * c->size[1] * c->size[2] >= 200) {
      test_options options = test_options_for(seed);
      options.carries = true;
      CHECK(test_agrees(device, c, options));
      left--;
    }
    test_case_free(c);
  }
}

int main(void) {
  RUN_ON_GPUS(transfers_overlap_where_the_order_allows, TEST_AS_DISCRETE | TEST_WITHOUT_GL);
  RUN_ON_GPUS(a_band_has_groups_for_every_unit, TEST_AS_DISCRETE | TEST_WITHOUT_GL);
  RUN_ON_GPUS(an_array_may_be_pinned_and_have_two_views, TEST_AS_DISCRETE | TEST_WITHOUT_GL);
  RUN_ON_GPUS(phases_carry_arrays_too, TEST_AS_DISCRETE | TEST_WITHOUT_GL);
  RUN_ON_GPUS(random_programs_are_right_in_bands, TEST_AS_DISCRETE | TEST_WITHOUT_GL);
  return test_summary();
}
