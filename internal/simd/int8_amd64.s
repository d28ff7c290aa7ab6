//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// packBlocks, in vectors. Both versions take every sum in the same order.

// The rows of packTable, which R8 points at. SIGNS(i) is −1 in the lanes that have bit i.
#define SIGNS(i)    (64*i)(R8)
#define MAGNITUDE   256(R8)
#define UNSIGNED    320(R8)
#define PER_HALF    384(R8)
#define PER_PAIR    448(R8)
#define LEAST_SCALE 512(R8)
#define ONE         SIGNS(0)

#define ARGUMENTS \
	MOVQ dst+0(FP), DI; \
	MOVQ x+8(FP), SI; \
	MOVQ blocks+16(FP), CX; \
	MOVQ table+24(FP), R8; \
	MOVQ rounded+32(FP), R9

// MIX_NEAR does the first two rounds of the transform within a register.
#define MIX_NEAR(x, t) \
	VPERMILPS   $0xb1, x, t; \
	VFMADD132PS SIGNS(0), t, x; \
	VPERMILPS   $0x4e, x, t; \
	VFMADD132PS SIGNS(1), t, x

// MIX makes x and y their sum and their difference.
#define MIX(x, y, t) \
	VSUBPS  y, x, t; \
	VADDPS  y, x, x; \
	VMOVAPS t, y

#define SUBTRACT_BYTE(i, x, place, scale, t) \
	VMOVUPS      place, t; \
	VPSLLD       $(24-8*i), t, t; \
	VPSRAD       $24, t, t; \
	VCVTDQ2PS    t, t; \
	VFNMADD231PS scale, t, x

// SUBTRACT takes the bytes of the words at place, in the block at R9, from a, b, c and d.
#define SUBTRACT(a, b, c, d, place, scale, t) \
	VBROADCASTSS (4*const_scaleWord)(R9), scale; \
	SUBTRACT_BYTE(0, a, place, scale, t); \
	SUBTRACT_BYTE(1, b, place, scale, t); \
	SUBTRACT_BYTE(2, c, place, scale, t); \
	SUBTRACT_BYTE(3, d, place, scale, t)

#define SQUARES(x, y, sum) \
	VMULPS      x, x, sum; \
	VFMADD231PS y, y, sum

#define PAIRS(x, y, sum, t) \
	VANDPS MAGNITUDE, x, sum; \
	VANDPS MAGNITUDE, y, t; \
	VADDPS t, sum, sum

// SCALE takes the lanes' squares of each half in Y8 and Y9, and their largest pairs in
// Y10. It stores the block's scale, and leaves its inverse in X8. A NaN stays a NaN.
#define SCALE \
	VHADDPS      Y9, Y8, Y8; \
	VEXTRACTF128 $1, Y8, X9; \
	VADDPS       X9, X8, X8; \
	VHADDPS      X8, X8, X8; \
	VMOVSHDUP    X8, X9; \
	VMAXSS       X9, X8, X8; \
	VSQRTSS      X8, X8, X8; \
	VMULSS       PER_HALF, X8, X8; \
	VEXTRACTF128 $1, Y10, X9; \
	VMAXPS       X9, X10, X10; \
	VPERMILPS    $0x4e, X10, X9; \
	VMAXPS       X9, X10, X10; \
	VMOVSHDUP    X10, X9; \
	VMAXSS       X9, X10, X10; \
	VMULSS       PER_PAIR, X10, X10; \
	VMAXSS       LEAST_SCALE, X10, X10; \
	VMAXSS       X8, X10, X10; \
	VMOVSS       X10, (4*const_scaleWord)(DI); \
	VMOVSS       ONE, X8; \
	VDIVSS       X10, X8, X8

#define ROUND(x, inverse) \
	VMULPS    inverse, x, x; \
	VCVTPS2DQ x, x

// BYTES rounds a, b, c and d into the words at place. It leaves a+b + (c+d)·2¹⁶ in sums.
#define BYTES(a, b, c, d, inverse, sums, place) \
	ROUND(a, inverse); \
	ROUND(b, inverse); \
	ROUND(c, inverse); \
	ROUND(d, inverse); \
	VPSLLD  $16, c, c; \
	VPSLLD  $16, d, d; \
	VPADDD  c, a, a; \
	VPADDD  d, b, b; \
	VPADDD  b, a, sums; \
	VPSLLD  $8, b, b; \
	VPADDD  b, a, a; \
	VPADDD  UNSIGNED, a, a; \
	VXORPS  UNSIGNED, a, a; \
	VMOVUPS a, place

// FINISH stores the offsets from the lanes' sums in Y9 and Y10, and goes on to the next block.
#define FINISH \
	VPADDD       Y10, Y9, Y9; \
	VEXTRACTI128 $1, Y9, X10; \
	VPADDD       X10, X9, X9; \
	VPSHUFD      $0x4e, X9, X10; \
	VPADDD       X10, X9, X9; \
	VPSHUFD      $0xb1, X9, X10; \
	VPADDD       X10, X9, X9; \
	VMOVD        X9, BX; \
	MOVWLSX      BX, AX; \
	SUBL         AX, BX; \
	SARL         $16, BX; \
	IMUL3L       $-128, AX, AX; \
	IMUL3L       $-128, BX, BX; \
	MOVW         AX, (4*const_shortOffset)(DI); \
	MOVW         BX, (4*const_shortOffset+2)(DI); \
	ADDL         BX, AX; \
	MOVL         AX, (4*const_longOffset)(DI); \
	ADDQ         $(4*const_blockSize), SI; \
	ADDQ         $(4*const_blockWords), DI; \
	DECQ         CX; \
	JNZ          block; \
	VZEROUPPER

#define LOAD_16(i, x) \
	VMOVUPS     (64*i)(SI), x; \
	MIX_NEAR(x, Z8); \
	VSHUFF32X4  $0xb1, x, x, Z8; \
	VFMADD132PS SIGNS(2), Z8, x; \
	VSHUFF32X4  $0x4e, x, x, Z8; \
	VFMADD132PS SIGNS(3), Z8, x

#define FOLD(OP, whole, half) \
	VEXTRACTF32X8 $1, whole, Y11; \
	OP            Y11, half, half

// func packBlocksAVX512(dst *uint32, x *float32, blocks int, table *float32, rounded *uint32)
TEXT ·packBlocksAVX512(SB), NOSPLIT, $0-40
	ARGUMENTS

block:
	LOAD_16(0, Z0)
	LOAD_16(1, Z1)
	LOAD_16(2, Z2)
	LOAD_16(3, Z3)
	MIX(Z0, Z1, Z8)
	MIX(Z2, Z3, Z8)
	MIX(Z0, Z2, Z8)
	MIX(Z1, Z3, Z8)
	TESTQ R9, R9
	JZ    round
	SUBTRACT(Z0, Z1, Z2, Z3, (R9), Z8, Z9)
	ADDQ  $(4*const_blockWords), R9

round:
	SQUARES(Z0, Z1, Z8)
	SQUARES(Z2, Z3, Z9)
	PAIRS(Z0, Z1, Z10, Z11)
	PAIRS(Z2, Z3, Z12, Z11)
	VMAXPS        Z12, Z10, Z10
	FOLD(VADDPS, Z8, Y8)
	FOLD(VADDPS, Z9, Y9)
	FOLD(VMAXPS, Z10, Y10)
	SCALE
	VBROADCASTSS  X8, Z8
	BYTES(Z0, Z1, Z2, Z3, Z8, Z9, (DI))
	VEXTRACTI32X8 $1, Z9, Y10
	FINISH
	RET

#define LOAD_8(i, x) \
	VMOVUPS     (32*i)(SI), x; \
	MIX_NEAR(x, Y8); \
	VPERM2F128  $1, x, x, Y8; \
	VFMADD132PS SIGNS(2), Y8, x

// func packBlocksAVX2(dst *uint32, x *float32, blocks int, table *float32, rounded *uint32)
TEXT ·packBlocksAVX2(SB), NOSPLIT, $0-40
	ARGUMENTS

block:
	LOAD_8(0, Y0)
	LOAD_8(1, Y1)
	LOAD_8(2, Y2)
	LOAD_8(3, Y3)
	LOAD_8(4, Y4)
	LOAD_8(5, Y5)
	LOAD_8(6, Y6)
	LOAD_8(7, Y7)
	MIX(Y0, Y1, Y8)
	MIX(Y2, Y3, Y8)
	MIX(Y4, Y5, Y8)
	MIX(Y6, Y7, Y8)
	MIX(Y0, Y2, Y8)
	MIX(Y1, Y3, Y8)
	MIX(Y4, Y6, Y8)
	MIX(Y5, Y7, Y8)
	MIX(Y0, Y4, Y8)
	MIX(Y1, Y5, Y8)
	MIX(Y2, Y6, Y8)
	MIX(Y3, Y7, Y8)
	TESTQ R9, R9
	JZ    round
	SUBTRACT(Y0, Y2, Y4, Y6, (R9), Y8, Y9)
	SUBTRACT(Y1, Y3, Y5, Y7, 32(R9), Y8, Y9)
	ADDQ  $(4*const_blockWords), R9

round:
	SQUARES(Y0, Y2, Y8)
	SQUARES(Y1, Y3, Y11)
	VADDPS       Y11, Y8, Y8
	SQUARES(Y4, Y6, Y9)
	SQUARES(Y5, Y7, Y11)
	VADDPS       Y11, Y9, Y9
	PAIRS(Y0, Y2, Y10, Y11)
	PAIRS(Y1, Y3, Y12, Y11)
	VMAXPS       Y12, Y10, Y10
	PAIRS(Y4, Y6, Y12, Y11)
	VMAXPS       Y12, Y10, Y10
	PAIRS(Y5, Y7, Y12, Y11)
	VMAXPS       Y12, Y10, Y10
	SCALE
	VBROADCASTSS X8, Y8
	BYTES(Y0, Y2, Y4, Y6, Y8, Y9, (DI))
	BYTES(Y1, Y3, Y5, Y7, Y8, Y10, 32(DI))
	FINISH
	RET
