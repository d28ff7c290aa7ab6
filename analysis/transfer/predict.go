package transfer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/stats"
	"beliefscope/internal/cache"
	"beliefscope/internal/list"
)

// Holdout says what a predictor is tested on.
type Holdout string

const (
	// OnePair leaves out both directions between two games. Knowing which game
	// is which is enough to do well.
	OnePair Holdout = "one pair"
	// OneGame leaves out every pair with a game as source or target.
	OneGame Holdout = "one game"
)

const (
	permutations = 199
	// minGames leaves three games to train on inside a training fold.
	minGames = 5
)

// Prediction is how well an embedding predicts held-out transfer.
type Prediction struct {
	// Error is the root mean squared error. Skill is the share of squared error
	// saved against predicting the training mean. Their intervals resample games.
	Error, Skill stats.Estimate
	// Null is the median error under permutation, with the middle 95%, and P the
	// share of permutations that do as well as the real matrix.
	Null stats.Estimate
	P    float64
}

// Predict scores a ridge regression of gain on the embeddings of source and
// target, and their distance on each axis. Scaling and penalty are chosen inside
// the training folds. Under OneGame the null relabels the games; under OnePair,
// where no relabelling can change Identity's error, it shuffles the cells.
func Predict(m Matrix, e Embedding, holdout Holdout) (Prediction, error) {
	return predict(m, e, holdout, permutations)
}

// Skill is that of [Predict], which it finds far sooner by making no permutations.
func Skill(m Matrix, e Embedding, holdout Holdout) (stats.Estimate, error) {
	p, err := predict(m, e, holdout, 0)
	return p.Skill, err
}

func predict(m Matrix, e Embedding, holdout Holdout, permutations int) (Prediction, error) {
	if holdout != OnePair && holdout != OneGame {
		return Prediction{}, fmt.Errorf("cannot hold out %q: choose transfer.OnePair or transfer.OneGame", holdout)
	}
	p, _, err := newProblem(m, e, holdout, permutations)
	if err != nil {
		return Prediction{}, err
	}
	var gains []float64
	for row := range p.pairs {
		gains = append(gains, p.y.At(row, 0))
	}
	key := cache.NewKey("predict", string(holdout), permutations, gains, slices.Concat(p.x...))
	return cache.Do(key, func() (Prediction, error) { return p.score(len(m.Games), holdout, permutations) })
}

// score tests the predictor on the pairs of n games.
func (p problem) score(n int, holdout Holdout, permutations int) (Prediction, error) {
	outer, inner := p.byGame(p.all(), n), p.byGame
	if holdout == OnePair {
		outer = p.splits(p.all(), n*n, func(fold int, q pair) bool { return q.key(n) == fold })
		inner = func(among []int, n int) []split {
			return p.splits(among, 4, func(fold int, q pair) bool { return (q.source+q.target)%4 == fold })
		}
	}

	var squared, baseline []float64
	var groups []int
	null := make([]float64, permutations)
	for fold, s := range outer {
		predicted := p.tuned(s.train, inner(s.train, n), p.rows(s.test))
		mean := 0.0
		for _, row := range s.train {
			mean += p.y.At(row, 0) / float64(len(s.train))
		}
		for i, row := range s.test {
			miss := func(c int) float64 { return math.Pow(predicted.At(i, c)-p.y.At(row, c), 2) }
			group := fold
			if holdout == OnePair {
				group = p.pairs[row].target
			}
			squared, baseline, groups = append(squared, miss(0)), append(baseline, math.Pow(mean-p.y.At(row, 0), 2)), append(groups, group)
			for c := range null {
				null[c] += miss(c + 1)
			}
		}
	}
	return summarise(squared, baseline, groups, null)
}

func summarise(squared, baseline []float64, groups []int, null []float64) (Prediction, error) {
	mse, err := stats.Mean(squared, groups)
	if err != nil {
		return Prediction{}, err
	}
	share, err := stats.Ratio(squared, baseline, groups)
	if err != nil {
		return Prediction{}, fmt.Errorf("the gains are all alike and leave nothing to predict, so %w", stats.ErrUndefined)
	}
	result := Prediction{
		Error: stats.Estimate{Value: math.Sqrt(mse.Value), Low: math.Sqrt(max(0, mse.Low)), High: math.Sqrt(mse.High), Episodes: mse.Episodes},
		Skill: stats.Estimate{Value: 1 - share.Value, Low: 1 - share.High, High: 1 - share.Low, Episodes: share.Episodes},
	}
	if len(null) == 0 {
		return result, nil
	}
	asGood := 1.0
	for c := range null {
		if null[c] = math.Sqrt(null[c] / float64(len(squared))); null[c] <= result.Error.Value*(1+1e-9) {
			asGood++
		}
	}
	slices.Sort(null)
	tail := len(null) / 40
	result.Null = stats.Estimate{Value: null[len(null)/2], Low: null[tail], High: null[len(null)-1-tail], Episodes: mse.Episodes}
	result.P = asGood / float64(len(null)+1)
	return result, nil
}

// key is the same for both directions of a pair.
func (q pair) key(n int) int { return min(q.source, q.target)*n + max(q.source, q.target) }

func (p problem) all() []int {
	rows := make([]int, len(p.pairs))
	for i := range rows {
		rows[i] = i
	}
	return rows
}

func (p problem) byGame(among []int, n int) []split {
	return p.splits(among, n, func(game int, q pair) bool { return q.source == game || q.target == game })
}

// newProblem lays out the pairs of a matrix, with the real gains in column 0 and
// a permutation in each other. It also returns the games' points.
func newProblem(m Matrix, e Embedding, holdout Holdout, nulls int) (p problem, points [][]float64, err error) {
	n := len(m.Games)
	if n < minGames || n > maxGames || len(m.Gain) != n || slices.ContainsFunc(m.Gain, func(row []float64) bool { return len(row) != n }) {
		return p, nil, fmt.Errorf("the matrix has %d games and %d rows: prediction needs a square one, of %d to %d games", n, len(m.Gain), minGames, maxGames)
	}
	if points, err = e.Points(m.Games); err != nil {
		return p, nil, err
	}
	for source := range n {
		for target := range n {
			if source == target {
				continue
			}
			if !list.Finite(m.Gain[source][target]) {
				return p, nil, fmt.Errorf("the gain from %s to %s is missing: fill it in, or leave a game out", m.Games[source].Name, m.Games[target].Name)
			}
			p.pairs, p.x = append(p.pairs, pair{source, target}), append(p.x, features(points[source], points[target], e.Of != nil))
		}
	}
	p.y = mat.NewDense(len(p.pairs), 1+nulls, nil)
	rng := rand.New(rand.NewPCG(1, 1))
	for c := range 1 + nulls {
		games, cells := rng.Perm(n), rng.Perm(len(p.pairs))
		for row, q := range p.pairs {
			switch {
			case c > 0 && holdout == OneGame:
				q = pair{games[q.source], games[q.target]}
			case c > 0:
				q = p.pairs[cells[row]]
			}
			p.y.Set(row, c, m.Gain[q.source][q.target])
		}
	}
	return p, points, nil
}
