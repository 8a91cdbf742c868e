// Rewrites what vector units lack, integer division above all, in terms of what they have.
#ifndef BK_SIMD_EXPAND_H
#define BK_SIMD_EXPAND_H

#include "simd/machine.h"

const bk_program *bk_expanded(const bk_program *program, const bk_target *target);

#endif
