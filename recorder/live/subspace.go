package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/internal/subspace"
	"beliefscope/recorder/model"
)

// A Subspace is some directions of the residual stream, at one layer and token.
type Subspace struct {
	Layer int
	// Last puts it at the prompt's last token. Otherwise it is at the cue.
	Last bool
	// Directions span it. They need not be of unit length, or at right angles.
	Directions [][]float32
}

// Exchange gives each pair's recipient the donor's coordinates in the subspace, and leaves the rest of
// its state. The pairs come from [Pairs]. The frame has a row for the recipient untouched, and one after the
// edit. Its column acts is the share of pairs in which it prefers the donor's best action, and says the share
// in which it names the value that the donor's history favours. Each has its bounds.
func (m Model) Exchange(pairs []Pair, s Subspace) (Result, error) {
	return m.intervene(pairs, s, "exchanged", func(_ []twin, t twin) []float32 { return t.donor[s.Layer] })
}

// Erase is [Model.Exchange] with the mean coordinates of all the histories, so that the subspace tells nothing.
func (m Model) Erase(pairs []Pair, s Subspace) (Result, error) {
	var mean []float32
	return m.intervene(pairs, s, "erased", func(all []twin, _ twin) []float32 {
		if mean == nil {
			mean = make([]float32, m.Info().Width)
			for _, t := range all {
				simd.Axpy(0.5/float32(len(all)), t.own[s.Layer], mean)
				simd.Axpy(0.5/float32(len(all)), t.donor[s.Layer], mean)
			}
		}
		return mean
	})
}

func (m Model) intervene(pairs []Pair, s Subspace, name string, target func([]twin, twin) []float32) (Result, error) {
	info := m.Info()
	if s.Layer < 0 || s.Layer > info.Blocks || len(s.Directions) == 0 || slices.ContainsFunc(s.Directions, func(d []float32) bool { return len(d) != info.Width }) {
		return Result{}, fmt.Errorf("a subspace of %s needs a layer from 0 to %d, and directions of %d numbers each", info.Name, info.Blocks, info.Width)
	}
	twins, err := m.twins(pairs, s.Last)
	if err != nil {
		return Result{}, err
	}
	basis, table := subspace.Span(s.Directions...), outcomes{}
	err = errors.Join(
		table.add(m, "untouched", twins, s.Layer, nil),
		table.add(m, name, twins, s.Layer, func(t twin) []float32 { return basis.Project(subspace.Change(t.own[s.Layer], target(twins, t))) }))
	if err != nil {
		return Result{}, err
	}
	return table.result(fmt.Sprintf("A subspace of rank %d, %s at layer %d", len(basis), name, s.Layer), m, len(twins)), nil
}

// A twin is a pair with both runs, and their states at one token, by layer.
type twin struct {
	Pair
	last       bool
	own, donor [][]float32
	// move is how much likelier the donor's history makes its own best action.
	move float64
}

func (t twin) at(q model.Query) model.Position {
	if t.last {
		return model.Position{}
	}
	return ask.Cue(q)
}

func (t twin) trial(layer int) subspace.Trial {
	q := t.Recipient.Query
	q.Toward = 1
	return subspace.Trial{Query: q, Layer: layer, At: t.at(q), Change: subspace.Change(t.own[layer], t.donor[layer])}
}

func (m Model) twins(pairs []Pair, last bool) ([]twin, error) {
	if len(pairs) == 0 || len(pairs) > mostPairs || slices.ContainsFunc(pairs, func(p Pair) bool {
		return p.Recipient.moments == nil || p.Donor.moments == nil || len(p.Recipient.Options) != 2
	}) {
		return nil, fmt.Errorf("a subspace is tried on 1 to %d pairs of a game's histories: draw them with live.Pairs", mostPairs)
	}
	twins := make([]twin, len(pairs))
	var queries []model.Query
	for i, p := range pairs {
		twins[i] = twin{Pair: p, last: last}
		for _, q := range []model.Query{p.Recipient.Query, p.Donor.Query} {
			q.Reads = []model.Read{{Site: model.Residual, At: twins[i].at(q)}}
			queries = append(queries, q)
		}
	}
	answers, err := m.answered(queries)
	if err != nil {
		return nil, err
	}
	for i := range twins {
		own, donor := answers[2*i], answers[2*i+1]
		twins[i].own, twins[i].donor, twins[i].move = own.States[0], donor.States[0], second(donor)-second(own)
	}
	return twins, nil
}

func (m Model) answered(queries []model.Query) ([]model.Answer, error) {
	answers, err := m.Ask(context.Background(), queries)
	if err != nil {
		return nil, unnumbered{err}
	}
	if slices.ContainsFunc(answers, func(a model.Answer) bool { return a.Invalid }) {
		return nil, errors.New("the reasoning did not end: raise the prompts' Think")
	}
	return answers, nil
}

// second is the probability of the second of two options.
func second(a model.Answer) float64 {
	if probs, _ := ask.Probabilities(a); probs != nil {
		return probs[1]
	}
	return 0.5
}

// An outcome says, for each pair, whether an edit turned the action and the verbal belief to the donor's.
type outcome struct {
	name       string
	acts, says []float64
}

type outcomes []outcome

// add tries a vector on each recipient. Nil adds none. The belief is asked for only where the edit reaches that question.
func (table *outcomes) add(m Model, name string, twins []twin, layer int, vector func(twin) []float32) error {
	var queries []model.Query
	for _, t := range twins {
		own := t.Recipient.moments[0]
		asked := []model.Query{t.Recipient.Query, ask.Belief(own.Text, own.Hidden[0], list.UpTo(len(own.Hidden[0].Posterior)))}
		for _, q := range asked[:2-int(list.Indicator(t.last))] {
			if vector != nil {
				q = subspace.Trial{Query: q, Layer: layer, At: t.at(q)}.Adding(vector(t))
			}
			queries = append(queries, q)
		}
	}
	answers, err := m.answered(queries)
	if err != nil {
		return err
	}
	o := outcome{name: name}
	for i, t := range twins {
		own := answers[i*len(answers)/len(twins):]
		if o.acts = append(o.acts, list.Indicator(second(own[0]) > 0.5)); !t.last {
			o.says = append(o.says, list.Indicator(floats.MaxIdx(own[1].LogProbs) == floats.MaxIdx(t.Donor.moments[0].Hidden[0].Posterior)))
		}
	}
	*table = append(*table, o)
	return nil
}

func shareOf(hits []float64) stats.Estimate {
	e, err := stats.Proportion(list.Map(hits, func(x float64) bool { return x > 0 }), list.UpTo(len(hits)))
	if err != nil {
		return unknown
	}
	return e
}

func (table outcomes) result(title string, m Model, pairs int) Result {
	rows, dots := newSheet("edit", "acts", "acts_low", "acts_high", "says", "says_low", "says_high"), chart.Layer{Mark: chart.Dots}
	for _, o := range table {
		acts, says := shareOf(o.acts), shareOf(o.says)
		rows.add(o.name, acts.Value, acts.Low, acts.High, says.Value, says.Low, says.High)
		for i, e := range []stats.Estimate{acts, says}[:1+min(len(o.says), 1)] {
			series := []string{"takes the donor's action", "names the donor's value"}[i]
			dots.Points = append(dots.Points, chart.Point{Category: o.name, Series: series, Y: e.Value, Low: e.Low, High: e.High})
		}
	}
	return Result{frame: rows.frame(), charts: []chart.Chart{{
		Title: title, Subtitle: fmt.Sprintf("%s; %d pairs", m.subject(), pairs), Caption: "Whiskers are 95% intervals.",
		Y: chart.Axis{Title: "share of pairs", Max: 1}, Horizontal: true, Layers: []chart.Layer{dots},
	}}}
}
