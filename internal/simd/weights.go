package simd

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// weightDepth is how much of a panel is multiplied at a time. It is part of the
// order of summation, so it may depend on nothing but the matrix.
const weightDepth = 768

// prefetchLead is the least number of bytes by which prefetching runs ahead.
const prefetchLead = 4096

// Precision says how weights are held, and what they are multiplied by.
type Precision int

const (
	// F32 is float32 throughout.
	F32 Precision = iota
	// StoredBF16 holds bfloat16 weights, and widens them, exactly, as they are used.
	StoredBF16
	// BF16 rounds the inputs to bfloat16 too. It is faster only with AVX-512 BF16.
	BF16
	// Int8 holds weights and inputs as blocks of bytes, each with a scale.
	Int8
)

// Weights is the Out×In matrix of a linear layer, laid out once for many
// products: in panels of [PanelWidth] outputs, each running along the inputs.
type Weights struct {
	Out, In   int
	precision Precision
	format    format
	// A panel has steps runs of stepWords, and a packed input has packed words.
	steps, stepWords, packed int
	words                    []uint32
}

// NewWeights takes its memory from allocate, which must return zeros aligned
// to a cache line.
func NewWeights(out, in int, precision Precision, allocate func(bytes int) ([]byte, error)) (*Weights, error) {
	w := &Weights{Out: out, In: in, precision: precision, steps: in, stepWords: PanelWidth, packed: in}
	switch {
	case precision == Int8:
		blocks := ceilDiv(in, blockSize)
		w.format, w.steps, w.packed = formatInt8, blocks*blockSteps, blocks*blockWords
		w.stepWords += PanelWidth / blockSteps // a block's scales, shared out
	case precision == BF16 && (active == portable || active == avx512 && dotsPairs):
		w.format, w.steps, w.packed = formatPairs, ceilDiv(in, 2), ceilDiv(in, 2)
	case precision != F32:
		w.format, w.stepWords = formatBF16, PanelWidth/2
	}
	memory, err := allocate(4 * w.Panels() * w.steps * w.stepWords)
	if err != nil {
		return nil, err
	}
	w.words = unsafe.Slice((*uint32)(unsafe.Pointer(&memory[0])), len(memory)/4)
	return w, nil
}

// Panels counts the panels. The last may be partly empty.
func (w *Weights) Panels() int { return ceilDiv(w.Out, PanelWidth) }

// Bytes is the memory that the weights take.
func (w *Weights) Bytes() int { return 4 * len(w.words) }

func (w *Weights) panel(i int) []uint32 {
	size := w.steps * w.stepWords
	return w.words[i*size:][:size]
}

// bf16Place returns the word that holds a panel's column, and its bit offset.
// A word pairs a column with the one half a kernel's width further on.
func bf16Place(column int) (word, shift int) {
	lanes := PanelWidth / 2
	if active == avx2 || active == neon {
		lanes = PanelWidth / 4
	}
	return column/(2*lanes)*lanes + column%lanes, column / lanes % 2 * 16
}

// SetPanel fills a panel from its rows, laid end to end, rounding them if need be.
func (w *Weights) SetPanel(panel int, rows []float32) {
	words, plain := w.panel(panel), Dense(len(rows)/w.In, w.In, rows)
	switch w.format {
	case formatInt8:
		setBlocks(words, plain)
	case formatBF16:
		pairs := make([]uint32, ceilDiv(len(rows), 2))
		packPairs(pairs, rows)
		w.SetPanelBF16(panel, unsafe.Slice((*byte)(unsafe.Pointer(&pairs[0])), 2*len(rows)))
	default:
		space := borrow[float32](len(rows))
		defer space.release()
		transpose(asFloats(words), PanelWidth, w.Pack(Dense(plain.Rows, w.In, space.data), plain))
	}
}

// SetPanelBF16 is [Weights.SetPanel] for [StoredBF16], from little-endian bfloat16.
func (w *Weights) SetPanelBF16(panel int, rows []byte) {
	const step = PanelWidth / 2
	dst, rowBytes := w.panel(panel), 2*w.In
	if missing := PanelWidth*rowBytes - len(rows); missing > 0 {
		rows = append(rows[:len(rows):len(rows)], make([]byte, missing)...)
	}
	var pairs [step][2][]byte
	for column := range PanelWidth {
		word, shift := bf16Place(column)
		pairs[word][shift/16] = rows[column*rowBytes:][:rowBytes]
	}
	for word, pair := range pairs {
		low, high, k := pair[0], pair[1], 0
		for ; k+4 <= w.In; k += 4 {
			l, h := binary.LittleEndian.Uint64(low[2*k:]), binary.LittleEndian.Uint64(high[2*k:])
			const evens = 0x0000ffff0000ffff
			even, odd := l&evens|h&evens<<16, l>>16&evens|h&^evens
			out := (*[3*step + 1]uint32)(dst[k*step+word:])
			out[0], out[step], out[2*step], out[3*step] = uint32(even), uint32(odd), uint32(even>>32), uint32(odd>>32)
		}
		for ; k < w.In; k++ {
			dst[k*step+word] = uint32(binary.LittleEndian.Uint16(low[2*k:])) | uint32(binary.LittleEndian.Uint16(high[2*k:]))<<16
		}
	}
}

// Row copies the weights of one output to dst, as they were rounded.
func (w *Weights) Row(dst []float32, row int) {
	words, step, column := w.panel(row/PanelWidth), w.stepWords, row%PanelWidth
	word, shift := bf16Place(column)
	switch dst = dst[:w.In]; w.format {
	case formatInt8:
		getBlocks(dst, words[column:])
	case formatBF16:
		for k := range dst {
			dst[k] = math.Float32frombits(words[k*step+word] >> shift << 16)
		}
	case formatPairs:
		for k := range dst {
			dst[k] = math.Float32frombits(words[k/2*step+column] >> (k % 2 * 16) << 16)
		}
	default:
		for k := range dst {
			dst[k] = math.Float32frombits(words[k*step+column])
		}
	}
}

// Transposed gives the In×Out matrix of the same weights, in the same precision.
func (w *Weights) Transposed(allocate func(bytes int) ([]byte, error)) (*Weights, error) {
	t, err := NewWeights(w.In, w.Out, w.precision, allocate)
	if err != nil {
		return nil, err
	}
	all := borrow[float32](w.In * w.Out)
	defer all.release()
	Parallel(w.Panels(), func(panel int) {
		first := panel * PanelWidth
		count := min(PanelWidth, w.Out-first)
		space := borrow[float32](count * w.In)
		defer space.release()
		rows := Dense(count, w.In, space.data)
		for i := range count {
			w.Row(rows.Row(i), first+i)
		}
		for k := range w.In {
			for i := range count {
				all.data[k*w.Out+first+i] = space.data[i*w.In+k]
			}
		}
	})
	Parallel(t.Panels(), func(panel int) {
		t.SetPanel(panel, all.data[panel*PanelWidth*w.Out:min(w.In, (panel+1)*PanelWidth)*w.Out])
	})
	return t, nil
}

// PackedCols is the most columns that [Weights.Pack] needs for inputs of a width.
func PackedCols(in int) int { return max(in, blockWords) }

// Pack gives the rows of x as [Weights.Apply] takes them: x itself for float32
// inputs, and else a part of space. It serves any weights of this precision and width.
func (w *Weights) Pack(space, x Matrix[float32]) Matrix[float32] {
	if w.precision == F32 || w.precision == StoredBF16 {
		return x
	}
	packed := space.View(0, 0, x.Rows, w.packed)
	packed.mustBe(x.Rows, min(w.packed, space.Cols))
	for i := range x.Rows {
		switch dst := asWords(packed.Row(i)); w.format {
		case formatInt8:
			packBlocks(dst, x.Row(i), nil)
		case formatPairs:
			packPairs(dst, x.Row(i))
		default:
			for k, v := range x.Row(i) {
				dst[k] = roundBF16(v) << 16
			}
		}
	}
	return packed
}

// PackRest is [Weights.Pack] for what rounding x to packed left out, in [Int8]. Adding
// its product makes the inputs all but exact.
func (w *Weights) PackRest(space, x, packed Matrix[float32]) Matrix[float32] {
	rest := space.View(0, 0, x.Rows, w.packed)
	for i := range x.Rows {
		packBlocks(asWords(rest.Row(i)), x.Row(i), asWords(packed.Row(i)))
	}
	return rest
}

// Apply computes dst.Cols outputs of x·wᵀ, beginning with the given panel, on
// the calling thread. x comes from [Weights.Pack]. The mode is Store or Add.
func (w *Weights) Apply(dst, x Matrix[float32], panel int, mode Mode) {
	x.mustBe(dst.Rows, w.packed)
	dst.mustBe(x.Rows, min(dst.Cols, w.Out-panel*PanelWidth))
	if w.format == formatInt8 && mode == Store {
		for i := range dst.Rows {
			clear(dst.Row(i))
		}
		mode = Add
	}
	for col := 0; col < dst.Cols; col += PanelWidth {
		words, cols := w.panel(panel+col/PanelWidth), min(PanelWidth, dst.Cols-col)
		for start := 0; start < w.steps; start += weightDepth {
			t := tile{
				b: unsafe.Pointer(&words[start*w.stepWords]), depth: min(weightDepth, w.steps-start),
				aRow: 4 * x.Stride, aStep: 4, cRow: 4 * dst.Stride, mode: Add,
			}
			if start == 0 {
				t.mode = mode
			}
			w.sweepRows(&t, dst.Data[col:], x.Data[start*w.packed/w.steps:], x.Rows, cols)
		}
	}
}

// sweepRows runs one piece of a panel against every row, in tiles of even
// height. Meanwhile it prefetches the next piece, a share in each tile.
func (w *Weights) sweepRows(t *tile, dst, x []float32, rows, cols int) {
	tiles, stepBytes := ceilDiv(rows, TileRows), 4*w.stepWords
	t.aheadStep = ceilDiv(stepBytes, max(tiles, 1))
	t.ahead = uintptr(t.b) + uintptr(t.depth*(stepBytes-t.aheadStep)+prefetchLead)
	for row := 0; tiles > 0; tiles-- {
		t.rows = ceilDiv(rows-row, tiles)
		t.a, t.c = unsafe.Pointer(&x[row*t.aRow/4]), unsafe.Pointer(&dst[row*t.cRow/4])
		runColumns[float32](t, w.format, 0, cols)
		t.ahead += uintptr(t.aheadStep * t.depth)
		row += t.rows
	}
}

// MultiplyPanels computes a·b for at most [TileRows] rows, on the calling
// thread. b is a row of panels, stride numbers apart, each holding a.Cols steps
// of [PanelWidth] numbers. dst gets dst.Cols of b's columns, from first on.
func MultiplyPanels(dst, a Matrix[float32], b []float32, stride, first int, mode Mode) {
	a.mustBe(min(dst.Rows, TileRows), a.Cols)
	dst.mustBe(a.Rows, dst.Cols)
	t := tile{
		a: unsafe.Pointer(&a.Row(0)[0]), aRow: 4 * a.Stride, aStep: 4,
		cRow: 4 * dst.Stride, rows: a.Rows, depth: a.Cols, mode: mode,
	}
	for col := 0; col < dst.Cols; {
		panel, from := (first+col)/PanelWidth, (first+col)%PanelWidth
		to := min(PanelWidth, from+dst.Cols-col)
		t.b, t.c = unsafe.Pointer(&b[panel*stride:][:a.Cols*PanelWidth][0]), unsafe.Pointer(&dst.Data[col])
		t.ahead = uintptr(t.b)
		runColumns[float32](&t, formatF32, from, to)
		col += to - from
	}
}
