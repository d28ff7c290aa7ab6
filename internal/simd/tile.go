package simd

import (
	"math"
	"unsafe"
)

const (
	// TileRows is the most rows that one pass of a micro-kernel computes.
	TileRows = 12
	// PanelWidth is how many float32 columns it computes.
	PanelWidth = panelBytes / 4

	panelBytes = 128
)

// Mode says how a product meets what its destination already holds.
type Mode int

const (
	// Store overwrites the destination.
	Store Mode = iota
	// Add adds the finished product to the destination.
	Add
	// Continue takes the destination for the sum so far, so that a product cut
	// into pieces along its depth has the same bits as the whole.
	Continue
)

// format is the number type of a tile's right-hand side.
type format int

const (
	formatF32 format = iota
	formatF64
	// formatBF16 is widened, and multiplies float32.
	formatBF16
	// In formatPairs both sides are bfloat16, two to a step.
	formatPairs
	// In formatInt8 both sides are blocks of bytes, four to a step. The product is
	// added whatever the mode.
	formatInt8
)

// tile is the argument of a micro-kernel, which multiplies a (rows × depth) by
// b (depth × one panel) into c. Each element is one chain of multiply-adds in
// rising depth. All strides are in bytes, and depth is at least 1.
type tile struct {
	a, b, c           unsafe.Pointer
	aRow, aStep, cRow int
	rows, depth       int
	mode              Mode
	// The kernel prefetches one address a step, from ahead on.
	ahead     uintptr
	aheadStep int
}

func (t *tile) runPortable(f format) {
	switch f {
	case formatF32:
		portableTile[float32](t)
	case formatF64:
		portableTile[float64](t)
	case formatPairs:
		t.runPairs()
	case formatInt8:
		t.runBlocks()
	default:
		buffer := borrow[float32](t.depth * PanelWidth)
		defer buffer.release()
		widenPanel(buffer.data, unsafe.Slice((*uint32)(t.b), t.depth*PanelWidth/2))
		wide := *t
		wide.b = unsafe.Pointer(&buffer.data[0])
		portableTile[float32](&wide)
	}
}

// widenPanel unpacks words that hold column j in their low half and column
// j+PanelWidth/2 in their high half.
func widenPanel(dst []float32, pairs []uint32) {
	const half = PanelWidth / 2
	for ; len(pairs) > 0; pairs, dst = pairs[half:], dst[PanelWidth:] {
		for j, pair := range pairs[:half] {
			dst[j] = math.Float32frombits(pair << 16)
			dst[half+j] = math.Float32frombits(pair &^ 0xffff)
		}
	}
}

// portableTile works on eight columns at a time, so that the sums stay in
// registers.
func portableTile[T Float](t *tile) {
	aStep := t.aStep
	for column := 0; column < panelBytes; column += 8 * sizeOf[T]() {
		for row := range t.rows {
			a, b := unsafe.Add(t.a, row*t.aRow), unsafe.Add(t.b, column)
			c := (*[8]T)(unsafe.Add(t.c, row*t.cRow+column))
			var s0, s1, s2, s3, s4, s5, s6, s7 T
			if t.mode == Continue {
				s0, s1, s2, s3, s4, s5, s6, s7 = c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
			}
			for k := range t.depth {
				x, y := *(*T)(unsafe.Add(a, k*aStep)), (*[8]T)(unsafe.Add(b, k*panelBytes))
				s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
				s4, s5, s6, s7 = s4+x*y[4], s5+x*y[5], s6+x*y[6], s7+x*y[7]
			}
			for j, sum := range [8]T{s0, s1, s2, s3, s4, s5, s6, s7} {
				if t.mode == Add {
					sum += c[j]
				}
				c[j] = sum
			}
		}
	}
}

// runColumns is run for columns [from, to) of the panel alone. Here t.c points
// at the destination of column from.
func runColumns[T Float](t *tile, f format, from, to int) {
	size := sizeOf[T]()
	if (to-from)*size == panelBytes {
		t.run(f)
		return
	}
	var spare [TileRows][panelBytes / 8]float64
	whole := *t
	whole.c, whole.cRow = unsafe.Pointer(&spare), panelBytes
	pair := func(row int) (wanted, computed []T) {
		return unsafe.Slice((*T)(unsafe.Add(t.c, row*t.cRow)), to-from),
			unsafe.Slice((*T)(unsafe.Add(unsafe.Pointer(&spare[row]), from*size)), to-from)
	}
	if t.mode != Store {
		for row := range t.rows {
			wanted, computed := pair(row)
			copy(computed, wanted)
		}
	}
	whole.run(f)
	for row := range t.rows {
		copy(pair(row))
	}
}
