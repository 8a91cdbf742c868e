// The faults that mutants.js plants: a file, a piece of it and its replacement.

export const SIMD_MUTANTS = {
  x64: [
    'src/compiler/cpu/x64/opcodes.h',
    'VPMAXSD = X64_66_0F38 | 0x3d',
    'VPMAXSD = X64_66_0F38 | 0x3f',
  ],
  arm64: ['src/compiler/cpu/arm64/opcodes.h', 'A64_SMAX 0x4ea06400', 'A64_SMAX 0x6ea06400'],
};

/** Each touches only its own backend. */
export const MUTANTS = {
  // An arithmetic shift becomes a logical one.
  js: ['lib/engines/js/operations.js', "shr: infix('>>')", 'shr: (a, b) => `(${a} >>> ${b} | 0)`'],
  // A signed maximum becomes an unsigned one.
  simd: SIMD_MUTANTS[process.arch],
  // A maximum of floats becomes a minimum.
  opencl: ['src/compiler/gpu/print/expression.c', '"$0 > $1 || isnan($0)', '"$0 < $1 || isnan($0)'],
  gl: ['src/compiler/gpu/print/liberties.c', '"greatest($0, $1)"', '"least($0, $1)"'],
};
