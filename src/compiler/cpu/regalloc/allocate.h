// Register allocation, in one pass over structured code. When registers run out, the value that is
// needed latest gives way. A value that is ever read back from the frame is stored once, where it
// is defined, so giving up a register costs nothing on the spot.
#ifndef BK_COMPILER_CPU_REGALLOC_ALLOCATE_H
#define BK_COMPILER_CPU_REGALLOC_ALLOCATE_H

#include "compiler/cpu/lower/virtual.h"

// Spills take the frame from `*frame_bytes` on, which grows by what they need.
bk_machine_code bk_allocate_registers(const bk_virtual_code *code, int32_t *frame_bytes);

#endif
