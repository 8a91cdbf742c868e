// What the operating system can tell without any driver being loaded.
#ifndef BK_RUNTIME_MACHINE_H
#define BK_RUNTIME_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

double bk_monotonic_seconds(void);
// Physical memory, or the control group's share of it.
uint64_t bk_usable_memory(void);
// How many processors this thread may be scheduled on.
int bk_usable_processors(void);

// False when no driver could reach a GPU. The fingerprint changes when GPUs or drivers do.
bool bk_may_have_gpu(uint64_t *fingerprint);

#endif
