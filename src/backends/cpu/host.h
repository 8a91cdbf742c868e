// What this machine's processor is.
#ifndef BK_BACKENDS_CPU_HOST_H
#define BK_BACKENDS_CPU_HOST_H

#include "compiler/cpu/machine.h"

// NULL, with the reason, when the processor has no vector unit that we generate code for.
const bk_target *bk_host_target(bk_error *why);

void bk_host_name(char *name, size_t size);

#endif
