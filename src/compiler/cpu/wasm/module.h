// Wraps a kernel's routines in a WebAssembly module.
#ifndef BK_COMPILER_CPU_WASM_MODULE_H
#define BK_COMPILER_CPU_WASM_MODULE_H

#include "compiler/cpu/machine.h"

enum {
  // No buffer or frame may lie below this address. That lets an instruction hold a constant up to
  // this size, though the rest of its address lies before the buffer.
  BK_WASM_LOWEST_ADDRESS = 1 << 20,
  BK_WASM_MOST_PAGES = 1 << 16,
};

// `code` is what bk_compile_for_cpu gave. The module imports `env.memory`, and exports each routine
// under its offset in `code`, in decimal.
bk_bytes bk_wasm_module(bk_arena *arena, bk_bytes code, bool shares_memory);

#endif
