// Paths come as UTF-8, with either kind of slash.
#include <windows.h>
// It needs the header above.
#include <aclapi.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/os.h"

enum { LONGEST_PATH = 4096 };

// An empty path, which names nothing, stands for one that is too long.
static wchar_t *widen(const char *path, wchar_t wide[LONGEST_PATH]) {
  if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, LONGEST_PATH)) wide[0] = L'\0';
  return wide;
}

#define WIDE(path) widen(path, (wchar_t[LONGEST_PATH]){0})

static uint64_t joined(DWORD high, DWORD low) { return (uint64_t)high << 32 | low; }

static double age_of(FILETIME written) {
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  uint64_t ticks = joined(now.dwHighDateTime, now.dwLowDateTime) -
                   joined(written.dwHighDateTime, written.dwLowDateTime);
  return (double)(int64_t)ticks * 1e-7;
}

// What an elevated process makes belongs to the administrators, and not to its user.
static bool is_own(HANDLE file) {
  PSID owner = NULL;
  PSECURITY_DESCRIPTOR descriptor = NULL;
  if (GetSecurityInfo(file, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, NULL, NULL, NULL,
                      &descriptor)) {
    return false;
  }
  HANDLE token = NULL;
  bool matches = false;
  if (owner && OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) {
    for (int i = 0; i < 2 && !matches; i++) {
      PSID information[32];  // both kinds start with a pointer to the identifier
      DWORD size = 0;
      matches = GetTokenInformation(token, i ? TokenOwner : TokenUser, information,
                                    sizeof information, &size) &&
                EqualSid(owner, information[0]);
    }
    CloseHandle(token);
  }
  LocalFree(descriptor);
  return matches;
}

void *bk_read_own_file(const char *path, uint64_t max_bytes, double max_age, size_t *size) {
  HANDLE file = CreateFileW(WIDE(path), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                            OPEN_EXISTING, 0, NULL);
  if (file == INVALID_HANDLE_VALUE) return NULL;
  BY_HANDLE_FILE_INFORMATION status;
  bool is_usable = GetFileType(file) == FILE_TYPE_DISK &&
                   GetFileInformationByHandle(file, &status) && !status.nFileSizeHigh &&
                   status.nFileSizeLow <= max_bytes && age_of(status.ftLastWriteTime) < max_age &&
                   is_own(file);
  *size = is_usable ? status.nFileSizeLow : 0;
  char *data = is_usable ? bk_alloc(*size, 1) : NULL;
  DWORD count = 0;
  bool is_read = data && ReadFile(file, data, (DWORD)*size, &count, NULL) && count == *size;
  CloseHandle(file);
  if (is_read) return data;
  bk_free(data);
  return NULL;
}

void bk_replace_file(const char *path, const bk_file_part *parts, size_t count) {
  char temporary[LONGEST_PATH];
  if (snprintf(temporary, sizeof temporary, "%s.%lx", path, GetCurrentThreadId()) >= LONGEST_PATH)
    return;
  HANDLE file = CreateFileW(WIDE(temporary), GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL);
  if (file == INVALID_HANDLE_VALUE) return;
  bool written = true;
  for (size_t i = 0; i < count && written; i++) {
    DWORD done = 0;
    written =
        WriteFile(file, parts[i].data, (DWORD)parts[i].size, &done, NULL) && done == parts[i].size;
  }
  if (!CloseHandle(file) || !written ||
      !MoveFileExW(WIDE(temporary), WIDE(path), MOVEFILE_REPLACE_EXISTING)) {
    bk_remove_file(temporary);
  }
}

bool bk_remove_file(const char *path) { return DeleteFileW(WIDE(path)); }

// A folder takes its rights from the one above, and a profile's are its user's alone.
void bk_make_folder(const char *path) {
  wchar_t *wide = WIDE(path);
  for (wchar_t *slash = wcspbrk(wide, L"/\\"); slash; slash = wcspbrk(slash + 1, L"/\\")) {
    *slash = L'\0';
    CreateDirectoryW(wide, NULL);
    *slash = L'\\';
  }
  CreateDirectoryW(wide, NULL);
}

void bk_list_files(const char *folder, void (*visit)(void *user, const bk_file_entry *),
                   void *user) {
  char text[LONGEST_PATH];
  if (snprintf(text, sizeof text, "%s/*", folder) >= LONGEST_PATH) return;
  WIN32_FIND_DATAW entry;
  HANDLE listing = FindFirstFileW(WIDE(text), &entry);
  if (listing == INVALID_HANDLE_VALUE) return;
  do {
    if (entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ||
        !WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, text, sizeof text, NULL, NULL)) {
      continue;
    }
    visit(user, &(bk_file_entry){text, joined(entry.nFileSizeHigh, entry.nFileSizeLow),
                                 age_of(entry.ftLastWriteTime)});
  } while (FindNextFileW(listing, &entry));
  FindClose(listing);
}
