// Running work that recurses deeply. The caller may be a Worker with under 200 KB of stack left.
#ifndef BK_BASE_DEEP_STACK_H
#define BK_BASE_DEEP_STACK_H

#include "base/arena.h"

// Enough for any driver's compiler.
enum { BK_DEEP_STACK_BYTES = 16 << 20 };

// Runs `job` on a new thread with a deep stack, and waits for it. So the caller also keeps its
// floating-point modes, whatever a driver does to them. Where no thread can be had, the job runs on
// this one.
void bk_run_on_deep_stack(void (*job)(void *), void *argument);

// bk_arena_run, on a deep stack if `recurses_deeply`.
bool bk_arena_run_nested(bool recurses_deeply, void (*work)(bk_arena *arena, void *context),
                         void *context, bk_error *error);

#endif
