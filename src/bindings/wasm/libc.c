// The few large parts of the C library that the compiler uses would be a tenth of its download.
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "bindings/wasm/binding.h"

// Only estimates use these, so their last bits do not matter.
IMPORT("pow") double host_pow(double base, double exponent);
IMPORT("log2") double host_log2(double x);

typedef struct {
  char *chars;
  size_t room, length;
} sink;

static void put(sink *out, char c) {
  if (++out->length < out->room) out->chars[out->length - 1] = c;
}

static void put_digits(sink *out, unsigned long long number, unsigned base) {
  if (number >= base) put_digits(out, number / base, base);
  put(out, "0123456789abcdef"[number % base]);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
double pow(double base, double exponent) { return host_pow(base, exponent); }
double exp2(double x) { return host_pow(2, x); }
double log2(double x) { return host_log2(x); }

// It knows %s, %*s, %d, %lld, %u, %zu, %x and %%, and traps on any other.
int vsnprintf(char *restrict chars, size_t room, const char *restrict format, va_list arguments) {
  sink out = {chars, room, 0};
  for (const char *at = format; *at; at++) {
    if (*at != '%' || *++at == '%') {
      put(&out, *at);
      continue;
    }
    int width = *at == '*' ? va_arg(arguments, int) : 0;
    size_t modifiers = strspn(at, "*lz");
    at += modifiers;
    if (*at == 's') {
      const char *text = va_arg(arguments, const char *);
      for (width -= (int)strlen(text); width > 0; width--) put(&out, ' ');
      while (*text) put(&out, *text++);
    } else if (*at == 'd') {
      long long number = modifiers == 2 ? va_arg(arguments, long long) : va_arg(arguments, int);
      if (number < 0) put(&out, '-');
      put_digits(&out, number < 0 ? -(unsigned long long)number : (unsigned long long)number, 10);
    } else if ((*at == 'u' || *at == 'x') && modifiers < 2) {
      put_digits(&out, va_arg(arguments, unsigned), *at == 'x' ? 16 : 10);
    } else {
      __builtin_trap();
    }
  }
  if (room) chars[out.length < room ? out.length : room - 1] = '\0';
  return (int)out.length;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
