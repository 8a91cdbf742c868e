// What each value of a program depends on.
#ifndef BK_COMPILER_ANALYSIS_DEPEND_H
#define BK_COMPILER_ANALYSIS_DEPEND_H

#include "compiler/build/program.h"

// Bits 0 to 2 stand for the axes, and this one for a `lane` that the program itself reads.
enum { BK_ALL_AXES = 7, BK_ON_LANE = 8 };
typedef uint8_t bk_axes;

// One entry for each instruction. An `if` or `loop` has the axes along which its course can differ.
// A carried value has those of its data alone, since jammed threads that have left a loop go on
// computing, unheeded, until the last has. What such a loop gives also depends on which threads
// entered it, and so on the `ragged` axes, along which some are idle from the start.
const bk_axes *bk_dependence(const bk_program *program, bk_axes ragged);

// Whether each value can be worked out from ids, iterations and inputs alone.
const bool *bk_closed_forms(const bk_program *program);

#endif
