#include "runtime/machine.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "breakeven.h"
#include "runtime/hash.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

double bk_monotonic_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool read_line(const char *path, char *line, int size) {
  FILE *file = fopen(path, "r");
  if (!file) return false;
  bool read = fgets(line, size, file) != NULL;
  fclose(file);
  if (read) line[strcspn(line, "\n")] = '\0';
  return read;
}

static uint64_t lower_to_limit_in(const char *path, uint64_t bytes) {
  char line[32];
  uint64_t limit = read_line(path, line, sizeof line) ? strtoull(line, NULL, 10) : 0;
  return limit && limit < bytes ? limit : bytes;
}

uint64_t bk_usable_memory(void) {
  uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  char group[256];
  if (read_line("/proc/self/cgroup", group, sizeof group) && !strncmp(group, "0::", 3)) {
    char path[sizeof group + 32];
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group + 3);
    bytes = lower_to_limit_in(path, bytes);
  }
  bytes = lower_to_limit_in("/sys/fs/cgroup/memory.max", bytes);
  return lower_to_limit_in("/sys/fs/cgroup/memory/memory.limit_in_bytes", bytes);
}

int bk_usable_processors(void) {
#ifdef __linux__
  cpu_set_t set;
  if (!sched_getaffinity(0, sizeof set, &set)) return CPU_COUNT(&set);
#endif
  return (int)sysconf(_SC_NPROCESSORS_ONLN);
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
