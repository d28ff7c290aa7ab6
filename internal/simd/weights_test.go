package simd

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

func allocate(n int) ([]byte, error) {
	return unsafe.Slice((*byte)(unsafe.Pointer(&Aligned[float32](n / 4)[0])), n), nil
}

// randomWeights returns the same numbers packed and plain.
func randomWeights(rng *rand.Rand, out, in int, bf16 bool) (*Weights, Matrix[float32]) {
	plain := Dense(out, in, normals[float32](rng, out*in))
	var raw []byte
	for i, x := range plain.Data {
		raw = binary.LittleEndian.AppendUint16(raw, uint16(math.Float32bits(x)>>16))
		plain.Data[i] = math.Float32frombits(math.Float32bits(x) &^ 0xffff)
	}
	w, _ := NewWeights(out, in, map[bool]Precision{false: F32, true: StoredBF16}[bf16], allocate)
	for panel := range w.Panels() {
		from, to := panel*PanelWidth*in, min((panel+1)*PanelWidth, out)*in
		if bf16 {
			w.SetPanelBF16(panel, raw[2*from:2*to])
		} else {
			w.SetPanel(panel, plain.Data[from:to])
		}
	}
	return w, plain
}

func TestWeightsMatchGonumAndRowsAreIndependent(t *testing.T) {
	eachSet(t, func(t *testing.T, rng *rand.Rand) {
		for rows := 1; rows < 52; rows++ {
			w, plain := randomWeights(rng, 1+rng.IntN(100), 1+rng.IntN(900), rows%3 != 0)
			x, got := random[float32](rng, rows, w.In), random[float32](rng, rows, w.Out)
			want, mode := general(got), Mode(rows%2)
			alone := Dense(1, w.Out, slices.Clone(got.Row(rows-1)))
			blas64.Gemm(blas.NoTrans, blas.Trans, 1, general(x), general(plain), float64(mode), want)
			w.Apply(got, x, 0, mode)
			mustBeNear(t, fmt.Sprint("Apply ", rows, w.Out, w.In), got.Data, want.Data, 5e-4)

			w.Apply(alone, x.View(rows-1, 0, 1, w.In), 0, mode)
			if !slices.Equal(alone.Data, got.Row(rows-1)) {
				t.Fatalf("the last of %d rows differs when computed alone", rows)
			}
			row, i := make([]float32, w.In), rng.IntN(w.Out)
			if w.Row(row, i); !slices.Equal(row, plain.Row(i)) {
				t.Fatalf("row %d of the weights does not read back", i)
			}
		}
	})
}

func TestContinuedPanelsEqualTheWhole(t *testing.T) {
	eachSet(t, func(t *testing.T, rng *rand.Rand) {
		const rows, depth, cut, first, cols = 7, 50, 19, 5, 70
		w, plain := randomWeights(rng, 3*PanelWidth, depth, false)
		panels := unsafe.Slice((*float32)(unsafe.Pointer(&w.words[0])), len(w.words))
		a := random[float32](rng, rows, depth)
		whole, pieces := Dense(rows, cols, make([]float32, rows*cols)), Dense(rows, cols, make([]float32, rows*cols))
		MultiplyPanels(whole, a, panels, depth*PanelWidth, first, Store)
		MultiplyPanels(pieces, a.View(0, 0, rows, cut), panels, depth*PanelWidth, first, Store)
		MultiplyPanels(pieces, a.View(0, cut, rows, depth-cut), panels[cut*PanelWidth:], depth*PanelWidth, first, Continue)
		want := general(whole)
		blas64.Gemm(blas.NoTrans, blas.Trans, 1, general(a), general(plain.View(first, 0, cols, depth)), 0, want)
		mustBeNear(t, "MultiplyPanels", whole.Data, want.Data, 1e-4)
		mustBeNear(t, "pieces", pieces.Data, general(whole).Data, 0)
	})
}

func BenchmarkWeights(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	padded := func(rows, cols int) Matrix[float32] {
		m := Matrix[float32]{Rows: rows, Cols: cols, Stride: cols + Lanes, Data: Aligned[float32](rows * (cols + Lanes))}
		copy(m.Data, normals[float32](rng, len(m.Data)))
		return m
	}
	for precision, name := range []string{"f32", "stored bf16", "bf16", "int8"} {
		w := weightsOf(Dense(1536, 576, normals[float32](rng, 1536*576)), Precision(precision))
		for _, rows := range []int{1, 12, 96} {
			x, space, y := padded(rows, w.In), padded(rows, w.In), padded(rows, w.Out)
			b.Run(fmt.Sprint(name, "/", rows, "rows"), func(b *testing.B) {
				for b.Loop() {
					w.Apply(y, w.Pack(space, x), 0, Store)
				}
				b.ReportMetric(float64(2*rows*w.In*w.Out*b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}
