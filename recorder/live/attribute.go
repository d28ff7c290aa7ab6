package live

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

// checkedCells is how many of an attribution's largest estimates are really patched.
const checkedCells = 8

// Attribute is attribution patching. It estimates every patch of [Model.Patch] from one backward
// pass a pair, as the gradient times the change. That is exact only for a small change, so the eight
// largest places are then really patched, and only those can be found. It takes the same options.
//
// The frame is that of Patch, with two more columns: checked, where the shift and the shares are real,
// and estimate, the estimated shift at every place.
func (m Model) Attribute(pairs []Pair, options ...Option) (Result, error) {
	w, err := m.newSweep(pairs, options)
	if err != nil {
		return Result{}, err
	}
	for i := range w.pairs {
		runs, err := w.begin(i, true)
		if err != nil {
			return Result{}, fmt.Errorf("pair %d: %w", i, err)
		}
		w.estimate(runs)
	}
	for i := range w.cells {
		w.cells[i].estimate, w.cells[i].guessed = stat.Mean(w.cells[i].shifts, nil), true
	}
	largest := list.UpTo(len(w.cells))
	slices.SortStableFunc(largest, func(a, b int) int { return cmp.Compare(math.Abs(w.cells[b].estimate), math.Abs(w.cells[a].estimate)) })
	largest = largest[:min(len(largest), checkedCells)]
	for _, i := range largest {
		w.cells[i].shifts, w.cells[i].random, w.cells[i].guessed = nil, nil, false
	}
	w.effects, w.attributed = nil, true
	if err := w.patchAll(largest); err != nil {
		return Result{}, err
	}
	worst := 0.0
	for _, i := range largest {
		worst = max(worst, math.Abs(w.cells[i].estimate-stat.Mean(w.cells[i].shifts, nil))/math.Abs(stat.Mean(w.effects, nil)))
	}
	if worst > 0.25 {
		w.warnings = append(w.warnings, fmt.Sprintf("At the places that were checked, the estimate is off by up to %.2f of the effect, so it may have missed others: Patch tries them all.", worst))
	}
	return w.result()
}

// estimate adds one pair's shifts to every cell.
func (w *sweep) estimate(r pairRuns) {
	for i := range w.cells {
		c := &w.cells[i]
		var shift, random float32
		for _, token := range w.tokensOf(*c) {
			part := func(states [][][]float32) []float32 {
				x := states[token][c.layer]
				if width := len(x) / w.Info().Heads; w.byHead() {
					return x[c.place*width:][:width]
				}
				return x
			}
			shift += simd.Dot(part(r.gradients), part(r.donor)) - simd.Dot(part(r.gradients), part(r.own))
			if !w.noControl {
				random += simd.Dot(part(r.gradients), part(r.random))
			}
		}
		c.shifts, c.random = append(c.shifts, float64(shift)), append(c.random, float64(random))
	}
}
