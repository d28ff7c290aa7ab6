package probe

import (
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

// Direction is what a linear probe reads along, in the raw units of the states.
// Adding v to a state changes the readout by Vector·v.
type Direction struct {
	Site   string
	Layer  int // -1 for a probe that is not on states
	Vector []float32
}

// Step returns the shortest edit that changes the readout by the given amount:
// in log-odds for classes, or in the target's own units. It is all zeros if the
// probe reads nothing.
func (d Direction) Step(change float64) []float32 {
	step := make([]float32, len(d.Vector))
	length := 0.0
	for _, w := range d.Vector {
		length += float64(w) * float64(w)
	}
	for j := 0; length > 0 && j < len(step); j++ {
		step[j] = float32(float64(d.Vector[j]) * change / length)
	}
	return step
}

// Weights returns the raw-unit weights of [Probe.Logits], with a row for each
// class or number.
func (p *Probe) Weights() (*mat.Dense, error) {
	if p.width() == 0 {
		return nil, errEmptyProbe
	}
	if p.parts.Model.Hidden != nil {
		return nil, fmt.Errorf("the %v is not linear, so it has no direction: fit a ridge or logistic probe", p)
	}
	link, rows := p.parts.Link, p.parts.Model.Output.Weights
	weights := mat.NewDense(max(link.Classes, len(rows)), p.width(), nil)
	for k, class := range link.outputs(len(rows)) {
		linalg.Convert(weights.RawRowView(class), rows[k])
	}
	if link.Clipped && len(link.Fitted) == 2 {
		simd.Axpy(-1, weights.RawRowView(link.Fitted[1]), weights.RawRowView(link.Fitted[0]))
	}
	return weights, nil
}

// Direction points toward a class, and away from the average of the others. For
// a single number the class is "", and for a list it is an index such as "0".
func (p *Probe) Direction(class string) (Direction, error) {
	toward, err := p.row(class)
	if err != nil {
		return Direction{}, err
	}
	shares := map[int]float64{}
	for _, other := range p.parts.Link.Fitted {
		shares[other] = -1 / float64(len(p.parts.Link.Fitted)-1)
	}
	shares[toward] = 1
	return p.combine(shares)
}

// Contrast points from one class to another: its readout is their log-odds.
func (p *Probe) Contrast(from, to string) (Direction, error) {
	shares := map[int]float64{}
	for i, class := range []string{from, to} {
		row, err := p.row(class)
		if err != nil {
			return Direction{}, err
		}
		shares[row] += float64(2*i - 1)
	}
	return p.combine(shares)
}

// row finds a class among the rows of Weights.
func (p *Probe) row(class string) (int, error) {
	if p.width() == 0 {
		return 0, errEmptyProbe
	}
	if p.parts.Link.Classes > 0 {
		row := slices.Index(p.Classes, class)
		if !slices.Contains(p.parts.Link.Fitted, row) {
			return 0, fmt.Errorf("the %v was not trained on a class %q; it knows %q", p, class, list.Pick(p.Classes, p.parts.Link.Fitted))
		}
		return row, nil
	}
	outputs := len(p.parts.Model.Output.Bias)
	if row, err := strconv.Atoi(class); err == nil && row >= 0 && row < outputs || class == "" && outputs == 1 {
		return row, nil
	}
	return 0, fmt.Errorf(`the %v predicts %d numbers and has no class %q: give an index from "0"`, p, outputs, class)
}

func (p *Probe) combine(shares map[int]float64) (Direction, error) {
	weights, err := p.Weights()
	if err != nil {
		return Direction{}, err
	}
	if len(p.Layers) > 1 {
		return Direction{}, fmt.Errorf("the %v has no direction in any one layer: fit one layer, or read its Weights", p)
	}
	total := make([]float64, p.width())
	for row := range weights.RawMatrix().Rows {
		simd.Axpy(shares[row], weights.RawRowView(row), total)
	}
	d := Direction{Site: p.Site, Layer: input{layers: p.Layers}.layer(), Vector: make([]float32, len(total))}
	linalg.Convert(d.Vector, total)
	return d, nil
}
