#include "backends/cpu/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"

#ifdef __x86_64__
#include <cpuid.h>

static const bk_target *best_target(bk_error *why) {
  const unsigned basic = bit_FMA | bit_OSXSAVE | bit_AVX | bit_F16C;
  const unsigned avx2 = bit_AVX2 | bit_BMI2;
  const unsigned avx512 = avx2 | bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
  // The registers that the system saves: XMM and YMM; then the masks and both parts of ZMM.
  enum { AVX2_STATE = 0x06, AVX512_STATE = 0xe6 };
  unsigned r[4] = {0};
  if (__get_cpuid(1, &r[0], &r[1], &r[2], &r[3]) && (r[2] & basic) == basic &&
      __get_cpuid_count(7, 0, &r[0], &r[1], &r[2], &r[3])) {
    __asm__("xgetbv" : "=a"(r[0]), "=d"(r[3]) : "c"(0));
    if ((r[1] & avx512) == avx512 && (r[0] & AVX512_STATE) == AVX512_STATE)
      return &bk_avx512_target;
    if ((r[1] & avx2) == avx2 && (r[0] & AVX2_STATE) == AVX2_STATE) return &bk_avx2_target;
  }
  bk_fail(why, BK_ERROR_UNAVAILABLE, "this processor lacks AVX2, FMA, F16C or BMI2");
  return NULL;
}

void bk_host_name(char *name, size_t size) {
  unsigned words[13] = {0};
  for (unsigned part = 0; part < 3; part++) {
    unsigned *r = words + (size_t)4 * part;
    __get_cpuid(0x80000002 + part, &r[0], &r[1], &r[2], &r[3]);
  }
  const char *brand = (const char *)words + strspn((const char *)words, " ");
  size_t length = strlen(brand);
  while (length && brand[length - 1] == ' ') length--;
  (void)snprintf(name, size, "%.*s", length ? (int)length : 6, length ? brand : "x86-64");
}

#else

static const bk_target *best_target(bk_error *why) {
#ifdef __aarch64__
  (void)why;
  return &bk_neon_target;
#else
  bk_fail(why, BK_ERROR_UNAVAILABLE, "this processor has neither AVX2 nor NEON");
  return NULL;
#endif
}

void bk_host_name(char *name, size_t size) {
  if (!bk_host_processor_name(name, size)) (void)snprintf(name, size, "ARM64 processor");
}

#endif

const bk_target *bk_host_target(bk_error *why) {
  const bk_target *best = best_target(why);
  const char *name =
      getenv("BREAKEVEN_ISA");  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  if (!name || !*name) return best;
  const bk_target *named = !strcmp(name, "avx2")     ? &bk_avx2_target
                           : !strcmp(name, "avx512") ? &bk_avx512_target
                                                     : NULL;
  if (named && (named == best || best == &bk_avx512_target)) return named;
  if (named) {
    bk_fail(why, BK_ERROR_UNAVAILABLE, "BREAKEVEN_ISA asks for %s, which this processor lacks",
            named->name);
  } else {
    bk_fail(why, BK_ERROR_UNAVAILABLE, "BREAKEVEN_ISA must be avx2 or avx512, not \"%.40s\"", name);
  }
  return NULL;
}
