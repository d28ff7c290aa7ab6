package solver

import (
	"math"

	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

const historyLength = 8

// search is the state of L-BFGS for one split. Its vectors hold the weights of
// the standardised features, output by output, and then the biases.
type search struct {
	objective
	tolerance float64
	scale     []float32
	start     []float64 // the biases are measured from here
	l2        float64

	position, gradient, direction []float32
	history                       []memory // oldest first
	length                        float64  // of the last step
	firstMisfit                   float64
	negligible                    float64 // an objective too small to matter

	converged, stalled bool
}

// memory is a past step, and the change that it made to the gradient.
type memory struct {
	step, change []float32
	dot, weight  float32
}

func newSearch(task Task, t training) *search {
	s := &search{tolerance: t.Tolerance, scale: make([]float32, len(t.scale)), start: constant(t.meanY, task.Classes)}
	linalg.Convert(s.scale, t.scale)
	s.objective = newObjective(task, t.rows, s.start)
	s.firstMisfit, s.negligible = s.misfit, 1e-6*s.misfit+1e-30
	if task.Classes {
		s.negligible += 1e-6
	}
	size := len(s.start) * (len(s.scale) + 1)
	s.position, s.gradient, s.direction = simd.Aligned[float32](size), simd.Aligned[float32](size), simd.Aligned[float32](size)
	return s
}

func (s *search) weights(v []float32) []float32 { return v[:len(v)-len(s.start)] }
func (s *search) biases(v []float32) []float32  { return v[len(v)-len(s.start):] }

// curvature estimates the objective's second derivative along a direction in
// which the standardised features have the given variance.
func (s *search) curvature(variance float64) float64 { return s.spread*variance + s.l2 }

// biasCurvature is kept from 0, which it nears when a split has one class.
func (s *search) biasCurvature() float64 { return s.spread + 1e-6 }

// unscale writes v's weights as weights on the design's columns.
func (s *search) unscale(dst linalg.Matrix, v []float32) {
	for k := range dst.Rows {
		multiply(dst.Row(k), v[k*dst.Cols:], s.scale)
	}
}

func multiply(dst, a, b []float32) {
	dst, a = dst[:len(b)], a[:len(b)]
	for j := range b {
		dst[j] = a[j] * b[j]
	}
}

// setPenalty moves to another penalty. The penalty is quadratic, so the
// gradient and the history carry over exactly.
func (s *search) setPenalty(l2 float64) {
	change := float32(l2 - s.l2)
	s.l2, s.stalled = l2, false
	simd.Axpy(change, s.weights(s.position), s.gradient)
	kept := s.history[:0]
	for _, m := range s.history {
		simd.Axpy(change, s.weights(m.step), m.change)
		if m.dot = simd.Dot(m.step, m.change); m.dot > 0 {
			kept = append(kept, m)
		}
	}
	s.history = kept
	s.check()
}

// check bounds how far the objective is above its minimum: the penalty makes it
// strongly convex, so the gap is at most |gradient|²/2·l2. The gap must be small
// beside what is left to explain, and, for a weak signal, beside what is explained.
func (s *search) check() {
	square := func(v []float32) float64 { return float64(simd.Dot(v, v)) }
	gap := square(s.weights(s.gradient))/s.l2 + square(s.biases(s.gradient))/s.biasCurvature()
	size := max(0, min(s.misfit, s.firstMisfit-s.misfit))
	s.converged = gap <= s.tolerance*(size+s.l2*square(s.weights(s.position))+s.negligible)
}

// takeGradient sets the gradient from the residual-weighted sums of the design's rows.
func (s *search) takeGradient(sums linalg.Matrix) {
	for k := range sums.Rows {
		multiply(s.gradient[k*sums.Cols:], sums.Row(k), s.scale)
		s.biases(s.gradient)[k] = float32(list.Sum(s.residuals.Row(k)))
	}
	simd.Axpy(float32(s.l2), s.weights(s.position), s.gradient)
}

// startDirection is the first of L-BFGS's two loops. It hands the result to the
// preconditioner in dst.
func (s *search) startDirection(dst linalg.Matrix) {
	clear(s.direction)
	simd.Axpy(-1, s.gradient, s.direction)
	for i := len(s.history) - 1; i >= 0; i-- {
		m := &s.history[i]
		m.weight = simd.Dot(m.step, s.direction) / m.dot
		simd.Axpy(-m.weight, m.change, s.direction)
	}
	copy(dst.Data, s.weights(s.direction))
}

// finishDirection adds the preconditioner's correction, runs the second loop,
// and writes the direction on the design's columns to dst.
func (s *search) finishDirection(correction linalg.Matrix, variance float64, dst linalg.Matrix) {
	factor := float32(1 / s.curvature(variance))
	for k := range correction.Rows {
		direction, extra := s.direction[k*correction.Cols:][:len(s.scale)], correction.Row(k)[:len(s.scale)]
		for j, scale := range s.scale {
			if scale != 0 { // a feature left out keeps its weight of 0
				direction[j] = (direction[j] + extra[j]) * factor
			}
		}
	}
	linalg.Scale(s.biases(s.direction), float32(1/s.biasCurvature()))
	for _, m := range s.history {
		simd.Axpy(m.weight-simd.Dot(m.change, s.direction)/m.dot, m.step, s.direction)
	}
	s.unscale(dst, s.direction)
}

// advance moves to near the minimum along the direction. With the direction's
// effect on the outputs known, trying a step length needs no pass over the data.
func (s *search) advance(effect linalg.Matrix) {
	for k, bias := range s.biases(s.direction) {
		row := effect.Row(k)
		for i := range row {
			row[i] += bias
		}
	}
	penaltySlope := s.l2 * float64(simd.Dot(s.weights(s.position), s.direction))
	penaltyBend := s.l2 * float64(simd.Dot(s.weights(s.direction), s.direction))
	slope, bend := s.derivatives(effect)
	slope += penaltySlope
	s.length = 0
	if !(slope < 0 && bend+penaltyBend > 0) {
		// Rounding has spoilt the history, or without one, the gradient.
		s.stalled, s.history = len(s.history) == 0, nil
		return
	}
	// Newton's method, kept inside the bracket that the slopes so far give.
	enough, low, high := -0.2*slope, 0.0, math.Inf(1)
	for range 30 {
		next := s.length - slope/(bend+penaltyBend)
		if !(next > low && next < high) {
			next = min((low+high)/2, 2*low+1)
		}
		slope, bend = s.move(effect, next-s.length)
		slope += penaltySlope + next*penaltyBend
		s.length = next
		if math.Abs(slope) <= enough {
			break
		}
		if slope < 0 {
			low = next
		} else {
			high = next
		}
	}
	simd.Axpy(float32(s.length), s.direction, s.position)
}

// learn takes the new gradient and remembers the step that led to it.
func (s *search) learn(sums linalg.Matrix) {
	var m memory
	if len(s.history) == historyLength {
		m = s.history[0]
		s.history = append(s.history[:0], s.history[1:]...)
		clear(m.step)
		clear(m.change)
	} else {
		m.step, m.change = simd.Aligned[float32](len(s.position)), simd.Aligned[float32](len(s.position))
	}
	simd.Axpy(float32(s.length), s.direction, m.step)
	simd.Axpy(-1, s.gradient, m.change)
	s.takeGradient(sums)
	simd.Axpy(1, s.gradient, m.change)
	if m.dot = simd.Dot(m.step, m.change); m.dot > 0 {
		s.history = append(s.history, m)
	}
	s.check()
}
