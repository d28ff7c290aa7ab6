//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// The processor's dot products, of bytes and of bfloat16 pairs.
var dotsBytes, dotsPairs = cpu.X86.HasAVX512VNNI, cpu.X86.HasAVX512BF16

// supported lists the sets that this processor runs, the fastest last.
func supported() []instructionSet {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return []instructionSet{portable}
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW:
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
	case f == formatBF16:
		tileBF16AVX512(t)
	case f == formatPairs:
		tilePairsAVX512(t)
	case dotsBytes:
		tileInt8VNNI(t)
	default:
		tileInt8AVX512(t)
	}
}

func (t *tile) runQuarter(f format) {
	switch f {
	case formatF32:
		tileF32AVX2(t)
	case formatF64:
		tileF64AVX2(t)
	case formatBF16:
		tileBF16AVX2(t)
	default:
		tileInt8AVX2(t)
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

//go:noescape
func tilePairsAVX512(t *tile)

//go:noescape
func tileInt8VNNI(t *tile)

//go:noescape
func tileInt8AVX512(t *tile)

//go:noescape
func tileInt8AVX2(t *tile)
