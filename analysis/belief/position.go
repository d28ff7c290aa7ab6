package belief

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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
	// Ends is the same for the two fifths together.
	Primacy, Recency, Ends stats.Estimate
}

// String gives the indices on one line.
func (w Weights) String() string {
	return fmt.Sprintf("middle rounds weigh %s; primacy %s; recency %s", w.Middle, w.Primacy, w.Recency)
}

// Weights regresses the belief's log-odds, minus the prior's, on each round's
// log-likelihood ratio, over every pair of values that are still possible. It uses
// the rows that [Variable.Histories] counts.
func (b Belief) Weights() (Weights, error) {
	evidence, rounds, err := b.of.histories()
	if err != nil {
		return Weights{}, err
	}
	prior, err := b.of.Prior()
	if err != nil {
		return Weights{}, err
	}
	var cases []historyCase
	for _, row := range b.rows(prior) {
		c := historyCase{episode: b.of.episodes[row]}
		for z := 0; evidence[row] != nil && z < len(b.of.values); z++ {
			byRound := each(evidence[row], func(logs []float64) float64 { return logs[z] })
			if learned := math.Log(b.probs[row][z]) - math.Log(prior.probs[row][z]); list.Finite(learned) && floats.Min(byRound) > impossible {
				c.values, c.evidence, c.learned = append(c.values, z), append(c.evidence, byRound), append(c.learned, learned)
			}
		}
		if len(c.values) > 1 {
			cases = append(cases, c)
		}
	}
	if len(cases) < 2*rounds {
		return Weights{}, undefined("%s has %d rows with %d rounds and a %s belief, and their weights need %d", b.of.rec.Name, len(cases), rounds, b.name, 2*rounds)
	}

	var w Weights
	if w.Rounds, err = regress(cases, slices.Clone); err != nil {
		return Weights{}, fmt.Errorf("%s: %w", b.of.rec.Name, err)
	}
	// With the whole history as a predictor, each end's coefficient is its excess.
	fifth := max(1, rounds/5)
	parts, err := regress(cases, func(r []float64) []float64 {
		return []float64{floats.Sum(r), floats.Sum(r[:fifth]), floats.Sum(r[rounds-fifth:])}
	})
	if err != nil {
		return Weights{}, fmt.Errorf("%s: %w", b.of.rec.Name, err)
	}
	ends, err := regress(cases, func(r []float64) []float64 {
		return []float64{floats.Sum(r), floats.Sum(r[:fifth]) + floats.Sum(r[rounds-fifth:])}
	})
	if err != nil {
		return Weights{}, fmt.Errorf("%s: %w", b.of.rec.Name, err)
	}
	w.Middle, w.Primacy, w.Recency, w.Ends = parts[0], parts[1], parts[2], ends[1]
	return w, nil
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
		return nil, 0, undefined("%s has no history of %d rounds or more (`beliefscope record matrix-position --model MODEL --out DIR` has)", v.rec.Name, fewestRounds)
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
	episode  int
	values   []int
	evidence [][]float64 // by value, then round
	learned  []float64   // by value: the belief's log-probability minus the prior's
}

// regress gives the least-squares coefficient of each predictor that is made from
// a value's evidence. Each value also has an intercept, which is not reported.
func regress(cases []historyCase, predictors func(byRound []float64) []float64) ([]stats.Estimate, error) {
	var values []int
	for _, c := range cases {
		values = append(values, c.values...)
	}
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	estimates := make([]stats.Estimate, len(predictors(cases[0].evidence[0])))
	// Only differences between values show, so the last needs no intercept.
	n := len(estimates) + len(values) - 1
	sums := each(cases, func(c historyCase) []float64 {
		table, centre := make([][]float64, len(c.values)), make([]float64, n+1)
		for i, z := range c.values {
			table[i] = append(predictors(c.evidence[i]), make([]float64, len(values))...)
			table[i][len(estimates)+slices.Index(values, z)] = 1
			table[i][n] = c.learned[i]
			floats.AddScaled(centre, 1/float64(len(c.values)), table[i])
		}
		// Products about the row's mean are those over its pairs, but for a factor.
		products := make([]float64, n*(n+1))
		for _, line := range table {
			floats.Sub(line, centre)
			for i := range n {
				floats.AddScaled(products[i*(n+1):(i+1)*(n+1)], line[i], line)
			}
		}
		return products
	})
	// Equal seeds draw equal resamples, so the fits made for the first
	// coefficient's interval serve all the others.
	var fits [][]float64
	episodes := each(cases, func(c historyCase) int { return c.episode })
	for j := range estimates {
		call := 0
		coefficient := func(rows []int) float64 {
			if call == len(fits) {
				fits = append(fits, leastSquares(n, sums, rows))
			}
			call++
			return fits[call-1][j]
		}
		var err error
		if estimates[j], err = stats.Bootstrap(episodes, coefficient, stats.Resamples(1000)); err != nil {
			return nil, undefined("the rounds' evidence does not vary independently")
		}
	}
	return estimates, nil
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
