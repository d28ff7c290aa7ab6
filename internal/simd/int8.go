package simd

import (
	"math"
	"unsafe"
)

// In formatInt8, a row of weights or inputs is cut into blocks of 64 numbers. Each
// block is first mixed by the Walsh–Hadamard transform, which spreads an outlier over
// the block and, done to both sides, multiplies their product by exactly 64. It is then
// scaled and rounded to bytes: word j holds numbers j, 16+j, 32+j and 48+j.
//
// The scale keeps the length of each half block to 181, whose square fits in 16 bits.
// So does the product of any two halves, by the Cauchy–Schwarz inequality. A processor
// without VNNI can therefore sum a whole block in 16-bit numbers, at two instructions
// for every 64 products, and get exactly what one with VNNI gets.
//
// x86 multiplies unsigned by signed bytes. Weights are stored with 128 added, and
// each block of inputs carries the offsets that take it away again.
const (
	blockSize  = 64
	blockSteps = blockSize / 4

	// The words of a block of inputs, after its bytes.
	scaleWord   = blockSteps
	shortOffset = blockSteps + 1 // −128 times the sum of each half, in 16 bits each
	longOffset  = blockSteps + 2 // −128 times the whole sum
	blockWords  = blockSteps + 3

	// longestHalf leaves room for rounding, which adds up to √32/2.
	longestHalf = 178
	// largestPair bounds two neighbouring bytes, whose products x86 adds with saturation.
	largestPair = 127
	// leastScale rounds to zero all numbers whose squares would vanish.
	leastScale = 1e-15

	unsigned = 0x80808080
)

// packBlocks fills dst with the blocks of x. Given those as rounded, it fills
// dst with what their rounding left out.
func packBlocks(dst []uint32, x []float32, rounded []uint32) {
	for i := fastPackBlocks(dst, x, rounded); i*blockSize < len(x); i++ {
		var block [blockSize]float32
		copy(block[:], x[i*blockSize:])
		if mix(&block); rounded != nil {
			subtractBlock(&block, (*[blockWords]uint32)(rounded[i*blockWords:]))
		}
		roundBlock((*[blockWords]uint32)(dst[i*blockWords:]), &block)
	}
}

func mix(v *[blockSize]float32) {
	for gap := 1; gap < blockSize; gap *= 2 {
		for first := 0; first < blockSize; first += 2 * gap {
			for i := first; i < first+gap; i++ {
				v[i], v[i+gap] = v[i]+v[i+gap], v[i]-v[i+gap]
			}
		}
	}
}

func subtractBlock(v *[blockSize]float32, block *[blockWords]uint32) {
	for i := range v {
		v[i] -= float32(int8(block[i%blockSteps]>>(i/blockSteps*8))) * math.Float32frombits(block[scaleWord])
	}
}

func roundBlock(dst *[blockWords]uint32, v *[blockSize]float32) {
	scale := float32(leastScale)
	for half := 0; half < blockSize; half += blockSize / 2 {
		var square, pair float32
		for j := half; j < half+blockSteps; j++ {
			p, q := v[j], v[j+blockSteps]
			square, pair = square+p*p+q*q, max(pair, max(p, -p)+max(q, -q))
		}
		scale = max(scale, float32(math.Sqrt(float64(square)))/longestHalf, pair/largestPair)
	}
	var sums [2]int32
	clear(dst[:])
	for i, x := range v {
		code := int8(math.RoundToEven(float64(x / scale)))
		dst[i%blockSteps] |= uint32(uint8(code)) << (i / blockSteps * 8)
		sums[i/(blockSize/2)] -= 128 * int32(code)
	}
	dst[scaleWord] = math.Float32bits(scale)
	dst[shortOffset], dst[longOffset] = uint32(sums[0])&0xffff|uint32(sums[1])<<16, uint32(sums[0]+sums[1])
}

// setBlocks fills a panel, in which a block is its steps and then a step of scales.
func setBlocks(panel []uint32, rows Matrix[float32]) {
	space := borrow[float32](ceilDiv(rows.Cols, blockSize) * blockWords)
	defer space.release()
	for column := range rows.Rows {
		packBlocks(asWords(space.data), rows.Row(column), nil)
		for i := range len(space.data) / blockWords {
			block := (*[blockWords]uint32)(asWords(space.data)[i*blockWords:])
			dst := (*[blockSteps*PanelWidth + 1]uint32)(panel[i*(blockSteps+1)*PanelWidth+column:])
			for j, word := range block[:blockSteps] {
				dst[j*PanelWidth] = word ^ unsigned
			}
			dst[blockSteps*PanelWidth] = math.Float32bits(math.Float32frombits(block[scaleWord]) / blockSize)
		}
	}
}

// getBlocks undoes setBlocks for the column at which panel begins. Mixing twice multiplies by 64, which the scales allow for.
func getBlocks(dst []float32, panel []uint32) {
	for i := 0; i*blockSize < len(dst); i++ {
		var block [blockSize]float32
		words := panel[i*(blockSteps+1)*PanelWidth:]
		for j := range block {
			block[j] = float32(int8((words[j%blockSteps*PanelWidth]^unsigned)>>(j/blockSteps*8))) * math.Float32frombits(words[blockSteps*PanelWidth])
		}
		mix(&block)
		copy(dst[i*blockSize:], block[:])
	}
}

// runBlocks is the portable kernel of formatInt8.
func (t *tile) runBlocks() {
	type panelBlock struct {
		codes  [blockSteps][PanelWidth][4]uint8
		scales [PanelWidth]float32
	}
	type inputBlock struct {
		codes  [blockSteps][4]int8
		scale  float32
		_      uint32
		offset int32
	}
	weights := unsafe.Slice((*panelBlock)(t.b), t.depth/blockSteps)
	for row := range t.rows {
		inputs := unsafe.Slice((*inputBlock)(unsafe.Add(t.a, row*t.aRow)), len(weights))
		c := (*[PanelWidth]float32)(unsafe.Add(t.c, row*t.cRow))
		for i := range weights {
			a, b := &inputs[i], &weights[i]
			for j := range c {
				sum := a.offset
				for k := range a.codes {
					x, y := &a.codes[k], &b.codes[k][j]
					sum += int32(x[0])*int32(y[0]) + int32(x[1])*int32(y[1]) + int32(x[2])*int32(y[2]) + int32(x[3])*int32(y[3])
				}
				c[j] += float32(sum) * (a.scale * b.scales[j])
			}
		}
	}
}
