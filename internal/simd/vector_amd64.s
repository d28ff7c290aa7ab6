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
