package probe

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"beliefscope/data"
	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

// Eraser removes a target from states with the least change to them. It is
// LEACE, by Belrose and others: afterwards no state's coordinate covaries with
// the target on the rows that it was fitted on, so no linear probe can read it there.
type Eraser struct {
	// directions span what is removed.
	directions []Direction

	mean    []float32
	readers *mat.Dense // how much of each direction a centred state holds
}

// Erase fits an eraser for a target at one layer. Fit it on some episodes and
// judge it on others: cross-validating on the erased training rows scores below chance.
func Erase(rec *data.Recording, target string, layer int, options ...Option) (*Eraser, error) {
	s, err := recordingStudy(rec, target, append([]Option{Layers(layer)}, options...))
	if err != nil {
		return nil, err
	}
	// LEACE needs the inverse covariance only as least-squares weights, which a
	// ridge probe with next to no penalty gives.
	s.inputs, s.kind, s.top = []input{states(s.rec, layer)}, Ridge, 0
	if s.penalties == nil {
		s.penalties = []float64{1e-6 * float64(len(s.rows))}
	}
	p, err := s.train()
	if err != nil {
		return nil, err
	}
	x, err := s.inputs[0].load(s.rows)
	if err != nil {
		return nil, err
	}
	e := &Eraser{mean: centre(x)}
	y := s.link().encode(s.target.values)
	covariance, weights, row := mat.NewDense(y.Rows, x.Cols, nil), mat.NewDense(y.Rows, x.Cols, nil), make([]float64, x.Cols)
	for k := range y.Rows {
		linalg.Convert(weights.RawRowView(k), p.parts.Model.Output.Weights[k])
		mean := list.Sum(y.Row(k)) / float64(x.Rows)
		for i, value := range y.Row(k) {
			linalg.Convert(row, x.Row(i))
			simd.Axpy((value-mean)/float64(x.Rows), row, covariance.RawRowView(k))
		}
	}

	// With W·Cᵀ = U·S·Vᵀ, removing Vᵀ·C in the amounts S⁻¹·Uᵀ·W·x takes C to 0.
	var overlap, u, v, removed mat.Dense
	overlap.Mul(weights, covariance.T())
	var svd mat.SVD
	if !svd.Factorize(&overlap, mat.SVDThin) || svd.Rank(1e-6) == 0 {
		return nil, s.errorf("layer %d does not covary with %q, so there is nothing to erase", layer, target)
	}
	svd.UTo(&u)
	svd.VTo(&v)
	rank := svd.Rank(1e-6)
	e.readers = new(mat.Dense)
	e.readers.Mul(u.Slice(0, y.Rows, 0, rank).T(), weights)
	removed.Mul(v.Slice(0, y.Rows, 0, rank).T(), covariance)
	for k, value := range svd.Values(nil)[:rank] {
		linalg.Scale(e.readers.RawRowView(k), 1/value)
		d := Direction{p.Site, layer, make([]float32, x.Cols)}
		linalg.Convert(d.Vector, removed.RawRowView(k))
		e.directions = append(e.directions, d)
	}
	return e, nil
}

// Apply returns a copy of states, one per row, with the target erased.
func (e *Eraser) Apply(states mat.Matrix) (*mat.Dense, error) {
	rows, width := states.Dims()
	if width != len(e.mean) || rows == 0 {
		return nil, fmt.Errorf("probe: the eraser takes states of width %d, not %d by %d", len(e.mean), rows, width)
	}
	out, centred := mat.DenseCopyOf(states), make([]float64, width)
	for i := range rows {
		row := out.RawRowView(i)
		for j, mean := range e.mean {
			centred[j] = row[j] - float64(mean)
		}
		for k, d := range e.directions {
			amount := simd.Dot(e.readers.RawRowView(k), centred)
			for j, w := range d.Vector {
				row[j] -= amount * float64(w)
			}
		}
	}
	return out, nil
}
