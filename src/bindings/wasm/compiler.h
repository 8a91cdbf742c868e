// What the compiler's exports share. Each hands over its results one by one, while they last.
#ifndef BK_BINDINGS_WASM_COMPILER_H
#define BK_BINDINGS_WASM_COMPILER_H

#include "bindings/wasm/binding.h"
#include "compiler/ir/ir.h"

IMPORT("give") void give(const void *bytes, size_t count);

// These abandon the instance if they fail.
void *bk_wasm_need(void *block);
bk_ir *bk_wasm_decode(const uint32_t *words, size_t count, bool for_shaders);
// An unknown fact is NaN. The result borrows `row`.
bk_facts bk_wasm_facts(const bk_ir *ir, const double *known, int64_t row[BK_MAX_FACTS]);

#endif
