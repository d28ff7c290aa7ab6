// The body of the int8 micro-kernels; int8.go explains the numbers. The registers are
// those of tile_amd64.h, but that R11 counts within a block, and PRODUCTS is one more.
// Each kernel defines OFFSET (the word of a block that its sums start from), DOT and WIDEN.

DATA ones<>+0(SB)/8, $0x0001000100010001
DATA ones<>+8(SB)/8, $0x0001000100010001
DATA ones<>+16(SB)/8, $0x0001000100010001
DATA ones<>+24(SB)/8, $0x0001000100010001
DATA ones<>+32(SB)/8, $0x0001000100010001
DATA ones<>+40(SB)/8, $0x0001000100010001
DATA ones<>+48(SB)/8, $0x0001000100010001
DATA ones<>+56(SB)/8, $0x0001000100010001
GLOBL ones<>(SB), RODATA|NOPTR, $64

// Without VNNI, a block is summed in pairs of 16-bit numbers.
#define DOT_WORDS(b, sum) \
	VPMADDUBSW TMP, b, PRODUCTS; \
	VPADDW     PRODUCTS, sum, sum

#define WIDEN_WORDS(sum) VPMADDWD ones<>(SB), sum, sum

#define BEGIN_BLOCK(k, x, lo, hi, n) \
	VPBROADCASTD (4*OFFSET)x, lo; \
	VPBROADCASTD (4*OFFSET)x, hi

#define MULTIPLY_BYTES(k, x, lo, hi, n) \
	VPBROADCASTD (4*k)x, TMP; \
	DOT(B0, lo); \
	DOT(B1, hi)

#define ADD_SCALED(scales, sum, place) \
	WIDEN(sum); \
	VCVTDQ2PS   sum, sum; \
	VMULPS      scales, TMP, PRODUCTS; \
	VFMADD213PS place, PRODUCTS, sum; \
	VMOVUPS     sum, place

// The stride comes from a register: loading it between the stores costs a tenth of the kernel's speed.
#define END_BLOCK(k, x, lo, hi, n) \
	VBROADCASTSS x, TMP; \
	ADD_SCALED(B0, lo, (R13)); \
	ADD_SCALED(B1, hi, VECTOR(R13)); \
	ADDQ R11, R13

#define STEP_BYTES(ROWS, k, ahead) \
	LOAD_WIDE(k); \
	PREFETCHT1 ahead; \
	ROWS(MULTIPLY_BYTES, k)

// INT8_TILE runs and returns if the tile has n rows.
#define INT8_TILE(n, ROWS, block, fours, other) \
	CMPQ tile_rows(AX), $n; \
	JNE  other; \
block: \
	ROWS(BEGIN_BLOCK, 0); \
	MOVQ $(const_blockSteps/4), R11; \
	PCALIGN $32; \
fours: \
	STEP_BYTES(ROWS, 0, (DX)); \
	STEP_BYTES(ROWS, 1, (DX)(R12*1)); \
	STEP_BYTES(ROWS, 2, (DX)(R12*2)); \
	STEP_BYTES(ROWS, 3, (DX)(R14*1)); \
	ADDQ $16, SI; \
	ADDQ $16, DI; \
	ADDQ $(4*B_STEP), BX; \
	LEAQ (DX)(R12*4), DX; \
	DECQ R11; \
	JNZ  fours; \
	LOAD_WIDE(0); \
	MOVQ tile_c(AX), R13; \
	MOVQ tile_cRow(AX), R11; \
	ROWS(END_BLOCK, 0); \
	ADDQ $(4*(const_blockWords-const_blockSteps)), SI; \
	ADDQ $(4*(const_blockWords-const_blockSteps)), DI; \
	ADDQ $B_STEP, BX; \
	SUBQ $const_blockSteps, CX; \
	JNZ  block; \
	VZEROUPPER; \
	RET; \
other:
