// The body that all micro-kernels share; see the tile type for what they do.
//
// The including file defines ROWS1, ROWS2, ... (apply a macro to each row's
// address in a, its two accumulators and the first one's number), VECTOR (bytes in
// a register) and the registers B0, B1 and TMP.
// Each kernel defines BROADCAST, FMA and ADD, LOAD_B,
// and the sizes in bytes ELEMENT (of a) and B_STEP.
//
//	AX  the tile      SI, DI       rows 0 and 6 of a
//	BX  b             R8, R9, R10  1, 3 and 5 times aRow
//	CX  steps left    R11          aStep
//	R13 c             DX           ahead
//	                  R12, R14     1 and 3 times aheadStep

#define SETUP \
	MOVQ tile_a(AX), SI; \
	MOVQ tile_aRow(AX), R8; \
	LEAQ (R8)(R8*2), R9; \
	LEAQ (R8)(R8*4), R10; \
	LEAQ (SI)(R9*2), DI; \
	MOVQ tile_aStep(AX), R11; \
	MOVQ tile_b(AX), BX; \
	MOVQ tile_ahead(AX), DX; \
	MOVQ tile_aheadStep(AX), R12; \
	LEAQ (R12)(R12*2), R14; \
	MOVQ tile_c(AX), R13; \
	MOVQ tile_depth(AX), CX

#define CLEAR(k, x, lo, hi, n) \
	VXORPS lo, lo, lo; \
	VXORPS hi, hi, hi; \
	PREFETCHT0 (R13); \
	PREFETCHT0 VECTOR(R13); \
	ADDQ tile_cRow(AX), R13

#define RESUME(k, x, lo, hi, n) \
	VMOVUPS (R13), lo; \
	VMOVUPS VECTOR(R13), hi; \
	ADDQ tile_cRow(AX), R13

#define MULTIPLY(k, x, lo, hi, n) \
	BROADCAST (k*ELEMENT)x, TMP; \
	FMA B0, TMP, lo; \
	FMA B1, TMP, hi

#define STORE(k, x, lo, hi, n) \
	VMOVUPS lo, (R13); \
	VMOVUPS hi, VECTOR(R13); \
	ADDQ tile_cRow(AX), R13

#define ACCUMULATE(k, x, lo, hi, n) \
	ADD (R13), lo, lo; \
	ADD VECTOR(R13), hi, hi; \
	STORE(k, x, lo, hi, n)

#define STEP(ROWS, k, ahead) \
	LOAD_B(k); \
	PREFETCHT1 ahead; \
	ROWS(MULTIPLY, k)

// TILE runs and returns if the tile has n rows. It takes four steps at a time
// where the rows of a are consecutive numbers. The arguments after ROWS are
// labels, which must be unique in a function.
#define TILE(n, ROWS, resume, start, fours, rest, ones, finish, add, other) \
	CMPQ tile_rows(AX), $n; \
	JNE  other; \
	CMPQ tile_mode(AX), $const_Continue; \
	JEQ  resume; \
	ROWS(CLEAR, 0); \
	JMP  start; \
resume: \
	ROWS(RESUME, 0); \
start: \
	CMPQ R11, $ELEMENT; \
	JNE  ones; \
	SUBQ $4, CX; \
	JLT  rest; \
	PCALIGN $32; \
fours: \
	STEP(ROWS, 0, (DX)); \
	STEP(ROWS, 1, (DX)(R12*1)); \
	STEP(ROWS, 2, (DX)(R12*2)); \
	STEP(ROWS, 3, (DX)(R14*1)); \
	ADDQ $(4*ELEMENT), SI; \
	ADDQ $(4*ELEMENT), DI; \
	ADDQ $(4*B_STEP), BX; \
	LEAQ (DX)(R12*4), DX; \
	SUBQ $4, CX; \
	JGE  fours; \
rest: \
	ADDQ $4, CX; \
	JZ   finish; \
ones: \
	STEP(ROWS, 0, (DX)); \
	ADDQ R11, SI; \
	ADDQ R11, DI; \
	ADDQ $B_STEP, BX; \
	ADDQ R12, DX; \
	DECQ CX; \
	JNZ  ones; \
finish: \
	MOVQ tile_c(AX), R13; \
	CMPQ tile_mode(AX), $const_Add; \
	JEQ  add; \
	ROWS(STORE, 0); \
	VZEROUPPER; \
	RET; \
add: \
	ROWS(ACCUMULATE, 0); \
	VZEROUPPER; \
	RET; \
other:

#define LOAD_WIDE(k) \
	VMOVUPS (k*B_STEP)(BX), B0; \
	VMOVUPS (k*B_STEP+VECTOR)(BX), B1

// A 32-bit word of a bfloat16 panel holds a column of B0 in its low half and
// a column of B1 in its high half. HIGH_HALVES is 0xffff0000 in every lane.
#define LOAD_BF16(k) \
	VMOVUPS (k*B_STEP)(BX), B1; \
	VPSLLD  $16, B1, B0; \
	VANDPS  HIGH_HALVES, B1, B1

#define SET_HIGH_HALVES \
	MOVL  $0xffff0000, CX; \
	VMOVD CX, X0; \
	VPBROADCASTD X0, HIGH_HALVES
