// The body that all micro-kernels share; see the tile type for what they do.
//
// The including file defines ROWS1, ROWS2, ... (apply a macro to each row's
// element of a and its two accumulators), VECTOR (bytes in a register) and the
// registers B0, B1 and TMP. Each kernel defines LOAD_B, BROADCAST, FMA and ADD.
//
//	AX  the tile           SI, DI       rows 0 and 6 of a
//	BX  b                  R8, R9, R10  1, 3 and 5 times aRow
//	CX  steps left         R11, R14     aStep, bStep
//	R13 c                  DX, R12      ahead, aheadStep
//	R15 keep

#define SETUP \
	MOVQ tile_a(AX), SI; \
	MOVQ tile_aRow(AX), R8; \
	LEAQ (R8)(R8*2), R9; \
	LEAQ (R8)(R8*4), R10; \
	LEAQ (SI)(R9*2), DI; \
	MOVQ tile_aStep(AX), R11; \
	MOVQ tile_b(AX), BX; \
	MOVQ tile_bStep(AX), R14; \
	MOVQ tile_ahead(AX), DX; \
	MOVQ tile_aheadStep(AX), R12; \
	MOVQ tile_keep(AX), R15; \
	MOVQ tile_c(AX), R13; \
	MOVQ tile_depth(AX), CX

#define CLEAR(x, lo, hi) \
	VXORPS lo, lo, lo; \
	VXORPS hi, hi, hi; \
	PREFETCHT0 (R13); \
	PREFETCHT0 VECTOR(R13); \
	ADDQ tile_cRow(AX), R13

#define RESUME(x, lo, hi) \
	VMOVUPS (R13), lo; \
	VMOVUPS VECTOR(R13), hi; \
	ADDQ tile_cRow(AX), R13

#define MULTIPLY(x, lo, hi) \
	BROADCAST x, TMP; \
	FMA B0, TMP, lo; \
	FMA B1, TMP, hi

#define STORE(x, lo, hi) \
	VMOVUPS lo, (R13); \
	VMOVUPS hi, VECTOR(R13); \
	ADDQ tile_cRow(AX), R13

#define ACCUMULATE(x, lo, hi) \
	ADD (R13), lo, lo; \
	ADD VECTOR(R13), hi, hi; \
	STORE(x, lo, hi)

// TILE runs and returns if the tile has n rows. Its last five arguments are
// labels, which must be unique in a function.
#define TILE(n, ROWS, resume, loop, finish, add, other) \
	CMPQ tile_rows(AX), $n; \
	JNE  other; \
	CMPQ tile_mode(AX), $const_Continue; \
	JEQ  resume; \
	ROWS(CLEAR); \
	JMP  loop; \
resume: \
	ROWS(RESUME); \
	PCALIGN $32; \
loop: \
	LOAD_B; \
	PREFETCHT1 (DX); \
	ROWS(MULTIPLY); \
	ADDQ R11, SI; \
	ADDQ R11, DI; \
	ADDQ R14, BX; \
	ADDQ R12, DX; \
	DECQ CX; \
	JNZ  loop; \
	MOVQ tile_c(AX), R13; \
	CMPQ tile_mode(AX), $const_Add; \
	JEQ  add; \
	ROWS(STORE); \
	JMP  finish; \
add: \
	ROWS(ACCUMULATE); \
finish: \
	VZEROUPPER; \
	RET; \
other:

#define LOAD_WIDE \
	VMOVUPS (BX), B0; \
	VMOVUPS VECTOR(BX), B1

// A 32-bit word of a bfloat16 panel holds a column of B0 in its low half and
// a column of B1 in its high half. HIGH_HALVES is 0xffff0000 in every lane.
#define LOAD_BF16 \
	VMOVUPS (BX), B1; \
	VPSLLD  $16, B1, B0; \
	VANDPS  HIGH_HALVES, B1, B1

#define LOAD_BF16_KEEP \
	LOAD_BF16; \
	VMOVUPS B0, (R15); \
	VMOVUPS B1, VECTOR(R15); \
	ADDQ    $const_panelBytes, R15

#define SET_HIGH_HALVES \
	MOVL  $0xffff0000, CX; \
	VMOVD CX, X0; \
	VPBROADCASTD X0, HIGH_HALVES
