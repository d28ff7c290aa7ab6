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

//go:noescape
func dotF32(x, y unsafe.Pointer, bytes int) float32

//go:noescape
func dotF64(x, y unsafe.Pointer, bytes int) float64

//go:noescape
func axpyF32(x, y unsafe.Pointer, bytes int, alpha float32)

//go:noescape
func axpyF64(x, y unsafe.Pointer, bytes int, alpha float64)
