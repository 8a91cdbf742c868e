#include <string.h>
#include <windows.h>

#include "base/os.h"

void *bk_map_code(const void *bytes, size_t size, bk_error *error) {
  void *code = VirtualAlloc(NULL, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
  if (!code) {
    bk_fail_memory(error);
    return NULL;
  }
  memcpy(code, bytes, size);
  DWORD before = 0;
  if (!VirtualProtect(code, size, PAGE_EXECUTE_READ, &before)) {
    bk_fail(error, BK_ERROR_UNAVAILABLE, "this process was refused executable memory (error %lu)",
            GetLastError());
    bk_unmap_code(code, size);
    return NULL;
  }
  FlushInstructionCache(GetCurrentProcess(), code, size);
  return code;
}

void bk_unmap_code(void *code, size_t size) {
  (void)size;
  VirtualFree(code, 0, MEM_RELEASE);
}

// The encoder knows one calling convention, so the compiler adapts to it here.
void bk_call_code(const void *code, uint32_t offset, void *frame) {
  void(__attribute__((sysv_abi)) * routine)(void *) = NULL;
  const uint8_t *entry = (const uint8_t *)code + offset;
  memcpy((void *)&routine, (const void *)&entry, sizeof routine);
  routine(frame);
}

// The heap takes no advice, and large pages need a privilege.
void bk_release_free_memory(void) {}
void bk_advise_reuse(void) {}

void bk_advise_large(void *memory, size_t bytes) {
  (void)memory;
  (void)bytes;
}
