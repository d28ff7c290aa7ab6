package belief

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"beliefscope/internal/list"
)

// Twin is a perfect Bayesian with this belief's voice: the exact posterior, passed
// through the rising curve that best turns it into this belief. It keeps the belief's
// timidity, saturation, lapses and preference among the values, and has no memory of
// the order in which evidence came. It is free of noise.
func (b Belief) Twin() (Belief, error) {
	exact, err := b.of.Exact()
	if err != nil {
		return Belief{}, err
	}
	// An entry is one value in one row. Two values need one curve, of their log-odds.
	// More share a curve of the log-probability, and have an intercept each.
	type entry struct {
		z       int
		x, said float64
	}
	k, entries := len(b.of.values), map[int][]entry{}
	var xs []float64
	for _, row := range b.rows(exact) {
		for z, p := range exact.probs[row] {
			if p > 0 && b.probs[row][z] > 0 {
				entries[row] = append(entries[row], entry{z, math.Log(p), math.Log(b.probs[row][z])})
			}
		}
		if e := entries[row]; len(e) > 1 {
			if k == 2 {
				e[0].x, e[1].x = e[0].x-e[1].x, 0
				e = e[:1]
			}
			xs = append(xs, list.Map(e, func(e entry) float64 { return e.x })...)
		}
	}
	if len(xs) == 0 {
		return Belief{}, undefined("%s has no row in which both Bayes and the %s belief allow two values", b.of.rec.Name, b.name)
	}
	knots := quantiles(xs, 24)
	line := func(e entry) []float64 {
		intercepts := make([]float64, k)
		intercepts[e.z] = 1
		return slices.Concat(ramps(knots, e.x), intercepts, []float64{e.said})
	}
	var lines [][]float64
	for _, row := range b.rows(exact) {
		lines = append(lines, centred(list.Map(entries[row], line))...)
	}
	weights := fitRising(lines, len(knots)-1)
	twin := Belief{name: "Bayesian twin", probs: b.Beside(exact).probs, of: b.of}
	return twin.changed(func(row int, _ []float64) []float64 {
		if entries[row] == nil {
			return nil
		}
		logs := slices.Repeat([]float64{math.Inf(-1)}, k)
		for _, e := range entries[row] {
			logs[e.z] = floats.Dot(line(e)[:len(weights)], weights)
		}
		return softmax(logs)
	}), nil
}

// centred takes the lines' mean from each of them.
func centred(lines [][]float64) [][]float64 {
	if len(lines) == 0 {
		return nil
	}
	centre := make([]float64, len(lines[0]))
	for _, line := range lines {
		floats.AddScaled(centre, 1/float64(len(lines)), line)
	}
	for _, line := range lines {
		floats.Sub(line, centre)
	}
	return lines
}

func softmax(logs []float64) []float64 {
	total := floats.LogSumExp(logs)
	return list.Map(logs, func(l float64) float64 { return math.Exp(l - total) })
}

// quantiles gives the distinct ends of up to most equal groups, each of 20 numbers or more.
func quantiles(xs []float64, most int) []float64 {
	sorted, groups := slices.Sorted(slices.Values(xs)), max(1, min(most, len(xs)/20))
	ends := make([]float64, groups+1)
	for i := range ends {
		ends[i] = sorted[i*(len(sorted)-1)/groups]
	}
	return slices.CompactFunc(ends, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 })
}

// group says in which of the groups between the ends x lies.
func group(ends []float64, x float64) int {
	i, _ := slices.BinarySearch(ends, x-1e-6)
	return max(0, min(i, len(ends)-1)-1)
}

// ramps says how far x has come between each knot and the next, from 0 to 1.
// A sum of them with weights that are not negative is a rising curve.
func ramps(knots []float64, x float64) []float64 {
	shares := make([]float64, len(knots)-1)
	for i := range shares {
		shares[i] = min(1, max(0, (x-knots[i])/(knots[i+1]-knots[i])))
	}
	return shares
}

// fitRising gives the least-squares weights that turn each line into its last number,
// with none of the first rising weights negative. It descends one weight at a time,
// as gonum has no bounded solver.
func fitRising(lines [][]float64, rising int) []float64 {
	n := len(lines[0]) - 1
	table := mat.NewDense(len(lines), n+1, slices.Concat(lines...))
	var products mat.Dense
	products.Mul(table.T(), table)
	weights := make([]float64, n)
	for range 20000 {
		var moved float64
		for i := range weights {
			if row := products.RawRowView(i); row[i] > negligible {
				step := (row[n] - floats.Dot(row[:n], weights)) / row[i]
				if i < rising {
					step = max(step, -weights[i])
				}
				weights[i], moved = weights[i]+step, moved+step*step*row[i]
			}
		}
		if moved <= 1e-13*products.At(n, n) {
			break
		}
	}
	return weights
}
