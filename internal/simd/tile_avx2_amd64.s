//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "tile_amd64.h"
#include "tile_int8_amd64.h"

#define VECTOR 32
#define B0 Y12
#define B1 Y13
#define TMP Y14
#define HIGH_HALVES Y15
#define PRODUCTS Y15

#define ROWS1(DO, k) DO(k, (SI), Y0, Y1, 0)
#define ROWS2(DO, k) ROWS1(DO, k); DO(k, (SI)(R8*1), Y2, Y3, 2)
#define ROWS3(DO, k) ROWS2(DO, k); DO(k, (SI)(R8*2), Y4, Y5, 4)
#define ROWS4(DO, k) ROWS3(DO, k); DO(k, (SI)(R9*1), Y6, Y7, 6)
#define ROWS5(DO, k) ROWS4(DO, k); DO(k, (SI)(R8*4), Y8, Y9, 8)
#define ROWS6(DO, k) ROWS5(DO, k); DO(k, (SI)(R10*1), Y10, Y11, 10)

#define KERNEL \
	SETUP; \
	TILE(6, ROWS6, resume6, start6, fours6, rest6, ones6, finish6, add6, not6) \
	TILE(5, ROWS5, resume5, start5, fours5, rest5, ones5, finish5, add5, not5) \
	TILE(4, ROWS4, resume4, start4, fours4, rest4, ones4, finish4, add4, not4) \
	TILE(3, ROWS3, resume3, start3, fours3, rest3, ones3, finish3, add3, not3) \
	TILE(2, ROWS2, resume2, start2, fours2, rest2, ones2, finish2, add2, not2) \
	TILE(1, ROWS1, resume1, start1, fours1, rest1, ones1, finish1, add1, not1) \
	RET

#define ELEMENT 4
#define BROADCAST VBROADCASTSS
#define FMA VFMADD231PS
#define ADD VADDPS
#define B_STEP (const_panelBytes/2)
#define LOAD_B(k) LOAD_BF16(k)

// func tileBF16AVX2(t *tile)
TEXT ·tileBF16AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	SET_HIGH_HALVES
	KERNEL

#undef B_STEP
#undef LOAD_B
#define B_STEP const_panelBytes
#define LOAD_B(k) LOAD_WIDE(k)

// func tileF32AVX2(t *tile)
TEXT ·tileF32AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	KERNEL

#undef ELEMENT
#undef BROADCAST
#undef FMA
#undef ADD
#define ELEMENT 8
#define BROADCAST VBROADCASTSD
#define FMA VFMADD231PD
#define ADD VADDPD

// func tileF64AVX2(t *tile)
TEXT ·tileF64AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	KERNEL

#define INT8_KERNEL \
	SETUP; \
	INT8_TILE(6, ROWS6, block6, fours6, not6) \
	INT8_TILE(5, ROWS5, block5, fours5, not5) \
	INT8_TILE(4, ROWS4, block4, fours4, not4) \
	INT8_TILE(3, ROWS3, block3, fours3, not3) \
	INT8_TILE(2, ROWS2, block2, fours2, not2) \
	INT8_TILE(1, ROWS1, block1, fours1, not1) \
	RET

#define OFFSET const_shortOffset
#define DOT(b, sum) DOT_WORDS(b, sum)
#define WIDEN(sum) WIDEN_WORDS(sum)

// func tileInt8AVX2(t *tile)
TEXT ·tileInt8AVX2(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	INT8_KERNEL
