// The IR's reference meaning: one thread at a time, one instruction at a time.
#ifndef BK_TEST_INTERPRETER_H
#define BK_TEST_INTERPRETER_H

#include "backends/backend.h"

typedef struct {
  bk_fault first;       // all zeros when no `fail` was reached
  bk_fault sought;      // set by the caller
  bool reached_sought;  // whether some thread reached that very fault
} test_faults;

// Runs a valid program, of public opcodes and `fma`, on the `host` pointers of the launch's views.
// Ignores `launch->fault`; `faults` may be NULL.
void test_interpret(const bk_ir *ir, const bk_launch *launch, test_faults *faults);

// Elements as doubles, which hold all of them exactly. Writing rounds or wraps as `store` does.
double test_element_read(bk_element element, const void *data, size_t index);
void test_element_write(bk_element element, void *data, size_t index, double value);

#endif
