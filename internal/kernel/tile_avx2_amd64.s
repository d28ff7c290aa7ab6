//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "tile_amd64.h"

#define VECTOR 32
#define B0 Y12
#define B1 Y13
#define TMP Y14
#define HIGH_HALVES Y15

#define ROWS1(DO) DO((SI), Y0, Y1)
#define ROWS2(DO) ROWS1(DO); DO((SI)(R8*1), Y2, Y3)
#define ROWS3(DO) ROWS2(DO); DO((SI)(R8*2), Y4, Y5)
#define ROWS4(DO) ROWS3(DO); DO((SI)(R9*1), Y6, Y7)
#define ROWS5(DO) ROWS4(DO); DO((SI)(R8*4), Y8, Y9)
#define ROWS6(DO) ROWS5(DO); DO((SI)(R10*1), Y10, Y11)

#define KERNEL \
	SETUP; \
	TILE(6, ROWS6, resume6, loop6, finish6, add6, not6) \
	TILE(5, ROWS5, resume5, loop5, finish5, add5, not5) \
	TILE(4, ROWS4, resume4, loop4, finish4, add4, not4) \
	TILE(3, ROWS3, resume3, loop3, finish3, add3, not3) \
	TILE(2, ROWS2, resume2, loop2, finish2, add2, not2) \
	TILE(1, ROWS1, resume1, loop1, finish1, add1, not1) \
	RET

#define BROADCAST VBROADCASTSS
#define FMA VFMADD231PS
#define ADD VADDPS
#define LOAD_B LOAD_WIDE

// func tileF32AVX2(t *tile)
TEXT ·tileF32AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	KERNEL

#undef LOAD_B
#define LOAD_B LOAD_BF16

// func tileBF16AVX2(t *tile)
TEXT ·tileBF16AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	SET_HIGH_HALVES
	KERNEL

#undef LOAD_B
#define LOAD_B LOAD_BF16_KEEP

// func tileBF16KeepAVX2(t *tile)
TEXT ·tileBF16KeepAVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	SET_HIGH_HALVES
	KERNEL

#undef LOAD_B
#undef BROADCAST
#undef FMA
#undef ADD
#define BROADCAST VBROADCASTSD
#define FMA VFMADD231PD
#define ADD VADDPD
#define LOAD_B LOAD_WIDE

// func tileF64AVX2(t *tile)
TEXT ·tileF64AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	KERNEL
