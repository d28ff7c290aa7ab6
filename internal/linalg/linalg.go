// Package linalg builds the probes' linear algebra on package simd: products
// with a few vectors, Cholesky factors, and leading singular directions.
//
// Like the kernels, results do not depend on the number of cores.
package linalg

import (
	"beliefscope/internal/simd"
)

// Matrix is the single-precision matrix that holds states.
type Matrix = simd.Matrix[float32]

// New returns a matrix of zeros.
func New[T simd.Float](rows, cols int) simd.Matrix[T] {
	return simd.Dense(rows, cols, simd.Aligned[T](rows*cols))
}

// Rows returns rows from to to, sharing their memory.
func Rows[T simd.Float](m simd.Matrix[T], from, to int) simd.Matrix[T] {
	return m.View(from, 0, to-from, m.Cols)
}

// Convert copies src to dst in another precision.
func Convert[D, S simd.Float](dst []D, src []S) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = D(x)
	}
}

// Scale multiplies x by factor.
func Scale[T simd.Float](x []T, factor T) {
	for i := range x {
		x[i] *= factor
	}
}

// Chunks cuts n items into a fixed number of ranges, and visits them in parallel.
func Chunks(n, chunks int, body func(chunk, from, to int)) {
	simd.Parallel(chunks, func(c int) { body(c, c*n/chunks, (c+1)*n/chunks) })
}
