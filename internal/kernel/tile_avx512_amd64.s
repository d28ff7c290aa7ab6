//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "tile_amd64.h"

#define VECTOR 64
#define B0 Z24
#define B1 Z25
#define TMP Z26
#define HIGH_HALVES Z27

#define ROWS1(DO) DO((SI), Z0, Z1)
#define ROWS2(DO) ROWS1(DO); DO((SI)(R8*1), Z2, Z3)
#define ROWS3(DO) ROWS2(DO); DO((SI)(R8*2), Z4, Z5)
#define ROWS4(DO) ROWS3(DO); DO((SI)(R9*1), Z6, Z7)
#define ROWS5(DO) ROWS4(DO); DO((SI)(R8*4), Z8, Z9)
#define ROWS6(DO) ROWS5(DO); DO((SI)(R10*1), Z10, Z11)
#define ROWS7(DO) ROWS6(DO); DO((DI), Z12, Z13)
#define ROWS8(DO) ROWS7(DO); DO((DI)(R8*1), Z14, Z15)
#define ROWS9(DO) ROWS8(DO); DO((DI)(R8*2), Z16, Z17)
#define ROWS10(DO) ROWS9(DO); DO((DI)(R9*1), Z18, Z19)
#define ROWS11(DO) ROWS10(DO); DO((DI)(R8*4), Z20, Z21)
#define ROWS12(DO) ROWS11(DO); DO((DI)(R10*1), Z22, Z23)

#define KERNEL \
	SETUP; \
	TILE(12, ROWS12, resume12, loop12, finish12, add12, not12) \
	TILE(11, ROWS11, resume11, loop11, finish11, add11, not11) \
	TILE(10, ROWS10, resume10, loop10, finish10, add10, not10) \
	TILE(9, ROWS9, resume9, loop9, finish9, add9, not9) \
	TILE(8, ROWS8, resume8, loop8, finish8, add8, not8) \
	TILE(7, ROWS7, resume7, loop7, finish7, add7, not7) \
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

// func tileF32AVX512(t *tile)
TEXT ·tileF32AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	KERNEL

#undef LOAD_B
#define LOAD_B LOAD_BF16

// func tileBF16AVX512(t *tile)
TEXT ·tileBF16AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	SET_HIGH_HALVES
	KERNEL

#undef LOAD_B
#define LOAD_B LOAD_BF16_KEEP

// func tileBF16KeepAVX512(t *tile)
TEXT ·tileBF16KeepAVX512(SB), NOSPLIT, $0-8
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

// func tileF64AVX512(t *tile)
TEXT ·tileF64AVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	KERNEL
