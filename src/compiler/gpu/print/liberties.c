// Operations on f32 for GLSL and WGSL.
#include "compiler/gpu/print/printer.h"

// Their compilers may assume that there is no NaN...
static const char *const patterns[BK_OP_COUNT] = {
    [BK_OP_MIN] = "least($0, $1)",
    [BK_OP_MAX] = "greatest($0, $1)",
    [BK_OP_FMA] = "fma($0, $1, $2)",
};

// ... and without `precise` they may treat floats as real numbers, of which only one is zero. Each
// result is then made opaque.
static const char *const imprecise_patterns[BK_OP_COUNT] = {
    [BK_OP_SUB] = "$0 - OPAQUE($1)",
    [BK_OP_NEG] = "FROM_BITS(BITS($0) ^ 0x80000000u)",
    [BK_OP_DIV] = "divide($0, OPAQUE($1))",
    [BK_OP_FLOOR] = "signed_as(floor($0), $0)",
    [BK_OP_CEIL] = "signed_as(ceil($0), $0)",
    [BK_OP_TRUNC] = "signed_as(trunc($0), $0)",
    [BK_OP_NEAREST] = "signed_as(NEAREST($0), $0)",
    [BK_OP_EQ] = "BOTH($0 == $1, !EITHER($N0, $N1))",
    [BK_OP_NE] = "EITHER($0 != $1, EITHER($N0, $N1))",
    [BK_OP_LT] = "BOTH($0 < $1, !EITHER($N0, $N1))",
    [BK_OP_LE] = "BOTH($0 <= $1, !EITHER($N0, $N1))",
    [BK_OP_FMA] = "$0 * $1 + $2",
};

const char *bk_guarded_pattern(const bk_printer *p, bk_op op, bool same_operands) {
  if (same_operands && op == BK_OP_NE) return "$N0";
  if (same_operands && (op == BK_OP_EQ || op == BK_OP_LE)) return "!$N0";
  return p->imprecise && imprecise_patterns[op] ? imprecise_patterns[op] : patterns[op];
}
