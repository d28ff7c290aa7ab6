package belief

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/stats"
)

// Weights says how much each round of a history counts in a belief.
type Weights struct {
	// Rounds holds each round's weight. Bayes gives every round 1.
	Rounds []stats.Estimate
	// Middle is the weight shared by the middle three fifths of the rounds.
	Middle stats.Estimate
	// Primacy and Recency are the weights of the first and the last fifth, less Middle.
	Primacy, Recency stats.Estimate
}

// String gives the indices on one line.
func (w Weights) String() string {
	return fmt.Sprintf("middle rounds weigh %s; primacy %s; recency %s", w.Middle, w.Primacy, w.Recency)
}

// Weights regresses the belief's log-odds, less the prior's, on each round's
// log-likelihood ratio. It needs a variable with two values, and uses the rows
// with the longest history, which must be five rounds or more.
func (b Belief) Weights() (Weights, error) {
	ratios, rounds, err := b.of.ratios()
	if err != nil {
		return Weights{}, err
	}
	prior, err := b.of.Prior()
	if err != nil {
		return Weights{}, err
	}
	logOdds := func(p []float64) float64 { return math.Log(p[0]) - math.Log(p[1]) }
	learned := func(row int) float64 { return logOdds(b.probs[row]) - logOdds(prior.probs[row]) }
	rows := keep(b.rows(prior), func(row int) bool { return ratios[row] != nil && finite(learned(row)) })
	if len(rows) < 2*rounds {
		return Weights{}, undefined("%s has %d rows with %d rounds and a %s belief, and their weights need %d", b.of.rec.Name, len(rows), rounds, b.name, 2*rounds)
	}
	y, episodes, fifth := each(rows, learned), b.episodes(rows), rounds/5

	var w Weights
	byRound := each(rows, func(row int) []float64 { return ratios[row] })
	if w.Rounds, err = regress(byRound, y, episodes); err != nil {
		return Weights{}, fmt.Errorf("%s: %w", b.of.rec.Name, err)
	}
	// With the whole history as a predictor, each end's coefficient is its excess.
	byPart := each(byRound, func(r []float64) []float64 {
		return []float64{floats.Sum(r), floats.Sum(r[:fifth]), floats.Sum(r[rounds-fifth:])}
	})
	parts, err := regress(byPart, y, episodes)
	if err != nil {
		return Weights{}, fmt.Errorf("%s: %w", b.of.rec.Name, err)
	}
	w.Middle, w.Primacy, w.Recency = parts[0], parts[1], parts[2]
	return w, nil
}

// ratios gives each round's log-likelihood ratio of the first value against the
// second, for the rows with the longest history, and nil for the others.
func (v *Variable) ratios() (ratios [][]float64, rounds int, err error) {
	evidence, err := lists(v.rec, v.name+"_evidence", "matrix-position")
	if err != nil {
		return nil, 0, err
	}
	if len(v.values) != 2 {
		return nil, 0, undefined("%s: %s has %d values and not two", v.rec.Name, v.name, len(v.values))
	}
	for row, logs := range evidence {
		if len(logs)%2 != 0 || !finite(floats.Sum(logs)) {
			return nil, 0, fmt.Errorf("%s: row %d of %s_evidence needs two finite log-likelihoods for each round, and has %v", v.rec.Name, row, v.name, logs)
		}
		rounds = max(rounds, len(logs)/2)
	}
	if rounds < 5 {
		return nil, 0, undefined("%s has histories of at most %d rounds, too few for fifths (`beliefscope record matrix-position --model MODEL --out DIR` has more)", v.rec.Name, rounds)
	}
	ratios = make([][]float64, len(evidence))
	for row, logs := range evidence {
		for i := 0; len(logs) == 2*rounds && i < len(logs); i += 2 {
			ratios[row] = append(ratios[row], logs[i]-logs[i+1])
		}
	}
	return ratios, rounds, nil
}

// regress gives the least-squares coefficient of each predictor, beside an
// intercept that it does not report.
func regress(x [][]float64, y []float64, episodes []int) ([]stats.Estimate, error) {
	x = each(x, func(row []float64) []float64 { return slices.Concat(row, []float64{1}) })
	// Equal seeds draw equal resamples, so the fits made for the first
	// coefficient's interval serve all the others.
	var fits [][]float64
	estimates := make([]stats.Estimate, len(x[0])-1)
	for j := range estimates {
		call := 0
		coefficient := func(rows []int) float64 {
			if call == len(fits) {
				fits = append(fits, leastSquares(x, y, rows))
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

// leastSquares gives NaNs where the rows do not determine the coefficients.
func leastSquares(x [][]float64, y []float64, rows []int) []float64 {
	n := len(x[0])
	counts := make([]float64, len(x))
	for _, row := range rows {
		counts[row]++
	}
	gram, moments := make([]float64, n*n), make([]float64, n)
	for row, count := range counts {
		for i := 0; count > 0 && i < n; i++ {
			floats.AddScaled(gram[i*n+i:(i+1)*n], count*x[row][i], x[row][i:])
			moments[i] += count * x[row][i] * y[row]
		}
	}
	var factor mat.Cholesky
	solution := mat.NewVecDense(n, nil)
	if !factor.Factorize(mat.NewSymDense(n, gram)) || factor.Cond() > 1e12 || factor.SolveVecTo(solution, mat.NewVecDense(n, moments)) != nil {
		return slices.Repeat([]float64{math.NaN()}, n)
	}
	return solution.RawVector().Data
}
