//go:build !purego

package simd

import "unsafe"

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
