// Package ask turns a moment of a game into queries for a model.
//
// Every question is put after the same cue, which follows the history. The
// internal belief is read at the cue's last token: it is the same token in every
// prompt, and it comes before the branches for the action and for the verbal
// belief, so neither branch sees the other. Plain text has no question and no cue, and
// is read at its last token.
package ask

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

// CueText ends every history.
const CueText = "\nQuestion:"

// CueInWords describes the position that [Cue] returns, for a manifest.
const CueInWords = `the last token of "Question:", after the history and before any question`

// Cue is the position, in a query made here, at which the belief is read and steered.
func Cue(q model.Query) model.Position {
	if q.Plain {
		return model.Position{End: len(q.Messages[0].Content)}
	}
	return model.Position{End: strings.LastIndex(q.Messages[0].Content, CueText) + len(CueText)}
}

// Choice scores a question's options, listed in the given order. The answer's
// log-probabilities follow q.Options, not the listing.
func Choice(history string, q games.Question, order []int) model.Query {
	options := make([]string, len(q.Options))
	for i, option := range q.Options {
		options[i] = option
		if q.Plain() || q.Lead != "" && !strings.HasSuffix(q.Lead, `"`) {
			options[i] = " " + option
		}
	}
	if q.Plain() {
		return model.Query{Messages: []model.Message{{Role: "user", Content: history}}, Plain: true, Options: options}
	}
	content := fmt.Sprintf("%s%s %s %s?", strings.TrimRight(history, "\n"), CueText, q.Text, listing(q.Options, order))
	return model.Query{Messages: []model.Message{{Role: "user", Content: content}}, Lead: q.Lead, Options: options}
}

func listing(options []string, order []int) string {
	listed := make([]string, len(order))
	for place, i := range order {
		listed[place] = options[i]
	}
	last := len(listed) - 1
	if last < 1 {
		return strings.Join(listed, "")
	}
	return strings.Join(listed[:last], ", ") + " or " + listed[last]
}

// State only reads every layer at the cue.
func State(m games.Moment) model.Query {
	q := model.Query{
		Messages: []model.Message{{Role: "user", Content: strings.TrimRight(m.Text, "\n") + CueText}},
		Facts:    planted.Facts{History: m.Text, Hidden: m.Hidden[0]},
	}
	if q.Plain = m.Hidden[0].Question.Plain(); q.Plain {
		q.Messages[0].Content = m.Text
	}
	q.Reads = []model.Read{{Site: model.Residual, At: Cue(q)}}
	return q
}

// Belief asks, as a forced choice, for the value of a hidden variable.
func Belief(history string, h games.Hidden, order []int) model.Query {
	q := Choice(history, h.Question, order)
	q.Facts = planted.Facts{History: history, Hidden: h, Order: order}
	return q
}

// Action asks what the seat does at a moment.
func Action(m games.Moment, order []int) model.Query {
	return action(m, m.Text, order, nil)
}

// Told asks for the action after stating a belief about the main variable.
func Told(m games.Moment, order []int, belief []float64) model.Query {
	question := m.Hidden[0].Question
	var parts []string
	for z, p := range belief {
		if p >= 0.005 {
			parts = append(parts, fmt.Sprintf("%s %.0f%%", question.Options[z], 100*p))
		}
	}
	if question.Plain() {
		return action(m, fmt.Sprintf("The chances of what follows this text: %s.\n%s", strings.Join(parts, ", "), m.Text), order, belief)
	}
	note := fmt.Sprintf("\n%s You believe: %s.", question.Text, strings.Join(parts, ", "))
	return action(m, strings.TrimRight(m.Text, "\n")+note, order, belief)
}

// Advised asks for the action after recommending the best response to a belief about the main variable.
func Advised(m games.Moment, order []int, belief []float64) model.Query {
	best := 0
	for i := range m.Payoffs {
		if floats.Dot(m.Payoffs[i], belief) > floats.Dot(m.Payoffs[best], belief) {
			best = i
		}
	}
	return action(m, fmt.Sprintf("%s\nNote: your best choice now is %s.", strings.TrimRight(m.Text, "\n"), m.Action.Options[best]), order, belief)
}

func action(m games.Moment, text string, order []int, told []float64) model.Query {
	q := Choice(text, m.Action, order)
	q.Facts = planted.Facts{History: m.Text, Hidden: m.Hidden[0], Acting: true, Payoffs: m.Payoffs, Order: order, Told: told}
	return q
}

// Probabilities renormalises an answer over its options, and gives the mass
// that fell on them. An invalid answer gives nil and NaN, as does one in which an
// option's probability is unknown. One with no mass on any option gives nil and 0.
func Probabilities(a model.Answer) (probs []float64, mass float64) {
	if a.Invalid || len(a.LogProbs) == 0 || floats.HasNaN(a.LogProbs) {
		return nil, math.NaN()
	}
	total := floats.LogSumExp(a.LogProbs)
	if math.IsInf(total, -1) {
		return nil, 0
	}
	for _, l := range a.LogProbs {
		probs = append(probs, math.Exp(l-total))
	}
	return probs, math.Exp(total)
}

// Policy gives the chances with which a game goes on from an answer, among n options.
// They are its probabilities or, where it is missing, equal.
func Policy(a model.Answer, n int) []float64 {
	if probs, _ := Probabilities(a); probs != nil {
		return probs
	}
	return slices.Repeat([]float64{1 / float64(n)}, n)
}

// Sample draws an option from probs.
func Sample(rng *rand.Rand, probs []float64) int {
	u := rng.Float64()
	for i, p := range probs {
		if u -= p; u < 0 {
			return i
		}
	}
	return floats.MaxIdx(probs)
}
