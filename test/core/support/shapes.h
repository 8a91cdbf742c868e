// Kernels of the shapes that the optimiser transforms, at any size. Their data is small whole
// numbers, so that fusing and reordering change no result.
#ifndef BK_TEST_SHAPES_H
#define BK_TEST_SHAPES_H

#include "case.h"

typedef enum { TEST_PLAIN, TEST_LEFT_TRANSPOSED, TEST_RIGHT_TRANSPOSED, TEST_FLAT } test_layout;
test_case *test_product(int32_t width, int32_t height, int32_t depth, test_layout layout,
                        const char *type);

typedef enum { TEST_CLAMPED, TEST_GUARDED, TEST_WRAPPED, TEST_UNGUARDED } test_border;
test_case *test_stencil(int32_t width, int32_t height, int32_t radius, test_border border);

// For each row: its sum, and its least (or greatest) value with the first (or last) place of that.
test_case *test_row_search(int32_t rows, int32_t length, bool greatest, bool last);

// Reads and writes records of `size` elements, in reverse order of fields.
test_case *test_records(int32_t count, int32_t size, const char *element);

// Sorts a local array of `length` neighbours, and gives the middle one.
test_case *test_median(int32_t count, int32_t length);

#endif
