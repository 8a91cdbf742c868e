#include "backends/cpu/host.h"

#include <stdio.h>
#include <string.h>

#include "base/os.h"

#ifdef __x86_64__
#include <cpuid.h>

const bk_target *bk_host_target(bk_error *why) {
  const unsigned basic = bit_FMA | bit_OSXSAVE | bit_AVX | bit_F16C;
  const unsigned extended = bit_AVX2 | bit_BMI2;
  const unsigned saved_by_system = 6;  // XMM and YMM
  unsigned r[4] = {0};
  if (__get_cpuid(1, &r[0], &r[1], &r[2], &r[3]) && (r[2] & basic) == basic &&
      __get_cpuid_count(7, 0, &r[0], &r[1], &r[2], &r[3]) && (r[1] & extended) == extended) {
    __asm__("xgetbv" : "=a"(r[0]), "=d"(r[3]) : "c"(0));
    if ((r[0] & saved_by_system) == saved_by_system) return &bk_avx2_target;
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

const bk_target *bk_host_target(bk_error *why) {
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
