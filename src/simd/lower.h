// Chooses machine operations for a vectorised program.
#ifndef BK_SIMD_LOWER_H
#define BK_SIMD_LOWER_H

#include "simd/frame.h"
#include "simd/vectorise.h"
#include "simd/virtual.h"

typedef struct {
  bk_virtual_code *code;
  size_t array_bytes;  // before the frame
  bool reads_rims;
} bk_lowered;

bk_lowered bk_lower(bk_vectorised vectorised, const bk_target *target,
                    const bk_frame_layout *layout);

#endif
