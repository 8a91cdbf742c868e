#include "differential.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "guarded.h"
#include "harness.h"
#include "interpreter.h"
#include "ir_text.h"

enum { MAX_VIEWS = BK_MAX_BUFFERS + 1, PATTERN = 0x5a, MAX_FAILURES = 3 };

// The bound buffers of one launch, then its fault.
typedef struct {
  const test_case *c;
  bk_backend_device *device;
  bk_error *error;
  uint32_t count;
  bk_device_view views[MAX_VIEWS];
  size_t bytes[MAX_VIEWS];
  void *contents[MAX_VIEWS];  // before the launch, and then after it
  bool aligned;
  bool strayed;  // something outside the views was written
} views;

void test_case_facts(const test_case *c, unsigned knows, test_facts *known) {
  test_random random = {c->seed};
  int32_t keep = knows & TEST_KNOWS_SOME ? 60 : 100;
  for (int axis = 0; axis < 3; axis++) {
    bool told = (knows & TEST_KNOWS_SIZE) && test_chance(&random, keep);
    known->facts.size[axis] = told ? c->size[axis] : BK_UNKNOWN;
  }
  for (uint32_t b = 0; b < bk_ir_bound_buffers(c->ir); b++) {
    known->lengths[b] = test_chance(&random, keep) ? c->lengths[b] : BK_UNKNOWN;
  }
  for (uint32_t p = 0; p < c->ir->param_count; p++) {
    bool told = c->ir->param_types[p] == BK_I32 && test_chance(&random, keep);
    known->params[p] = told ? c->params[p].i32 : BK_UNKNOWN;
  }
  known->facts.lengths = knows & TEST_KNOWS_LENGTHS ? known->lengths : NULL;
  known->facts.params = knows & TEST_KNOWS_PARAMS ? known->params : NULL;
}

static size_t element_size(const views *w, uint32_t i) {
  return i + 1 < w->count ? bk_element_size(w->c->ir->buffers[i].element) : sizeof(int32_t);
}

static views *create_views(const test_case *c) {
  views *w = test_need(calloc(1, sizeof *w));
  w->c = c;
  w->count = bk_ir_bound_buffers(c->ir) + 1;
  for (uint32_t i = 0; i < w->count; i++) {
    bool is_fault = i + 1 == w->count;
    w->views[i].length = is_fault ? 2 : c->lengths[i];
    w->bytes[i] = (size_t)w->views[i].length * element_size(w, i);
    w->contents[i] = test_need(calloc(w->bytes[i] + 1, 1));
    if (!is_fault) memcpy(w->contents[i], c->data[i], w->bytes[i]);
  }
  return w;
}

static void free_views(views *w) {
  for (uint32_t i = 0; i < w->count; i++) free(w->contents[i]);
  free(w);
}

static bk_launch launch_of(const views *w, int cpu_threads) {
  const test_case *c = w->c;
  return (bk_launch){.size = {c->size[0], c->size[1], c->size[2]},
                     .views = w->views,
                     .params = c->params,
                     .fault = w->views[w->count - 1],
                     .cpu_threads = cpu_threads};
}

static bool run_on_host(views *w, bk_code *code, int cpu_threads) {
  test_random random = {w->c->seed};
  test_guarded blocks[MAX_VIEWS] = {0};
  uint32_t count = w->count;
  for (uint32_t i = 0; i < count; i++) {
    blocks[i] = test_guarded_alloc(w->bytes[i], test_chance(&random, 70));
    memcpy(blocks[i].data, w->contents[i], w->bytes[i]);
    w->views[i].offset = element_size(w, i) * (size_t)test_between(&random, 0, 3);
    w->views[i].host = blocks[i].data - w->views[i].offset;
  }
  bk_launch launch = launch_of(w, cpu_threads);
  bool ran = w->device->backend->launch(w->device, code, &launch, w->error);
  for (uint32_t i = 0; i < count; i++) {
    memcpy(w->contents[i], blocks[i].data, w->bytes[i]);
    w->strayed |= !test_guarded_free(&blocks[i]);
  }
  return ran;
}

// One device allocation, which holds views `first` to `end`.
typedef struct {
  bk_memory *memory;
  unsigned char *image;
  size_t bytes;
  uint32_t first, end;
} allocation;

static allocation lay_out(views *w, uint32_t first, test_random *random) {
  allocation a = {.first = first, .end = first};
  do {
    size_t size = w->aligned ? 16 : element_size(w, a.end);
    size_t gap = test_chance(random, 50) ? 0 : (size_t)test_between(random, 1, 70);
    w->views[a.end].offset = ((a.bytes + size - 1) / size + gap) * size;
    a.bytes = w->views[a.end].offset + w->bytes[a.end];
  } while (++a.end < w->count && test_chance(random, 25));
  a.bytes += (size_t)test_between(random, a.bytes == 0, 9);
  a.image = test_need(malloc(a.bytes));
  memset(a.image, PATTERN, a.bytes);
  for (uint32_t i = first; i < a.end; i++) {
    memcpy(a.image + w->views[i].offset, w->contents[i], w->bytes[i]);
  }
  return a;
}

static bool upload(views *w, allocation *a) {
  const bk_backend *backend = w->device->backend;
  a->memory = backend->alloc(w->device, a->bytes, w->error);
  for (uint32_t i = a->first; i < a->end; i++) w->views[i].memory = w->bytes[i] ? a->memory : NULL;
  return a->memory && backend->write(w->device, a->memory, 0, a->image, a->bytes, w->error);
}

static bool download(views *w, allocation *a) {
  memset(a->image, 0, a->bytes);
  if (!w->device->backend->read(w->device, a->memory, 0, a->image, a->bytes, w->error))
    return false;
  for (uint32_t i = a->first; i < a->end; i++) {
    memcpy(w->contents[i], a->image + w->views[i].offset, w->bytes[i]);
    memset(a->image + w->views[i].offset, PATTERN, w->bytes[i]);
  }
  for (size_t i = 0; i < a->bytes; i++) w->strayed |= a->image[i] != PATTERN;
  return true;
}

static bool run_on_device(views *w, bk_code *code) {
  test_random random = {w->c->seed};
  allocation allocations[MAX_VIEWS];
  size_t count = 0;
  bool ran = true;
  for (uint32_t next = 0; ran && next < w->count; next = allocations[count++].end) {
    allocations[count] = lay_out(w, next, &random);
    ran = upload(w, &allocations[count]);
  }
  bk_launch launch = launch_of(w, 0);
  ran = ran && w->device->backend->launch(w->device, code, &launch, w->error);
  for (size_t i = 0; i < count; i++) {
    ran = ran && download(w, &allocations[i]);
    if (allocations[i].memory) w->device->backend->release(w->device, allocations[i].memory);
    free(allocations[i].image);
  }
  return ran;
}

static bool same_number(double a, double b, test_floats floats) {
  if (isnan(a) || isnan(b)) return isnan(a) && isnan(b);
  return a == b && (floats != TEST_FLOATS_IEEE || !signbit(a) == !signbit(b));
}

static bool buffers_match(const views *got, const views *wanted, bk_error *why) {
  const test_case *c = got->c;
  for (uint32_t b = 0; b + 1 < got->count; b++) {
    for (size_t i = 0; i < (size_t)c->lengths[b]; i++) {
      double actual = test_element_read(c->ir->buffers[b].element, got->contents[b], i);
      double expected = test_element_read(c->ir->buffers[b].element, wanted->contents[b], i);
      if (same_number(actual, expected, c->floats)) continue;
      return bk_fail(why, BK_OK, "buffer %u [%zu] is %.17g, not %.17g", b, i, actual, expected);
    }
  }
  return !got->strayed || bk_fail(why, BK_OK, "memory outside the buffers was written");
}

static bool matches_interpreter(const views *got, bool can_fault, bk_error *why) {
  views *wanted = create_views(got->c);
  for (uint32_t i = 0; i < wanted->count; i++) wanted->views[i].host = wanted->contents[i];
  test_faults faults = {0};
  if (can_fault) memcpy(&faults.sought, got->contents[got->count - 1], sizeof faults.sought);
  bk_launch launch = launch_of(wanted, 1);
  test_interpret(got->c->ir, &launch, &faults);
  // A fault may end a launch at any point.
  bool matches = faults.first.code || buffers_match(got, wanted, why);
  free_views(wanted);
  if (faults.first.code ? faults.reached_sought : !faults.sought.code) return matches;
  return bk_fail(why, BK_OK, "the fault is (%d, %d), not one such as (%d, %d)", faults.sought.code,
                 faults.sought.detail, faults.first.code, faults.first.detail);
}

static void describe(const test_case *c, test_options options) {
  test_print(c->ir);
  printf("# TEST_SEED=%llu size %d x %d x %d, knows %u%s; lengths", (unsigned long long)c->seed,
         c->size[0], c->size[1], c->size[2], options.knows, options.plain ? ", plain" : "");
  for (uint32_t b = 0; b < bk_ir_bound_buffers(c->ir); b++) printf(" %d", c->lengths[b]);
  printf("; parameters");
  for (uint32_t p = 0; p < c->ir->param_count; p++) {
    if (c->ir->param_types[p] == BK_I32) printf(" %d", c->params[p].i32);
    if (c->ir->param_types[p] == BK_F32) printf(" %.9g", c->params[p].f32);
    if (c->ir->param_types[p] == BK_F64) printf(" %.17g", c->params[p].f64);
  }
  printf("\n");
}

test_outcome test_compare(bk_backend_device *device, const test_case *c, test_options options,
                          bk_error *error) {
  const bk_backend *backend = device->backend;
  test_facts known;
  test_case_facts(c, options.knows, &known);
  bk_compile_request request = {
      .ir = c->ir, .facts = &known.facts, .cache = options.cache, .plain = options.plain};
  bk_code *code = backend->compile(device, &request, error);
  if (!code) return TEST_REFUSED;
  views *w = create_views(c);
  w->device = device;
  w->aligned = options.aligned;
  w->error = error;
  bool ran = backend->is_host ? run_on_host(w, code, options.cpu_threads) : run_on_device(w, code);
  bk_error why = {0};
  bool differs = ran && !matches_interpreter(w, backend->can_fault(code), &why);
  if (differs && !options.silent) {
    describe(c, options);
    printf("# %s: %s\n", backend->label.name, why.message);
  }
  backend->free_code(device, code);
  free_views(w);
  if (!ran) return TEST_REFUSED;
  return differs ? TEST_DIFFERS : TEST_AGREES;
}

bool test_agrees(bk_backend_device *device, const test_case *c, test_options options) {
  bk_error error = {0};
  test_outcome outcome = test_compare(device, c, options, &error);
  if (outcome == TEST_REFUSED) {
    describe(c, options);
    printf("# %s refused it: %s\n", device->backend->label.name, error.message);
  }
  return outcome == TEST_AGREES;
}

bool test_agrees_every_way(bk_backend_device *device, const test_case *c) {
  return test_agrees(device, c, (test_options){.plain = true}) &&
         test_agrees(device, c, (test_options){0}) &&
         test_agrees(device, c, (test_options){.knows = TEST_KNOWS_ALL});
}

test_options test_options_for(uint64_t seed) {
  test_random random = {seed * 3 + 1};
  test_options options = {.plain = test_chance(&random, 20)};
  options.knows =
      test_chance(&random, 45) ? TEST_KNOWS_ALL : (unsigned)test_between(&random, 0, 15);
  options.cpu_threads = test_between(&random, 0, 2);
  options.aligned = test_chance(&random, 70);
  return options;
}

test_abilities test_abilities_of(const bk_backend_device *device) {
  test_floats floats = device->info.keeps_nan ? TEST_FLOATS_GPU : TEST_FLOATS_WHOLE;
  return (test_abilities){device->backend->is_host ? TEST_FLOATS_IEEE : floats,
                          device->info.has_f64};
}

int test_random_programs(bk_backend_device *device, int64_t count) {
  uint64_t first = (uint64_t)test_setting("TEST_SEED", 1);
  uint64_t end = first + (uint64_t)test_setting("TEST_PROGRAMS", count);
  int64_t verbose = test_setting("TEST_VERBOSE", 0);
  int failures = 0;
  for (uint64_t seed = first; seed < end && failures < MAX_FAILURES; seed++) {
    test_case *c = test_generate(seed, test_abilities_of(device));
    test_options options = test_options_for(seed);
    if (verbose == 1) printf("# TEST_SEED=%llu\n", (unsigned long long)seed);
    if (verbose > 1) describe(c, options);
    (void)fflush(stdout);
    failures += !test_agrees(device, c, options);
    test_case_free(c);
  }
  return failures;
}
