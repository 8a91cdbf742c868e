// What the operating system can tell without any driver being loaded.
#ifndef BK_RUNTIME_MACHINE_H
#define BK_RUNTIME_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

// False when no driver could reach a GPU. The fingerprint changes when GPUs or drivers do.
bool bk_may_have_gpu(uint64_t *fingerprint);

#endif
