package experiments

import (
	"beliefscope/games"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// Choice puts a question after a history, as the built-in experiments do. It lists
// the options in the given order, a permutation of their indices; the answer
// follows q.Options. A planted agent cannot answer it.
func Choice(history string, q games.Question, order []int) model.Query {
	return ask.Choice(history, q, order)
}

// Belief is a [Choice] among the values of a moment's main hidden variable. It
// also reads every layer at the cue, where probes read the belief.
func Belief(m games.Moment, order []int) model.Query {
	q := ask.Belief(m.Text, m.Hidden[0], order)
	q.Reads = []model.Read{{Site: model.Residual, At: ask.Cue(q)}}
	return q
}

// Action is a [Choice] among a moment's actions.
func Action(m games.Moment, order []int) model.Query { return ask.Action(m, order) }

// Probabilities renormalises an answer over its options, and gives the mass that
// fell on them. Where the answer has none, it gives nil and NaN.
func Probabilities(a model.Answer) (probs []float64, mass float64) { return ask.Probabilities(a) }
