// Rewrites what vector units lack, integer division above all, in terms of what they have.
#ifndef BK_COMPILER_CPU_LOWER_EXPAND_H
#define BK_COMPILER_CPU_LOWER_EXPAND_H

#include "compiler/cpu/machine.h"

const bk_program *bk_expanded(const bk_program *program, const bk_target *target);

#endif
