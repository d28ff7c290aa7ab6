//go:build !purego

package simd

import (
	"math"
	"slices"
)

// expTable holds a vector of each constant of the EXP macro, in its order.
var expTable = func() []float32 {
	constants := []float32{
		-expLimit, expLimit, math.Log2E, expRounder, ln2High, ln2Low,
		exp7, exp6, exp5, exp4, exp3, exp2, 1,
	}
	table := Aligned[float32](len(constants) * Lanes)
	for i, c := range constants {
		copy(table[i*Lanes:], slices.Repeat([]float32{c}, Lanes))
	}
	return table
}()

func fastMax(x []float32) (float32, bool) {
	if active == portable {
		return 0, false
	}
	return maxAVX2(&x[0], len(x)), true
}

func fastExpSum(x []float32, largest, scale float32) (float32, bool) {
	switch active {
	case avx512:
		return expSumAVX512(&x[0], len(x), &expTable[0], largest, scale), true
	case avx2:
		return expSumAVX2(&x[0], len(x), &expTable[0], largest, scale), true
	default:
		return 0, false
	}
}

func fastSwiGLU(dst, gate, up []float32) bool {
	switch active {
	case avx512:
		swiGLUAVX512(&dst[0], len(dst), &expTable[0], &gate[0], &up[0])
	case avx2:
		swiGLUAVX2(&dst[0], len(dst), &expTable[0], &gate[0], &up[0])
	default:
		return false
	}
	return true
}

func fastScaledProduct(dst, x, y []float32, factor float32) int {
	n := whole(len(dst), 8)
	if n > 0 {
		scaledProduct(&dst[0], &x[0], &y[0], n, factor)
	}
	return n
}

func fastRotate(first, second, cos, sin []float32) int {
	n := whole(len(cos), 8)
	if n > 0 {
		rotate(&first[0], &second[0], &cos[0], &sin[0], n)
	}
	return n
}

//go:noescape
func maxAVX2(x *float32, n int) float32

//go:noescape
func expSumAVX512(x *float32, n int, table *float32, largest, scale float32) float32

//go:noescape
func expSumAVX2(x *float32, n int, table *float32, largest, scale float32) float32

//go:noescape
func swiGLUAVX512(dst *float32, n int, table, gate, up *float32)

//go:noescape
func swiGLUAVX2(dst *float32, n int, table, gate, up *float32)

//go:noescape
func scaledProduct(dst, x, y *float32, n int, factor float32)

//go:noescape
func rotate(first, second, cos, sin *float32, n int)
