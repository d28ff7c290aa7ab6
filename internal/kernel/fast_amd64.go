//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func bestSupported() instructionSet {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return portable
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ:
		return avx512
	default:
		return avx2
	}
}

func (t *tile) run(f format) {
	switch active {
	case avx512:
		switch f {
		case formatF32:
			tileF32AVX512(t)
		case formatF64:
			tileF64AVX512(t)
		case formatBF16:
			tileBF16AVX512(t)
		}
	case avx2:
		t.runQuarters(f)
	default:
		t.runPortable(f)
	}
}

// runQuarters covers the tile with AVX2 kernels, whose sixteen registers hold
// six rows of half a panel.
func (t *tile) runQuarters(f format) {
	const quarterRows = TileRows / 2
	q := *t
	q.aheadStep = ceilDiv(t.aheadStep, 2*ceilDiv(t.rows, quarterRows))
	for half := range 2 {
		for row := 0; row < t.rows; row += quarterRows {
			q.rows = min(quarterRows, t.rows-row)
			q.a = unsafe.Add(t.a, row*t.aRow)
			q.b = unsafe.Add(t.b, half*panelBytes/2)
			q.c = unsafe.Add(t.c, row*t.cRow+half*panelBytes/2)
			switch f {
			case formatF32:
				tileF32AVX2(&q)
			case formatF64:
				tileF64AVX2(&q)
			case formatBF16:
				q.b = unsafe.Add(t.b, half*panelBytes/4)
				tileBF16AVX2(&q)
			}
			q.ahead += uintptr(q.aheadStep * t.depth)
		}
	}
}

// whole rounds n down to a multiple of step, or to 0 without assembly.
func whole(n, step int) int {
	if active == portable {
		return 0
	}
	return n / step * step
}

func fastDot[T Float](x, y []T) (sum T, done int) {
	done = whole(len(x), 128/sizeOf[T]())
	switch {
	case done == 0:
		return 0, 0
	case sizeOf[T]() == 4:
		return T(dotF32(unsafe.Pointer(&x[0]), unsafe.Pointer(&y[0]), done*4)), done
	default:
		return T(dotF64(unsafe.Pointer(&x[0]), unsafe.Pointer(&y[0]), done*8)), done
	}
}

func fastAxpy[T Float](alpha T, x, y []T) int {
	n := whole(len(x), 64/sizeOf[T]())
	switch {
	case n == 0:
	case sizeOf[T]() == 4:
		axpyF32(unsafe.Pointer(&x[0]), unsafe.Pointer(&y[0]), n*4, float32(alpha))
	default:
		axpyF64(unsafe.Pointer(&x[0]), unsafe.Pointer(&y[0]), n*8, float64(alpha))
	}
	return n
}

func fastFromBF16(dst []float32, src []byte) int {
	n := whole(len(dst), 8)
	if n > 0 {
		fromBF16(&dst[0], &src[0], n)
	}
	return n
}

func fastFromF16(dst []float32, src []byte) int {
	n := whole(len(dst), 8)
	if n > 0 {
		fromF16(&dst[0], &src[0], n)
	}
	return n
}

func fastFromInt8(dst []float32, src []byte, scale, offset []float32) int {
	n := whole(len(dst), 8)
	if n > 0 {
		fromInt8(&dst[0], &src[0], n, &scale[0], &offset[0])
	}
	return n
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
func dotF32(x, y unsafe.Pointer, bytes int) float32

//go:noescape
func dotF64(x, y unsafe.Pointer, bytes int) float64

//go:noescape
func axpyF32(x, y unsafe.Pointer, bytes int, alpha float32)

//go:noescape
func axpyF64(x, y unsafe.Pointer, bytes int, alpha float64)

//go:noescape
func fromBF16(dst *float32, src *byte, n int)

//go:noescape
func fromF16(dst *float32, src *byte, n int)

//go:noescape
func fromInt8(dst *float32, src *byte, n int, scale, offset *float32)
