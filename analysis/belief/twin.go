package belief

import (
	"maps"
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
func (b Belief) Twin() (Belief, error) { return b.twin(make([]int, len(b.probs))) }

// twin lets the curve's height differ between the rows' steps, and keeps that of the first.
// A belief that shrinks with time then does not pass for one that saturates.
func (b Belief) twin(steps []int) (Belief, error) {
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
	lines := map[int][][]float64{}
	for _, row := range b.rows(exact) {
		if len(entries[row]) > 1 {
			lines[steps[row]] = append(lines[steps[row]], centred(list.Map(entries[row], line))...)
		}
	}
	weights := fitHeights(list.Map(slices.Sorted(maps.Keys(lines)), func(step int) *mat.Dense { return gram(lines[step]) }), len(knots)-1)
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

// gram sums the products of each two of the lines' numbers.
func gram(lines [][]float64) *mat.Dense {
	table := mat.NewDense(len(lines), len(lines[0]), slices.Concat(lines...))
	var products mat.Dense
	products.Mul(table.T(), table)
	return &products
}

const mostSweeps = 6000

// fitRising moves the weights to those that best turn each line of a gram into its last
// number, with none of the first rising weights negative. It descends one weight at a
// time, as gonum has no bounded solver.
func fitRising(products *mat.Dense, weights []float64, rising, sweeps int) {
	n := len(weights)
	for range sweeps {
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
		if moved <= 1e-12*products.At(n, n) {
			return
		}
	}
}

// fitHeights is fitRising for several groups, each of which has its own multiple of the
// rising weights. It fits the weights and the multiples in turn, and gives the weights of
// the first group in which the curve is not flat.
func fitHeights(groups []*mat.Dense, rising int) []float64 {
	size, _ := groups[0].Dims()
	weights, heights, first := make([]float64, size-1), slices.Repeat([]float64{1}, len(groups)), 0
	rounds := min(40, 10*len(groups)-9)
	for range rounds {
		total := mat.NewDense(size, size, nil)
		for g, products := range groups {
			scales := slices.Concat(slices.Repeat(heights[g:g+1], rising), slices.Repeat([]float64{1}, size-rising))
			total.Apply(func(i, j int, sum float64) float64 { return sum + scales[i]*scales[j]*products.At(i, j) }, total)
		}
		fitRising(total, weights, rising, mostSweeps/rounds)
		curve := mat.NewVecDense(size, slices.Concat(weights[:rising], make([]float64, size-rising)))
		rest := mat.NewVecDense(size, slices.Concat(make([]float64, rising), list.Map(weights[rising:], func(w float64) float64 { return -w }), []float64{1}))
		for g, products := range slices.Backward(groups) {
			if square := mat.Inner(curve, products, curve); square > 1e-6*total.At(size-1, size-1) {
				heights[g], first = mat.Inner(curve, products, rest)/square, g
			}
		}
	}
	floats.Scale(math.Abs(heights[first]), weights[:rising])
	return weights
}
