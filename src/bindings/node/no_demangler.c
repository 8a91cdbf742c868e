// A prebuilt binary carries its own libc++, whose demangler would be a fifth of the file. All that
// it does is spell out the type of an uncaught exception, so this takes its place at link time.
#include "breakeven.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*)
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status) {
  (void)name, (void)buffer, (void)length;
  if (status) *status = -2;  // "not a mangled name", which is then printed as it is
  return NULL;
}
