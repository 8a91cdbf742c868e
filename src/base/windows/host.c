#include <stdio.h>
#include <windows.h>

#include "base/hash.h"
#include "base/os.h"

// The masks are empty for a process that spans several groups of 64 processors.
int bk_host_threads(void) {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  return allowed ? __builtin_popcountll(allowed)
                 : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

uint64_t bk_host_memory(void) {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return status.ullTotalPhys;
}

bool bk_host_processor_name(char *name, size_t size) {
  (void)size;
  name[0] = '\0';
  return false;
}

// Each display adapter that has ever been installed has a numbered key.
bool bk_may_have_gpu(uint64_t *fingerprint) {
  enum { MOST_ADAPTERS = 16 };
  static const char *const values[] = {"DriverDesc", "DriverVersion"};
  *fingerprint = BK_HASH_SEED;
  for (int i = 0; i < 2 * MOST_ADAPTERS; i++) {
    char key[96];
    char text[256];
    DWORD size = sizeof text;
    (void)snprintf(
        key, sizeof key,
        "SYSTEM\\CurrentControlSet\\Control\\Class\\{4d36e968-e325-11ce-bfc1-08002be10318}\\%04d",
        i / 2);
    if (RegGetValueA(HKEY_LOCAL_MACHINE, key, values[i % 2], RRF_RT_REG_SZ, NULL, text, &size))
      continue;
    *fingerprint = bk_hash(*fingerprint, text, size);
  }
  return true;
}
