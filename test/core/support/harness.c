#include "harness.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int passed, failed, skipped;
static bool current_skipped;
static atomic_bool current_failed;

bool test_check(bool holds, const char *what, const char *file, int line) {
  if (holds) return true;
  printf("%s:%d: failed: %s\n", file, line, what);
  current_failed = true;
  return false;
}

bool test_check_equal(int64_t actual, int64_t expected, const char *what, const char *file,
                      int line) {
  if (test_check(actual == expected, what, file, line)) return true;
  printf("  is %lld, not %lld\n", (long long)actual, (long long)expected);
  return false;
}

bool test_check_contains(const char *text, const char *part, const char *file, int line) {
  if (test_check(text && strstr(text, part), part, file, line)) return true;
  printf("  is not in: %s\n", text ? text : "(null)");
  return false;
}

void test_run(const char *name, void (*test)(void)) {
  const char *only = getenv("TEST_ONLY");
  if (only && !strstr(name, only)) return;
  current_failed = current_skipped = false;
  test();
  printf("%s %s%s\n", current_failed ? "not ok" : "ok", name, current_skipped ? " # skipped" : "");
  (void)fflush(stdout);
  if (current_failed) {
    failed++;
  } else if (current_skipped) {
    skipped++;
  } else {
    passed++;
  }
}

void test_skip(const char *why) {
  printf("# %s\n", why);
  current_skipped = true;
  if (test_setting("BREAKEVEN_REQUIRE_BACKENDS", 0)) current_failed = true;
}

int test_summary(void) {
  printf("%d passed, %d failed", passed, failed);
  if (skipped) printf(", %d skipped", skipped);
  printf("\n");
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int64_t test_setting(const char *name, int64_t fallback) {
  const char *text = getenv(name);
  return text && *text ? strtoll(text, NULL, 0) : fallback;
}

void *test_need(void *pointer) {
  if (pointer) return pointer;
  printf("the test could not get what it needs to go on\n");
  (void)fflush(stdout);
  abort();
}

// The drivers and their compilers never free what they set up.
const char *__lsan_default_suppressions(void) {  // NOLINT(*-reserved-identifier,cert-dcl*)
  return "leak:libpocl\nleak:libLLVM\nleak:libclang\nleak:libOpenCL\nleak:libEGL\nleak:_dri.so\n"
         "leak:libgallium\nleak:libstdc++\nleak:libhwloc\n";
}

const char *__lsan_default_options(void) {  // NOLINT(*-reserved-identifier,cert-dcl*)
  return "print_suppressions=0";
}
