package native

import (
	"runtime"

	"beliefscope/internal/simd"
)

type linear struct {
	*simd.Weights
	bias []float32 // or nil
	// refined has the inputs of every row rounded twice, and not only the fine ones.
	refined bool
}

// input is a band's rows, as a linear layer takes them.
type input struct {
	rounded matrix
	rests   []rest
}

// rest is what rounding left out of some consecutive rows.
type rest struct {
	first int
	matrix
}

// pack prepares x for any layer as wide as l. It holds until the band's next call.
func (b *band) pack(l linear, x matrix) input {
	in, rows := input{l.Pack(b.packed, x), b.runs[:0]}, b.ownRows()
	for first := 0; first < len(rows); first++ {
		count := 0
		for first+count < len(rows) && (l.refined || rows[first+count].fine) {
			count++
		}
		if count > 0 {
			run := func(m matrix) matrix { return m.View(first, 0, count, m.Cols) }
			in.rests = append(in.rests, rest{first, l.PackRest(run(b.rests), run(x), run(in.rounded))})
			first += count
		}
	}
	return in
}

// apply computes dst.Cols outputs, from the given panel on.
func (l linear) apply(dst matrix, x input, panel int, mode simd.Mode) {
	// A panel at a time, so that the rests find its weights in the processor's cache.
	for col := 0; col < dst.Cols; col += simd.PanelWidth {
		at, cols := panel+col/simd.PanelWidth, min(simd.PanelWidth, dst.Cols-col)
		l.Apply(dst.View(0, col, dst.Rows, cols), x.rounded, at, mode)
		for _, r := range x.rests {
			l.Apply(dst.View(r.first, col, r.Rows, cols), r.matrix, at, simd.Add)
		}
	}
	if l.bias != nil {
		for i := range dst.Rows {
			simd.Axpy(1, l.bias[panel*simd.PanelWidth:][:dst.Cols], dst.Row(i))
		}
	}
}

// times gives the layer's outputs for any rows, on all threads. Only a refined layer rounds them twice.
func (l linear) times(x matrix) matrix {
	dst, bands := newMatrix(x.Rows, l.Out), ceilDiv(x.Rows, maxBand)
	simd.Parallel(bands, func(i int) {
		first, end := i*x.Rows/bands, (i+1)*x.Rows/bands
		rows, space := x.View(first, 0, end-first, x.Cols), func() matrix { return newMatrix(end-first, simd.PackedCols(l.In)) }
		in := input{rounded: l.Pack(space(), rows)}
		if l.refined {
			in.rests = []rest{{0, l.PackRest(space(), rows, in.rounded)}}
		}
		splitColumns(l.Out, runtime.GOMAXPROCS(0), func(col, cols int) {
			l.apply(dst.View(first, col, rows.Rows, cols), in, col/simd.PanelWidth, simd.Store)
		})
	})
	return dst
}
