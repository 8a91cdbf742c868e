#include "world.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ir_text.h"
#include "runtime/system.h"

test_world world;

#define BACKWARDS "%x = thread 0; %n = size 0; %one = const 1; %l = sub %n %one; %m = sub %l %x;"

const char *const WORLD_MIRROR = "input f32; input f32; output f32;" BACKWARDS
                                 "%a = load 0 %x; %b = load 1 %m; %s = add %a %b; store 2 %x %s";
const char *const WORLD_ACCUMULATE =
    "input f32; update f32;" BACKWARDS
    "%a = load 0 %m; %b = load 1 %x; %s = add %a %b; store 1 %x %s";
const char *const WORLD_CHECKED =
    "input f32; output f32; %x = thread 0; %a = load 0 %x; %z = const.f32 0; %c = lt %a %z;"
    "%if = if %c; fail 3 %x; else; end_if; store 1 %x %a";
const char *const WORLD_SPIN =
    "input f32; output f32; parameter i32; %x = thread 0; %a = load 0 %x; %n = param 0;"
    "%one = const.f32 1; %loop = loop %n %a; %v = carried 0 %loop; %w = add %v %one; end_loop %w;"
    "%r = result 0 %loop; store 1 %x %r";
const char *const WORLD_SPIN_IN_DOUBLES =
    "input f32; output f32; parameter i32; %x = thread 0; %a = load 0 %x; %n = param 0;"
    "%d = to_float.f64 %a; %one = const.f64 1; %loop = loop %n %d; %v = carried 0 %loop;"
    "%w = add %v %one; end_loop %w; %r = result 0 %loop; %f = to_float.f32 %r; store 1 %x %f";

static void reclaim(void *user, size_t bytes, bool urgent) {
  (void)user;
  if (world.reclaim) world.reclaim(bytes, urgent);
}

void world_open(const char *cache_folder) {
  bk_system_desc desc = {sim_backends, SIM_DEVICES, cache_folder, false, sim_clock};
  world = (test_world){.system = test_need(bk_system_create(&desc, NULL))};
  world.system->trusts_gpus = !sim.is_audited;
  world.env = test_need(bk_env_create(world.system, &(bk_env_desc){.reclaim = reclaim}, NULL));
}

void world_close(void) {
  bk_env_cancel(world.env);
  CHECK_EQUAL(bk_env_bytes(world.env), 0);
  bk_env_destroy(world.env);
  bk_system_destroy(world.system);
  for (int i = 0; i < SIM_DEVICES; i++) {
    CHECK_EQUAL(sim.devices[i].bytes, 0);
    CHECK_EQUAL(sim.devices[i].codes, 0);
  }
}

void world_settle(void) { bk_worker_drain(&world.system->background); }

bk_context *world_context(int simulated, uint64_t memory_limit) {
  bk_context_desc desc = {simulated != WORLD_AUTOMATIC, world_device(simulated), 0, memory_limit};
  return test_need(bk_context_create(world.env, &desc, &world.failure.error));
}

bk_kernel *world_kernel(bk_context *context, const char *text) {
  bk_ir *ir = test_parse(text);
  bk_kernel_desc desc = {.name = "subject"};
  uint32_t *words = test_encode(ir, &desc.word_count);
  desc.words = words;
  bk_kernel *kernel = test_need(bk_kernel_create(context, &desc, &world.failure.error));
  free(words);
  bk_ir_free(ir);
  return kernel;
}

bk_view world_buffer(bk_context *context, size_t length, const float *values) {
  bk_view view = {.bytes = length * sizeof *values};
  view.buffer = test_need(bk_buffer_create(context, view.bytes, &world.failure.error));
  if (values && !bk_buffer_write(view, values, &world.failure)) test_need(NULL);
  return view;
}

bk_call world_call(const bk_view *bindings, size_t count, const double *param) {
  int32_t threads = (int32_t)(bindings[count - 1].bytes / sizeof(float));
  return (bk_call){{threads, 1, 1}, bindings, count, param, param != NULL};
}

bool world_launch(bk_kernel *kernel, const bk_view *bindings, size_t count, const double *param) {
  bk_call call = world_call(bindings, count, param);
  return bk_kernel_launch(kernel, &call, &world.report, &world.failure);
}

bool world_holds(bk_view view, const float *expected) {
  void *actual = test_need(malloc(view.bytes));
  bool holds =
      bk_buffer_read(view, actual, &world.failure) && !memcmp(actual, expected, view.bytes);
  free(actual);
  return holds;
}

void world_note_end(void *ending, const bk_report *report, const bk_failure *failure) {
  (void)report;
  world_ending *end = ending;
  end->failed = failure != NULL;
  if (failure) end->failure = *failure;
  end->ended = true;
}

bool world_await(const world_ending *ending) {
  while (!ending->ended) usleep(20);
  return !ending->failed;
}

char *world_make_folder(void) {
  const char *parent = getenv("TMPDIR");
  char *folder = test_need(malloc(BK_PATH_SIZE));
  snprintf(folder, BK_PATH_SIZE, "%s/breakeven-XXXXXX", parent ? parent : "/tmp");
  return test_need(mkdtemp(folder));
}

void world_remove_folder(char *folder) {
  DIR *entries = test_need(opendir(folder));
  for (struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
    unlinkat(dirfd(entries), entry->d_name, 0);
  }
  closedir(entries);
  CHECK(!rmdir(folder));
  free(folder);
}
