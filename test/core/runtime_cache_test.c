// The disk cache: whatever happens to its files, a load gives the stored bytes or nothing.
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/cache/disk_cache.h"
#include "support/world.h"

enum { RECORD = 64 };

static char *folder;
static bk_disk_cache cache;

static void begin(void) {
  folder = world_make_folder();
  bk_disk_cache_init(&cache, folder);
}

static void put(const char *key, char filler) {
  char record[RECORD];
  memset(record, filler, sizeof record);
  bk_disk_cache_put(&cache, key, record, sizeof record);
}

// The byte that the record is filled with: 0 for a miss, and -1 if it is a mixture.
static int get(const char *key) {
  char record[RECORD];
  if (!bk_disk_cache_get(&cache, key, record, sizeof record)) return 0;
  return memcmp(record, record + 1, sizeof record - 1) ? -1 : record[0];
}

// Gives how many files there are, and opens one of them.
static int list_files(int *file) {
  DIR *entries = test_need(opendir(folder));
  int count = 0;
  for (struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
    if (entry->d_name[0] == '.') continue;
    if (count++ == 0 && file) *file = openat(dirfd(entries), entry->d_name, O_RDWR);
  }
  closedir(entries);
  return count;
}

static void a_record_comes_back_under_its_key_alone(void) {
  begin();
  put("one", 'a');
  put("two", 'b');
  put("one", 'c');
  CHECK(get("one") == 'c' && get("two") == 'b' && get("three") == 0);
  CHECK(!bk_disk_cache_get(&cache, "one", (char[RECORD + 1]){0}, RECORD + 1));
  CHECK_EQUAL(list_files(NULL), 2);
  world_remove_folder(folder);
}

static void any_damage_is_a_miss(void) {
  begin();
  put("key", 'a');
  int file = -1;
  list_files(&file);
  off_t size = lseek(file, 0, SEEK_END);
  CHECK(size > RECORD);
  for (off_t at = 0; at < size; at++) {
    char byte = 0;
    CHECK(pread(file, &byte, 1, at) == 1 && pwrite(file, &(char){(char)~byte}, 1, at) == 1);
    CHECK_EQUAL(get("key"), 0);
    CHECK(pwrite(file, &byte, 1, at) == 1 && get("key") == 'a');
  }
  CHECK(!futimens(file, (struct timespec[]){{1, 0}, {1, 0}}) && get("key") == 0);
  while (size-- > 0) CHECK(!ftruncate(file, size) && get("key") == 0);
  close(file);
  put("key", 'b');
  CHECK_EQUAL(get("key"), 'b');
  world_remove_folder(folder);
}

static void it_is_bounded_and_leaves_other_files_alone(void) {
  for (int by_bytes = 0; by_bytes < 2; by_bytes++) {
    begin();
    char other[BK_PATH_SIZE];
    snprintf(other, sizeof other, "%s/notes", folder);
    close(creat(other, 0600));
    if (by_bytes) cache.max_bytes = 500;
    if (!by_bytes) cache.max_files = 5;
    for (char key[] = "a"; key[0] <= 'z'; key[0]++) {
      put(key, key[0]);
      CHECK_EQUAL(get(key), key[0]);
    }
    CHECK_EQUAL(list_files(NULL), 6);
    CHECK(!access(other, F_OK));
    world_remove_folder(folder);
  }
}

static void a_folder_that_cannot_be_made_costs_nothing(void) {
  const char *const folders[] = {"/dev/null/cache", "", NULL};
  for (int i = 0; i < 3; i++) {
    bk_disk_cache_init(&cache, folders[i]);
    put("key", 'a');
    CHECK_EQUAL(get("key"), 0);
  }
}

static atomic_int mixtures, hits;

static void *put_and_get(void *filler) {
  for (int i = 0; i < 200; i++) {
    put("key", *(char *)filler);
    int found = get("key");
    mixtures += found < 0;
    hits += found > 0;
  }
  return NULL;
}

static void writers_never_show_half_a_record(void) {
  begin();
  char fillers[] = "abc";
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) REQUIRE(!pthread_create(&threads[i], NULL, put_and_get, fillers + i));
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  CHECK(mixtures == 0 && hits == 600);
  CHECK_EQUAL(list_files(NULL), 1);
  world_remove_folder(folder);
}

int main(void) {
  RUN(a_record_comes_back_under_its_key_alone);
  RUN(any_damage_is_a_miss);
  RUN(it_is_bounded_and_leaves_other_files_alone);
  RUN(a_folder_that_cannot_be_made_costs_nothing);
  RUN(writers_never_show_half_a_record);
  return test_summary();
}
