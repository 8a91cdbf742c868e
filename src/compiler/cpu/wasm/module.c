#include "compiler/cpu/wasm/module.h"

#include <stdio.h>
#include <string.h>

#include "compiler/cpu/frame.h"
#include "compiler/cpu/wasm/wasm.h"

enum { TYPES = 1, IMPORTS = 2, FUNCTIONS = 3, EXPORTS = 7, CODE = 10 };
enum { KIND_FUNCTION = 0, KIND_MEMORY = 2, HAS_MAXIMUM = 1, IS_SHARED = 2 };
enum { MAGIC = 0x6d736100, VERSION = 1, MORE_BYTES = 0x80 };

void wasm_put_unsigned(bk_assembler *as, uint32_t number) {
  for (; number >= MORE_BYTES; number >>= 7) bk_put(as, number | MORE_BYTES);
  bk_put(as, number);
}

void wasm_put_signed(bk_assembler *as, int32_t number) {
  for (; number < -64 || number > 63; number >>= 7) bk_put(as, (uint32_t)number | MORE_BYTES);
  bk_put(as, (uint32_t)number % MORE_BYTES);
}

void wasm_put_sized(bk_assembler *as, bk_bytes bytes) {
  wasm_put_unsigned(as, bytes.count);
  for (uint32_t i = 0; i < bytes.count; i++) bk_put(as, bytes.items[i]);
}

static void put_name(bk_assembler *as, const char *name) {
  wasm_put_sized(as, (bk_bytes){.items = (uint8_t *)name, .count = (uint32_t)strlen(name)});
}

static void put_section(bk_assembler *module, uint32_t id, uint32_t count, bk_bytes entries) {
  bk_assembler section = {.arena = module->arena};
  wasm_put_unsigned(&section, count);
  for (uint32_t i = 0; i < entries.count; i++) bk_put(&section, entries.items[i]);
  bk_put(module, id);
  wasm_put_sized(module, section.bytes);
}

static void put_memory_import(bk_assembler *module, bool is_shared) {
  bk_assembler import = {.arena = module->arena};
  put_name(&import, "env");
  put_name(&import, "memory");
  bk_put(&import, KIND_MEMORY);
  bk_put(&import, HAS_MAXIMUM | (is_shared ? IS_SHARED : 0));
  wasm_put_unsigned(&import, 0);
  wasm_put_unsigned(&import, BK_WASM_MOST_PAGES);
  put_section(module, IMPORTS, 1, import.bytes);
}

// A routine starts with its size.
static uint32_t end_of_routine(bk_bytes code, uint32_t at) {
  uint32_t size = 0;
  for (int shift = 0;; shift += 7) {
    uint32_t byte = code.items[at++];
    size |= byte % MORE_BYTES << shift;
    if (byte < MORE_BYTES) return at + size;
  }
}

bk_bytes bk_wasm_module(bk_arena *arena, bk_bytes code, bool shares_memory) {
  bk_assembler module = {.arena = arena};
  bk_assembler types = module;
  bk_assembler exports = module;
  bk_assembler bodies = module;
  uint32_t count = 0;
  for (uint32_t at = 0; at < code.count; count++) {
    at = bk_next_routine(at);
    char name[16];
    (void)snprintf(name, sizeof name, "%u", at);
    put_name(&exports, name);
    bk_put(&exports, KIND_FUNCTION);
    wasm_put_unsigned(&exports, count);
    bk_put(&types, 0);
    for (uint32_t end = end_of_routine(code, at); at < end; at++) bk_put(&bodies, code.items[at]);
  }
  uint8_t signature[] = {WASM_TYPE_FUNCTION, 1, WASM_TYPE_I32, 0};
  bk_put_word(&module, MAGIC);
  bk_put_word(&module, VERSION);
  put_section(&module, TYPES, 1, (bk_bytes){.items = signature, .count = sizeof signature});
  put_memory_import(&module, shares_memory);
  put_section(&module, FUNCTIONS, count, types.bytes);
  put_section(&module, EXPORTS, count, exports.bytes);
  put_section(&module, CODE, count, bodies.bytes);
  return module.bytes;
}
