// Package solver fits one kind of model on many training sets at once.
//
// The rows of a [Design] come in blocks, and each training set, a [Split], is a
// set of blocks. Features are standardised within each split. A [Path] fits all
// splits at one penalty after another, sharing passes over the data between
// splits and starting each penalty from the last.
package solver

import (
	"context"
	"math"

	"beliefscope/internal/simd"
)

// Task is what to fit.
type Task struct {
	// Y has one row per output and one column per row of the design. With
	// Classes each column is a distribution; two classes have one output, the
	// share of the second.
	Y       simd.Matrix[float64]
	Classes bool
	Splits  []Split

	// Features, if not 0, keeps only so many features: those most correlated
	// with Y within each split, or with LeakyFeatures over all rows.
	Features      int
	LeakyFeatures bool

	MaxIterations int
}

// Split says which blocks a model is trained on.
type Split struct {
	Train []bool
	// Tolerance is how far above its minimum the objective may end, relatively.
	Tolerance float64
}

// Path fits every split of a task. Falling penalties are the quickest order.
type Path interface {
	// Warm reports whether a fit starts from the one before.
	Warm() bool
	// Fit fits the splits that are wanted.
	Fit(ctx context.Context, l2 float64, wanted []bool) error
	// Outputs returns a split's latest logits or values, laid out like Task.Y,
	// for all rows. The next Fit overwrites them.
	Outputs(split int) simd.Matrix[float64]
	// Model returns a split's latest model.
	Model(split int) Model
}

// Model maps raw features to logits or values.
type Model struct {
	Hidden    *Affine `json:"hidden,omitempty"` // followed by a ReLU
	Output    Affine  `json:"output"`
	Converged bool    `json:"converged"`
}

// Affine is a linear map with an offset.
type Affine struct {
	Weights [][]float32 `json:"weights"` // one row per output
	Bias    []float64   `json:"bias"`
}

// Apply returns the model's outputs for one row of features.
func (m Model) Apply(x []float32) []float64 {
	if m.Hidden == nil {
		return m.Output.apply(x)
	}
	hidden := make([]float32, len(m.Hidden.Bias))
	for i, h := range m.Hidden.apply(x) {
		hidden[i] = float32(max(h, 0))
	}
	return m.Output.apply(hidden)
}

// apply sums in double precision, since raw features may be huge beside their spread.
func (a Affine) apply(x []float32) []float64 {
	out := make([]float64, len(a.Bias))
	for k, weights := range a.Weights {
		sum := a.Bias[k]
		for j, w := range weights[:len(x)] {
			sum += float64(w) * float64(x[j])
		}
		out[k] = sum
	}
	return out
}

// Softmax turns logits into probabilities, in place. A single logit is the
// log-odds of the second of two classes, and becomes its probability.
func Softmax(z []float64) {
	if len(z) == 1 {
		z[0] = 1 / (1 + math.Exp(-z[0]))
		return
	}
	top, total := z[0], 0.0
	for _, x := range z {
		if x > top {
			top = x
		}
	}
	for k, x := range z {
		z[k] = math.Exp(x - top)
		total += z[k]
	}
	share := 1 / total
	for k := range z {
		z[k] *= share
	}
}

// constant returns the outputs that fit best without any feature. A class
// that is missing from a split gets a tiny share, to keep its logit finite.
func constant(means []float64, classes bool) []float64 {
	const tiny = 1e-9
	out := make([]float64, len(means))
	for k, mean := range means {
		switch {
		case !classes:
			out[k] = mean
		case len(means) == 1:
			out[k] = math.Log(max(mean, tiny) / max(1-mean, tiny))
		default:
			out[k] = math.Log(max(mean, tiny))
		}
	}
	return out
}

func indices(wanted []bool) (list []int) {
	for i, yes := range wanted {
		if yes {
			list = append(list, i)
		}
	}
	return list
}
