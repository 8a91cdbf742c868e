// The instructions of AArch64, by their mnemonics, with every register field zero. General ones
// work on 32 bits unless they end in _X, and vector ones on four lanes of 32 bits. _IMM takes an
// immediate.
#ifndef BK_COMPILER_CPU_ARM64_OPCODES_H
#define BK_COMPILER_CPU_ARM64_OPCODES_H

// Moves and arithmetic.
#define A64_MOVZ 0x52800000U
#define A64_MOVN 0x12800000U
#define A64_MOVK_HIGH 0x72a00000U
#define A64_ADR 0x10000000U
#define A64_ADD 0x0b000000U
#define A64_ADD_IMM 0x11000000U
#define A64_ADD_X 0x8b000000U
#define A64_ADD_X_IMM 0x91000000U
#define A64_ADD_X_SXTW 0x8b20c000U
#define A64_SUB 0x4b000000U
#define A64_SUB_X_IMM 0xd1000000U
#define A64_SUBS 0x6b000000U
#define A64_SUBS_IMM 0x71000000U
#define A64_MUL 0x1b007c00U
#define A64_UMULL 0x9ba07c00U
#define A64_AND 0x0a000000U
#define A64_ORR 0x2a000000U
#define A64_ORR_X 0xaa000000U
#define A64_EOR 0x4a000000U
#define A64_LSL 0x1ac02000U
#define A64_LSR 0x1ac02400U
#define A64_ASR 0x1ac02800U
#define A64_LSR_X_BY_32 0xd360fc00U
#define A64_SXTW 0x93407c00U
#define A64_CSEL_X 0x9a800000U

// Branches.
#define A64_B 0x14000000U
#define A64_B_COND 0x54000000U
#define A64_CBNZ 0x35000000U
#define A64_RET 0xd65f03c0U

// Loads and stores. Bits 30 and 31 of STRB and of STR_B give the larger sizes.
#define A64_LDR 0xb9400000U
#define A64_LDR_X 0xf9400000U
#define A64_LDRB 0x39400000U
#define A64_LDRH 0x79400000U
#define A64_LDRSB 0x39c00000U
#define A64_LDRSH 0x79c00000U
#define A64_STRB 0x39000000U
#define A64_STR_X 0xf9000000U
#define A64_STR_B 0x3d000000U
#define A64_STR_Q 0x3d800000U
#define A64_LDXR 0x885f7c00U
#define A64_STXR 0x88007c00U
#define A64_STP_D_PUSH 0x6dbf0000U  // pre-indexed by -16
#define A64_LDP_D_POP 0x6cc10000U   // post-indexed by 16
#define A64_LD1R 0x4d40c000U
#define A64_LD1_B 0x0d400000U
#define A64_LD1_H 0x0d404000U
#define A64_LD1_S 0x0d408000U
#define A64_LD1_D 0x0d408400U
// What turns one form into another.
#define A64_LOADS (1U << 22)
#define A64_SCALED_OFFSET (1U << 24)
#define A64_SXTW_OFFSET 0x0020c800U

// Between the register files, and between lanes.
#define A64_FMOV_TO_W 0x1e260000U
#define A64_FMOV_TO_X 0x9e660000U
#define A64_FMOV_FROM_X 0x9e670000U
#define A64_UMOV 0x0e003c00U
#define A64_DUP 0x4e040c00U
#define A64_INS 0x6e000400U
#define A64_TBL 0x4e000000U
#define A64_UZP1 0x4e801800U
#define A64_UZP2 0x4e805800U
#define A64_UMAXV 0x6eb0a800U

// Vectors of floats.
#define A64_FADD 0x4e20d400U
#define A64_FSUB 0x4ea0d400U
#define A64_FMUL 0x6e20dc00U
#define A64_FDIV 0x6e20fc00U
#define A64_FMIN 0x4ea0f400U
#define A64_FMAX 0x4e20f400U
#define A64_FMLA 0x4e20cc00U
#define A64_FMLS 0x4ea0cc00U
#define A64_FNEG 0x6ea0f800U
#define A64_FSQRT 0x6ea1f800U
#define A64_FCMEQ 0x4e20e400U
#define A64_FCMGT 0x6ea0e400U
#define A64_FCMGE 0x6e20e400U
#define A64_FRINTM 0x4e219800U
#define A64_FRINTP 0x4ea18800U
#define A64_FRINTZ 0x4ea19800U
#define A64_FRINTN 0x4e218800U
#define A64_SCVTF 0x4e21d800U
#define A64_FCVTZS 0x4ea1b800U
#define A64_FCVTL 0x0e217800U   // from halves
#define A64_FCVTN 0x0e216800U   // to halves
#define A64_DOUBLES (1U << 22)  // makes each of those work on doubles

// Vectors of integers. _V tells them from their general namesakes.
#define A64_ADD_V 0x4ea08400U
#define A64_SUB_V 0x6ea08400U
#define A64_MUL_V 0x4ea09c00U
#define A64_UMULL_V 0x2ea0c000U
#define A64_NEG_V 0x6ea0b800U
#define A64_ABS_V 0x4ea0b800U
#define A64_SMIN 0x4ea06c00U
#define A64_SMAX 0x4ea06400U
#define A64_CMEQ 0x6ea08c00U
#define A64_CMGT 0x4ea03400U
#define A64_AND_V 0x4e201c00U
#define A64_ORR_V 0x4ea01c00U
#define A64_EOR_V 0x6e201c00U
#define A64_BIC_V 0x4e601c00U
#define A64_BSL 0x6e601c00U
#define A64_BIT 0x6ea01c00U
#define A64_BIF 0x6ee01c00U
#define A64_SHL_IMM 0x4f005400U
#define A64_SSHR_IMM 0x4f000400U
#define A64_SSHL 0x4ea04400U
#define A64_SHLL 0x2ea13800U
#define A64_SXTL_FROM_8 0x0f08a400U
#define A64_SXTL_FROM_16 0x0f10a400U
#define A64_SXTL_FROM_32 0x0f20a400U
#define A64_XTN_TO_16 0x0e612800U
#define A64_XTN_TO_8 0x0e212800U
#define A64_UNSIGNED (1U << 29)    // SSHR to USHR, SSHL to USHL, SXTL to UXTL
#define A64_UPPER_HALF (1U << 30)  // the form whose mnemonic ends in 2

#endif
