// What this machine's processor is.
#ifndef BK_BACKENDS_CPU_HOST_H
#define BK_BACKENDS_CPU_HOST_H

#include "compiler/cpu/machine.h"

// The instruction set that BREAKEVEN_ISA names, or else the best that the processor has. NULL, with
// the reason, when there is none.
const bk_target *bk_host_target(bk_error *why);

void bk_host_name(char *name, size_t size);

#endif
