// A file holds a header, the whole key and the data.
#include "runtime/cache/disk_cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/os.h"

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

static bool is_entry_for(const char *file, size_t size, const void *key, size_t key_size) {
  file_header header;
  if (size < sizeof header + key_size) return false;
  memcpy(&header, file, sizeof header);
  const char *data = file + sizeof header + key_size;
  return header.magic == MAGIC && header.key_size == key_size &&
         header.data_size == size - sizeof header - key_size &&
         !memcmp(file + sizeof header, key, key_size) &&
         bk_hash(BK_HASH_SEED, data, header.data_size) == header.checksum;
}

// A driver runs the binaries that it is given, so only the user's own files are trusted.
static void *load(const bk_binary_cache *binaries, const void *key, size_t key_size, size_t *size) {
  const bk_disk_cache *cache = (const bk_disk_cache *)binaries;
  if (!bk_disk_cache_enabled(cache)) return NULL;
  char path[FILE_PATH_SIZE];
  path_of(cache, key, key_size, path);
  size_t file_size = 0;
  char *file = bk_read_own_file(path, cache->max_bytes, MAX_AGE_SECONDS, &file_size);
  if (file && is_entry_for(file, file_size, key, key_size)) {
    *size = file_size - sizeof(file_header) - key_size;
    return memmove(file, file + file_size - *size, *size);
  }
  bk_free(file);
  return NULL;
}

typedef struct {
  const char *folder;
  size_t files;
  uint64_t bytes;
  double oldest_age;
  char oldest[FILE_PATH_SIZE];
} usage;

// Files that are not entries are neither counted nor touched.
static void count_entry(void *user, const bk_file_entry *file) {
  usage *used = user;
  if (strncmp(file->name, PREFIX, strlen(PREFIX)) != 0) return;
  used->files++;
  used->bytes += file->bytes;
  if (used->oldest[0] && file->age <= used->oldest_age) return;
  used->oldest_age = file->age;
  snprintf(used->oldest, sizeof used->oldest, "%s/%s", used->folder, file->name);
}

static void make_room(const bk_disk_cache *cache, uint64_t bytes) {
  for (;;) {
    usage used = {cache->folder, .files = 1, .bytes = bytes};
    bk_list_files(cache->folder, count_entry, &used);
    bool fits = used.files <= cache->max_files && used.bytes <= cache->max_bytes;
    if (fits || !bk_remove_file(used.oldest)) return;
  }
}

static void store(const bk_binary_cache *binaries, const void *key, size_t key_size,
                  const void *data, size_t size) {
  const bk_disk_cache *cache = (const bk_disk_cache *)binaries;
  uint64_t bytes = sizeof(file_header) + key_size + size;
  if (!bk_disk_cache_enabled(cache) || bytes > cache->max_bytes / 4) return;
  bk_make_folder(cache->folder);
  make_room(cache, bytes);
  char path[FILE_PATH_SIZE];
  path_of(cache, key, key_size, path);
  file_header header = {MAGIC, key_size, size, bk_hash(BK_HASH_SEED, data, size)};
  const bk_file_part parts[] = {{&header, sizeof header}, {key, key_size}, {data, size}};
  bk_replace_file(path, parts, sizeof parts / sizeof *parts);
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
