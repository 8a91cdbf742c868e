// What both encoders need: a buffer that starts with the constant pool, and labels.
#ifndef BK_COMPILER_CPU_ASSEMBLER_H
#define BK_COMPILER_CPU_ASSEMBLER_H

#include "compiler/cpu/machine.h"

typedef struct {
  uint32_t at, label;
} bk_fixup;

typedef struct {
  bk_arena *arena;
  const bk_target *target;
  bk_bytes bytes;
  uint32_t *labels;
  BK_LIST(bk_fixup) fixups;
} bk_assembler;

static inline void bk_put(bk_assembler *as, uint32_t byte) {
  bk_bytes *bytes = &as->bytes;
  if (bytes->count == bytes->capacity) {
    bytes->items = bk_arena_grow(as->arena, bytes->items, bytes->count, &bytes->capacity, 1);
  }
  bytes->items[bytes->count++] = (uint8_t)byte;
}

static inline void bk_put_word(bk_assembler *as, uint32_t word) {
  for (int byte = 0; byte < 4; byte++) bk_put(as, word >> (8 * byte));
}

static inline void bk_or_into_word(bk_assembler *as, uint32_t at, uint32_t bits) {
  for (int byte = 0; byte < 4; byte++) as->bytes.items[at + byte] |= (uint8_t)(bits >> (8 * byte));
}

// The next word will refer to this label.
static inline void bk_refer_to(bk_assembler *as, int32_t label) {
  BK_PUSH(as->arena, as->fixups, (bk_fixup){as->bytes.count, (uint32_t)label});
}

static inline bk_assembler bk_start_assembling(bk_arena *arena, const bk_machine_code *code) {
  bk_assembler as = {arena, code->target, .labels = BK_NEW(arena, uint32_t, code->labels)};
  for (uint32_t i = 0; i < code->pool.count; i++) bk_put(&as, code->pool.items[i]);
  return as;
}

static inline int bk_element_shift(unsigned element) {
  return __builtin_ctz((unsigned)bk_element_size(element));
}

#endif
