//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "tile_amd64.h"
#include "tile_int8_amd64.h"

#define VECTOR 64
#define B0 Z24
#define B1 Z25
#define TMP Z26
#define HIGH_HALVES Z27
#define PRODUCTS Z27

#define ROWS1(DO, k) DO(k, (SI), Z0, Z1, 0)
#define ROWS2(DO, k) ROWS1(DO, k); DO(k, (SI)(R8*1), Z2, Z3, 2)
#define ROWS3(DO, k) ROWS2(DO, k); DO(k, (SI)(R8*2), Z4, Z5, 4)
#define ROWS4(DO, k) ROWS3(DO, k); DO(k, (SI)(R9*1), Z6, Z7, 6)
#define ROWS5(DO, k) ROWS4(DO, k); DO(k, (SI)(R8*4), Z8, Z9, 8)
#define ROWS6(DO, k) ROWS5(DO, k); DO(k, (SI)(R10*1), Z10, Z11, 10)
#define ROWS7(DO, k) ROWS6(DO, k); DO(k, (DI), Z12, Z13, 12)
#define ROWS8(DO, k) ROWS7(DO, k); DO(k, (DI)(R8*1), Z14, Z15, 14)
#define ROWS9(DO, k) ROWS8(DO, k); DO(k, (DI)(R8*2), Z16, Z17, 16)
#define ROWS10(DO, k) ROWS9(DO, k); DO(k, (DI)(R9*1), Z18, Z19, 18)
#define ROWS11(DO, k) ROWS10(DO, k); DO(k, (DI)(R8*4), Z20, Z21, 20)
#define ROWS12(DO, k) ROWS11(DO, k); DO(k, (DI)(R10*1), Z22, Z23, 22)

#define KERNEL \
	SETUP; \
	TILE(12, ROWS12, resume12, start12, fours12, rest12, ones12, finish12, add12, not12) \
	TILE(11, ROWS11, resume11, start11, fours11, rest11, ones11, finish11, add11, not11) \
	TILE(10, ROWS10, resume10, start10, fours10, rest10, ones10, finish10, add10, not10) \
	TILE(9, ROWS9, resume9, start9, fours9, rest9, ones9, finish9, add9, not9) \
	TILE(8, ROWS8, resume8, start8, fours8, rest8, ones8, finish8, add8, not8) \
	TILE(7, ROWS7, resume7, start7, fours7, rest7, ones7, finish7, add7, not7) \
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

// func tileBF16AVX512(t *tile)
TEXT ·tileBF16AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	SET_HIGH_HALVES
	KERNEL

#undef B_STEP
#undef LOAD_B
#define B_STEP const_panelBytes
#define LOAD_B(k) LOAD_WIDE(k)

// func tileF32AVX512(t *tile)
TEXT ·tileF32AVX512(SB), NOSPLIT, $0-8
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

// func tileF64AVX512(t *tile)
TEXT ·tileF64AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	KERNEL

#define INT8_KERNEL \
	SETUP; \
	INT8_TILE(12, ROWS12, block12, fours12, not12) \
	INT8_TILE(11, ROWS11, block11, fours11, not11) \
	INT8_TILE(10, ROWS10, block10, fours10, not10) \
	INT8_TILE(9, ROWS9, block9, fours9, not9) \
	INT8_TILE(8, ROWS8, block8, fours8, not8) \
	INT8_TILE(7, ROWS7, block7, fours7, not7) \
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

// func tileInt8AVX512(t *tile)
TEXT ·tileInt8AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	INT8_KERNEL

#undef OFFSET
#undef DOT
#undef WIDEN
#define OFFSET const_longOffset
#define DOT(b, sum) VPDPBUSD TMP, b, sum
#define WIDEN(sum)

// func tileInt8VNNI(t *tile)
TEXT ·tileInt8VNNI(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	INT8_KERNEL

// VDPBF16PS Zb, TMP, Zsum, which Go's assembler lacks. b is 24 or 25.
#define DOT_PAIRS(b, sum) \
	BYTE $0x62; BYTE $(0x92^(((sum)&8)<<4)^((sum)&16)); BYTE $0x2e; BYTE $0x40; \
	BYTE $0x52; BYTE $(0xc0|(((sum)&7)<<3)|((b)&7))

// The float32 kernel, in which each number is a pair.
#undef ELEMENT
#undef ADD
#undef MULTIPLY
#define ELEMENT 4
#define ADD VADDPS
#define MULTIPLY(k, x, lo, hi, n) \
	VPBROADCASTD (k*ELEMENT)x, TMP; \
	DOT_PAIRS(24, n); \
	DOT_PAIRS(25, n+1)

// func tilePairsAVX512(t *tile)
TEXT ·tilePairsAVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	KERNEL
