// A file holds a header, the whole key and the data. It is written under another name and then
// renamed, so that other processes see all of it or none.
#include "runtime/cache/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"

#define PREFIX "entry-"
#define MAGIC UINT64_C(0x3145484341434b42)  // "BKCACHE1"

enum {
  FILE_PATH_SIZE = BK_PATH_SIZE + 64,
  MAX_AGE_SECONDS = 30 * 24 * 3600,  // so that nothing measured on a bad day stays for good
};

typedef struct {
  uint64_t magic, key_size, data_size, checksum;
} file_header;

static void path_of(const bk_disk_cache *cache, const void *key, size_t key_size,
                    char path[FILE_PATH_SIZE]) {
  snprintf(path, FILE_PATH_SIZE, "%s/" PREFIX "%016" PRIx64, cache->folder,
           bk_hash(BK_HASH_SEED, key, key_size));
}

static bool read_all(int file, void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = read(file, (char *)data + done, size - done);
    if (count <= 0) return false;
    done += (size_t)count;
  }
  return true;
}

static bool write_all(int file, const void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = write(file, (const char *)data + done, size - done);
    if (count <= 0) return false;
    done += (size_t)count;
  }
  return true;
}

// A driver runs the binaries that it is given, so only the user's own files are trusted.
static bool is_usable(const bk_disk_cache *cache, const struct stat *status) {
  return S_ISREG(status->st_mode) && status->st_uid == geteuid() &&
         (uint64_t)status->st_size <= cache->max_bytes &&
         time(NULL) - status->st_mtime < MAX_AGE_SECONDS;
}

static void *read_entry(const bk_disk_cache *cache, int file, const void *key, size_t key_size,
                        size_t *size) {
  struct stat status;
  file_header header;
  if (fstat(file, &status) || !is_usable(cache, &status)) return NULL;
  if (!read_all(file, &header, sizeof header)) return NULL;
  size_t rest = (size_t)status.st_size - sizeof header;
  if (header.magic != MAGIC || header.key_size != key_size || key_size > rest) return NULL;
  if (header.data_size != rest - key_size) return NULL;

  char *bytes = bk_alloc(rest, 1);
  if (bytes && read_all(file, bytes, rest) && !memcmp(bytes, key, key_size) &&
      bk_hash(BK_HASH_SEED, bytes + key_size, header.data_size) == header.checksum) {
    *size = header.data_size;
    return memmove(bytes, bytes + key_size, *size);
  }
  bk_free(bytes);
  return NULL;
}

static void *load(const bk_binary_cache *binaries, const void *key, size_t key_size, size_t *size) {
  const bk_disk_cache *cache = (const bk_disk_cache *)binaries;
  if (!bk_disk_cache_enabled(cache)) return NULL;
  char path[FILE_PATH_SIZE];
  path_of(cache, key, key_size, path);
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return NULL;
  void *data = read_entry(cache, file, key, key_size, size);
  close(file);
  return data;
}

static void make_folder(const char *folder) {
  char path[BK_PATH_SIZE];
  snprintf(path, sizeof path, "%s", folder);
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  mkdir(path, 0700);
}

// False once `bytes` more would fit. Files that are not entries are neither counted nor touched.
static bool remove_oldest(const bk_disk_cache *cache, DIR *folder, uint64_t bytes) {
  char oldest[sizeof((struct dirent *)0)->d_name] = "";
  time_t oldest_time = 0;
  size_t files = 1;
  rewinddir(folder);
  for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
    struct stat status;
    if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0) continue;
    if (fstatat(dirfd(folder), entry->d_name, &status, 0) || !S_ISREG(status.st_mode)) continue;
    files++;
    bytes += (uint64_t)status.st_size;
    if (oldest[0] && status.st_mtime >= oldest_time) continue;
    oldest_time = status.st_mtime;
    snprintf(oldest, sizeof oldest, "%s", entry->d_name);
  }
  bool fits = files <= cache->max_files && bytes <= cache->max_bytes;
  return !fits && !unlinkat(dirfd(folder), oldest, 0);
}

static void make_room(const bk_disk_cache *cache, uint64_t bytes) {
  DIR *folder = opendir(cache->folder);
  if (!folder) return;
  while (remove_oldest(cache, folder, bytes)) continue;
  closedir(folder);
}

static void store(const bk_binary_cache *binaries, const void *key, size_t key_size,
                  const void *data, size_t size) {
  const bk_disk_cache *cache = (const bk_disk_cache *)binaries;
  uint64_t bytes = sizeof(file_header) + key_size + size;
  if (!bk_disk_cache_enabled(cache) || bytes > cache->max_bytes / 4) return;
  make_folder(cache->folder);
  make_room(cache, bytes);

  char path[FILE_PATH_SIZE];
  char temporary[FILE_PATH_SIZE + 8];
  path_of(cache, key, key_size, path);
  snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0) return;
  file_header header = {MAGIC, key_size, size, bk_hash(BK_HASH_SEED, data, size)};
  bool written = write_all(file, &header, sizeof header) && write_all(file, key, key_size) &&
                 write_all(file, data, size);
  if (close(file) || !written || rename(temporary, path)) unlink(temporary);
}

void bk_disk_cache_init(bk_disk_cache *cache, const char *folder) {
  *cache = (bk_disk_cache){.binaries = {load, store}, .max_bytes = 64 << 20, .max_files = 512};
  if (folder && strlen(folder) < sizeof cache->folder) {
    snprintf(cache->folder, sizeof cache->folder, "%s", folder);
  }
}

bool bk_disk_cache_get(const bk_disk_cache *cache, const char *key, void *record, size_t size) {
  size_t found_size = 0;
  void *found = load(&cache->binaries, key, strlen(key), &found_size);
  bool fits = found && found_size == size;
  if (fits) memcpy(record, found, size);
  bk_free(found);
  return fits;
}

void bk_disk_cache_put(const bk_disk_cache *cache, const char *key, const void *record,
                       size_t size) {
  store(&cache->binaries, key, strlen(key), record, size);
}
