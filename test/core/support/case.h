// A program with everything that one launch of it needs.
#ifndef BK_TEST_CASE_H
#define BK_TEST_CASE_H

#include "backends/backend.h"
#include "random.h"

typedef enum {
  TEST_FLOATS_WHOLE,  // small whole numbers, on which fusing and reordering change nothing
  TEST_FLOATS_GPU,    // any but subnormals; the sign of zero is not compared
  TEST_FLOATS_IEEE,   // any
} test_floats;

// No whole-valued datum is larger than this.
enum { TEST_WHOLE_LIMIT = 9 };

typedef struct {
  bk_ir *ir;
  uint64_t seed;
  test_floats floats;
  int32_t size[3];
  int32_t lengths[BK_MAX_BUFFERS];
  void *data[BK_MAX_BUFFERS];  // what each bound buffer holds before the launch
  bk_scalar params[BK_MAX_PARAMS];
} test_case;

// A case for a program in the text form, with `lengths` for its bound buffers. Buffers and
// parameters hold random whole numbers, which the caller may overwrite.
test_case *test_case_parse(const char *text, const int32_t size[3], const int32_t *lengths);

// Allocates `data` for `lengths` and fills it from `seed`, with edge values unless `floats` is
// whole.
void test_case_fill(test_case *c);

void test_case_free(test_case *c);

// An edge value or an ordinary one.
int32_t test_any_integer(test_random *random);
double test_any_float(test_random *random, bk_type type, test_floats floats);

#endif
