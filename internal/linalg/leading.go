package linalg

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"beliefscope/internal/kernel"
)

// Leading approximates the largest eigenvalues of xᵀx, largest first, and their
// unit eigenvectors as rows, by subspace iteration from a fixed random start.
// More rounds make it more exact; the last few of the count are the least so.
func Leading(x Matrix, count, rounds int) (vectors Matrix, values []float64) {
	count = min(count, x.Rows, x.Cols)
	random := rand.New(rand.NewPCG(1, 2))
	basis, image := New[float32](count, x.Cols), New[float32](count, x.Rows)
	product := Multiplier{X: x}
	randomise(image.Data, random)
	for range rounds {
		product.Combine(basis, image)
		orthonormalise(basis, random)
		product.Project(image, basis)
	}

	wide, small := New[float64](count, x.Rows), New[float64](count, count)
	Convert(wide.Data, image.Data)
	kernel.Gram(false, 1, wide, 0, small)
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
	kernel.Gemm(false, false, 1, rotation, basis, 0, vectors)
	return vectors, values
}

func randomise(x []float32, random *rand.Rand) {
	for i := range x {
		x[i] = random.Float32() - 0.5
	}
}

// orthonormalise is Gram-Schmidt, repeated while a pass removes most of a row.
// A row that lies in the span of the earlier ones is drawn afresh.
func orthonormalise(m Matrix, random *rand.Rand) {
	for i := range m.Rows {
		row := m.Row(i)
		normalise(row)
		for pass := 1; ; pass++ {
			for j := range i {
				kernel.Axpy(-kernel.Dot(m.Row(j), row), m.Row(j), row)
			}
			left := normalise(row)
			if left > 0.5 {
				break
			}
			if left == 0 || pass%3 == 0 {
				randomise(row, random)
				normalise(row)
			}
		}
	}
}

// normalise scales x to length 1, or to 0 if it has no usable length, and returns that length.
func normalise(x []float32) float64 {
	length := math.Sqrt(float64(kernel.Dot(x, x)))
	if !(length > 1e-15 && length < math.MaxFloat32) {
		clear(x)
		return 0
	}
	Scale(x, float32(1/length))
	return length
}
