#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os.h"

enum { LONGEST_PATH = 4096 };

static double age_of(const struct stat *status) { return difftime(time(NULL), status->st_mtime); }

static bool read_all(int file, char *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = read(file, data + done, size - done);
    if (count <= 0) return false;
    done += (size_t)count;
  }
  return true;
}

static bool write_all(int file, const char *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = write(file, data + done, size - done);
    if (count <= 0) return false;
    done += (size_t)count;
  }
  return true;
}

void *bk_read_own_file(const char *path, uint64_t max_bytes, double max_age, size_t *size) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return NULL;
  struct stat status;
  bool is_usable = !fstat(file, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
                   (uint64_t)status.st_size <= max_bytes && age_of(&status) < max_age;
  *size = is_usable ? (size_t)status.st_size : 0;
  char *data = is_usable ? bk_alloc(*size, 1) : NULL;
  bool is_read = data && read_all(file, data, *size);
  close(file);
  if (is_read) return data;
  bk_free(data);
  return NULL;
}

void bk_replace_file(const char *path, const bk_file_part *parts, size_t count) {
  char temporary[LONGEST_PATH];
  if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= LONGEST_PATH) return;
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0) return;
  bool written = true;
  for (size_t i = 0; i < count; i++)
    written = written && write_all(file, parts[i].data, parts[i].size);
  if (close(file) || !written || rename(temporary, path)) unlink(temporary);
}

bool bk_remove_file(const char *path) { return !unlink(path); }

void bk_make_folder(const char *path) {
  char above[LONGEST_PATH];
  snprintf(above, sizeof above, "%s", path);
  for (char *slash = strchr(above + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(above, 0700);
    *slash = '/';
  }
  mkdir(path, 0700);
}

void bk_list_files(const char *folder, void (*visit)(void *user, const bk_file_entry *),
                   void *user) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  for (struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
    struct stat status;
    if (fstatat(dirfd(listing), entry->d_name, &status, 0) || !S_ISREG(status.st_mode)) continue;
    visit(user, &(bk_file_entry){entry->d_name, (uint64_t)status.st_size, age_of(&status)});
  }
  closedir(listing);
}
