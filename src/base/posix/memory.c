#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __APPLE__
#include <libkern/OSCacheControl.h>
#endif

static void *refused(bk_error *error) {
  bk_fail(error, errno == ENOMEM ? BK_ERROR_MEMORY : BK_ERROR_UNAVAILABLE,
          "this process was refused executable memory (error %d)", errno);
  return NULL;
}

#if defined(__APPLE__) && defined(__aarch64__)

// Here each thread sees such pages as either writable or executable.
void *bk_map_code(const void *bytes, size_t size, bk_error *error) {
  void *code =
      mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0);
  if (code == MAP_FAILED) return refused(error);
  pthread_jit_write_protect_np(0);
  memcpy(code, bytes, size);
  pthread_jit_write_protect_np(1);
  sys_icache_invalidate(code, size);
  return code;
}

#else

void *bk_map_code(const void *bytes, size_t size, bk_error *error) {
  char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (code == MAP_FAILED) return refused(error);
  memcpy(code, bytes, size);
  if (mprotect(code, size, PROT_READ | PROT_EXEC)) {
    refused(error);
    bk_unmap_code(code, size);
    return NULL;
  }
  __builtin___clear_cache(code, code + size);
  return code;
}

#endif

void bk_unmap_code(void *code, size_t size) { (void)munmap(code, size); }

// Other C libraries give large blocks back as they are freed.
void bk_release_free_memory(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

// glibc keeps freed memory up to twice the largest block that it has unmapped, and 32 MiB is the
// largest that counts. Unlike mallopt, this leaves a process's own settings in force. The next
// blocks then come from the heap's end, and later ones inherit their advice. None is touched.
void bk_advise_reuse(void) {
#ifdef __GLIBC__
  enum { LARGEST = (32 << 20) - (128 << 10), KEPT = 28 << 20 };
  void *volatile mapped = malloc(LARGEST);
  free(mapped);
  void *kept[] = {malloc(KEPT), malloc(KEPT)};
  for (int i = 0; i < 2; i++) {
    if (kept[i]) bk_advise_large(kept[i], KEPT);
    free(kept[i]);
  }
#endif
}

void bk_advise_large(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes < (size_t)2 << 20) return;
  // Rounded outwards, so that neighbouring blocks merge into one region that huge pages can cover.
  size_t before = (uintptr_t)memory % (uintptr_t)sysconf(_SC_PAGESIZE);
  madvise((char *)memory - before, before + bytes, MADV_HUGEPAGE);
#else
  (void)memory;
  (void)bytes;
#endif
}

void bk_call_code(const void *code, uint32_t offset, void *frame) {
  void (*routine)(void *) = NULL;
  const uint8_t *entry = (const uint8_t *)code + offset;
  memcpy((void *)&routine, (const void *)&entry, sizeof routine);
  routine(frame);
}
