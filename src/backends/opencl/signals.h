// Drivers built on LLVM (PoCL, Mesa's) install its signal handlers as they start or compile. Those
// swallow SIGUSR1, and on any other signal put back every handler that they found, losing what the
// application has set since. They are removed again, with the stack that came with them.
#ifndef BK_BACKENDS_OPENCL_SIGNALS_H
#define BK_BACKENDS_OPENCL_SIGNALS_H

#include <signal.h>

enum { BK_STANDARD_SIGNALS = 32 };

typedef struct {
  struct sigaction actions[BK_STANDARD_SIGNALS];
  stack_t stack;  // the calling thread's, for handlers
} bk_signals;

void bk_signals_save(bk_signals *saved);
// Leaves alone what the application itself has changed meanwhile.
void bk_signals_restore(const bk_signals *saved);

#endif
