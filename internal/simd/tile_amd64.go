//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// supported lists the sets that this processor runs, the fastest last.
func supported() []instructionSet {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return []instructionSet{portable}
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ:
		return []instructionSet{portable, avx2, avx512}
	default:
		return []instructionSet{portable, avx2}
	}
}

func (t *tile) run(f format) {
	switch {
	case active == portable:
		t.runPortable(f)
	case active == avx2:
		t.runQuarters(f)
	case f == formatF32:
		tileF32AVX512(t)
	case f == formatF64:
		tileF64AVX512(t)
	default:
		tileBF16AVX512(t)
	}
}

func (t *tile) runQuarter(f format) {
	switch f {
	case formatF32:
		tileF32AVX2(t)
	case formatF64:
		tileF64AVX2(t)
	default:
		tileBF16AVX2(t)
	}
}

//go:noescape
func tileF32AVX512(t *tile)

//go:noescape
func tileF32AVX2(t *tile)

//go:noescape
func tileF64AVX512(t *tile)

//go:noescape
func tileF64AVX2(t *tile)

//go:noescape
func tileBF16AVX512(t *tile)

//go:noescape
func tileBF16AVX2(t *tile)
