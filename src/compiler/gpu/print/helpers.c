// Single operations that a dialect leaves undefined or inexact, or lacks for want of doubles.
// None has a loop, since a driver may count the iterations of all loops against one limit.
#include <string.h>

#include "compiler/gpu/print/printer.h"

typedef struct {
  const char *call;  // how a use of it starts
  const char *source;
} helper;

// Each comes after those that it calls.
static const helper helpers[] = {
    // A compiler that assumes there is no NaN cannot remove a test of the bits.
    {"is_nan(", "bool is_nan(float x) { return (BITS(x) & 0x7fffffffu) > 0x7f800000u; }\n"},

    // The lesser of two floats is negative if either is, and the greater only if both are.
    {"least(",
     "float least(float a, float b) {\n"
     "  uint sign = (BITS(a) | BITS(b)) & 0x80000000u;\n"
     "  return FROM_BITS(is_nan(a) || is_nan(b) ? 0x7fc00000u : BITS(min(a, b)) | sign);\n"
     "}\n"},

    {"greatest(",
     "float greatest(float a, float b) {\n"
     "  uint kept = (BITS(a) & BITS(b)) | 0x7fffffffu;\n"
     "  return FROM_BITS(is_nan(a) || is_nan(b) ? 0x7fc00000u : BITS(max(a, b)) & kept);\n"
     "}\n"},

    {"magnitude(", "uint magnitude(uint x) { return INT(x) < 0 ? 0u - x : x; }\n"},

    {"to_int(",
     "uint to_int(float x) {\n"
     "  return (BITS(x) & 0x7fffffffu) < 0x4f000000u ? UINT(INT(x)) : 0x80000000u;\n"
     "}\n"},

    // A GPU's quotient is a few ulp off, and 0 for a huge divisor. So divide the significands: what
    // an estimate leaves over is small, and the low 32 bits of the products give it exactly.
    {"divide(",
     "float divide(float a, float b) {\n"
     "  uint ea = BITS(a) >> 23 & 255u, eb = BITS(b) >> 23 & 255u;\n"
     "  uint ma = (BITS(a) & 0x7fffffu) | 0x800000u, mb = (BITS(b) & 0x7fffffu) | 0x800000u;\n"
     "  uint less = ma < mb ? 1u : 0u, e = ea + 126u - eb - less, top = ma << (23u + less);\n"
     "  if (max(max(ea - 1u, eb - 1u), e) >= 254u) {\n"
     "    PRECISE float scale = ABS(b) > 1e30f ? FROM_BITS(0x2f800000u) : 1.0f;\n"
     "    PRECISE float extreme = (a * scale) / (b * scale);\n"
     "    return extreme;\n"
     "  }\n"
     "  float inverse = 1.0f / FLOAT(mb);\n"
     "  uint q = UINT(FLOAT(ma << less) * inverse * 8388608.0f);\n"
     "  q += UINT(INT(floor(FLOAT(INT(top - q * mb)) * inverse)));\n"
     "  q += INT(2u * (top - q * mb)) > INT(mb) ? 1u : 0u;\n"
     "  return FROM_BITS(((BITS(a) ^ BITS(b)) & 0x80000000u) | ((e << 23) + q));\n"
     "}\n"},

    // Likewise, with one step of Newton's method.
    {"square_root(",
     "float square_root(float x) {\n"
     "  if (x < 0.0f || is_nan(x)) return FROM_BITS(0x7fc00000u);\n"
     "  uint e = BITS(x) >> 23, odd = ~e & 1u, m = ((BITS(x) & 0x7fffffu) | 0x800000u) << odd;\n"
     "  if (e - 1u >= 254u) return sqrt(x);\n"
     "  uint q = UINT(sqrt(FLOAT(m) * 8388608.0f));\n"
     "  q += UINT(INT(floor(FLOAT(INT((m << 23) - q * q)) / FLOAT(2u * q))));\n"
     "  q += INT((m << 23) - q * q) > INT(q) ? 1u : 0u;\n"
     "  return FROM_BITS((((e + 125u - odd) >> 1) << 23) + q);\n"
     "}\n"},

    {"narrow(",
     "float narrow(PAIR d) {\n"
     "  uint size = d.y & 0x7fffffffu, bits = (size - 0x38000000u) << 3 | d.x >> 29;\n"
     "  bits += ((d.x & 0x1fffffffu) + (bits & 1u) + 0x0fffffffu) >> 29;\n"
     "  if (size < 0x38100000u) bits = 0u;\n"
     "  if (size >= 0x47f00000u) bits = 0x7f800000u;\n"
     "  if ((size | min(d.x, 1u)) > 0x7ff00000u) bits = 0x7fc00000u;\n"
     "  return FROM_BITS(bits | (d.y & 0x80000000u));\n"
     "}\n"},

    {"widen(",
     "PAIR widen(float x) {\n"
     "  uint size = BITS(x) & 0x7fffffffu, negative = BITS(x) & 0x80000000u;\n"
     "  if (size < 0x800000u) return MAKE_PAIR(0u, negative);\n"
     "  uint bias = size >= 0x7f800000u ? 0x70000000u : 0x38000000u;\n"
     "  return MAKE_PAIR(size << 29, ((size >> 3) + bias) | negative);\n"
     "}\n"},

    {"widen_whole(",
     "PAIR widen_whole(uint size, uint negative) {\n"
     "  if (size == 0u) return MAKE_PAIR(0u, 0u);\n"
     "  uint shift = LEADING_ZEROS(size), bits = size << shift;\n"
     "  return MAKE_PAIR(bits << 21, (((1053u - shift) << 20) + (bits >> 11)) | negative);\n"
     "}\n"},
};

enum { HELPER_COUNT = sizeof helpers / sizeof *helpers };

void bk_print_helpers(const bk_printer *p, const char *body) {
  bool needed[HELPER_COUNT] = {false};
  for (int i = HELPER_COUNT - 1; i >= 0; i--) {
    needed[i] = strstr(body, helpers[i].call);
    for (int caller = i + 1; caller < HELPER_COUNT; caller++) {
      if (needed[caller] && strstr(helpers[caller].source, helpers[i].call)) needed[i] = true;
    }
  }
  for (int i = 0; i < HELPER_COUNT; i++) {
    if (needed[i]) bk_text_add(p->out, helpers[i].source);
  }
}
