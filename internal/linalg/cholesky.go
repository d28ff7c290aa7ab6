package linalg

import (
	"math"

	"beliefscope/internal/simd"
)

// Cholesky solves symmetric positive definite systems. The zero value is ready,
// and its memory is reused from one factorisation to the next.
type Cholesky struct {
	lower  simd.Matrix[float64]
	memory []float64
}

// Factor factorises a + shift·I, reading the lower triangle of a. It reports
// whether that matrix is positive definite to working precision.
func (c *Cholesky) Factor(a simd.Matrix[float64], shift float64) bool {
	n, block := a.Rows, 32
	if n > 800 { // past the cache, wider panels save trips to memory
		block = 64
	}
	stride := (n+7)/8*8 | 8 // an odd number of cache lines, so that rows spread over the cache
	if need := n*stride + (n+block)*block; len(c.memory) < need {
		c.memory = simd.Aligned[float64](need)
	}
	c.lower = simd.Matrix[float64]{Rows: n, Cols: n, Data: c.memory, Stride: stride}
	for first := 0; first < n; first += block {
		width, height := min(block, n-first), n-first
		panel := simd.Dense(height, width, c.memory[n*stride:])
		inverse := simd.Dense(width, width, c.memory[n*stride+n*block:])
		for i := range height {
			copy(panel.Row(i), a.Row(first + i)[first:])
		}
		for i := range width {
			panel.Row(i)[i] += shift
		}
		simd.Gemm(false, true, -1, c.lower.View(first, 0, height, first), c.lower.View(first, 0, width, first), 1, panel)
		if !factorCorner(c.lower.View(first, first, width, width), inverse, panel) {
			return false
		}
		simd.Gemm(false, false, 1, Rows(panel, width, height), inverse, 0, c.lower.View(first+width, first, height-width, width))
	}
	return true
}

// factorCorner factorises the top square of panel into lower, and writes
// the inverse of lower's transpose.
func factorCorner(lower, inverse, panel simd.Matrix[float64]) bool {
	for i := range lower.Rows {
		row := lower.Row(i)
		for j := 0; j <= i; j++ {
			rest := panel.Row(i)[j] - shortDot(row[:j], lower.Row(j))
			switch {
			case j < i:
				row[j] = rest / lower.Row(j)[j]
			case rest > 0:
				row[j] = math.Sqrt(rest)
			default:
				return false
			}
		}
	}
	for j := range lower.Rows {
		column := inverse.Row(j)
		clear(column[:j])
		column[j] = 1 / lower.Row(j)[j]
		for i := j + 1; i < lower.Rows; i++ {
			column[i] = -shortDot(column[j:i], lower.Row(i)[j:]) / lower.Row(i)[i]
		}
	}
	return true
}

func shortDot(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// forward multiplies each row of b by the inverse of the lower factor.
func (c *Cholesky) forward(b simd.Matrix[float64]) {
	for i := range c.lower.Rows {
		row := c.lower.Row(i)
		for k := range b.Rows {
			x := b.Row(k)
			x[i] = (x[i] - simd.Dot(row[:i], x)) / row[i]
		}
	}
}

// Solve replaces each row of b, a right-hand side, with its solution.
func (c *Cholesky) Solve(b simd.Matrix[float64]) {
	c.forward(b)
	for i := c.lower.Rows - 1; i >= 0; i-- {
		row := c.lower.Row(i)
		for k := range b.Rows {
			x := b.Row(k)
			x[i] /= row[i]
			simd.Axpy(-x[i], row[:i], x)
		}
	}
}
