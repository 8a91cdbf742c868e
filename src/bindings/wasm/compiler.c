// Compiles one program at a time to WebAssembly.
#include "bindings/wasm/compiler.h"

#include <math.h>

#include "backends/cpu/code.h"
#include "base/alloc.h"
#include "compiler/analysis/roles.h"
#include "compiler/cpu/wasm/module.h"
#include "compiler/ir/decode.h"
#include "compiler/pipeline.h"

IMPORT("fail") _Noreturn void fail(bk_status status, const char *message);

enum { RELAXED = 1, SHARED = 2, PLAIN = 4 };

void bk_abandon(const bk_error *error) { fail(error->status, error->message); }

void *bk_wasm_need(void *block) {
  bk_error error = {0};
  if (!block && !bk_fail_memory(&error)) bk_abandon(&error);
  return block;
}

EXPORT("allocate") void *allocate(size_t bytes) { return bk_wasm_need(bk_alloc(bytes, 1)); }
EXPORT("release") void release(void *block) { bk_free(block); }

bk_ir *bk_wasm_decode(const uint32_t *words, size_t count, bool for_shaders) {
  bk_error error = {0};
  bk_ir *ir = (for_shaders ? bk_ir_decode_for_shaders : bk_ir_decode)(words, count, &error);
  if (!ir) bk_abandon(&error);
  return ir;
}

static uint32_t fact_count(const bk_ir *ir) {
  return 3 + bk_ir_bound_buffers(ir) + ir->param_count;
}

bk_facts bk_wasm_facts(const bk_ir *ir, const double *known, int64_t row[BK_MAX_FACTS]) {
  for (uint32_t i = 0; i < fact_count(ir); i++)
    row[i] = isnan(known[i]) ? BK_UNKNOWN : (int64_t)known[i];
  return bk_facts_in_row(row, bk_ir_bound_buffers(ir));
}

// Gives a byte for each fact: whether it shapes an index or a loop.
EXPORT("findShapes") void find_shapes(const uint32_t *words, size_t count) {
  bk_ir *ir = bk_wasm_decode(words, count, true);
  uint8_t *roles = bk_wasm_need(bk_fact_roles(ir));
  for (uint32_t i = 0; i < fact_count(ir); i++) roles[i] &= BK_ROLE_SHAPE;
  give(roles, fact_count(ir));
  bk_free(roles);
  bk_ir_free(ir);
}

typedef struct {
  bk_source source;
  int flags;
} request;

static void generate(bk_arena *arena, void *context) {
  const request *r = context;
  const bk_target *target = r->flags & RELAXED ? &bk_relaxed_wasm_target : &bk_wasm_target;
  bk_simd_code *code = BK_NEW(arena, bk_simd_code, 1);
  bk_bytes routines = bk_compile_for_cpu(arena, &r->source, target, &code->generated);
  bk_complete_simd_code(code, r->source.ir, target);
  bk_bytes module = bk_wasm_module(arena, routines, r->flags & SHARED);
  give(code, sizeof *code);
  give(module.items, module.count);
}

// Gives a bk_simd_code for the launcher, and then the kernel's module.
EXPORT("compile")
void compile(const uint32_t *words, size_t count, const double *known, int flags) {
  bk_ir *ir = bk_wasm_decode(words, count, false);
  int64_t row[BK_MAX_FACTS];
  bk_facts facts = bk_wasm_facts(ir, known, row);
  bk_error error = {0};
  bk_arena_run(generate, &(request){{ir, &facts, .plain = flags & PLAIN}, flags}, &error);
  bk_ir_free(ir);
}
