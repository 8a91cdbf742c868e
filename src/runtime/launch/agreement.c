#include "runtime/launch/agreement.h"

#include <float.h>
#include <math.h>
#include <string.h>

// Several times what reordering does to the worst of a million sums of a thousand terms.
static const double SINGLE_LEEWAY = 0x1p-15, DOUBLE_LEEWAY = 0x1p-40;
// Of whole results, the share that may be the next number, by falling the other side of an edge.
static const double EDGE_SHARE = 0.01;

double bk_leeway_of(const bk_ir *ir) {
  double leeway = 0;
  for (const bk_instr *instr = ir->instrs; instr < ir->instrs + ir->count; instr++) {
    if (instr->op != BK_OP_FMA && instr->op != BK_OP_CARRIED) continue;
    if (instr->type == BK_F32) return SINGLE_LEEWAY;
    if (instr->type == BK_F64) leeway = DOUBLE_LEEWAY;
  }
  return leeway;
}

static double from_half(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
  if (exponent == 31) size = fraction ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
}

static double value_at(const void *data, size_t at, bk_element element) {
  switch (element) {
    case BK_ELEMENT_F32: return ((const float *)data)[at];
    case BK_ELEMENT_F64: return ((const double *)data)[at];
    case BK_ELEMENT_F16: return from_half(((const uint16_t *)data)[at]);
    case BK_ELEMENT_I32: return ((const int32_t *)data)[at];
    case BK_ELEMENT_I16: return ((const int16_t *)data)[at];
    case BK_ELEMENT_U16: return ((const uint16_t *)data)[at];
    case BK_ELEMENT_I8: return ((const int8_t *)data)[at];
    default: return ((const uint8_t *)data)[at];
  }
}

// A small result may be the difference of large ones. The mean is geometric, so that a few huge
// values excuse nothing.
static double typical_size(const void *data, size_t count, bk_element element) {
  double exponents = 0, counted = 0;
  for (size_t at = 0; at < count; at++) {
    double value = value_at(data, at, element);
    if (!isnormal(value)) continue;
    exponents += ilogb(value) + 0.5;
    counted++;
  }
  return counted ? exp2(exponents / counted) : 0;
}

// What is allowed beyond the leeway: a last bit, and the subnormals that a GPU may flush.
static double last_place(double value, bk_element element) {
  if (element == BK_ELEMENT_F16) return fmax(fabs(value) * 0x1p-10, 0x1p-24);
  if (element == BK_ELEMENT_F32) return fmax(fabs(value) * FLT_EPSILON, FLT_MIN);
  return fmax(fabs(value) * DBL_EPSILON, DBL_MIN);
}

static bool is_blank(const char *data, size_t count, bk_element element) {
  size_t size = bk_element_size(element);
  return count > 1 ? !memcmp(data, data + size, (count - 1) * size) : !value_at(data, 0, element);
}

bk_agreement bk_compare_results(const void *actual, const void *expected, size_t count,
                                bk_element element, double leeway) {
  bk_agreement result = {.is_blank = is_blank(expected, count, element)};
  if (!memcmp(actual, expected, count * bk_element_size(element))) return result;
  bool is_whole = bk_element_type(element) == BK_I32;
  double typical = leeway && !is_whole ? typical_size(expected, count, element) : 0;
  double edges = leeway ? ceil(EDGE_SHARE * (double)count) : 0;
  for (size_t at = 0; at < count; at++) {
    double a = value_at(actual, at, element), e = value_at(expected, at, element);
    if (a == e || (isnan(a) && isnan(e))) continue;
    double apart = fabs(a - e);
    bool is_near = is_whole ? apart == 1 && --edges >= 0
                            : apart <= leeway * (fabs(e) + typical) + last_place(e, element);
    if (!is_near || !isfinite(e)) return (bk_agreement){true, at, a, e, result.is_blank};
  }
  return result;
}
