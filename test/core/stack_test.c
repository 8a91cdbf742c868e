// Compiling on a thread that has little stack left, as a Worker deep in its own calls has.
#include "base/alloc.h"
#include "base/deep_stack.h"
#include "base/os.h"
#include "base/text.h"
#include "compiler/plan/fuse.h"
#include "support/differential.h"
#include "support/harness.h"
#include "support/shim.h"

enum { SMALL_STACK_BYTES = 160 * 1024 };

typedef struct {
  bk_backend_device *device;
  test_case *c;
} compilation;

static test_case *nested_loops(int depth) {
  bk_text text = {0};
  bk_text_add(&text, "input i32; update i32; %x = thread 0; %n = load 0 %x\n");
  for (int i = 0; i < depth; i++) bk_text_format(&text, "%%l%d = loop %%n\n", i);
  bk_text_add(&text, "atomic_add 1 %x %n\n");
  for (int i = 0; i < depth; i++) bk_text_add(&text, "end_loop\n");
  char *source = test_need(bk_text_finish(&text));
  test_case *c = test_case_parse(source, (int32_t[]){9, 1, 1}, (int32_t[]){9, 9});
  bk_free(source);
  return c;
}

static void *compile(void *argument) {
  const compilation *job = argument;
  const bk_backend *backend = job->device->backend;
  bk_code *code = backend->compile(job->device, &(bk_compile_request){.ir = job->c->ir}, NULL);
  if (CHECK(code != NULL)) backend->free_code(job->device, code);
  return NULL;
}

static void study_here(void *argument) {
  const compilation *job = argument;
  bk_traits traits;
  bk_facts facts = {{9, 1, 1}, (int64_t[]){9, 9}, NULL};
  CHECK(bk_study_traits(job->c->ir, &facts, &traits, NULL) && traits.has_loop);
}

// The plan passes are pure, so their caller finds them a stack, by the same test as this.
static void *study(void *argument) {
  const compilation *job = argument;
  if (bk_ir_nests_deeply(job->c->ir)) {
    bk_run_on_deep_stack(study_here, argument);
  } else {
    study_here(argument);
  }
  return NULL;
}

static void on_a_small_stack(void *(*run)(void *), bk_backend_device *device, int depth) {
  compilation job = {device, nested_loops(depth)};
  pthread_t thread;
  if (CHECK(bk_thread_start(&thread, SMALL_STACK_BYTES, run, &job))) pthread_join(thread, NULL);
  test_case_free(job.c);
}

static void the_optimiser_takes_any_nesting(void) {
  bk_backend_device *device = test_need(bk_simd_backend.open(0, NULL));
  for (int depth = 4; depth <= BK_MAX_DEPTH; depth = depth < 32 ? depth + 4 : depth * 2) {
    on_a_small_stack(compile, device, depth);
    on_a_small_stack(study, device, depth);
  }
  bk_simd_backend.close(device);
}

static void a_compiler_has_room(bk_backend_device *device) {
  on_a_small_stack(compile, device, test_is_gl(device) ? 4 : 48);
}

int main(void) {
  RUN(the_optimiser_takes_any_nesting);
  RUN_ON_GPUS(a_compiler_has_room, TEST_AS_IT_IS);
  return test_summary();
}
