package linalg

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"beliefscope/internal/simd"
)

// Leading approximates the largest eigenvalues of xᵀx, largest first, and their
// unit eigenvectors as rows, by subspace iteration from a fixed random start.
// More rounds make it more exact; the last few of the count are the least so.
func Leading(x Matrix, count, rounds int) (vectors Matrix, values []float64) {
	count = min(count, x.Rows, x.Cols)
	random := rand.New(rand.NewPCG(1, 2))
	basis, image := New[float32](count, x.Cols), New[float32](count, x.Rows)
	product := Multiplier{X: x}
	for i := range image.Data {
		image.Data[i] = random.Float32() - 0.5
	}
	for range rounds {
		product.Combine(basis, image)
		orthonormalise(basis)
		product.Project(image, basis)
	}

	wide, small := New[float64](count, x.Rows), New[float64](count, count)
	Convert(wide.Data, image.Data)
	simd.Gram(false, 1, wide, 0, small)
	values = make([]float64, count)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(count, small.Data), true) {
		return basis, values
	}
	rotation, found := New[float32](count, count), eigen.RawQ()
	for k := range count {
		values[k] = max(0, eigen.RawValues()[count-1-k])
		for j := range count {
			rotation.Row(k)[j] = float32(found.At(j, count-1-k))
		}
	}
	vectors = New[float32](count, x.Cols)
	simd.Gemm(false, false, 1, rotation, basis, 0, vectors)
	return vectors, values
}

// orthonormalise is Cholesky QR in double precision. A row that lies in the span
// of the earlier ones shrinks toward 0.
func orthonormalise(m Matrix) {
	wide, gram := New[float64](m.Rows, m.Cols), New[float64](m.Rows, m.Rows)
	Convert(wide.Data, m.Data)
	simd.Gram(false, 1, wide, 0, gram)
	trace := math.SmallestNonzeroFloat32
	for i := range m.Rows {
		trace += gram.Row(i)[i]
	}
	var factor Cholesky
	if !factor.Factor(gram, 1e-14*trace) {
		clear(m.Data)
		return
	}
	inverse := New[float64](m.Rows, m.Rows) // of the factor's transpose
	for i := range m.Rows {
		inverse.Row(i)[i] = 1
	}
	factor.forward(inverse)
	Chunks(m.Cols, min(m.Cols, 8), func(_, from, to int) {
		part := New[float64](m.Rows, to-from)
		simd.Gemm(true, false, 1, inverse, wide.View(0, from, m.Rows, to-from), 0, part)
		for i := range m.Rows {
			Convert(m.Row(i)[from:], part.Row(i))
		}
	})
}
