// The vector instructions of x86-64, by their mnemonics. Each is one integer: its last opcode byte,
// and the fields of its prefix. Where AVX-512 renamed an instruction, it keeps its AVX2 name here.
#ifndef BK_COMPILER_CPU_X64_OPCODES_H
#define BK_COMPILER_CPU_X64_OPCODES_H

enum {
  X64_66 = 1 << 8,
  X64_F3 = 2 << 8,
  X64_F2 = 3 << 8,
  X64_0F = 1 << 10,
  X64_0F38 = 2 << 10,
  X64_0F3A = 3 << 10,
  X64_W = 1 << 12,       // also REX.W, on an ordinary opcode
  X64_EVEX_W = 1 << 13,  // set under EVEX alone, which marks 64-bit lanes with it
  X64_EVEX = 1 << 14,    // has no VEX form
  X64_BYTE = 1 << 15,    // an ordinary opcode's register is read as a byte

  // The length of the vectors. Each is twice the one before.
  X64_XMM = 0 << 16,
  X64_YMM = 1 << 16,
  X64_ZMM = 2 << 16,

  // How much a memory operand holds, if not a whole vector. EVEX counts short displacements in
  // that.
  X64_HALF = 1 << 18,
  X64_QUARTER = 2 << 18,
  X64_M8 = 4 << 18,
  X64_M16 = 5 << 18,
  X64_M32 = 6 << 18,
  X64_M64 = 7 << 18,

  X64_K1 = 1 << 21,  // times the number of the mask register that the instruction is under
  X64_ZEROING = 1 << 24,

  X64_66_0F = X64_66 | X64_0F,
  X64_66_0F38 = X64_66 | X64_0F38,
  X64_66_0F3A = X64_66 | X64_0F3A,
  X64_PD = X64_66 | X64_EVEX_W,  // turns a VxxxPS of the 0F map into its VxxxPD
};

enum {
  // Moves. _OUT marks the form that writes its ModRM operand.
  VMOVAPS = X64_0F | 0x28,
  VMOVUPS = X64_0F | 0x10,
  VMOVUPS_OUT = X64_0F | 0x11,
  VMOVUPD = X64_PD | VMOVUPS,
  VMOVUPD_OUT = X64_PD | VMOVUPS_OUT,
  VMOVSS_OUT = X64_F3 | X64_0F | 0x11 | X64_M32,
  VMOVSD_OUT = X64_F2 | X64_0F | 0x11 | X64_M64 | X64_EVEX_W,
  VMOVD = X64_66_0F | 0x6e,
  VMOVD_OUT = X64_66_0F | 0x7e,
  VMOVQ_OUT = X64_66_0F | 0xd6,
  VMOVMSKPS = X64_0F | 0x50,
  VBROADCASTSS = X64_66_0F38 | 0x18 | X64_M32,
  VBROADCASTSD = X64_66_0F38 | 0x19 | X64_M64 | X64_EVEX_W,
  VPBROADCASTW = X64_66_0F38 | 0x79 | X64_M16,
  VPBROADCASTD = X64_66_0F38 | 0x58,
  VPBROADCASTD_GENERAL = X64_66_0F38 | 0x7c | X64_EVEX,
  VPINSRB = X64_66_0F3A | 0x20 | X64_M8,
  VPINSRW = X64_66_0F | 0xc4 | X64_M16,
  VPEXTRW = X64_66_0F3A | 0x15 | X64_M16,
  VGATHERDPS = X64_66_0F38 | 0x92 | X64_M32,
  VGATHERQPD = X64_66_0F38 | 0x93 | X64_M64 | X64_W,
  VSCATTERDPS = X64_66_0F38 | 0xa2 | X64_M32,
  VSCATTERQPD = X64_66_0F38 | 0xa3 | X64_M64 | X64_W,

  // Floats.
  VADDPS = X64_0F | 0x58,
  VSUBPS = X64_0F | 0x5c,
  VMULPS = X64_0F | 0x59,
  VDIVPS = X64_0F | 0x5e,
  VMINPS = X64_0F | 0x5d,
  VMAXPS = X64_0F | 0x5f,
  VSQRTPS = X64_0F | 0x51,
  VRSQRTPS = X64_0F | 0x52,
  VANDPS = X64_0F | 0x54,
  VANDNPS = X64_0F | 0x55,
  VORPS = X64_0F | 0x56,
  VXORPS = X64_0F | 0x57,
  VCMPPS = X64_0F | 0xc2,
  VROUNDPS = X64_66_0F3A | 0x08,
  VROUNDPD = X64_66_0F3A | 0x09 | X64_EVEX_W,
  VRSQRT14PS = X64_66_0F38 | 0x4e | X64_EVEX,
  VFMADD132PS = X64_66_0F38 | 0x98,
  VFMADD213PS = X64_66_0F38 | 0xa8,
  VFMADD231PS = X64_66_0F38 | 0xb8,
  X64_FMSUB = 2,  // these turn a VFMADD into its kin; X64_W makes it PD
  X64_FNMADD = 4,

  // Integers.
  VPADDD = X64_66_0F | 0xfe,
  VPSUBD = X64_66_0F | 0xfa,
  VPMULLD = X64_66_0F38 | 0x40,
  VPMULUDQ = X64_66_0F | 0xf4 | X64_EVEX_W,
  VPMINSD = X64_66_0F38 | 0x39,
  VPMAXSD = X64_66_0F38 | 0x3d,
  VPABSD = X64_66_0F38 | 0x1e,
  VPAND = X64_66_0F | 0xdb,
  VPANDN = X64_66_0F | 0xdf,
  VPOR = X64_66_0F | 0xeb,
  VPXOR = X64_66_0F | 0xef,
  VPTERNLOGD = X64_66_0F3A | 0x25 | X64_EVEX,
  VPCMPEQD = X64_66_0F | 0x76,
  VPCMPGTD = X64_66_0F | 0x66,
  VPCMPD = X64_66_0F3A | 0x1f | X64_EVEX,
  VPCMPUD = X64_66_0F3A | 0x1e | X64_EVEX,
  VPSLLVD = X64_66_0F38 | 0x47,
  VPSRAVD = X64_66_0F38 | 0x46,
  VPSRLVD = X64_66_0F38 | 0x45,
  // Shifts by an immediate, of 32 and of 64 bits. The ModRM's register field says which way.
  VPSHIFTD = X64_66_0F | 0x72,
  VPSHIFTQ = X64_66_0F | 0x73 | X64_EVEX_W,
  X64_ROL = 1,
  X64_SRL = 2,
  X64_SRA = 4,
  X64_SLL = 6,

  // Conversions.
  VCVTDQ2PS = X64_0F | 0x5b,
  VCVTUDQ2PS = X64_F2 | X64_0F | 0x7a | X64_EVEX,
  VCVTTPS2DQ = X64_F3 | X64_0F | 0x5b,
  VCVTDQ2PD = X64_F3 | X64_0F | 0xe6 | X64_HALF,
  VCVTUDQ2PD = X64_F3 | X64_0F | 0x7a | X64_HALF | X64_EVEX,
  VCVTTPD2DQ = X64_PD | X64_0F | 0xe6,
  VCVTPS2PD = X64_0F | 0x5a | X64_HALF,
  VCVTPD2PS = X64_PD | X64_0F | 0x5a,
  VCVTPH2PS = X64_66_0F38 | 0x13 | X64_HALF,
  VCVTPS2PH = X64_66_0F3A | 0x1d | X64_HALF,
  VPMOVSXBD = X64_66_0F38 | 0x21 | X64_QUARTER,
  VPMOVSXWD = X64_66_0F38 | 0x23 | X64_HALF,
  VPMOVSXDQ = X64_66_0F38 | 0x25 | X64_HALF,
  VPMOVZXBD = X64_66_0F38 | 0x31 | X64_QUARTER,
  VPMOVZXWD = X64_66_0F38 | 0x33 | X64_HALF,
  VPMOVZXDQ = X64_66_0F38 | 0x35 | X64_HALF,
  VPMOVDB = X64_F3 | X64_0F38 | 0x31 | X64_QUARTER | X64_EVEX,
  VPMOVDW = X64_F3 | X64_0F38 | 0x33 | X64_HALF | X64_EVEX,
  VPMOVQD = X64_F3 | X64_0F38 | 0x35 | X64_HALF | X64_EVEX,
  VPACKUSDW = X64_66_0F38 | 0x2b,
  VPACKUSWB = X64_66_0F | 0x67,

  // Shuffles.
  VPSHUFD = X64_66_0F | 0x70,
  VSHUFPS = X64_0F | 0xc6,
  VPERMPS = X64_66_0F38 | 0x16,
  VPERMPD = X64_66_0F3A | 0x01 | X64_W,
  VPERMI2PS = X64_66_0F38 | 0x77 | X64_EVEX,
  VPERMI2PD = VPERMI2PS | X64_W,
  VBLENDPS = X64_66_0F3A | 0x0c,
  VBLENDVPS = X64_66_0F3A | 0x4a,
  VBLENDMPS = X64_66_0F38 | 0x65 | X64_EVEX,
  VBLENDMPD = VBLENDMPS | X64_W,
  VEXTRACTI128 = X64_66_0F3A | 0x39 | X64_YMM,
  VINSERTI128 = X64_66_0F3A | 0x38 | X64_YMM,
  VEXTRACTI64X4 = X64_66_0F3A | 0x3b | X64_ZMM | X64_W,
  VINSERTI64X4 = X64_66_0F3A | 0x3a | X64_ZMM | X64_W,

  // Mask registers. X64_66 turns each but the last two into its form for 8 bits.
  KMOVW = X64_0F | 0x90,
  KMOVW_OUT = X64_0F | 0x91,
  KMOVW_FROM_GENERAL = X64_0F | 0x92,
  KMOVW_TO_GENERAL = X64_0F | 0x93,
  KNOTW = X64_0F | 0x44,
  KANDW = X64_0F | 0x41 | X64_YMM,
  KANDNW = X64_0F | 0x42 | X64_YMM,
  KORW = X64_0F | 0x45 | X64_YMM,
  KXNORW = X64_0F | 0x46 | X64_YMM,
  KXORW = X64_0F | 0x47 | X64_YMM,
  KUNPCKBW = X64_66_0F | 0x4b | X64_YMM,
  KSHIFTRW = X64_66_0F3A | 0x30 | X64_W,
};

// The immediates of VCMPPS. Those of VPCMPD and VPCMPUD agree with their low three bits.
enum {
  X64_CMP_EQ = 0,
  X64_CMP_LT = 1,
  X64_CMP_LE = 2,
  X64_CMP_UNORDERED = 3,
  X64_CMP_GE = 13,
  X64_CMP_GT = 14,
};

#endif
