#include "backends/cpu/host.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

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
#ifdef __APPLE__
  if (!sysctlbyname("machdep.cpu.brand_string", name, &size, NULL, 0)) return;
#endif
  (void)snprintf(name, size, "ARM64 processor");
}

#endif

// The numbers at the start of a file; 0 for what is missing, or is a word such as "max".
static void read_numbers(const char *folder, const char *name, double numbers[2]) {
  char text[512];
  numbers[0] = numbers[1] = 0;
  if (snprintf(text, sizeof text, "/sys/fs/cgroup%s/%s", folder, name) >= (int)sizeof text) return;
  FILE *file = fopen(text, "re");
  if (!file) return;
  char *rest = fgets(text, sizeof text, file);
  for (int i = 0; rest && i < 2; i++) numbers[i] = strtod(rest, &rest);
  (void)fclose(file);
}

// The tightest setting among the process's cgroup and those above it, or `limit` if that is less.
// A setting of two numbers is their ratio.
static double cgroup_limit(const char *name, double limit) {
  char line[384] = "";
  FILE *file = fopen("/proc/self/cgroup", "re");
  bool found = false;
  while (file && !found && fgets(line, sizeof line, file)) found = !strncmp(line, "0::", 3);
  if (file) (void)fclose(file);
  char *folder = line + 3;
  folder[found ? strcspn(folder, "\n") : 0] = '\0';
  for (char *cut = folder + strlen(folder); cut; cut = strrchr(folder, '/')) {
    *cut = '\0';
    double numbers[2];
    read_numbers(folder, name, numbers);
    double setting = numbers[1] > 0 ? numbers[0] / numbers[1] : numbers[0];
    if (setting > 0 && setting < limit) limit = setting;
  }
  return limit;
}

int bk_host_threads(void) {
  double threads = (double)sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
  cpu_set_t allowed;
  if (!sched_getaffinity(0, sizeof allowed, &allowed)) threads = CPU_COUNT(&allowed);
#endif
  double quota[2];
  double period[2];
  read_numbers("/cpu", "cpu.cfs_quota_us", quota);
  read_numbers("/cpu", "cpu.cfs_period_us", period);
  if (quota[0] > 0 && quota[0] < threads * period[0]) threads = quota[0] / period[0];
  return (int)bk_max((int64_t)(cgroup_limit("cpu.max", threads) + 0.5), 1);
}

uint64_t bk_host_memory(void) {
  double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  double older[2];
  read_numbers("/memory", "memory.limit_in_bytes", older);
  if (older[0] > 0 && older[0] < bytes) bytes = older[0];
  return (uint64_t)cgroup_limit("memory.max", bytes);
}
