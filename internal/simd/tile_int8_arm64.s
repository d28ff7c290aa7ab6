//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The int8 micro-kernel, for up to six rows of half a panel; int8.go explains the
// numbers. The registers are those of tile_arm64.s, but that R7 counts within a block
// and V30 is 128 in every byte. Weights are made signed again, so no offset is needed.

// Instructions that Go's assembler lacks, on registers given by number.
#define SDOT(a, b, sum) WORD $(0x4e809400|((a)<<16)|((b)<<5)|(sum))
#define TO_FLOAT(x)     WORD $(0x4e21d800|((x)<<5)|(x))
#define TIMES(y, x)     WORD $(0x6e20dc00|((y)<<16)|((x)<<5)|(x))

#define ROWS1(DO) DO(R1, V0, V1, V2, V3, 0)
#define ROWS2(DO) ROWS1(DO); DO(R2, V4, V5, V6, V7, 4)
#define ROWS3(DO) ROWS2(DO); DO(R3, V8, V9, V10, V11, 8)
#define ROWS4(DO) ROWS3(DO); DO(R4, V12, V13, V14, V15, 12)
#define ROWS5(DO) ROWS4(DO); DO(R5, V16, V17, V18, V19, 16)
#define ROWS6(DO) ROWS5(DO); DO(R6, V20, V21, V22, V23, 20)

#define CLEAR(row, p, q, r, s, n) \
	VMOVI $0, p.B16; \
	VMOVI $0, q.B16; \
	VMOVI $0, r.B16; \
	VMOVI $0, s.B16

#define MULTIPLY(row, p, q, r, s, n) \
	VLD1R.P 4(row), [V28.S4]; \
	SDOT(28, 24, n); SDOT(28, 25, n+1); SDOT(28, 26, n+2); SDOT(28, 27, n+3)

#define SCALE(row, p, q, r, s, n) \
	TO_FLOAT(n); TO_FLOAT(n+1); TO_FLOAT(n+2); TO_FLOAT(n+3); \
	TIMES(24, n); TIMES(25, n+1); TIMES(26, n+2); TIMES(27, n+3)

#define ACCUMULATE(row, p, q, r, s, n) \
	VLD1R  (row), [V28.S4]; \
	ADD    $(4*(const_blockWords-const_blockSteps)), row; \
	VLD1   (R10), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	VFMLA  p.S4, V28.S4, V24.S4; \
	VFMLA  q.S4, V28.S4, V25.S4; \
	VFMLA  r.S4, V28.S4, V26.S4; \
	VFMLA  s.S4, V28.S4, V27.S4; \
	VST1.P [V24.S4, V25.S4, V26.S4, V27.S4], (R10)(R11)

#define LOAD_B VLD1.P (R8)(R9), [V24.S4, V25.S4, V26.S4, V27.S4]

// TILE runs and returns if the tile has n rows.
#define TILE(n, ROWS, block, step, other) \
	CMP $n, R15; \
	BNE other; \
block: \
	ROWS(CLEAR); \
	MOVD $const_blockSteps, R7; \
step: \
	LOAD_B; \
	VEOR V30.B16, V24.B16, V24.B16; \
	VEOR V30.B16, V25.B16, V25.B16; \
	VEOR V30.B16, V26.B16, V26.B16; \
	VEOR V30.B16, V27.B16, V27.B16; \
	PRFM (R12), PLDL2KEEP; \
	ROWS(MULTIPLY); \
	ADD  R13, R12; \
	SUBS $1, R7; \
	BNE  step; \
	LOAD_B; \
	ROWS(SCALE); \
	MOVD tile_c(R0), R10; \
	ROWS(ACCUMULATE); \
	SUBS $const_blockSteps, R14; \
	BNE  block; \
	RET; \
other:

// func tileInt8NEON(t *tile)
TEXT ·tileInt8NEON(SB), NOSPLIT, $0-8
	MOVD  t+0(FP), R0
	VMOVI $128, V30.B16
	MOVD  tile_aRow(R0), R7
	MOVD  tile_a(R0), R1
	ADD   R7, R1, R2
	ADD   R7, R2, R3
	ADD   R7, R3, R4
	ADD   R7, R4, R5
	ADD   R7, R5, R6
	MOVD  tile_b(R0), R8
	MOVD  $const_panelBytes, R9
	MOVD  tile_cRow(R0), R11
	MOVD  tile_ahead(R0), R12
	MOVD  tile_aheadStep(R0), R13
	MOVD  tile_depth(R0), R14
	MOVD  tile_rows(R0), R15
	TILE(6, ROWS6, block6, step6, not6)
	TILE(5, ROWS5, block5, step5, not5)
	TILE(4, ROWS4, block4, step4, not4)
	TILE(3, ROWS3, block3, step3, not3)
	TILE(2, ROWS2, block2, step2, not2)
	TILE(1, ROWS1, block1, step1, not1)
	RET
