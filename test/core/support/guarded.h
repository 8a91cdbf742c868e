// Memory that touches an unmapped page, so that one byte too far ends the test.
#ifndef BK_TEST_GUARDED_H
#define BK_TEST_GUARDED_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  unsigned char *data;
  size_t bytes;
  unsigned char *mapping;
  size_t mapped;
} test_guarded;

// The data ends at a guard page, or else starts at one. The rest of its pages holds a pattern.
test_guarded test_guarded_alloc(size_t bytes, bool guard_end);

// False when the pattern was overwritten.
bool test_guarded_free(test_guarded *block);

#endif
