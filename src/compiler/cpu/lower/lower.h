// Chooses machine operations for a vectorised program.
#ifndef BK_COMPILER_CPU_LOWER_LOWER_H
#define BK_COMPILER_CPU_LOWER_LOWER_H

#include "compiler/cpu/frame.h"
#include "compiler/cpu/lower/virtual.h"
#include "compiler/cpu/vectorise/vectorise.h"

typedef struct {
  bk_virtual_code *code;
  size_t array_bytes;  // before the frame
  bool reads_pads, polls;
} bk_lowered;

bk_lowered bk_lower(bk_vectorised vectorised, const bk_target *target,
                    const bk_frame_layout *layout);

#endif
