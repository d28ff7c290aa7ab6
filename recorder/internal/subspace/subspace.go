// Package subspace learns the few directions at one site whose exchange between two runs
// best exchanges the answer: distributed alignment search (Geiger and others, 2023).
package subspace

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"beliefscope/internal/simd"
	"beliefscope/recorder/model"
)

// A Basis holds orthonormal directions.
type Basis [][]float32

// Span gives a basis of the vectors' span. It has fewer directions if they are dependent.
func Span(vectors ...[]float32) (b Basis) {
	for _, v := range vectors {
		rest := slices.Clone(v)
		simd.Axpy(-1, b.Project(v), rest)
		if length := norm(rest); length > 1e-4*norm(v) {
			b = append(b, scaled(rest, 1/length))
		}
	}
	return b
}

// Random draws a basis in any direction.
func Random(rng *rand.Rand, rank, width int) Basis {
	vectors := make([][]float32, rank)
	for i := range vectors {
		for range width {
			vectors[i] = append(vectors[i], float32(rng.NormFloat64()))
		}
	}
	return Span(vectors...)
}

// Project gives the part of x that lies in the subspace.
func (b Basis) Project(x []float32) []float32 {
	part := make([]float32, len(x))
	for _, u := range b {
		simd.Axpy(simd.Dot(u, x), u, part)
	}
	return part
}

// Degrees is the angle between x and the subspace.
func (b Basis) Degrees(x []float32) float64 {
	return math.Acos(min(1, float64(norm(b.Project(x))/norm(x)))) * 180 / math.Pi
}

func norm(x []float32) float32 { return float32(math.Sqrt(float64(simd.Dot(x, x)))) }

func scaled(x []float32, factor float32) []float32 {
	y := make([]float32, len(x))
	simd.Axpy(factor, x, y)
	return y
}

// SmallestMove is the least change in the chance of an action that is worth tracing.
const SmallestMove = 0.05

// Change gives what must be added to one state to make it another.
func Change(from, to []float32) []float32 {
	change := slices.Clone(to)
	simd.Axpy(-1, from, change)
	return change
}

// A Trial is one run, and how another's state differs from its own at a site of the residual stream.
type Trial struct {
	// Query's Toward is the answer that the exchange is to bring about.
	Query  model.Query
	Layer  int
	At     model.Position
	Change []float32
}

// Adding gives the trial's query with a vector added at its site.
func (t Trial) Adding(vector []float32) model.Query {
	q := t.Query
	q.Edits = append(slices.Clip(q.Edits), model.Edit{Op: model.Add, Site: model.Residual, Layer: t.Layer, At: t.At, Vector: vector, Strength: 1})
	return q
}

const (
	steps, perStep = 60, 16
	// firstTurn is the first step's angle, in radians. Later ones shrink to nothing.
	firstTurn, momentum = 0.15, 0.7
	// opening trials give the first guess.
	opening = 64
)

// Learn finds the subspace in which adding each trial's change gives its answer the most
// probability. A missing answer teaches nothing.
func Learn(ctx context.Context, m model.Model, trials []Trial, rank int, rng *rand.Rand) (Basis, error) {
	b := Random(rng, rank, len(trials[0].Change))
	// The first guess is the best one for a network that is linear about the middle of each change.
	some := trials[:min(len(trials), opening)]
	slopes, err := pull(ctx, m, some, func(change []float32) []float32 { return scaled(change, 0.5) })
	if err != nil {
		return nil, err
	}
	for range 30 {
		b = b.turned(b.ascent(some, slopes), 1)
	}

	var order []int
	var velocity [][]float32
	for step := range steps {
		var batch []Trial
		for range min(perStep, len(trials)) {
			if len(order) == 0 {
				order = rng.Perm(len(trials))
			}
			batch, order = append(batch, trials[order[0]]), order[1:]
		}
		if slopes, err = pull(ctx, m, batch, b.Project); err != nil {
			return nil, err
		}
		ascent := b.ascent(batch, slopes)
		for i := range velocity {
			simd.Axpy(momentum, velocity[i], ascent[i])
		}
		velocity = ascent
		b = b.turned(velocity, firstTurn*float32(steps-step)/steps)
	}
	return b, nil
}

// pull adds a part of each change, and gives the gradient there of the answer's log-probability among the options.
func pull(ctx context.Context, m model.Model, trials []Trial, part func(change []float32) []float32) ([][]float32, error) {
	queries := make([]model.Query, len(trials))
	for i, t := range trials {
		queries[i] = t.Adding(part(t.Change))
		queries[i].Reads = []model.Read{{Site: model.Residual, At: t.At, Layers: []int{t.Layer}, Gradient: true}}
	}
	answers, err := m.Ask(ctx, queries)
	slopes := make([][]float32, len(answers))
	for i, a := range answers {
		if slopes[i] = make([]float32, len(trials[i].Change)); a.Invalid {
			continue
		}
		odds := 0.0 // against the answer, plus 1
		for _, logProb := range a.LogProbs {
			odds += math.Exp(logProb - a.LogProbs[trials[i].Query.Toward])
		}
		simd.Axpy(float32(1-1/odds), a.States[0][0], slopes[i])
	}
	return slopes, err
}

// ascent is the gradient, by each direction, of the sum of slope·Project(change). It is at right angles to the subspace.
func (b Basis) ascent(trials []Trial, slopes [][]float32) [][]float32 {
	ascent := make([][]float32, len(b))
	for k, u := range b {
		ascent[k] = make([]float32, len(u))
		for i, t := range trials {
			simd.Axpy(simd.Dot(u, t.Change), slopes[i], ascent[k])
			simd.Axpy(simd.Dot(u, slopes[i]), t.Change, ascent[k])
		}
		simd.Axpy(-1, b.Project(ascent[k]), ascent[k])
	}
	return ascent
}

// turned moves the basis by about an angle, whatever the length of the way.
func (b Basis) turned(way [][]float32, angle float32) Basis {
	length := norm(slices.Concat(way...))
	moved := make([][]float32, len(b))
	for k := range b {
		moved[k] = slices.Clone(b[k])
		simd.Axpy(angle/length, way[k], moved[k])
	}
	if next := Span(moved...); len(next) == len(b) { // which it is not if there is no way to go
		return next
	}
	return b
}
