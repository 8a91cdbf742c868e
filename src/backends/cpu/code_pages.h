// Memory for generated code, which is never writable and executable at once.
#ifndef BK_BACKENDS_CPU_CODE_PAGES_H
#define BK_BACKENDS_CPU_CODE_PAGES_H

#include <stddef.h>

#include "base/error.h"

// An executable copy of `bytes`, on a page boundary.
void *bk_map_code(const void *bytes, size_t size, bk_error *error);
void bk_unmap_code(void *code, size_t size);

#endif
