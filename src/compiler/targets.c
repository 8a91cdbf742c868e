#include "compiler/targets.h"

#include <string.h>

// The GPUs' figures are about what the driver of a large card, with 132 units, states.
const bk_named_target bk_targets[] = {
    {"avx2", .cpu = &bk_avx2_target},
    {"avx512", .cpu = &bk_avx512_target},
    {"neon", .cpu = &bk_neon_target},
    {"wasm", .cpu = &bk_wasm_target},
    {"opencl",
     .shader = {BK_DIALECT_OPENCL, .has_f64 = true, .rounds_division = true, .max_bindings = 64,
                .max_words = 128, .max_depth = 240},
     .limits = {1024, {1024, 1024, 64}, 49152, 132, 64, .has_vectors = true}},
    {"glsl",
     .shader = {BK_DIALECT_GLSL, BK_PRECISE_CORE, .max_bindings = 16, .max_words = 256,
                .max_depth = 200, .max_local = 2048},
     .limits = {1024, {1024, 1024, 64}, 32768, 132, 64, .has_vectors = false}},
    {"wgsl",
     .shader = {BK_DIALECT_WGSL, .max_bindings = 8, .max_words = BK_MAX_WORDS, .max_depth = 60,
                .max_local = BK_WGSL_LOCAL_WORDS},
     .limits = {256, {256, 256, 64}, 16384, 64, 64, .has_vectors = false}},
    {0},
};

const bk_named_target *bk_find_target(const char *name) {
  for (const bk_named_target *target = bk_targets; target->name; target++) {
    if (!strcmp(target->name, name)) return target;
  }
  return NULL;
}
