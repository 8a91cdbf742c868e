#include "base/deep_stack.h"

#include "base/os.h"

typedef struct {
  void (*job)(void *);
  void *argument;
} closure;

static void *run_closure(void *argument) {
  const closure *e = argument;
  e->job(e->argument);
  return NULL;
}

void bk_run_on_deep_stack(void (*job)(void *), void *argument) {
  closure e = {job, argument};
  bk_thread thread;
  if (bk_thread_start(&thread, BK_DEEP_STACK_BYTES, run_closure, &e)) {
    bk_thread_join(thread);
  } else {
    job(argument);
  }
}

typedef struct {
  void (*work)(bk_arena *, void *);
  void *context;
  bk_error *error;
  bool finished;
} deep_run;

static void run_deep(void *argument) {
  deep_run *run = argument;
  run->finished = bk_arena_run(run->work, run->context, run->error);
}

bool bk_arena_run_nested(bool recurses_deeply, void (*work)(bk_arena *arena, void *context),
                         void *context, bk_error *error) {
  if (!recurses_deeply) return bk_arena_run(work, context, error);
  deep_run run = {work, context, error, false};
  bk_run_on_deep_stack(run_deep, &run);
  return run.finished;
}
