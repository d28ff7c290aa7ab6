package solver

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"beliefscope/internal/linalg"
	"beliefscope/internal/simd"
)

// directLimit is the size of the largest system that is solved by factorising.
const directLimit = 2500

// NewLinear returns the path of a ridge or, for classes, a logistic regression.
func NewLinear(d *Design, task Task) Path {
	if task.Classes || min(d.x.Rows, d.x.Cols) > directLimit {
		return newDescent(d, task)
	}
	return newRidge(d, task)
}

// ridge solves the normal equations in double precision. Each split's system
// has a row for each feature, or, in the dual form, for each training row.
type ridge struct {
	linear
	dual    bool
	systems []simd.Matrix[float64]
	sides   []simd.Matrix[float64] // one right-hand side per output
}

func newRidge(d *Design, task Task) *ridge {
	r := &ridge{linear: newLinear(d, task), dual: d.x.Rows < d.x.Cols*5/4 && d.x.Rows <= directLimit}
	r.systems = make([]simd.Matrix[float64], len(r.sets))
	r.sides = make([]simd.Matrix[float64], len(r.sets))
	if r.dual {
		simd.Parallel(len(r.sets), r.setUpDual)
	} else {
		r.setUpPrimal()
	}
	return r
}

// setUpPrimal multiplies each block once, and builds each split from the blocks' products.
func (r *ridge) setUpPrimal() {
	width, y := r.x.Cols, r.task.Y
	grams := make([]simd.Matrix[float64], len(r.sums))
	crosses := make([]simd.Matrix[float64], len(r.sums))
	// Y is measured from its first value, lest a large offset swamp its spread.
	shifted := linalg.New[float64](y.Rows, y.Cols)
	for k := range y.Rows {
		for i, value := range y.Row(k) {
			shifted.Row(k)[i] = value - y.Row(k)[0]
		}
	}
	sums := make([][]float64, len(r.sums))
	simd.Parallel(len(grams), func(b int) {
		grams[b], crosses[b] = linalg.New[float64](width, width), linalg.New[float64](y.Rows, width)
		sums[b] = make([]float64, width)
		for first, slab := range r.doubles(r.bounds[b], r.bounds[b+1]) {
			simd.Gram(true, 1, slab, 1, grams[b])
			simd.Gemm(false, false, 1, shifted.View(0, first, y.Rows, slab.Rows), slab, 1, crosses[b])
			for i := range slab.Rows {
				simd.Axpy(1, slab.Row(i), sums[b])
			}
		}
	})
	simd.Parallel(len(r.sets), func(s int) {
		t, blocks := r.sets[s], indices(r.sets[s].Train)
		n := float64(len(t.rows))
		// The mean of the rounded features keeps the system positive definite.
		clear(t.mean)
		for _, b := range blocks {
			simd.Axpy(1/n, sums[b], t.mean)
		}
		// assemble sums a row over the blocks, then centres and scales it.
		assemble := func(dst []float64, parts []simd.Matrix[float64], row int, mean, scale float64) {
			for _, b := range blocks {
				simd.Axpy(scale, parts[b].Row(row)[:len(dst)], dst)
			}
			simd.Axpy(-n*mean*scale, t.mean[:len(dst)], dst)
			for j, factor := range t.scale[:len(dst)] {
				dst[j] *= factor
			}
		}
		r.systems[s], r.sides[s] = linalg.New[float64](width, width), linalg.New[float64](y.Rows, width)
		for j := range width {
			assemble(r.systems[s].Row(j)[:j+1], grams, j, t.mean[j], t.scale[j])
		}
		for k := range y.Rows {
			assemble(r.sides[s].Row(k), crosses, k, t.meanY[k]-y.Row(k)[0], 1)
		}
	})
}

func (r *ridge) setUpDual(s int) {
	t, n := r.sets[s], len(r.sets[s].rows)
	r.systems[s], r.sides[s] = linalg.New[float64](n, n), linalg.New[float64](len(t.meanY), n)
	memory := linalg.New[float64](n, min(r.x.Cols, 2056)) // no power of two, which would crowd the cache
	for first := 0; first < r.x.Cols; first += memory.Cols {
		slab := memory.View(0, 0, n, min(memory.Cols, r.x.Cols-first))
		mean, scale := t.mean[first:][:slab.Cols], t.scale[first:][:slab.Cols]
		for i, row := range t.rows {
			dst := slab.Row(i)
			for j, x := range r.x.Row(row)[first:][:slab.Cols] {
				dst[j] = (float64(x) - mean[j]) * scale[j]
			}
		}
		simd.Gram(false, 1, slab, 1, r.systems[s])
	}
	for k, mean := range t.meanY {
		for i, row := range t.rows {
			r.sides[s].Row(k)[i] = r.task.Y.Row(k)[row] - mean
		}
	}
}

var factors = sync.Pool{New: func() any { return new(linalg.Cholesky) }}

func (r *ridge) Fit(ctx context.Context, l2 float64, wanted []bool) error {
	outputs, splits := r.task.Y.Rows, indices(wanted)
	solutions := make([]simd.Matrix[float64], len(splits))
	var singular atomic.Bool
	simd.Parallel(len(splits), func(i int) {
		factor := factors.Get().(*linalg.Cholesky)
		defer factors.Put(factor)
		if ctx.Err() != nil || !factor.Factor(r.systems[splits[i]], l2) {
			singular.Store(true)
			return
		}
		side := r.sides[splits[i]]
		solutions[i] = linalg.New[float64](side.Rows, side.Cols)
		copy(solutions[i].Data, side.Data)
		factor.Solve(solutions[i])
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	if singular.Load() {
		return fmt.Errorf("with l2 = %g the features are too alike to solve for: use a larger penalty", l2)
	}
	if r.dual {
		solutions = r.fromDual(splits, solutions)
	}
	for i, s := range splits {
		for k, mean := range r.sets[s].meanY {
			weights := r.weights.Row(s*outputs + k)
			r.bias[s][k] = mean
			for j, w := range solutions[i].Row(k) {
				weights[j] = float32(w * r.sets[s].scale[j])
				r.bias[s][k] -= float64(weights[j]) * r.sets[s].mean[j]
			}
		}
	}
	r.predict()
	return nil
}

// fromDual turns a weight for each training row into one for each standardised feature.
func (r *ridge) fromDual(splits []int, duals []simd.Matrix[float64]) []simd.Matrix[float64] {
	outputs := r.task.Y.Rows
	byRow := linalg.New[float64](len(splits)*outputs, r.x.Rows)
	byFeature := linalg.New[float64](byRow.Rows, r.x.Cols)
	for i, s := range splits {
		for k := range outputs {
			total := 0.0
			for j, row := range r.sets[s].rows {
				byRow.Row(i*outputs + k)[row] = duals[i].Row(k)[j]
				total += duals[i].Row(k)[j]
			}
			simd.Axpy(-total, r.sets[s].mean, byFeature.Row(i*outputs+k))
		}
	}
	for first, slab := range r.doubles(0, r.x.Rows) {
		simd.Gemm(false, false, 1, byRow.View(0, first, byRow.Rows, slab.Rows), slab, 1, byFeature)
	}
	solutions := make([]simd.Matrix[float64], len(splits))
	for i, s := range splits {
		solutions[i] = part(byFeature, i, outputs)
		for k := range outputs {
			for j, scale := range r.sets[s].scale {
				solutions[i].Row(k)[j] *= scale
			}
		}
	}
	return solutions
}
