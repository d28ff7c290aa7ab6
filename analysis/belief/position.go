package belief

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// Weights says how much each round of a history counts in a belief.
type Weights struct {
	// Rounds holds each round's weight. Bayes gives every round 1.
	Rounds []stats.Estimate
	// Middle is the weight shared by the middle three fifths of the rounds.
	Middle stats.Estimate
	// Primacy and Recency are the weights of the first and the last fifth, minus Middle.
	Primacy, Recency stats.Estimate
}

// String gives the indices on one line.
func (w Weights) String() string {
	return fmt.Sprintf("middle rounds weigh %s; primacy %s; recency %s", w.Middle, w.Primacy, w.Recency)
}

// Weights regresses the belief's log-odds, minus the prior's, on each round's
// log-likelihood ratio, over every pair of values that are still possible. It uses
// the rows that [Variable.Histories] counts.
func (b Belief) Weights() (Weights, error) {
	cases, err := b.cases()
	if err != nil {
		return Weights{}, err
	}
	rounds, parts := regression(cases, slices.Clone), regression(cases, fifths)
	all, err := b.resample(cases, func(rows []int) []float64 { return slices.Concat(parts(rows), rounds(rows)) })
	if err != nil {
		return Weights{}, err
	}
	return Weights{Middle: all[0], Primacy: all[1], Recency: all[2], Rounds: all[3:]}, nil
}

// Ends sets the extra weight of the first and of the last fifth of the rounds beside that
// in the belief's [Belief.Twin] or, without a posterior, beside Bayes's 0. All are shares
// of the belief's own middle weight, or of a tenth of an end's weight if that is more.
func (b Belief) Ends() (ends [2]verdict.Contrast, err error) {
	ours, err := b.cases()
	if err != nil {
		return ends, err
	}
	null := func([]int) []float64 { return make([]float64, 3) }
	if b.of.rec.Has(b.of.name + schema.Posterior) {
		twin, err := b.Twin()
		if err != nil {
			return ends, err
		}
		var theirs []historyCase
		if theirs, err = twin.cases(); err != nil {
			return ends, err
		}
		ours = keep(ours, func(c historyCase) bool {
			_, found := slices.BinarySearchFunc(theirs, c.row, func(other historyCase, row int) int { return other.row - row })
			return found
		})
		null = regression(theirs, fifths)
	}
	own := regression(ours, fifths)
	all, err := b.resample(ours, func(rows []int) []float64 {
		w, n := own(rows), null(rows)
		unit := max(math.Abs(w[0]), math.Abs(w[0]+w[1])/10, math.Abs(w[0]+w[2])/10, math.Sqrt(negligible))
		return slices.Concat(contrasted(w[1]/unit, n[1]/unit), contrasted(w[2]/unit, n[2]/unit))
	})
	if err != nil {
		return ends, err
	}
	return [2]verdict.Contrast{asContrast(all), asContrast(all[3:])}, nil
}

// fifths sums the whole history and each end, so that an end's coefficient is its excess.
func fifths(byRound []float64) []float64 {
	fifth := max(1, len(byRound)/5)
	return []float64{floats.Sum(byRound), floats.Sum(byRound[:fifth]), floats.Sum(byRound[len(byRound)-fifth:])}
}

func (b Belief) resample(cases []historyCase, statistics func(rows []int) []float64) ([]stats.Estimate, error) {
	all, err := bootstrapEach(list.Map(cases, func(c historyCase) int { return c.episode }), statistics)
	if err != nil {
		return nil, undefined("%s: the rounds' evidence does not vary independently", b.of.rec.Name)
	}
	return all, nil
}

func (b Belief) cases() ([]historyCase, error) {
	evidence, rounds, err := b.of.histories()
	if err != nil {
		return nil, err
	}
	prior, err := b.of.Prior()
	if err != nil {
		return nil, err
	}
	var cases []historyCase
	for _, row := range b.rows(prior) {
		c := historyCase{row: row, episode: b.of.episodes[row]}
		for z := 0; evidence[row] != nil && z < len(b.of.values); z++ {
			byRound := list.Map(evidence[row], func(logs []float64) float64 { return logs[z] })
			if learned := math.Log(b.probs[row][z]) - math.Log(prior.probs[row][z]); list.Finite(learned) && floats.Min(byRound) > impossible {
				c.values, c.evidence, c.learned = append(c.values, z), append(c.evidence, byRound), append(c.learned, learned)
			}
		}
		if len(c.values) > 1 {
			cases = append(cases, c)
		}
	}
	if len(cases) < 2*rounds {
		return nil, undefined("%s has %d rows with %d rounds and a %s belief, and their weights need %d", b.of.rec.Name, len(cases), rounds, b.name, 2*rounds)
	}
	return cases, nil
}

const (
	// impossible is the log-likelihood that recordings hold for a likelihood of 0.
	impossible = -50
	// fewestRounds is the shortest history with a start, a middle and an end.
	fewestRounds = 3
)

// Histories counts the rows whose histories have one length, and gives that
// length in rounds. It is the length whose rows hold the most observations in all.
func (v *Variable) Histories() (rows, rounds int, err error) {
	evidence, rounds, err := v.histories()
	return len(keep(evidence, func(history [][]float64) bool { return history != nil })), rounds, err
}

// histories gives the log-likelihoods by row, round and value, with nil for the
// rows that Histories does not count.
func (v *Variable) histories() (evidence [][][]float64, rounds int, err error) {
	flat, err := lists(v.rec, v.name+schema.Evidence, "matrix-position")
	if err != nil {
		return nil, 0, err
	}
	k, observations := len(v.values), map[int]int{}
	for row, logs := range flat {
		if len(logs)%k != 0 || !list.Finite(floats.Sum(logs)) {
			return nil, 0, fmt.Errorf("%s: row %d of %s_evidence needs %d finite log-likelihoods for each round, and has %v", v.rec.Name, row, v.name, k, logs)
		}
		if n := len(logs) / k; n >= fewestRounds {
			if observations[n] += n; observations[n] > observations[rounds] {
				rounds = n
			}
		}
	}
	if rounds == 0 {
		return nil, 0, undefined("%s has no history of %d rounds or more (the experiment matrix-position has)", v.rec.Name, fewestRounds)
	}
	evidence = make([][][]float64, len(flat))
	for row, logs := range flat {
		if len(logs) == k*rounds {
			evidence[row] = slices.Collect(slices.Chunk(logs, k))
		}
	}
	return evidence, rounds, nil
}

// A historyCase is one row, cut to the values that are still possible.
type historyCase struct {
	row, episode int
	values       []int
	evidence     [][]float64 // by value, then round
	learned      []float64   // by value: the belief's log-probability minus the prior's
}

// regression gives, for any of the cases, the least-squares coefficient of each predictor
// that is made from a value's evidence. Each value also has an intercept, which is not reported.
func regression(cases []historyCase, predictors func(byRound []float64) []float64) func(rows []int) []float64 {
	var values []int
	for _, c := range cases {
		values = append(values, c.values...)
	}
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	reported := len(predictors(cases[0].evidence[0]))
	// Only differences between values show, so the last needs no intercept.
	n := reported + len(values) - 1
	sums := list.Map(cases, func(c historyCase) []float64 {
		table := make([][]float64, len(c.values))
		for i, z := range c.values {
			table[i] = append(predictors(c.evidence[i]), make([]float64, len(values))...)
			table[i][reported+slices.Index(values, z)] = 1
			table[i][n] = c.learned[i]
		}
		// Products about the row's mean are those over its pairs, but for a factor.
		products := make([]float64, n*(n+1))
		for _, line := range centred(table) {
			for i := range n {
				floats.AddScaled(products[i*(n+1):(i+1)*(n+1)], line[i], line)
			}
		}
		return products
	})
	return func(rows []int) []float64 { return leastSquares(n, sums, rows)[:reported] }
}

// leastSquares solves for n coefficients from the rows' sums of products, each an
// n by n+1 matrix with the outcome last. It gives NaNs where the rows do not
// determine them.
func leastSquares(n int, sums [][]float64, rows []int) []float64 {
	total := mat.NewDense(n, n+1, nil)
	for _, row := range rows {
		floats.Add(total.RawMatrix().Data, sums[row])
	}
	gram := mat.NewSymDense(n, mat.DenseCopyOf(total.Slice(0, n, 0, n)).RawMatrix().Data)
	var factor mat.Cholesky
	solution := mat.NewVecDense(n, nil)
	if !factor.Factorize(gram) || factor.Cond() > 1e12 || factor.SolveVecTo(solution, total.ColView(n)) != nil {
		return slices.Repeat([]float64{math.NaN()}, n)
	}
	return solution.RawVector().Data
}
