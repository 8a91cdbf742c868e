#include "guarded.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATTERN = 0xa5 };

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

test_guarded test_guarded_alloc(size_t bytes, bool guard_end) {
  size_t page = page_size(), usable = (bytes + page - 1) / page * page;
  test_guarded block = {.bytes = bytes, .mapped = usable + 2 * page};
  block.mapping = mmap(NULL, block.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block.mapping == MAP_FAILED) abort();
  if (usable && mprotect(block.mapping + page, usable, PROT_READ | PROT_WRITE)) abort();
  memset(block.mapping + page, PATTERN, usable);
  block.data = block.mapping + page + (guard_end ? usable - bytes : 0);
  return block;
}

bool test_guarded_free(test_guarded *block) {
  bool intact = true;
  size_t page = page_size();
  for (unsigned char *at = block->mapping + page; at < block->data; at++) intact &= *at == PATTERN;
  for (unsigned char *at = block->data + block->bytes; at < block->mapping + block->mapped - page;
       at++) {
    intact &= *at == PATTERN;
  }
  munmap(block->mapping, block->mapped);
  return intact;
}
