package solver

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"beliefscope/internal/linalg"
	"beliefscope/internal/simd"
)

// Design holds features, centred and scaled over all rows. That only keeps the
// numbers in range: each split rescales them by its own rows, and has its own
// intercept, so the other rows have no part in what it fits.
type Design struct {
	x           linalg.Matrix
	bounds      []int     // block b is rows bounds[b] to bounds[b+1]
	mean, scale []float64 // x is (raw - mean) * scale
	// sums and squares are those of the columns of x, by block.
	sums, squares [][]float64
}

// NotFinite is the place of a NaN or infinite feature.
type NotFinite struct{ Row, Column int }

func (e NotFinite) Error() string {
	return fmt.Sprintf("row %d, column %d is not a finite number", e.Row, e.Column)
}

// NewDesign takes over x, which holds raw features, and overwrites it.
func NewDesign(x linalg.Matrix, bounds []int) (*Design, error) {
	blocks := len(bounds) - 1
	d := &Design{x: x, bounds: bounds, mean: make([]float64, x.Cols), scale: make([]float64, x.Cols)}
	d.sums, d.squares = make([][]float64, blocks), make([][]float64, blocks)

	// Measuring from the first row spares the variance a cancellation.
	origin := make([]float64, x.Cols)
	linalg.Convert(origin, x.Row(0))
	simd.Parallel(blocks, func(b int) {
		sums, squares := make([]float64, len(origin)), make([]float64, len(origin))
		for i := bounds[b]; i < bounds[b+1]; i++ {
			for j, raw := range x.Row(i)[:len(origin)] {
				v := float64(raw) - origin[j]
				sums[j] += v
				squares[j] += v * v
			}
		}
		d.sums[b], d.squares[b] = sums, squares
	})
	shift, variance := d.moments(slices.Repeat([]bool{true}, blocks))
	mean, scale := make([]float32, x.Cols), make([]float32, x.Cols)
	for j := range origin {
		if math.IsNaN(variance[j]) || math.IsInf(variance[j], 0) {
			return nil, findNotFinite(x, j)
		}
		mean[j] = float32(origin[j] + shift[j])
		if variance[j] > 1e-60 {
			scale[j] = float32(1 / math.Sqrt(variance[j]))
		}
		d.mean[j], d.scale[j] = float64(mean[j]), float64(scale[j])
		move := d.mean[j] - origin[j]
		for b := range blocks {
			n, sum := float64(bounds[b+1]-bounds[b]), d.sums[b][j]
			d.squares[b][j] = (d.squares[b][j] - 2*move*sum + n*move*move) * d.scale[j] * d.scale[j]
			d.sums[b][j] = (sum - n*move) * d.scale[j]
		}
	}
	linalg.Chunks(x.Rows, 16, func(_, from, to int) {
		for i := from; i < to; i++ {
			row := x.Row(i)[:len(mean)]
			for j := range row {
				row[j] = (row[j] - mean[j]) * scale[j]
			}
		}
	})
	return d, nil
}

func findNotFinite(x linalg.Matrix, column int) error {
	row := 0
	for row < x.Rows-1 && x.Row(row)[column]-x.Row(row)[column] == 0 {
		row++
	}
	return NotFinite{row, column}
}

// moments returns the mean and variance of each column over some blocks.
func (d *Design) moments(train []bool) (mean, variance []float64) {
	mean, variance = make([]float64, d.x.Cols), make([]float64, d.x.Cols)
	n := 0.0
	for _, b := range indices(train) {
		n += float64(d.bounds[b+1] - d.bounds[b])
		simd.Axpy(1, d.sums[b], mean)
		simd.Axpy(1, d.squares[b], variance)
	}
	for j := range mean {
		mean[j] /= n
		variance[j] = variance[j]/n - mean[j]*mean[j]
	}
	return mean, variance
}

// training is a split with the statistics of its rows.
type training struct {
	Split
	rows []int
	// A feature is standardised as (x - mean) * scale. One that is constant in
	// the split, or not selected, has scale 0 and gets weight 0.
	mean, scale []float64
	meanY       []float64
}

func (d *Design) prepare(task Task) []training {
	sets := make([]training, len(task.Splits))
	simd.Parallel(len(sets), func(s int) { sets[s] = d.training(task, task.Splits[s]) })
	if task.Features > 0 && task.Features < d.x.Cols {
		all := d.training(task, Split{Train: slices.Repeat([]bool{true}, len(d.sums))})
		simd.Parallel(len(sets), func(s int) {
			judge := sets[s]
			if task.LeakyFeatures {
				judge = all
			}
			for _, j := range d.rankFeatures(task, judge)[task.Features:] {
				sets[s].scale[j] = 0
			}
		})
	}
	return sets
}

func (d *Design) training(task Task, split Split) training {
	t := training{Split: split, meanY: make([]float64, task.Y.Rows)}
	for _, b := range indices(split.Train) {
		for i := d.bounds[b]; i < d.bounds[b+1]; i++ {
			t.rows = append(t.rows, i)
		}
	}
	t.mean, t.scale = d.moments(split.Train)
	for j, variance := range t.scale {
		t.scale[j] = 0
		if variance > 1e-11 {
			t.scale[j] = 1 / math.Sqrt(variance)
		}
	}
	for k := range t.meanY {
		for _, i := range t.rows {
			t.meanY[k] += task.Y.Row(k)[i]
		}
		t.meanY[k] /= float64(len(t.rows))
	}
	return t
}

// covariance returns the covariance of each output with each column of x, in a split.
func (d *Design) covariance(task Task, t training) linalg.Matrix {
	weights := linalg.New[float32](task.Y.Rows, d.x.Rows)
	for k, mean := range t.meanY {
		for _, i := range t.rows {
			weights.Row(k)[i] = float32((task.Y.Row(k)[i] - mean) / float64(len(t.rows)))
		}
	}
	out := linalg.New[float32](task.Y.Rows, d.x.Cols)
	(&linalg.Multiplier{X: d.x}).Combine(out, weights)
	return out
}

// rankFeatures lists the features from the most correlated with Y to the least.
func (d *Design) rankFeatures(task Task, t training) []int {
	covariance := d.covariance(task, t)
	order, strength := make([]int, d.x.Cols), make([]float64, d.x.Cols)
	for j := range order {
		order[j] = j
		for k := range covariance.Rows {
			r := float64(covariance.Row(k)[j]) * t.scale[j]
			strength[j] += r * r
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(strength[b], strength[a]) })
	return order
}

// doubles yields rows from to to in double precision, a slab at a time, each
// with the index of its first row.
func (d *Design) doubles(from, to int) iter.Seq2[int, simd.Matrix[float64]] {
	return func(yield func(int, simd.Matrix[float64]) bool) {
		height := min(256, to-from, 1+(1<<22)/d.x.Cols)
		memory := linalg.New[float64](height, d.x.Cols)
		for first := from; first < to; first += height {
			slab := linalg.Rows(memory, 0, min(height, to-first))
			for i := range slab.Rows {
				linalg.Convert(slab.Row(i), d.x.Row(first+i))
			}
			if !yield(first, slab) {
				return
			}
		}
	}
}

// raw rewrites weights on the columns of x as weights on the raw features.
func (d *Design) raw(weights linalg.Matrix, bias []float64) Affine {
	a := Affine{Weights: make([][]float32, weights.Rows), Bias: slices.Clone(bias)}
	for k := range a.Weights {
		a.Weights[k] = make([]float32, weights.Cols)
		for j, w := range weights.Row(k) {
			a.Weights[k][j] = float32(float64(w) * d.scale[j])
			a.Bias[k] -= float64(a.Weights[k][j]) * d.mean[j]
		}
	}
	return a
}

// linear holds a linear model for each split, as weights on the columns of x.
type linear struct {
	*Design
	task    Task
	sets    []training
	weights linalg.Matrix // the outputs of split 0, then those of split 1, ...
	bias    [][]float64
	outputs []simd.Matrix[float64]
	product linalg.Multiplier
}

func newLinear(d *Design, task Task) linear {
	l := linear{Design: d, task: task, sets: d.prepare(task), product: linalg.Multiplier{X: d.x}}
	l.weights = linalg.New[float32](len(l.sets)*task.Y.Rows, d.x.Cols)
	for range l.sets {
		l.bias = append(l.bias, make([]float64, task.Y.Rows))
		l.outputs = append(l.outputs, linalg.New[float64](task.Y.Rows, d.x.Rows))
	}
	return l
}

// part returns the rows of m that belong to one of the splits stacked in it.
func part[T simd.Float](m simd.Matrix[T], split, outputs int) simd.Matrix[T] {
	return linalg.Rows(m, split*outputs, (split+1)*outputs)
}

// predict computes the outputs from the weights and biases.
func (l *linear) predict() {
	sums := linalg.New[float32](l.weights.Rows, l.x.Rows)
	l.product.Project(sums, l.weights)
	for s, out := range l.outputs {
		for k, bias := range l.bias[s] {
			row := out.Row(k)
			for i, sum := range sums.Row(s*out.Rows + k) {
				row[i] = float64(sum) + bias
			}
		}
	}
}

func (l *linear) Warm() bool { return false }

func (l *linear) Outputs(split int) simd.Matrix[float64] { return l.outputs[split] }

func (l *linear) Model(split int) Model {
	return Model{Output: l.raw(part(l.weights, split, l.task.Y.Rows), l.bias[split]), Converged: true}
}
