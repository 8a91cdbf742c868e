// Separates a stencil's interior from its border.
#ifndef BK_COMPILER_PASSES_INTERIOR_H
#define BK_COMPILER_PASSES_INTERIOR_H

#include "compiler/build/program.h"

// The program for the box of threads in which its clamps, wraps, guards and bounds checks against
// the launch's edges all come out one way, and so fold away. The result's `threads` are that box.
// Gives `program` itself when there is no such border. Axes below `first_axis` get none.
const bk_program *bk_interior(const bk_program *program, int first_axis);

#endif
