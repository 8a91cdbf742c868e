// Finds stores that together fill one record for each thread, such as a vector or a pixel, so that
// they can be written as whole vectors.
#ifndef BK_COMPILER_CPU_VECTORISE_RECORDS_H
#define BK_COMPILER_CPU_VECTORISE_RECORDS_H

#include "compiler/analysis/stride.h"

typedef struct {
  uint8_t size;  // 0 for an instruction that is part of no record
  uint8_t field;
} bk_record_field;

// One entry for each instruction. A record's stores come in the order of its fields, with no other
// effect or control flow between them.
const bk_record_field *bk_find_records(const bk_program *program, const bk_stride *strides);

#endif
