package simd

import (
	"math"
	"unsafe"
)

// roundBF16 gives the bits of the nearest bfloat16.
func roundBF16(v float32) uint32 {
	if v != v {
		return 0x7fc0
	}
	bits := math.Float32bits(v)
	return (bits + 0x7fff + bits>>16&1) >> 16
}

// packPairs rounds x to bfloat16, two numbers to a word.
func packPairs(dst []uint32, x []float32) {
	for k := range len(x) / 2 {
		dst[k] = roundBF16(x[2*k]) | roundBF16(x[2*k+1])<<16
	}
	if len(x)%2 == 1 {
		dst[len(x)/2] = roundBF16(x[len(x)-1])
	}
}

// runPairs is the portable kernel of formatPairs.
func (t *tile) runPairs() {
	for row := range t.rows {
		var sums [PanelWidth]float32
		for k, a := range unsafe.Slice((*uint32)(unsafe.Add(t.a, row*t.aRow)), t.depth) {
			for j, b := range (*[PanelWidth]uint32)(unsafe.Add(t.b, k*panelBytes)) {
				sums[j] += math.Float32frombits(a&^0xffff) * math.Float32frombits(b&^0xffff)
				sums[j] += math.Float32frombits(a<<16) * math.Float32frombits(b<<16)
			}
		}
		c := (*[PanelWidth]float32)(unsafe.Add(t.c, row*t.cRow))
		if t.mode == Add {
			Axpy(1, c[:], sums[:])
		}
		*c = sums
	}
}
