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

// Weights is the Out×In matrix of a linear layer, laid out once for many
// products: in panels of [PanelWidth] outputs, each running along the inputs.
// bfloat16 weights stay that size and are widened, exactly, as they are used.
type Weights struct {
	Out, In int
	bf16    bool
	words   []uint32
}

// NewWeights takes its memory from allocate, which must return zeros aligned
// to a cache line.
func NewWeights(out, in int, bf16 bool, allocate func(bytes int) ([]byte, error)) (*Weights, error) {
	w := &Weights{Out: out, In: in, bf16: bf16}
	memory, err := allocate(4 * w.Panels() * in * w.stepWords())
	if err != nil {
		return nil, err
	}
	w.words = unsafe.Slice((*uint32)(unsafe.Pointer(&memory[0])), len(memory)/4)
	return w, nil
}

// Panels counts the panels. The last may be partly empty.
func (w *Weights) Panels() int { return ceilDiv(w.Out, PanelWidth) }

func (w *Weights) stepWords() int {
	if w.bf16 {
		return PanelWidth / 2
	}
	return PanelWidth
}

func (w *Weights) panel(i int) []uint32 {
	size := w.In * w.stepWords()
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

// SetPanel fills a panel of float32 weights from its rows, laid end to end.
func (w *Weights) SetPanel(panel int, rows []float32) {
	words := w.panel(panel)
	dst := unsafe.Slice((*float32)(unsafe.Pointer(&words[0])), len(words))
	transpose(dst, PanelWidth, Dense(len(rows)/w.In, w.In, rows))
}

// SetPanelBF16 is [Weights.SetPanel] for little-endian bfloat16 weights.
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

// Row copies the weights of one output to dst.
func (w *Weights) Row(dst []float32, row int) {
	words, step := w.panel(row/PanelWidth), w.stepWords()
	word, shift := bf16Place(row % PanelWidth)
	for k := range w.In {
		if w.bf16 {
			dst[k] = math.Float32frombits(words[k*step+word] >> shift << 16)
		} else {
			dst[k] = math.Float32frombits(words[k*step+row%PanelWidth])
		}
	}
}

// Apply computes dst.Cols outputs of x·wᵀ, beginning with the given panel, on
// the calling thread. The mode is Store or Add.
func (w *Weights) Apply(dst, x Matrix[float32], panel int, mode Mode) {
	x.mustBe(dst.Rows, w.In)
	dst.mustBe(x.Rows, min(dst.Cols, w.Out-panel*PanelWidth))
	for col := 0; col < dst.Cols; col += PanelWidth {
		words, cols := w.panel(panel+col/PanelWidth), min(PanelWidth, dst.Cols-col)
		for start := 0; start < w.In; start += weightDepth {
			t := tile{
				b: unsafe.Pointer(&words[start*w.stepWords()]), depth: min(weightDepth, w.In-start),
				aRow: 4 * x.Stride, aStep: 4, cRow: 4 * dst.Stride, mode: Add,
			}
			if start == 0 {
				t.mode = mode
			}
			w.sweepRows(&t, dst.Data[col:], x.Data[start:], x.Rows, cols)
		}
	}
}

// sweepRows runs one piece of a panel against every row, in tiles of even
// height. Meanwhile it prefetches the next piece, a share in each tile.
func (w *Weights) sweepRows(t *tile, dst, x []float32, rows, cols int) {
	tiles := ceilDiv(rows, TileRows)
	f := formatF32
	if w.bf16 {
		f = formatBF16
	}
	stepBytes := 4 * w.stepWords()
	t.aheadStep = ceilDiv(stepBytes, max(tiles, 1))
	t.ahead = uintptr(t.b) + uintptr(t.depth*(stepBytes-t.aheadStep)+prefetchLead)
	for row := 0; tiles > 0; tiles-- {
		t.rows = ceilDiv(rows-row, tiles)
		t.a, t.c = unsafe.Pointer(&x[row*t.aRow/4]), unsafe.Pointer(&dst[row*t.cRow/4])
		runColumns[float32](t, f, 0, cols)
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
