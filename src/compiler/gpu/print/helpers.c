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
    {"size_of(", "uint size_of(float x) { return BITS(x) & 0x7fffffffu; }\n"},

    // A compiler that assumes there is no NaN cannot remove a test of the bits.
    {"is_nan(", "bool is_nan(float x) { return size_of(x) > 0x7f800000u; }\n"},

    {"unless_nan(",
     "float unless_nan(float x, bool invalid) {\n"
     "  return FROM_BITS(SELECT(invalid, 0x7fc00000u, BITS(x)));\n"
     "}\n"},

    {"signed_as(",
     "float signed_as(float x, float model) {\n"
     "  return FROM_BITS(BITS(x) | (BITS(model) & 0x80000000u));\n"
     "}\n"},

    // The lesser of two floats is negative if either is, and the greater only if both are.
    {"least(",
     "float least(float a, float b) {\n"
     "  uint word = BITS(min(a, b)) | ((BITS(a) | BITS(b)) & 0x80000000u);\n"
     "  return FROM_BITS(SELECT(EITHER(is_nan(a), is_nan(b)), 0x7fc00000u, word));\n"
     "}\n"},

    {"greatest(",
     "float greatest(float a, float b) {\n"
     "  uint word = BITS(max(a, b)) & ((BITS(a) & BITS(b)) | 0x7fffffffu);\n"
     "  return FROM_BITS(SELECT(EITHER(is_nan(a), is_nan(b)), 0x7fc00000u, word));\n"
     "}\n"},

    {"magnitude(", "uint magnitude(uint x) { return SELECT(INT(x) < 0, 0u - x, x); }\n"},

    {"to_int(",
     "uint to_int(float x) {\n"
     "  return SELECT(size_of(x) < 0x4f000000u, UINT(INT(x)), 0x80000000u);\n"
     "}\n"},

    // A GPU's quotient is a few ulp off, and 0 for a huge divisor. So divide the significands: what
    // an estimate leaves over is small, and the low 32 bits of the products give it exactly.
    {"divide(",
     "float divide(float a, float b) {\n"
     "  uint ea = (BITS(a) >> 23) & 255u;\n"
     "  uint eb = (BITS(b) >> 23) & 255u;\n"
     "  uint ma = (BITS(a) & 0x7fffffu) | 0x800000u;\n"
     "  uint mb = (BITS(b) & 0x7fffffu) | 0x800000u;\n"
     "  uint less = UINT(ma < mb);\n"
     "  uint e = ea + 126u - eb - less;\n"
     "  if (max(max(ea - 1u, eb - 1u), e) >= 254u) {\n"
     "    PRECISE float scale = SELECT(ABS(b) > 1e30f, FROM_BITS(0x2f800000u), 1.0f);\n"
     "    PRECISE float extreme = OPAQUE(a * scale) / OPAQUE(b * scale);\n"
     "    return extreme;\n"
     "  }\n"
     "  uint top = ma << (23u + less);\n"
     "  float unit = 1.0f / FLOAT(mb);\n"
     "  uint q = UINT(FLOAT(ma << less) * unit * 8388608.0f);\n"
     "  q += UINT(INT(floor(FLOAT(INT(top - q * mb)) * unit)));\n"
     "  q += UINT(INT(2u * (top - q * mb)) > INT(mb));\n"
     "  return FROM_BITS(((BITS(a) ^ BITS(b)) & 0x80000000u) | ((e << 23) + q));\n"
     "}\n"},

    // Likewise, with one step of Newton's method.
    {"square_root(",
     "float square_root(float x) {\n"
     "  uint e = BITS(x) >> 23;\n"
     "  uint odd = ~e & 1u;\n"
     "  uint m = ((BITS(x) & 0x7fffffu) | 0x800000u) << odd;\n"
     "  uint q = UINT(sqrt(FLOAT(m) * 8388608.0f));\n"
     "  q += UINT(INT(floor(FLOAT(INT((m << 23) - q * q)) / FLOAT(2u * q))));\n"
     "  q += UINT(INT((m << 23) - q * q) > INT(q));\n"
     "  float root = SELECT(e == 0u, sqrt(x), FROM_BITS((((e + 125u - odd) >> 1) << 23) + q));\n"
     "  root = SELECT(EITHER(x == 0.0f, BITS(x) == 0x7f800000u), x, root);\n"
     "  return unless_nan(root, EITHER(x < 0.0f, is_nan(x)));\n"
     "}\n"},

    {"narrow(",
     "float narrow(PAIR d) {\n"
     "  uint size = d.y & 0x7fffffffu;\n"
     "  uint word = ((size - 0x38000000u) << 3) | (d.x >> 29);\n"
     "  word += ((d.x & 0x1fffffffu) + (word & 1u) + 0x0fffffffu) >> 29;\n"
     "  if (size < 0x38100000u) { word = 0u; }\n"
     "  if (size >= 0x47f00000u) { word = 0x7f800000u; }\n"
     "  if ((size | min(d.x, 1u)) > 0x7ff00000u) { word = 0x7fc00000u; }\n"
     "  return FROM_BITS(word | (d.y & 0x80000000u));\n"
     "}\n"},

    {"widen(",
     "PAIR widen(float x) {\n"
     "  uint size = size_of(x);\n"
     "  uint negative = BITS(x) & 0x80000000u;\n"
     "  if (size < 0x800000u) { return MAKE_PAIR(0u, negative); }\n"
     "  uint bias = SELECT(size >= 0x7f800000u, 0x70000000u, 0x38000000u);\n"
     "  return MAKE_PAIR(size << 29, ((size >> 3) + bias) | negative);\n"
     "}\n"},

    // Half a word converts exactly, so its exponent is the place of its top bit.
    {"widen_whole(",
     "PAIR widen_whole(uint size, uint negative) {\n"
     "  if (size == 0u) { return MAKE_PAIR(0u, 0u); }\n"
     "  uint low = SELECT(size > 0xffffu, 16u, 0u);\n"
     "  uint shift = 158u - low - (BITS(FLOAT(size >> low)) >> 23);\n"
     "  uint digits = size << shift;\n"
     "  return MAKE_PAIR(digits << 21, (((1053u - shift) << 20) + (digits >> 11)) | negative);\n"
     "}\n"},

    // The rest serve `driver_math`. A driver's functions are undefined just where JavaScript has
    // NaN, an infinity or a signed zero.
    // Below 2^-12 an odd function is its argument, and drivers lose all relative accuracy there.
    {"unless_tiny(",
     "float unless_tiny(float y, float x) {\n"
     "  return SELECT(size_of(x) < 0x39800000u, x, y);\n"
     "}\n"},

    // Drivers promise nothing beyond one turn. 6.28125 times a whole number below 2^16 is exact.
    {"within_turn(",
     "float within_turn(float x) {\n"
     "  float turns = NEAREST(x * 0.15915494f);\n"
     "  return clamp(OPAQUE(x - turns * 6.28125f) - turns * 0.0019353072f, -4.0f, 4.0f);\n"
     "}\n"},

    {"driver_sin(",
     "float driver_sin(float x) {\n"
     "  return unless_nan(unless_tiny(sin(within_turn(x)), x), size_of(x) >= 0x7f800000u);\n"
     "}\n"},

    {"driver_cos(",
     "float driver_cos(float x) {\n"
     "  float y = cos(within_turn(x));\n"
     "  return unless_nan(SELECT(size_of(x) < 0x39800000u, 1.0f, y), size_of(x) >= 0x7f800000u);\n"
     "}\n"},

    {"driver_tan(",
     "float driver_tan(float x) {\n"
     "  return unless_nan(unless_tiny(tan(within_turn(x)), x), size_of(x) >= 0x7f800000u);\n"
     "}\n"},

    {"driver_asin(",
     "float driver_asin(float x) {\n"
     "  return unless_nan(unless_tiny(asin(x), x), size_of(x) > 0x3f800000u);\n"
     "}\n"},

    {"driver_acos(",
     "float driver_acos(float x) {\n"
     "  float y = acos(x);\n"
     "  return unless_nan(SELECT(x == 1.0f, 0.0f, y), size_of(x) > 0x3f800000u);\n"
     "}\n"},

    {"driver_atan(",
     "float driver_atan(float x) {\n"
     "  return unless_nan(unless_tiny(atan(clamp(x, -1e9f, 1e9f)), x), is_nan(x));\n"
     "}\n"},

    {"driver_atan2(",
     "float driver_atan2(float y, float x) {\n"
     "  uint low = min(size_of(x), size_of(y));\n"
     "  uint high = max(size_of(x), size_of(y));\n"
     "  float ratio = FROM_BITS(low) / FROM_BITS(high);\n"
     "  ratio = SELECT(low == high, 1.0f, ratio);\n"
     "  ratio = SELECT(EITHER(low == 0u, BOTH(high == 0x7f800000u, low != high)), 0.0f, ratio);\n"
     "  float angle = unless_tiny(atan(ratio), ratio);\n"
     "  angle = SELECT(size_of(y) > size_of(x), 1.57079637f - angle, angle);\n"
     "  angle = SELECT(INT(BITS(x)) < 0, 3.14159274f - angle, angle);\n"
     "  return unless_nan(signed_as(angle, y), high > 0x7f800000u);\n"
     "}\n"},

    {"two_to(",
     "float two_to(float x) {\n"
     "  uint word = BITS(exp2(clamp(x, -150.0f, 128.0f)));\n"
     "  word = SELECT(x >= 128.0f, 0x7f800000u, word);\n"
     "  word = SELECT(x < -149.0f, 0u, word);\n"
     "  return FROM_BITS(SELECT(size_of(x) == 0u, 0x3f800000u, word));\n"
     "}\n"},

    {"driver_exp(",
     "float driver_exp(float x) { return unless_nan(two_to(x * 1.44269504f), is_nan(x)); }\n"},

    {"driver_log2(",
     "float driver_log2(float x) {\n"
     "  uint word = BITS(log2(x));\n"
     "  word = SELECT(x == 1.0f, 0u, word);\n"
     "  word = SELECT(BITS(x) == 0x7f800000u, 0x7f800000u, word);\n"
     "  word = SELECT(BITS(x) > 0x7f800000u, 0x7fc00000u, word);\n"
     "  return FROM_BITS(SELECT(size_of(x) < 0x800000u, 0xff800000u, word));\n"
     "}\n"},

    {"driver_pow(",
     "float driver_pow(float x, float y) {\n"
     "  bool is_whole = trunc(y) == y;\n"
     "  bool is_odd = BOTH(is_whole, trunc(y * 0.5f) != y * 0.5f);\n"
     "  float size = two_to(OPAQUE(y * driver_log2(ABS(x))));\n"
     "  bool has_no_root = BOTH(!is_whole, BITS(x) - 0x80000001u < 0x7f7fffffu);\n"
     "  bool has_no_limit = BOTH(size_of(x) == 0x3f800000u, size_of(y) == 0x7f800000u);\n"
     "  bool invalid = max(size_of(x), size_of(y)) > 0x7f800000u;\n"
     "  invalid = EITHER(invalid, EITHER(has_no_root, has_no_limit));\n"
     "  float power = unless_nan(signed_as(size, SELECT(is_odd, x, 0.0f)), invalid);\n"
     "  return SELECT(size_of(y) == 0u, 1.0f, power);\n"
     "}\n"},

    {"driver_divide(",
     "float driver_divide(float a, float b) {\n"
     "  float quotient = a / b;\n"
     "  float whole = signed_as(NEAREST(quotient), quotient);\n"
     "  return SELECT(BITS(whole * b) == BITS(a), whole, quotient);\n"
     "}\n"},

    {"driver_sqrt(",
     "float driver_sqrt(float x) {\n"
     "  float root = sqrt(x);\n"
     "  root = SELECT(EITHER(size_of(x) == 0u, BITS(x) == 0x7f800000u), x, root);\n"
     "  return unless_nan(root, BOTH(BITS(x) > 0x7f800000u, BITS(x) != 0x80000000u));\n"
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
