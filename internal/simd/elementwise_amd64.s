//go:build !purego

#include "textflag.h"

// The rows of expTable, which R8 points at.
#define LOWEST   0(R8)
#define HIGHEST  64(R8)
#define LOG2E    128(R8)
#define ROUNDER  192(R8)
#define LN2_HIGH 256(R8)
#define LN2_LOW  320(R8)
#define POLY(i)  (384+64*i)(R8)
#define ONE      POLY(6)

// EXP sets p = exp(x), as 2ⁿ·exp(x − n·ln 2), and overwrites x and n.
// A NaN stays a NaN.
#define EXP(x, p, n) \
	VMOVUPS      LOWEST, p; \
	VMAXPS       x, p, x; \
	VMOVUPS      ROUNDER, n; \
	VFMADD231PS  LOG2E, x, n; \
	VSUBPS       ROUNDER, n, p; \
	VFNMADD231PS LN2_HIGH, p, x; \
	VFNMADD231PS LN2_LOW, p, x; \
	VMOVUPS      POLY(0), p; \
	VFMADD213PS  POLY(1), x, p; \
	VFMADD213PS  POLY(2), x, p; \
	VFMADD213PS  POLY(3), x, p; \
	VFMADD213PS  POLY(4), x, p; \
	VFMADD213PS  POLY(5), x, p; \
	VFMADD213PS  ONE, x, p; \
	VFMADD213PS  ONE, x, p; \
	VPSLLD       $23, n, n; \
	VMULPS       n, p, p

// REDUCE folds the lanes of Y0 and Y1 into the first lane of X0.
#define REDUCE(OP) \
	OP           Y1, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	OP           X1, X0, X0; \
	VPERMILPS    $0x4e, X0, X1; \
	OP           X1, X0, X0; \
	VPERMILPS    $0xb1, X0, X1; \
	OP           X1, X0, X0; \
	VZEROUPPER

// NEXT moves AX on by step elements, and loops until element CX.
#define NEXT(step) \
	ADDQ $step, AX; \
	CMPQ AX, CX; \
	JLT  loop

// func maxAVX2(x *float32, n int) float32
TEXT ·maxAVX2(SB), NOSPLIT, $0-20
	MOVQ    x+0(FP), DI
	MOVQ    n+8(FP), CX
	XORQ    AX, AX
	VMOVUPS (DI), Y0
	VMOVUPS 32(DI), Y1

loop:
	VMAXPS (DI)(AX*4), Y0, Y0
	VMAXPS 32(DI)(AX*4), Y1, Y1
	NEXT(16)
	REDUCE(VMAXPS)
	MOVSS  X0, ret+16(FP)
	RET

#define EXP_SUM(place, sum, largest, scale, x, p, n) \
	VMOVUPS place, x; \
	VSUBPS  largest, x, x; \
	VMULPS  scale, x, x; \
	EXP(x, p, n); \
	VMOVUPS p, place; \
	VADDPS  p, sum, sum

// func expSumAVX512(x *float32, n int, table *float32, largest, scale float32) float32
TEXT ·expSumAVX512(SB), NOSPLIT, $0-36
	MOVQ         x+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVQ         table+16(FP), R8
	VBROADCASTSS largest+24(FP), Z2
	VBROADCASTSS scale+28(FP), Z3
	VXORPS       Z0, Z0, Z0
	XORQ         AX, AX

loop:
	EXP_SUM((DI)(AX*4), Z0, Z2, Z3, Z4, Z5, Z6)
	NEXT(16)
	VEXTRACTF32X8 $1, Z0, Y1
	REDUCE(VADDPS)
	MOVSS         X0, ret+32(FP)
	RET

// func expSumAVX2(x *float32, n int, table *float32, largest, scale float32) float32
TEXT ·expSumAVX2(SB), NOSPLIT, $0-36
	MOVQ         x+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVQ         table+16(FP), R8
	VBROADCASTSS largest+24(FP), Y2
	VBROADCASTSS scale+28(FP), Y3
	VXORPS       Y0, Y0, Y0
	VXORPS       Y1, Y1, Y1
	XORQ         AX, AX

loop:
	EXP_SUM((DI)(AX*4), Y0, Y2, Y3, Y4, Y5, Y6)
	EXP_SUM(32(DI)(AX*4), Y1, Y2, Y3, Y4, Y5, Y6)
	NEXT(16)
	REDUCE(VADDPS)
	MOVSS X0, ret+32(FP)
	RET

// SWIGLU reads the gate from SI and the other factor from DX, and writes to DI.
#define SWIGLU(step, zero, gate, x, p, n) \
	XORQ   AX, AX; \
	VXORPS zero, zero, zero; \
loop: \
	VMOVUPS (SI)(AX*4), gate; \
	VSUBPS  gate, zero, x; \
	VMINPS  HIGHEST, x, x; \
	EXP(x, p, n); \
	VADDPS  ONE, p, p; \
	VDIVPS  p, gate, gate; \
	VMULPS  (DX)(AX*4), gate, gate; \
	VMOVUPS gate, (DI)(AX*4); \
	NEXT(step); \
	VZEROUPPER

// func swiGLUAVX512(dst *float32, n int, table, gate, up *float32)
TEXT ·swiGLUAVX512(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ n+8(FP), CX
	MOVQ table+16(FP), R8
	MOVQ gate+24(FP), SI
	MOVQ up+32(FP), DX
	SWIGLU(16, Z0, Z1, Z2, Z3, Z4)
	RET

// func swiGLUAVX2(dst *float32, n int, table, gate, up *float32)
TEXT ·swiGLUAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ n+8(FP), CX
	MOVQ table+16(FP), R8
	MOVQ gate+24(FP), SI
	MOVQ up+32(FP), DX
	SWIGLU(8, Y0, Y1, Y2, Y3, Y4)
	RET

// func scaledProduct(dst, x, y *float32, n int, factor float32)
TEXT ·scaledProduct(SB), NOSPLIT, $0-36
	MOVQ         dst+0(FP), DI
	MOVQ         x+8(FP), SI
	MOVQ         y+16(FP), DX
	MOVQ         n+24(FP), CX
	VBROADCASTSS factor+32(FP), Y0
	XORQ         AX, AX

loop:
	VMULPS  (SI)(AX*4), Y0, Y1
	VMULPS  (DX)(AX*4), Y1, Y1
	VMOVUPS Y1, (DI)(AX*4)
	NEXT(8)
	VZEROUPPER
	RET

// func rotate(first, second, cos, sin *float32, n int)
TEXT ·rotate(SB), NOSPLIT, $0-40
	MOVQ first+0(FP), DI
	MOVQ second+8(FP), SI
	MOVQ cos+16(FP), R8
	MOVQ sin+24(FP), R9
	MOVQ n+32(FP), CX
	XORQ AX, AX

loop:
	VMOVUPS      (DI)(AX*4), Y0
	VMOVUPS      (SI)(AX*4), Y1
	VMULPS       (R8)(AX*4), Y0, Y2
	VMULPS       (R8)(AX*4), Y1, Y3
	VFNMADD231PS (R9)(AX*4), Y1, Y2
	VFMADD231PS  (R9)(AX*4), Y0, Y3
	VMOVUPS      Y2, (DI)(AX*4)
	VMOVUPS      Y3, (SI)(AX*4)
	NEXT(8)
	VZEROUPPER
	RET
