// Machine operations, each with the instructions that it should become.
#ifndef BK_TEST_ENCODINGS_H
#define BK_TEST_ENCODINGS_H

#include "compiler/cpu/machine.h"

typedef struct {
  bk_machine_instr instr;
  const char *avx2, *neon;  // NULL where the allocator would never ask for it
} test_encoding;

extern const test_encoding test_encodings[];
extern const size_t test_encoding_count;

typedef struct {
  bk_machine_instr instr;
  const char *sixteen_lanes, *eight_lanes;  // likewise
} test_avx512_encoding;

extern const test_avx512_encoding test_avx512_encodings[];
extern const size_t test_avx512_encoding_count;

#endif
