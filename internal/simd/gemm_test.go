package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// eachSet runs a test on every set of kernels that this processor supports.
func eachSet(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	defer func(was instructionSet) { active = was }(active)
	for _, active = range supported() {
		t.Run(active.String(), func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

func normals[T Float](rng *rand.Rand, n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(rng.NormFloat64())
	}
	return x
}

// random returns a matrix with gaps between its rows.
func random[T Float](rng *rand.Rand, rows, cols int) Matrix[T] {
	stride := cols + 1 + rng.IntN(3)
	return Matrix[T]{Rows: rows, Cols: cols, Stride: stride, Data: normals[T](rng, rows*stride)}
}

func general[T Float](m Matrix[T]) blas64.General {
	g := blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride}
	for _, x := range m.Data {
		g.Data = append(g.Data, float64(x))
	}
	return g
}

func mustBeNear[T Float](t *testing.T, what string, got []T, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i])-want[i]) <= tolerance) {
			t.Fatalf("%s: element %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

var gonumTrans = map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}

func checkProducts[T Float](t *testing.T, rng *rand.Rand, tolerance float64) {
	for trial := range 60 {
		m, n, k := 1+trial%26, 1+rng.IntN(80), 1+rng.IntN(40)
		if trial%15 == 0 {
			m, n, k = 110, 530, 270
		}
		transA, transB := trial&1 != 0, trial&2 != 0
		alpha, beta := T(1+trial%2), T(trial%3)/2
		shaped := func(rows, cols int, trans bool) Matrix[T] {
			rows, cols = Matrix[T]{Rows: rows, Cols: cols}.shape(trans)
			return random[T](rng, rows, cols)
		}
		a, b, c := shaped(m, k, transA), shaped(k, n, transB), random[T](rng, m, n)
		want := general(c)
		blas64.Gemm(gonumTrans[transA], gonumTrans[transB], float64(alpha), general(a), general(b), float64(beta), want)
		Gemm(transA, transB, alpha, a, b, beta, c)
		mustBeNear(t, fmt.Sprint("Gemm ", m, n, k, transA, transB), c.Data, want.Data, tolerance)

		c = random[T](rng, n, n)
		Gram(!transB, 1, b, 0, c)
		want = general(c)
		blas64.Gemm(gonumTrans[!transB], gonumTrans[transB], float64(alpha+beta), general(b), general(b), 0, want)
		Gram(!transB, alpha, b, beta, c)
		mustBeNear(t, fmt.Sprint("Gram ", n, k, !transB), c.Data, want.Data, tolerance*10)
	}
}

func TestProductsMatchGonum(t *testing.T) {
	eachSet(t, func(t *testing.T, rng *rand.Rand) {
		checkProducts[float32](t, rng, 2e-4)
		checkProducts[float64](t, rng, 1e-12)
	})
}

func TestBetaZeroIgnoresTheDestination(t *testing.T) {
	for depth := range 2 {
		c := Dense(1, 1, []float64{math.NaN()})
		Gemm(false, false, 1, Dense(1, depth, []float64{2}), Dense(depth, 1, []float64{3}), 0, c)
		mustBeNear(t, "product", c.Data, []float64{6 * float64(depth)}, 0)
	}
}

func TestShortDataPanicsBeforeAssemblyRuns(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	square := Dense(2, 2, make([]float32, 4))
	Gemm(false, false, 1, Dense(2, 2, make([]float32, 3)), square, 0, square)
}

func TestBitsDependOnNeitherCoresNorVectorWidth(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first []float32
	eachSet(t, func(t *testing.T, rng *rand.Rand) {
		a, b := random[float32](rng, 200, 300), random[float32](rng, 300, 70)
		if active != avx512 {
			first = nil
		}
		for _, cores := range []int{1, 2, 5} {
			runtime.GOMAXPROCS(cores)
			c := Dense(200, 70, make([]float32, 200*70))
			Gemm(false, false, 1, a, b, 0, c)
			if first == nil {
				first = c.Data
			}
			if !slices.Equal(first, c.Data) {
				t.Errorf("the product differs on %d cores", cores)
			}
		}
	})
}

func TestNestedParallelVisitsEachIndexOnce(t *testing.T) {
	var visits [40][50]atomic.Int32
	Parallel(40, func(i int) { Parallel(50, func(j int) { visits[i][j].Add(1) }) })
	for i := range 2000 {
		if n := visits[i/50][i%50].Load(); n != 1 {
			t.Fatalf("index %d was visited %d times", i, n)
		}
	}
}

func benchmarkGemm[T Float](b *testing.B, transA, transB bool) {
	const n = 960
	rng := rand.New(rand.NewPCG(1, 2))
	x, y, z := Dense(n, n, normals[T](rng, n*n)), Dense(n, n, normals[T](rng, n*n)), Dense(n, n, make([]T, n*n))
	for b.Loop() {
		Gemm(transA, transB, 1, x, y, 0, z)
	}
	b.ReportMetric(2*n*n*n*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}

func BenchmarkGemm(b *testing.B) {
	b.Run("f32", func(b *testing.B) { benchmarkGemm[float32](b, false, false) })
	b.Run("f32/transA", func(b *testing.B) { benchmarkGemm[float32](b, true, false) })
	b.Run("f32/transB", func(b *testing.B) { benchmarkGemm[float32](b, false, true) })
	b.Run("f64", func(b *testing.B) { benchmarkGemm[float64](b, false, false) })
}
