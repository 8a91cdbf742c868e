// Fuses multiplications into the additions that use them, unless the program is reproducible.
#ifndef BK_OPT_CONTRACT_H
#define BK_OPT_CONTRACT_H

#include "opt/program.h"

const bk_program *bk_contracted(const bk_program *program);

#endif
