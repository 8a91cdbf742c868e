// Each *_test.c is a program: its main RUNs tests and returns test_summary().
#ifndef BK_TEST_HARNESS_H
#define BK_TEST_HARNESS_H

#include <stdbool.h>
#include <stdint.h>

// A failed check is reported and fails its test, which carries on. Each gives whether it held.
#define CHECK(condition) test_check((condition), #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected) \
  test_check_equal((int64_t)(actual), (int64_t)(expected), #actual, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) test_check_contains((text), (part), __FILE__, __LINE__)

// Like CHECK, but leaves the test when it fails.
#define REQUIRE(condition)                               \
  do {                                                   \
    if (!(condition)) {                                  \
      test_check(false, #condition, __FILE__, __LINE__); \
      return;                                            \
    }                                                    \
  } while (0)

// With TEST_ONLY in the environment, runs only tests whose name contains it.
#define RUN(test) test_run(#test, test)

bool test_check(bool holds, const char *what, const char *file, int line);
bool test_check_equal(int64_t actual, int64_t expected, const char *what, const char *file,
                      int line);
bool test_check_contains(const char *text, const char *part, const char *file, int line);
void test_run(const char *name, void (*test)(void));

// Counts the current test as skipped, unless BREAKEVEN_REQUIRE_BACKENDS=1 makes that a failure.
void test_skip(const char *why);

// Prints "N passed, N failed", then any skipped, and gives the exit status.
int test_summary(void);

// The number in an environment variable, or `fallback`.
int64_t test_setting(const char *name, int64_t fallback);

// Gives `pointer`, or ends the program when it is NULL: for what a test cannot go on without.
void *test_need(void *pointer) __attribute__((returns_nonnull));

#endif
