package belief

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
)

// Scaled is accuracy on a scale from 0, for the best guess that ignores the
// prompt, to 1, for Bayes. A guess is credited with its exact posterior
// probability, which has the same mean as being right and far less noise.
func (b Belief) Scaled() (stats.Estimate, error) {
	g, err := b.gains(b.guess)
	if err != nil {
		return stats.Estimate{}, err
	}
	return stats.Ratio(g.gained, g.possible, g.episodes)
}

func (b Belief) guess(row int) []float64 { return guess(b.probs[row]) }

// gains holds, row by row, what a guess and Bayes's gain on the blind guess.
type gains struct {
	episodes         []int
	gained, possible []float64
}

func (b Belief) gains(guess func(row int) []float64) (gains, error) {
	exact, err := b.of.Exact()
	if err != nil {
		return gains{}, err
	}
	rows := b.rows(exact)
	overall := make([]float64, len(b.of.values))
	for _, row := range rows {
		floats.Add(overall, exact.probs[row])
	}
	blind := floats.MaxIdx(overall)
	g := gains{
		b.episodes(rows),
		list.Map(rows, func(row int) float64 { return floats.Dot(guess(row), exact.probs[row]) - exact.probs[row][blind] }),
		list.Map(rows, func(row int) float64 { return floats.Max(exact.probs[row]) - exact.probs[row][blind] }),
	}
	if floats.Sum(g.possible) < 1e-6 {
		return gains{}, undefined("%s: on the %d rows with a %s belief, Bayes guesses %s no better than chance", b.of.rec.Name, len(rows), b.name, b.of.name)
	}
	return g, nil
}

// Decay sets the fall in [Belief.Scaled] accuracy, from this belief to one about a
// later hop, beside that of a perfect Bayesian who has this belief's noise at both.
// The same noise costs more where the posterior is less certain. It also gives that
// Bayesian's scaled accuracy at the later hop.
func (b Belief) Decay(later Belief) (fall verdict.Contrast, null stats.Estimate, err error) {
	slope, noise, err := b.voice()
	if err != nil {
		return fall, null, err
	}
	var episodes, parts []int // the parts are the own and the null guesses at one hop, then at the other
	var gained, possible []float64
	for hop, held := range []Belief{b, later} {
		noisy, err := held.noisyGuess(slope, noise)
		if err != nil {
			return fall, null, err
		}
		for side, guess := range []func(int) []float64{held.guess, noisy} {
			g, err := held.gains(guess)
			if err != nil {
				return fall, null, err
			}
			episodes, gained, possible = append(episodes, g.episodes...), append(gained, g.gained...), append(possible, g.possible...)
			parts = append(parts, slices.Repeat([]int{2*hop + side}, len(g.episodes))...)
		}
	}
	all, err := bootstrapEach(episodes, func(rows []int) []float64 {
		var top, bottom [4]float64
		for _, row := range rows {
			top[parts[row]] += gained[row]
			bottom[parts[row]] += possible[row]
		}
		floats.Div(top[:], bottom[:])
		return append(contrasted(top[0]-top[2], top[1]-top[3]), top[3])
	})
	if err != nil {
		return fall, null, err
	}
	return asContrast(all), all[3], nil
}

// departures gives the rows that have a posterior, with the log-probabilities of
// Bayes and of the belief.
func (b Belief) departures() (rows []int, warranted, said [][]float64, err error) {
	exact, err := b.of.Exact()
	if err != nil {
		return nil, nil, nil, err
	}
	prior, err := b.of.Prior()
	if err != nil {
		return nil, nil, nil, err
	}
	return b.rows(exact), exact.logs(prior, certainty), b.logs(prior, 2*certainty), nil
}

// residuals gives what is left of the belief's log-probabilities, once those of Bayes times the slope are taken away.
func residuals(rows []int, warranted, said [][]float64, slope float64) [][]float64 {
	left := make([][]float64, len(said))
	for _, row := range rows {
		left[row] = floats.AddScaledTo(make([]float64, len(said[row])), said[row], -slope, warranted[row])
	}
	return left
}

// voice regresses the belief's log-probabilities on the exact ones. It gives the slope,
// and the standard deviation of the noise on each. Only rows in doubt show the slope
// where a guess can go wrong; without enough of them, certainty counts as odds of e¹².
func (b Belief) voice() (slope, noise float64, err error) {
	rows, warranted, said, err := b.departures()
	if err != nil {
		return 0, 0, err
	}
	possible := func(row int) []float64 {
		return keep(warranted[row], func(l float64) bool { return !math.IsInf(l, 0) })
	}
	inDoubt := keep(rows, func(row int) bool { return floats.Max(possible(row))-floats.Min(possible(row)) < certainty/2 })
	most := 1.0
	if len(inDoubt) >= 3*verdict.FewestEpisodes {
		rows, most = inDoubt, math.Inf(1)
	}
	// The residuals' variance is quadratic in the slope, so three of its values give the least.
	variance := func(slope float64) float64 {
		_, spread := valueMeans(len(b.of.values), residuals(rows, warranted, said, slope), rows)
		return spread * spread
	}
	curvature := variance(1) + variance(-1) - 2*variance(0)
	if curvature < negligible {
		return 0, 0, undefined("%s: the posterior of %s is the same in all %d rows", b.of.rec.Name, b.of.name, len(rows))
	}
	slope = (variance(-1) - variance(1)) / (2 * curvature)
	// Centring a row takes one degree of freedom from its noise.
	entries := floats.Sum(list.Map(rows, func(row int) float64 { return float64(len(possible(row))) }))
	return min(most, max(0, slope)), math.Sqrt(variance(slope) * entries / max(1, entries-float64(len(rows)))), nil
}

// noisyGuess gives how often each value is the guess of a Bayesian with that slope and
// noise, and with this belief's preference among the values.
func (b Belief) noisyGuess(slope, noise float64) (func(row int) []float64, error) {
	rows, warranted, said, err := b.departures()
	if err != nil {
		return nil, err
	}
	const draws = 32
	k, random := len(b.of.values), rand.New(rand.NewPCG(0, 0))
	preference, _ := valueMeans(k, residuals(rows, warranted, said, slope), rows)
	return func(row int) []float64 {
		shares, scores := make([]float64, k), make([]float64, k)
		for range draws {
			for z, l := range warranted[row] {
				if scores[z] = l; !math.IsInf(l, 0) {
					scores[z] = slope*l + preference[z] + noise*random.NormFloat64()
				}
			}
			floats.AddScaled(shares, 1.0/draws, guess(scores))
		}
		return shares
	}, nil
}
