package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

func weightsOf(plain Matrix[float32], precision Precision) *Weights {
	w, _ := NewWeights(plain.Rows, plain.Cols, precision, allocate)
	for panel := range w.Panels() {
		w.SetPanel(panel, plain.Data[panel*PanelWidth*w.In:min((panel+1)*PanelWidth, w.Out)*w.In])
	}
	return w
}

func (w *Weights) times(dst, x Matrix[float32], mode Mode) {
	cols := PackedCols(w.In)
	w.Apply(dst, w.Pack(Dense(x.Rows, cols, make([]float32, x.Rows*cols)), x), 0, mode)
}

// timesFinely stores the product of x, and adds that of what its rounding left out.
func (w *Weights) timesFinely(dst, x Matrix[float32]) {
	cols := PackedCols(w.In)
	space := Dense(2*x.Rows, cols, make([]float32, 2*x.Rows*cols))
	packed := w.Pack(space, x)
	w.Apply(dst, packed, 0, Store)
	w.Apply(dst, w.PackRest(space.View(x.Rows, 0, x.Rows, cols), x, packed), 0, Add)
}

// eachKernel is eachSet, with and without the processor's dot products.
func eachKernel(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	eachSet(t, test)
	if dotsBytes || dotsPairs {
		defer func(bytes, pairs bool) { dotsBytes, dotsPairs = bytes, pairs }(dotsBytes, dotsPairs)
		dotsBytes, dotsPairs = false, false
		eachSet(t, test)
	}
}

func TestRoundedProductsAreNearGonumsAndRowsAreIndependent(t *testing.T) {
	eachKernel(t, func(t *testing.T, rng *rand.Rand) {
		// The error of a product, as a share of its typical size.
		for _, c := range []struct {
			precision Precision
			typical   float64
		}{{BF16, 0.0024}, {Int8, 0.014}} {
			var errors []float64
			for rows := 1; rows < 27; rows++ {
				out, in := 1+rng.IntN(70), 1+rng.IntN(300)+rows/26*3100
				plain := Dense(out, in, normals[float32](rng, out*in))
				w, x, got := weightsOf(plain, c.precision), random[float32](rng, rows, in), random[float32](rng, rows, out)
				want, mode := general(got), Mode(rows%2)
				alone := Dense(1, out, slices.Clone(got.Row(rows-1)))
				blas64.Gemm(blas.NoTrans, blas.Trans, 1, general(x), general(plain), float64(mode), want)
				w.times(got, x, mode)
				size := math.Sqrt(float64(in))
				mustBeNear(t, fmt.Sprint(c.precision, rows, out, in), got.Data, want.Data, 10*c.typical*size)
				for i, v := range got.Row(0) {
					errors = append(errors, (float64(v)-want.Data[i])/size)
				}
				if w.times(alone, x.View(rows-1, 0, 1, in), mode); !slices.Equal(alone.Data, got.Row(rows-1)) {
					t.Fatalf("the last of %d rows differs when computed alone", rows)
				}
			}
			if got := floats.Norm(errors, 2) / math.Sqrt(float64(len(errors))); got > 1.2*c.typical || got < c.typical/2 {
				t.Errorf("precision %d: the error is %.4f, want about %.4f", c.precision, got, c.typical)
			}
		}
	})
}

// Whatever the weights' own error, a product of exact inputs is linear in them.
func TestWithItsRestAnInputIsAllButExact(t *testing.T) {
	eachKernel(t, func(t *testing.T, rng *rand.Rand) {
		const out, in = 40, 200
		x, got := Dense(3, in, normals[float32](rng, 3*in)), Dense(3, out, make([]float32, 3*out))
		for k := range in {
			x.Row(2)[k] = x.Row(0)[k] + x.Row(1)[k]
		}
		weightsOf(Dense(out, in, normals[float32](rng, out*in)), Int8).timesFinely(got, x)
		for j, sum := range got.Row(2) {
			if parts := got.Row(0)[j] + got.Row(1)[j]; sum == 0 || math.Abs(float64(sum-parts)) > 1e-3*math.Sqrt(in) {
				t.Fatalf("output %d of a sum is %v, and the sum of outputs %v", j, sum, parts)
			}
		}
	})
}

// A row times itself is the largest sum that there is, and rows that the transform
// turns into spikes or into equal numbers have the largest bytes and offsets.
func TestNoSumOfBytesOverflows(t *testing.T) {
	eachKernel(t, func(t *testing.T, rng *rand.Rand) {
		plain := Dense(96, blockSize, normals[float32](rng, 96*blockSize))
		for i := range 64 {
			for k := range plain.Row(i) {
				plain.Row(i)[k] = []float32{1, float32(1 - k/16%2), float32(max(0, 1-k)), float32(k % 2)}[i%4]*float32(1-i/4%2*2) + plain.Row(i)[k]*float32(i/8)/200
			}
		}
		got, want := Dense(96, 96, make([]float32, 96*96)), blas64.General{Rows: 96, Cols: 96, Stride: 96, Data: make([]float64, 96*96)}
		weightsOf(plain, Int8).times(got, plain, Store)
		blas64.Gemm(blas.NoTrans, blas.Trans, 1, general(plain), general(plain), 0, want)
		for i, v := range got.Data {
			if bound := math.Sqrt(want.Data[i/96*97] * want.Data[i%96*97]); math.Abs(float64(v)-want.Data[i]) > 0.04*bound {
				t.Fatalf("row %d times row %d is %v, want %v", i/96, i%96, v, want.Data[i])
			}
		}
	})
}

func TestBytesKeepZerosAndNaNs(t *testing.T) {
	eachKernel(t, func(t *testing.T, rng *rand.Rand) {
		w := weightsOf(Dense(1, blockSize, normals[float32](rng, blockSize)), Int8)
		x, got := Dense(3, blockSize, make([]float32, 3*blockSize)), Dense(3, 1, make([]float32, 3))
		x.Row(1)[5], x.Row(2)[60] = float32(math.NaN()), float32(math.Inf(1))
		if w.times(got, x, Store); got.Data[0] != 0 || math.Abs(float64(got.Data[1])) < math.Inf(1) || math.Abs(float64(got.Data[2])) < math.Inf(1) {
			t.Errorf("zeros, a NaN and an infinity give %v", got.Data)
		}
	})
}

func TestEveryX86KernelGivesTheSameBytes(t *testing.T) {
	var first []float32
	eachKernel(t, func(t *testing.T, rng *rand.Rand) {
		if active != avx2 && active != avx512 {
			t.Skip("rounds in its own way")
		}
		got := Dense(13, 40, make([]float32, 13*40))
		weightsOf(Dense(40, 200, normals[float32](rng, 40*200)), Int8).timesFinely(got, random[float32](rng, 13, 200))
		if first == nil {
			first = got.Data
		}
		if !slices.Equal(got.Data, first) {
			t.Errorf("%s differs from avx2", Name())
		}
	})
}
