package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"beliefscope/internal/simd"
)

func random[T simd.Float](rows, cols int) simd.Matrix[T] {
	m, source := New[T](rows, cols), rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	for i := range m.Data {
		m.Data[i] = T(source.NormFloat64())
	}
	return m
}

func dense[T simd.Float](m simd.Matrix[T]) *mat.Dense {
	values := make([]float64, len(m.Data))
	Convert(values, m.Data)
	return mat.NewDense(m.Rows, m.Cols, values)
}

func TestCholeskySolves(t *testing.T) {
	var factor Cholesky
	for _, n := range []int{810, 1, 31, 32, 33, 100} {
		a, x := New[float64](n, n), random[float64](2, n)
		simd.Gram(true, 1, random[float64](n/2+1, n), 0, a)
		var b mat.Dense
		b.Mul(dense(x), dense(a))
		b.Add(&b, dense(x))
		if !factor.Factor(a, 1) {
			t.Fatalf("size %d: no factor", n)
		}
		if factor.Solve(simd.Matrix[float64](b.RawMatrix())); !mat.EqualApprox(&b, dense(x), 1e-9) {
			t.Errorf("size %d: wrong solution", n)
		}
		if factor.Factor(a, -1e6) {
			t.Errorf("size %d: factorised a negative matrix", n)
		}
	}
}

func TestProductsMatchGonum(t *testing.T) {
	for _, count := range []int{1, fewVectors, fewVectors + 1, 40} {
		m, vectors := Multiplier{X: random[float32](70, 131)}, random[float32](count, 131)
		projected, combined := New[float32](count, 70), New[float32](count, 131)
		m.Project(projected, vectors)
		m.Combine(combined, projected)
		var want, again mat.Dense
		want.Mul(dense(vectors), dense(m.X).T())
		again.Mul(&want, dense(m.X))
		if !mat.EqualApprox(dense(projected), &want, 1e-3) || !mat.EqualApprox(dense(combined), &again, 1e-3) {
			t.Errorf("%d vectors: wrong product", count)
		}
	}
}

func TestLeadingMatchesTheSVD(t *testing.T) {
	x := random[float32](80, 50)
	for i := range x.Data {
		x.Data[i] /= float32(1 + i%50)
	}
	var svd mat.SVD
	svd.Factorize(dense(x), mat.SVDNone)
	_, values := Leading(x, 20, 4)
	for k, want := range svd.Values(nil)[:5] {
		if math.Abs(math.Sqrt(values[k])/want-1) > 1e-4 {
			t.Errorf("value %d is %v, want %v", k, values[k], want*want)
		}
	}
	if _, values := Leading(New[float32](9, 9), 3, 2); values[0] != 0 {
		t.Errorf("a matrix of zeros has values %v", values)
	}
}
