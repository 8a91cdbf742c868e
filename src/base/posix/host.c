#include <dirent.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os.h"

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))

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
  return (int)fmax(round(cgroup_limit("cpu.max", threads)), 1);
}

uint64_t bk_host_memory(void) {
  double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  double older[2];
  read_numbers("/memory", "memory.limit_in_bytes", older);
  if (older[0] > 0 && older[0] < bytes) bytes = older[0];
  return (uint64_t)cgroup_limit("memory.max", bytes);
}

bool bk_host_processor_name(char *name, size_t size) {
#ifdef __APPLE__
  return !sysctlbyname("machdep.cpu.brand_string", name, &size, NULL, 0);
#else
  (void)size;
  name[0] = '\0';
  return false;
#endif
}

// On Linux a driver reaches its GPU through a node in /dev whose name starts with one of these.
static bool has_gpu_node(uint64_t *fingerprint) {
  static const char *const prefixes[] = {"dri", "nvidia", "nvhost", "nvgpu",   "mali", "kfd",
                                         "dxg", "kgsl",   "pvr",    "galcore", "vcio", "accel"};
  DIR *folder = opendir("/dev");
  if (!folder) return true;
  bool found = false;
  for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
    for (size_t i = 0; i < COUNT(prefixes); i++) {
      if (strncmp(entry->d_name, prefixes[i], strlen(prefixes[i])) != 0) continue;
      *fingerprint += bk_hash(BK_HASH_SEED, entry->d_name, strlen(entry->d_name));
      found = true;
    }
  }
  closedir(folder);
  return found;
}

bool bk_may_have_gpu(uint64_t *fingerprint) {
  // The first two name drivers outright, which may reach a device in some way of their own.
  static const char *const variables[] = {
      "OCL_ICD_VENDORS",      "OCL_ICD_FILENAMES",     "LD_LIBRARY_PATH",
      "RUSTICL_ENABLE",       "CUDA_VISIBLE_DEVICES",  "__EGL_VENDOR_LIBRARY_FILENAMES",
      "ROCR_VISIBLE_DEVICES", "LIBGL_ALWAYS_SOFTWARE", "__EGL_VENDOR_LIBRARY_DIRS"};
  // Installing a driver touches one of the first three; a restart or new rights, the others.
  static const char *const paths[] = {"/etc/OpenCL/vendors", "/usr/share/glvnd/egl_vendor.d",
                                      "/etc/ld.so.cache", "/dev/dri/renderD128", "/dev/nvidiactl"};
  *fingerprint = BK_HASH_SEED;
  bool possible = has_gpu_node(fingerprint) || getenv(variables[0]) || getenv(variables[1]);
  for (size_t i = 0; i < COUNT(variables); i++) {
    const char *value = getenv(variables[i]);
    *fingerprint = bk_hash(*fingerprint, value ? value : "", value ? strlen(value) + 1 : 1);
  }
  for (size_t i = 0; i < COUNT(paths); i++) {
    struct stat status;
    int64_t marks[] = {stat(paths[i], &status) ? 0 : status.st_ctime, access(paths[i], R_OK)};
    *fingerprint = bk_hash(*fingerprint, marks, sizeof marks);
  }
#ifndef __linux__
  possible = true;
#endif
  return possible;
}
