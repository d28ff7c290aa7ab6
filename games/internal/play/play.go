// Package play holds what every game needs to run an episode: asking the
// players, drawing moves and applying Bayes' rule.
package play

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/internal/list"
)

// Attempts bounds the redraws of a search for an episode with some property.
const Attempts = 10000

// Show shows the subject a moment and returns its checked choice.
func Show(table games.Table, moment games.Moment) (int, error) {
	if table.Subject == nil {
		return 0, errors.New("the table has no Subject to play the studied seat")
	}
	choice, err := table.Subject(moment)
	if err != nil {
		return 0, err
	}
	if n := len(moment.Action.Options); n > 0 && (choice < 0 || choice >= n) {
		return 0, fmt.Errorf("at step %d the subject chose option %d, but the options are 0 to %d", moment.Step, choice, n-1)
	}
	return choice, nil
}

// floor keeps a model's likelihoods positive where a probability underflows.
const floor = 1e-12

// Consult asks a policy about views and returns its checked, normalised answer.
func Consult(policy games.Policy, views []games.View) ([][]float64, error) {
	answer, err := policy(views)
	if err != nil {
		return nil, err
	}
	if len(answer) != len(views) {
		return nil, fmt.Errorf("the opponents' policy answered %d of %d views", len(answer), len(views))
	}
	rows := make([][]float64, len(answer))
	for i, row := range answer {
		if want := len(views[i].Action.Options); len(row) != want {
			return nil, fmt.Errorf("the opponents' policy gave %d probabilities for the %d options of view %d", len(row), want, i)
		}
		if sum := floats.Sum(row); !(sum > 0) || math.IsInf(sum, 0) || floats.Min(row) < 0 {
			return nil, fmt.Errorf("the opponents' policy gave %v for view %d, which are not probabilities", row, i)
		}
		rows[i] = Normalised(row)
		floats.AddConst(floor, rows[i])
		rows[i] = Normalised(rows[i])
	}
	return rows, nil
}

// Draw returns an index in proportion to weights. It always takes exactly one
// number from rng, so that episodes paired by seed stay in step.
func Draw(rng *rand.Rand, weights []float64) int {
	left, last := rng.Float64()*floats.Sum(weights), 0
	for i, weight := range weights {
		if weight > 0 {
			if left -= weight; left < 0 {
				return i
			}
			last = i
		}
	}
	return last
}

// Uniform returns the even distribution over n values.
func Uniform(n int) []float64 {
	return slices.Repeat([]float64{1 / float64(n)}, n)
}

// Certain returns the distribution over n values that is sure of one.
func Certain(n, value int) []float64 {
	belief := make([]float64, n)
	belief[value] = 1
	return belief
}

// Normalised returns a copy of weights that sums to 1.
func Normalised(weights []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(weights)), 1/floats.Sum(weights), weights)
}

// Logs returns the logarithm of each likelihood.
func Logs(likelihoods []float64) []float64 { return list.Map(likelihoods, math.Log) }

// Derive returns the variable that is value[z] when source is z.
func Derive(source games.Hidden, name string, question games.Question, value []int) games.Hidden {
	derived := games.Hidden{
		Name:      name,
		Question:  question,
		Truth:     value[source.Truth],
		Prior:     make([]float64, len(question.Options)),
		Posterior: make([]float64, len(question.Options)),
	}
	for z, v := range value {
		derived.Prior[v] += source.Prior[z]
		derived.Posterior[v] += source.Posterior[z]
	}
	return derived
}

// Leader returns the index of the highest value, or -1 if there is a tie.
func Leader(values []float64) int {
	if len(values) == 0 {
		return -1
	}
	best := floats.MaxIdx(values)
	for i, value := range values {
		if i != best && value > values[best]-1e-9 {
			return -1
		}
	}
	return best
}

// Opposed reports whether two moments each favour their own truth, and differ
// in it and in their one best response.
func Opposed(a, b games.Moment) bool {
	for _, m := range []games.Moment{a, b} {
		if Leader(m.Hidden[0].Posterior) != m.Hidden[0].Truth || Leader(m.Values()) < 0 {
			return false
		}
	}
	return a.Hidden[0].Truth != b.Hidden[0].Truth && a.Best() != b.Best()
}

// Seats checks the seats that a subject may be drawn from. None means all.
func Seats(seats []int, players int) ([]int, error) {
	if len(seats) > 0 {
		if slices.Min(seats) < 0 || slices.Max(seats) >= players {
			return nil, fmt.Errorf("the Seats are %v; with %d players choose from 0 to %d", seats, players, players-1)
		}
		return seats, nil
	}
	return list.UpTo(players), nil
}
