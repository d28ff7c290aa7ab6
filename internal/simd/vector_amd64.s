//go:build !purego

#include "textflag.h"

// All lengths here are positive multiples of the loop's step.

// DOT leaves the partial sums of SI·DI, over CX bytes, in X0.
#define DOT(FMA, ADD) \
	VXORPS Y0, Y0, Y0; \
	VXORPS Y1, Y1, Y1; \
	VXORPS Y2, Y2, Y2; \
	VXORPS Y3, Y3, Y3; \
	XORQ   AX, AX; \
loop: \
	VMOVUPS (SI)(AX*1), Y4; \
	VMOVUPS 32(SI)(AX*1), Y5; \
	VMOVUPS 64(SI)(AX*1), Y6; \
	VMOVUPS 96(SI)(AX*1), Y7; \
	FMA     (DI)(AX*1), Y4, Y0; \
	FMA     32(DI)(AX*1), Y5, Y1; \
	FMA     64(DI)(AX*1), Y6, Y2; \
	FMA     96(DI)(AX*1), Y7, Y3; \
	ADDQ    $128, AX; \
	CMPQ    AX, CX; \
	JLT     loop; \
	ADD     Y1, Y0, Y0; \
	ADD     Y3, Y2, Y2; \
	ADD     Y2, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	ADD     X1, X0, X0; \
	VZEROUPPER

// func dotF32(x, y unsafe.Pointer, bytes int) float32
TEXT ·dotF32(SB), NOSPLIT, $0-28
	MOVQ x+0(FP), SI
	MOVQ y+8(FP), DI
	MOVQ bytes+16(FP), CX
	DOT(VFMADD231PS, VADDPS)
	VHADDPS X0, X0, X0
	VHADDPS X0, X0, X0
	MOVSS   X0, ret+24(FP)
	RET

// func dotF64(x, y unsafe.Pointer, bytes int) float64
TEXT ·dotF64(SB), NOSPLIT, $0-32
	MOVQ x+0(FP), SI
	MOVQ y+8(FP), DI
	MOVQ bytes+16(FP), CX
	DOT(VFMADD231PD, VADDPD)
	VHADDPD X0, X0, X0
	MOVSD   X0, ret+24(FP)
	RET

// AXPY adds Y0·SI to DI, over CX bytes.
#define AXPY(FMA) \
	XORQ AX, AX; \
loop: \
	VMOVUPS (DI)(AX*1), Y1; \
	VMOVUPS 32(DI)(AX*1), Y2; \
	FMA     (SI)(AX*1), Y0, Y1; \
	FMA     32(SI)(AX*1), Y0, Y2; \
	VMOVUPS Y1, (DI)(AX*1); \
	VMOVUPS Y2, 32(DI)(AX*1); \
	ADDQ    $64, AX; \
	CMPQ    AX, CX; \
	JLT     loop; \
	VZEROUPPER

// func axpyF32(x, y unsafe.Pointer, bytes int, alpha float32)
TEXT ·axpyF32(SB), NOSPLIT, $0-28
	MOVQ x+0(FP), SI
	MOVQ y+8(FP), DI
	MOVQ bytes+16(FP), CX
	VBROADCASTSS alpha+24(FP), Y0
	AXPY(VFMADD231PS)
	RET

// func axpyF64(x, y unsafe.Pointer, bytes int, alpha float64)
TEXT ·axpyF64(SB), NOSPLIT, $0-32
	MOVQ x+0(FP), SI
	MOVQ y+8(FP), DI
	MOVQ bytes+16(FP), CX
	VBROADCASTSD alpha+24(FP), Y0
	AXPY(VFMADD231PD)
	RET

// NEXT_EIGHT stores Y0 at element AX of DI, and loops until element CX.
#define NEXT_EIGHT \
	VMOVUPS Y0, (DI)(AX*4); \
	ADDQ    $8, AX; \
	CMPQ    AX, CX; \
	JLT     loop; \
	VZEROUPPER

// func fromBF16(dst *float32, src *byte, n int)
TEXT ·fromBF16(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	XORQ AX, AX

loop:
	VPMOVZXWD (SI)(AX*2), Y0
	VPSLLD    $16, Y0, Y0
	NEXT_EIGHT
	RET

// func fromF16(dst *float32, src *byte, n int)
TEXT ·fromF16(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	XORQ AX, AX

loop:
	VCVTPH2PS (SI)(AX*2), Y0
	NEXT_EIGHT
	RET

// func fromInt8(dst *float32, src *byte, n int, scale, offset *float32)
TEXT ·fromInt8(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ scale+24(FP), R8
	MOVQ offset+32(FP), R9
	XORQ AX, AX

loop:
	VPMOVSXBD (SI)(AX*1), Y0
	VCVTDQ2PS Y0, Y0
	VMULPS    (R8)(AX*4), Y0, Y0
	VADDPS    (R9)(AX*4), Y0, Y0
	NEXT_EIGHT
	RET
