//go:build !purego

package simd

import (
	"math"
	"slices"
	"unsafe"
)

// packTable holds a vector of each constant of int8_amd64.s, in its order.
var packTable = func() []float32 {
	table := Aligned[float32](9 * Lanes)
	for i := range 4 * Lanes {
		table[i] = float32(1 - 2*(i%Lanes>>(i/Lanes)&1))
	}
	for i, c := range []float32{math.Float32frombits(1<<31 - 1), math.Float32frombits(unsigned), 1. / longestHalf, 1. / largestPair, leastScale} {
		copy(table[(4+i)*Lanes:], slices.Repeat([]float32{c}, Lanes))
	}
	return table
}()

// fastPackBlocks does the whole blocks of packBlocks, and counts them.
func fastPackBlocks(dst []uint32, x []float32, rounded []uint32) int {
	blocks := whole(len(x), blockSize) / blockSize
	switch dst = dst[:blocks*blockWords]; {
	case blocks == 0:
	case active == avx512:
		packBlocksAVX512(&dst[0], &x[0], blocks, &packTable[0], unsafe.SliceData(rounded))
	default:
		packBlocksAVX2(&dst[0], &x[0], blocks, &packTable[0], unsafe.SliceData(rounded))
	}
	return blocks
}

//go:noescape
func packBlocksAVX512(dst *uint32, x *float32, blocks int, table *float32, rounded *uint32)

//go:noescape
func packBlocksAVX2(dst *uint32, x *float32, blocks int, table *float32, rounded *uint32)
