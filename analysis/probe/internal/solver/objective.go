package solver

import (
	"math"

	"beliefscope/internal/linalg"
	"beliefscope/internal/simd"
)

// objective is a split's loss as a function of its outputs: cross-entropy for
// classes, else half the squared error. Either way its gradient is the residual.
type objective struct {
	y       simd.Matrix[float64]
	classes bool
	rows    []int

	outputs   simd.Matrix[float64] // of all rows
	residuals simd.Matrix[float64] // prediction minus y, of the training rows only
	misfit    float64              // the sum of their squares
	spread    float64              // the second derivative, summed over rows, averaged over outputs
}

func newObjective(task Task, rows []int, start []float64) objective {
	o := objective{y: task.Y, classes: task.Classes, rows: rows}
	o.outputs, o.residuals = linalg.New[float64](o.y.Rows, o.y.Cols), linalg.New[float64](o.y.Rows, len(rows))
	for k, value := range start {
		for i := range o.y.Cols {
			o.outputs.Row(k)[i] = value
		}
	}
	o.move(linalg.New[float32](o.y.Rows, o.y.Cols), 0)
	return o
}

// move adds length·effect to the outputs, and returns the derivatives there.
func (o *objective) move(effect linalg.Matrix, length float64) (slope, bend float64) {
	for k := range effect.Rows {
		outputs, residuals := o.outputs.Row(k)[:effect.Cols], o.residuals.Row(k)[:len(o.rows)]
		for i, e := range effect.Row(k) {
			outputs[i] += length * float64(e)
		}
		for at, i := range o.rows {
			residuals[at] = outputs[i]
		}
	}
	o.spread = float64(len(o.rows))
	if o.classes {
		o.spread = softmaxColumns(o.residuals)
	}
	for k := range effect.Rows {
		y, residuals := o.y.Row(k), o.residuals.Row(k)[:len(o.rows)]
		for at, i := range o.rows {
			residuals[at] -= y[i]
		}
	}
	o.misfit = simd.Dot(o.residuals.Data, o.residuals.Data)
	return o.derivatives(effect)
}

// softmaxColumns is Softmax on each column. It returns the sum of p(1-p) over
// columns, averaged over rows.
func softmaxColumns(z simd.Matrix[float64]) float64 {
	total := float64(z.Cols)
	if z.Rows == 1 {
		total = 0
		for i, x := range z.Data {
			z.Data[i] = 1 / (1 + math.Exp(-x))
			total += z.Data[i]
		}
	} else {
		column := make([]float64, z.Rows)
		for i := range z.Cols {
			for k := range column {
				column[k] = z.Data[k*z.Stride+i]
			}
			Softmax(column)
			for k, p := range column {
				z.Data[k*z.Stride+i] = p
			}
		}
	}
	return max(0, total-simd.Dot(z.Data, z.Data)) / float64(z.Rows)
}

// derivatives returns the loss's first and second derivative along an effect on the outputs.
func (o *objective) derivatives(effect linalg.Matrix) (slope, bend float64) {
	if !o.classes {
		for k := range effect.Rows {
			change, residuals := effect.Row(k), o.residuals.Row(k)[:len(o.rows)]
			for at, i := range o.rows {
				e := float64(change[i])
				slope += residuals[at] * e
				bend += e * e
			}
		}
		return slope, bend
	}
	// A row's second derivative is the variance of the effect under its probabilities.
	means := make([]float64, len(o.rows))
	for k := range effect.Rows {
		change, y, residuals := effect.Row(k), o.y.Row(k), o.residuals.Row(k)[:len(o.rows)]
		for at, i := range o.rows {
			e, p := float64(change[i]), residuals[at]+y[i]
			slope += residuals[at] * e
			bend += p * e * e
			means[at] += p * e
		}
	}
	return slope, max(0, bend-simd.Dot(means, means))
}

// writeResiduals spreads the residuals over all rows, with 0 for those held out.
func (o *objective) writeResiduals(dst linalg.Matrix) {
	for k := range dst.Rows {
		row := dst.Row(k)
		clear(row)
		for at, r := range o.residuals.Row(k) {
			// Subnormal numbers would slow the kernels a hundredfold.
			if math.Abs(r) > 1e-20 {
				row[o.rows[at]] = float32(r)
			}
		}
	}
}
