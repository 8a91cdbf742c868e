#include "runtime/machine.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "breakeven.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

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
