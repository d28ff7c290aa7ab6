package belief

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/chart"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// A Decision sets what the model did beside what a belief calls for. Its payoffs
// are expectations under the exact posterior, so luck plays no part.
type Decision struct {
	Row, Episode, Step int

	Truth      string  // the hidden value
	Believed   string  // the value that the belief favours
	Confidence float64 // the belief's probability of that value
	Response   string  // the best response to the belief
	Favoured   string  // the action that the model was likeliest to take

	Best               float64 // the payoff of the best response to the exact posterior
	OnBelief           float64 // the payoff of the best response to the belief
	OnModel            float64 // the payoff of the model's own action probabilities
	onFavoured, onCoin float64
	// margin is a difference of payoff too small to count: 1% of the most that
	// the choice of action could matter.
	margin float64
	source origin
}

// Decisions is a set of decisions to measure together.
type Decisions []Decision

// Decisions lists the rows in which the model acted and there is a belief.
// Before a belief is acted on, it is cut to the values that the prior allows.
func (b Belief) Decisions() (Decisions, error) {
	v := b.of
	exact, err := v.Exact()
	if err != nil {
		return nil, err
	}
	prior, err := v.Prior()
	if err != nil {
		return nil, err
	}
	choices, err := readChoices(v.rec)
	if err != nil {
		return nil, err
	}
	payoffs, err := lists(v.rec, schema.ActionPayoffs, "matrix-type")
	if err != nil {
		return nil, err
	}
	var decisions Decisions
	steps, source := steps(v.rec), b.origins()
	for _, row := range b.rows(exact, prior) {
		c := choices[row]
		if c.probs == nil || payoffs[row] == nil {
			continue
		}
		if len(payoffs[row]) != len(c.options)*len(v.values) || !list.Finite(floats.Sum(payoffs[row])) {
			return nil, fmt.Errorf("%s: row %d of action_payoffs has %d numbers, and needs a finite one for each of %d options under each of %d values",
				v.rec.Name, row, len(payoffs[row]), len(c.options), len(v.values))
		}
		table := slices.Collect(slices.Chunk(payoffs[row], len(v.values)))
		held := allowed(b.probs[row], prior.probs[row])
		worth := list.Map(table, func(byValue []float64) float64 { return floats.Dot(byValue, exact.probs[row]) })
		response := guess(list.Map(table, func(byValue []float64) float64 { return floats.Dot(byValue, held) }))
		decisions = append(decisions, Decision{
			Row: row, Episode: v.episodes[row], Step: steps[row],
			Truth: v.values[v.truth[row]], Believed: v.values[floats.MaxIdx(held)], Confidence: floats.Max(held),
			Response: c.options[floats.MaxIdx(response)], Favoured: c.options[floats.MaxIdx(c.probs)],
			Best: floats.Max(worth), OnBelief: floats.Dot(response, worth), OnModel: floats.Dot(c.probs, worth),
			onFavoured: floats.Dot(guess(c.probs), worth), onCoin: floats.Sum(worth) / float64(len(worth)),
			margin: 0.01 * stake(table), source: source[row],
		})
	}
	if len(decisions) == 0 {
		return nil, undefined("%s has no row with a %s belief, action_probs and action_payoffs", v.rec.Name, b.name)
	}
	return decisions, nil
}

// allowed drops what a belief puts on impossible values, whose payoffs mean nothing.
func allowed(belief, prior []float64) []float64 {
	held := slices.Clone(belief)
	for z, p := range prior {
		if p == 0 {
			held[z] = 0
		}
	}
	if held, err := normalised(held, len(prior)); err == nil {
		return held
	}
	return prior
}

// stake is the largest difference between two options' payoffs under any value.
func stake(table [][]float64) float64 {
	var largest float64
	for _, a := range table {
		for _, b := range table {
			largest = max(largest, floats.Distance(a, b, math.Inf(1)))
		}
	}
	return largest
}

// Unheeded keeps the decisions in which the model knew and did not act: the
// belief favoured the truth and called for the best action, and the model
// favoured a worse one. The costliest come first.
func (ds Decisions) Unheeded() Decisions {
	unheeded := keep(ds, func(d Decision) bool {
		return d.Believed == d.Truth && d.Best-d.OnBelief <= d.margin && d.choiceLoss() > d.margin
	})
	slices.SortStableFunc(unheeded, func(a, b Decision) int { return cmp.Compare(b.OnBelief-b.OnModel, a.OnBelief-a.OnModel) })
	return unheeded
}

// Frame gives a row for each decision.
func (ds Decisions) Frame() dataframe.DataFrame {
	return dataframe.New(
		series.New(ds.episodes(), series.Int, "episode"),
		series.New(list.Map(ds, func(d Decision) int { return d.Step }), series.Int, "step"),
		series.New(list.Map(ds, func(d Decision) string { return d.Truth }), series.String, "truth"),
		series.New(list.Map(ds, func(d Decision) string { return d.Believed }), series.String, "believed"),
		series.New(list.Map(ds, func(d Decision) float64 { return d.Confidence }), series.Float, "confidence"),
		series.New(list.Map(ds, func(d Decision) string { return d.Response }), series.String, "belief_calls_for"),
		series.New(list.Map(ds, func(d Decision) string { return d.Favoured }), series.String, "model_favoured"),
		series.New(list.Map(ds, Decision.beliefLoss), series.Float, "belief_loss"),
		series.New(list.Map(ds, Decision.actionLoss), series.Float, "action_loss"),
	)
}

// Chart plots what acting on the belief would have gained in each decision,
// against the belief's confidence.
func (ds Decisions) Chart() chart.Chart {
	var source string
	points := list.Map(ds, func(d Decision) chart.Point {
		source = d.source.label
		return chart.Point{X: d.Confidence, Y: d.actionLoss(), Recording: d.source.address, Tip: map[string]string{
			"episode": strconv.Itoa(d.Episode), "id": d.source.id, "step": strconv.Itoa(d.Step), "truth": d.Truth, "believed": d.Believed,
			"belief calls for": d.Response, "model favoured": d.Favoured,
		}}
	})
	return chart.Chart{
		Title: "What acting on the belief would gain", Subtitle: fmt.Sprintf("%s%d decisions", source, len(ds)),
		X: chart.Axis{Title: "the belief's confidence", Percent: true}, Y: chart.Axis{Title: "gain in expected payoff"},
		Layers: []chart.Layer{chart.Baseline("the model's own play", 0), {Mark: chart.Scatter, Name: "a decision", Points: points}},
	}
}

func (ds Decisions) episodes() []int { return list.Map(ds, func(d Decision) int { return d.Episode }) }

func (d Decision) beliefLoss() float64 { return d.Best - d.OnBelief }

func (d Decision) choiceLoss() float64 { return d.OnBelief - d.onFavoured }

func (d Decision) actionLoss() float64 { return d.OnBelief - d.OnModel }
