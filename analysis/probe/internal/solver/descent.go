package solver

import (
	"context"
	"slices"

	"beliefscope/internal/linalg"
	"beliefscope/internal/simd"
)

// descent minimises every split's objective by L-BFGS, in lockstep, so that one
// pass over the data serves them all.
//
// States have a few directions of far more variance than the rest, which would
// slow descent to a crawl. The leading ones are found once and flattened. They
// steer the search and cannot move its end: the objective has one minimum.
type descent struct {
	*Design
	outputs  int
	limit    int
	searches []*search

	product, leading linalg.Multiplier
	variances        []float64 // along the leading directions

	// Scratch with one row per output of each active search.
	byFeature, correction, byRow, byDirection linalg.Matrix
}

func newDescent(d *Design, task Task) *descent {
	p := &descent{Design: d, outputs: task.Y.Rows, limit: task.MaxIterations, product: linalg.Multiplier{X: d.x}}
	for _, t := range d.prepare(task) {
		p.searches = append(p.searches, newSearch(task, t))
	}
	// More rows make iterations dearer, and so repay finding more directions.
	count, rounds := min(256, 32*(1+d.x.Rows/500)), 2
	if d.x.Rows*d.x.Cols > 1<<24 {
		rounds = 1
	}
	p.leading.X, p.variances = linalg.Leading(d.x, count, rounds)
	linalg.Scale(p.variances, 1/float64(d.x.Rows))

	rows := len(p.searches) * p.outputs
	p.byFeature, p.correction = linalg.New[float32](rows, d.x.Cols), linalg.New[float32](rows, d.x.Cols)
	p.byRow, p.byDirection = linalg.New[float32](rows, d.x.Rows), linalg.New[float32](rows, len(p.variances))
	p.each(p.searches, func(i int, s *search) { s.writeResiduals(part(p.byRow, i, p.outputs)) })
	p.product.Combine(p.byFeature, p.byRow)
	p.each(p.searches, func(i int, s *search) { s.takeGradient(part(p.byFeature, i, p.outputs)) })
	return p
}

func (p *descent) each(searches []*search, body func(int, *search)) {
	simd.Parallel(len(searches), func(i int) { body(i, searches[i]) })
}

func (p *descent) Fit(ctx context.Context, l2 float64, wanted []bool) error {
	var active []*search
	for _, s := range indices(wanted) {
		active = append(active, p.searches[s])
	}
	p.each(active, func(_ int, s *search) { s.setPenalty(l2) })
	for range p.limit {
		active = slices.DeleteFunc(active, func(s *search) bool { return s.converged || s.stalled })
		if len(active) == 0 {
			break
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		p.step(active)
	}
	return nil
}

func (p *descent) step(active []*search) {
	inUse := func(m linalg.Matrix) linalg.Matrix { return linalg.Rows(m, 0, len(active)*p.outputs) }
	own := func(m linalg.Matrix, i int) linalg.Matrix { return part(m, i, p.outputs) }

	p.each(active, func(i int, s *search) { s.startDirection(own(p.byFeature, i)) })
	p.leading.Project(inUse(p.byDirection), inUse(p.byFeature))
	floor := p.variances[len(p.variances)-1]
	for i, s := range active {
		for k := range p.outputs {
			along := own(p.byDirection, i).Row(k)
			for j, variance := range p.variances {
				// Single precision cannot shrink a direction much further than this.
				shrink := max(1e-5, s.curvature(floor)/s.curvature(variance))
				along[j] *= float32(shrink - 1)
			}
		}
	}
	p.leading.Combine(inUse(p.correction), inUse(p.byDirection))
	p.each(active, func(i int, s *search) { s.finishDirection(own(p.correction, i), floor, own(p.byFeature, i)) })

	p.product.Project(inUse(p.byRow), inUse(p.byFeature))
	p.each(active, func(i int, s *search) {
		s.advance(own(p.byRow, i))
		s.writeResiduals(own(p.byRow, i))
	})
	p.product.Combine(inUse(p.byFeature), inUse(p.byRow))
	p.each(active, func(i int, s *search) { s.learn(own(p.byFeature, i)) })
}

func (p *descent) Warm() bool { return true }

func (p *descent) Outputs(split int) simd.Matrix[float64] { return p.searches[split].outputs }

func (p *descent) Model(split int) Model {
	s := p.searches[split]
	weights, bias := linalg.New[float32](p.outputs, p.x.Cols), slices.Clone(s.start)
	s.unscale(weights, s.position)
	for k, change := range s.biases(s.position) {
		bias[k] += float64(change)
	}
	return Model{Output: p.raw(weights, bias), Converged: s.converged}
}
