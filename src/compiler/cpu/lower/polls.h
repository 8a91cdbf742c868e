// Which loops look, at each iteration, whether their launch has been interrupted.
#ifndef BK_COMPILER_CPU_LOWER_POLLS_H
#define BK_COMPILER_CPU_LOWER_POLLS_H

#include "compiler/build/program.h"

// Whether the loop could run for more than a few milliseconds without reaching another that polls.
bool bk_loop_polls(const bk_program *program, bk_value loop);

#endif
