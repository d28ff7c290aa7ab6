package simd

import (
	"encoding/binary"
	"math"
)

// Each operation here lets the assembly take the leading whole vectors, and
// finishes the rest in Go.

// Dot returns the inner product of x and y[:len(x)].
func Dot[T Float](x, y []T) T {
	y = y[:len(x)]
	sum, done := fastDot(x, y)
	for i := done; i < len(x); i++ {
		sum += x[i] * y[i]
	}
	return sum
}

// Axpy adds alpha·x to y[:len(x)].
func Axpy[T Float](alpha T, x, y []T) {
	y = y[:len(x)]
	for i := fastAxpy(alpha, x, y); i < len(x); i++ {
		y[i] += alpha * x[i]
	}
}

// FromBF16 fills dst from little-endian bfloat16 numbers.
func FromBF16(dst []float32, src []byte) {
	src = src[:2*len(dst)]
	for i := fastFromBF16(dst, src); i < len(dst); i++ {
		dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(src[2*i:])) << 16)
	}
}

// FromF16 fills dst from little-endian IEEE half-precision numbers.
func FromF16(dst []float32, src []byte) {
	src = src[:2*len(dst)]
	for i := fastFromF16(dst, src); i < len(dst); i++ {
		half := uint32(binary.LittleEndian.Uint16(src[2*i:]))
		sign, rest := half>>15<<31, half&0x7fff<<13
		if half&0x7c00 == 0x7c00 { // infinity or NaN
			rest |= 0xff << 23
		} else { // The product moves the exponent's bias, and normalises subnormals.
			rest = math.Float32bits(math.Float32frombits(rest) * 0x1p112)
		}
		dst[i] = math.Float32frombits(sign | rest)
	}
}

// FromInt8 sets dst[i] = int8(src[i])·scale[i] + offset[i], rounding after the
// product and after the sum, as NumPy does.
func FromInt8(dst []float32, src []byte, scale, offset []float32) {
	src, scale, offset = src[:len(dst)], scale[:len(dst)], offset[:len(dst)]
	for i := fastFromInt8(dst, src, scale, offset); i < len(dst); i++ {
		dst[i] = float32(float32(int8(src[i]))*scale[i]) + offset[i]
	}
}
