// The macros that several dialects share.
#include "compiler/gpu/print/printer.h"

// RETRY puts `changed`, which is made from `expected`, in place of a word that still is that.
const char bk_c_spellings[] =
    "#define SELECT(test, yes, no) ((test) ? (yes) : (no))\n"
    "#define BOTH(a, b) ((a) && (b))\n"
    "#define EITHER(a, b) ((a) || (b))\n"
    "#define PEEK(place) place\n"
    "#define FAIL(place, code, next, detail) if (EXCHANGE_IF(place, 0u, code) == 0u) next = "
    "detail;\n"
    "#define RETRY(place, changed) { uint expected, seen = place; do { expected = seen; "
    "seen = EXCHANGE_IF(place, expected, changed); } while (seen != expected); }\n";

const char bk_glsl_spellings[] =
    "precision highp float;\n"
    "precision highp int;\n"
    "#define INT(x) int(x)\n"
    "#define UINT(x) uint(x)\n"
    "#define FLOAT(x) float(x)\n"
    "#define BITS(x) floatBitsToUint(x)\n"
    "#define FROM_BITS(x) uintBitsToFloat(x)\n"
    "#define ABS(x) abs(x)\n"
    "#define INVERSE_SQRT(x) inversesqrt(x)\n"
    "#define NEAREST(x) roundEven(x)\n"
    "#define PAIR uvec2\n"
    "#define MAKE_PAIR(low, high) uvec2(low, high)\n"
    "#define DOUBLE PAIR\n"
    "#define MAKE_DOUBLE(low, high) MAKE_PAIR(low, high)\n";
