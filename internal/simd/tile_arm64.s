//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// NEON micro-kernels for up to six rows of half a panel; see the tile type.
// Each kernel defines LANES (the arrangement of a register), ONE and LOAD_B.
//
//	R0      the tile      R7, R9    aStep, the step of b
//	R1-R6   rows of a     R10, R11  c, cRow
//	R8      b             R12, R13  ahead, aheadStep
//	R14     steps left    R15, R16  rows, mode
//	V0-V23  sums          V24-V27   a step of b
//	V28     a number of a V29, V30  ones, and 0xffff0000 in every lane

#define ROWS1(DO) DO(R1, V0, V1, V2, V3)
#define ROWS2(DO) ROWS1(DO); DO(R2, V4, V5, V6, V7)
#define ROWS3(DO) ROWS2(DO); DO(R3, V8, V9, V10, V11)
#define ROWS4(DO) ROWS3(DO); DO(R4, V12, V13, V14, V15)
#define ROWS5(DO) ROWS4(DO); DO(R5, V16, V17, V18, V19)
#define ROWS6(DO) ROWS5(DO); DO(R6, V20, V21, V22, V23)

#define CLEAR(row, p, q, r, s) \
	VMOVI $0, p.B16; \
	VMOVI $0, q.B16; \
	VMOVI $0, r.B16; \
	VMOVI $0, s.B16

#define RESUME(row, p, q, r, s) VLD1.P (R10)(R11), [p.S4, q.S4, r.S4, s.S4]

#define STORE(row, p, q, r, s) VST1.P [p.S4, q.S4, r.S4, s.S4], (R10)(R11)

#define ADD_TIMES(x, p, q, r, s) \
	VFMLA V24.LANES, x.LANES, p.LANES; \
	VFMLA V25.LANES, x.LANES, q.LANES; \
	VFMLA V26.LANES, x.LANES, r.LANES; \
	VFMLA V27.LANES, x.LANES, s.LANES

#define MULTIPLY(row, p, q, r, s) \
	VLD1R.P (row)(R7), [V28.LANES]; \
	ADD_TIMES(V28, p, q, r, s)

#define ACCUMULATE(row, p, q, r, s) \
	VLD1 (R10), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	ADD_TIMES(V29, p, q, r, s); \
	STORE(row, p, q, r, s)

// TILE runs and returns if the tile has n rows. The arguments after ROWS are
// labels, which must be unique in a function.
#define TILE(n, ROWS, resume, loop, add, other) \
	CMP $n, R15; \
	BNE other; \
	CMP $const_Continue, R16; \
	BEQ resume; \
	ROWS(CLEAR); \
	B   loop; \
resume: \
	ROWS(RESUME); \
loop: \
	LOAD_B; \
	PRFM (R12), PLDL2KEEP; \
	ROWS(MULTIPLY); \
	ADD  R13, R12; \
	SUBS $1, R14; \
	BNE  loop; \
	MOVD tile_c(R0), R10; \
	CMP  $const_Add, R16; \
	BEQ  add; \
	ROWS(STORE); \
	RET; \
add: \
	ROWS(ACCUMULATE); \
	RET; \
other:

#define KERNEL \
	MOVD $ONE, R1; \
	VDUP R1, V29.LANES; \
	MOVD tile_aRow(R0), R7; \
	MOVD tile_a(R0), R1; \
	ADD  R7, R1, R2; \
	ADD  R7, R2, R3; \
	ADD  R7, R3, R4; \
	ADD  R7, R4, R5; \
	ADD  R7, R5, R6; \
	MOVD tile_aStep(R0), R7; \
	MOVD tile_b(R0), R8; \
	MOVD tile_c(R0), R10; \
	MOVD tile_cRow(R0), R11; \
	MOVD tile_ahead(R0), R12; \
	MOVD tile_aheadStep(R0), R13; \
	MOVD tile_depth(R0), R14; \
	MOVD tile_rows(R0), R15; \
	MOVD tile_mode(R0), R16; \
	TILE(6, ROWS6, resume6, loop6, add6, not6) \
	TILE(5, ROWS5, resume5, loop5, add5, not5) \
	TILE(4, ROWS4, resume4, loop4, add4, not4) \
	TILE(3, ROWS3, resume3, loop3, add3, not3) \
	TILE(2, ROWS2, resume2, loop2, add2, not2) \
	TILE(1, ROWS1, resume1, loop1, add1, not1) \
	RET

#define LANES S4
#define ONE 0x3f800000
#define LOAD_B \
	VLD1.P (R8)(R9), [V26.S4, V27.S4]; \
	VSHL   $16, V26.S4, V24.S4; \
	VSHL   $16, V27.S4, V25.S4; \
	VAND   V30.B16, V26.B16, V26.B16; \
	VAND   V30.B16, V27.B16, V27.B16

// func tileBF16NEON(t *tile)
TEXT ·tileBF16NEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	MOVD $0xffff0000, R9
	VDUP R9, V30.S4
	MOVD $(const_panelBytes/2), R9
	KERNEL

#undef LOAD_B
#define LOAD_B VLD1.P (R8)(R9), [V24.S4, V25.S4, V26.S4, V27.S4]

// func tileF32NEON(t *tile)
TEXT ·tileF32NEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	MOVD $const_panelBytes, R9
	KERNEL

#undef LANES
#undef ONE
#define LANES D2
#define ONE 0x3ff0000000000000

// func tileF64NEON(t *tile)
TEXT ·tileF64NEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	MOVD $const_panelBytes, R9
	KERNEL
