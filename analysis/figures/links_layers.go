package figures

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

// A decoding is a probe at each layer, and the one that is judged beside its nulls.
type decoding struct {
	sweep           *probe.SweepResult
	internal, fresh belief.Belief // fresh keeps the states that cannot be learnt by rote
	// credits are on those states, and null names the stronger of the two nulls among them.
	credits map[string]stats.Sample
	null    string
}

const (
	ownProbe         = "probe"
	blindGuess       = "blind guess"
	untrainedNetwork = "untrained network"
	countsProbe      = "probe on counts"
	bayesCeiling     = "Bayes ceiling"
)

var layersFinding = finding[decoding]{
	id: "belief-layers", title: "Its states hold the hidden variable", needs: needStates,
	tells: "a probe reads the hidden value with an expected accuracy of {own} and its stronger null gives {null}, a lead of {lead}", second: 2,
	says:    "The hidden variable can be read linearly from a model's hidden states.",
	measure: measureDecoding,
	effects: func(s subject, m decoding) []verdict.Effect {
		const margin = 0.05
		e := verdict.Effect{
			Measure: "accuracy, probe minus " + m.null, Published: "decodable", Contrast: unmeasured, Expected: Above(margin),
			Premises: []verdict.Doubt{m.fresh.ByRote()},
			Controls: func() []verdict.Doubt {
				doubts := []verdict.Doubt{s.beatsUntrained(m.internal, margin)}
				// One draw of random weights can be luckier than another, though not than the history itself.
				if counts, ok := m.credits[countsProbe]; ok && s.Manifest.Kind() != schema.Planted {
					doubts = append(doubts, verdict.Mimicked.Doubt("the probe reads less than simple counts of the history give", "a lucky draw of random features could lead the control too").
						If(Above(0.02).Holds(s.value(counts.Lead(m.credits[ownProbe])))))
				}
				return doubts
			},
		}
		if m.credits != nil {
			e.Contrast = s.between(m.credits[ownProbe], m.credits[m.null])
		}
		if ceiling, ok := m.credits[bayesCeiling]; ok {
			e.Premises = append(e.Premises, verdict.Mimicked.Doubt("even Bayes does not clearly lead the "+m.null, "no probe could").Unless(s.value(ceiling.Lead(m.credits[m.null])), e.Expected))
		}
		return []verdict.Effect{e}
	},
	pictures: []picture[decoding]{{chart.Chart{
		Title:   "Where the belief can be read",
		Caption: "A probe at each recorded layer, held out by episode, with 95% intervals. Layer 0 is the embedding.",
		X:       chart.Axis{Title: "layer"}, Y: accuracyAxis("held-out accuracy"),
	}, func(c canvas, s subject, m decoding) {
		for _, l := range m.sweep.Layers {
			c.add(lines, l.Score, chart.Point{X: float64(l.Layer), Series: s.model, Facet: s.game})
			c.add(dashed, l.Shuffled, chart.Point{X: float64(l.Layer), Series: s.model + ", shuffled labels", Facet: s.game})
		}
		if ceiling, ok := m.sweep.Control(probe.Ceiling); ok {
			c.rule(bayesCeiling, ceiling.Score.Value, s.game)
		}
		for _, layer := range s.layers() {
			c.once(chart.Layer{Mark: chart.VRule, Name: "the layer that is judged"}, chart.Point{X: float64(layer), Facet: s.game})
		}
	}}, {chart.Chart{
		Caption: fmt.Sprintf("The last row of up to %d episodes; click a point for its episode. Principal components ignore the labels, "+
			"so a variable that a probe reads well may not show in the first two.", mostStates),
		X: chart.Axis{Title: "first principal component"}, Y: chart.Axis{Title: "second principal component"},
		Facets: chart.Facets{FreeX: true, FreeY: true}, Height: 195,
	}, func(c canvas, s subject, m decoding) {
		if v := m.internal.Variable(); !hasModelOpponents(s.Recording) {
			c = c.split(fmt.Sprint(v.Values()))
			c.Title, c.Order = "The hidden states, coloured by the true "+strings.ReplaceAll(v.Name(), "_", " "), v.Values()
			points, err := s.principalComponents(v, slices.Concat(s.layers(), m.sweep.Probe.Layers)[0])
			s.ok(err)
			c.put(chart.Layer{Mark: chart.Scatter}, len(points), points...)
		}
	}}, {chart.Chart{
		Title: "The probe beside its nulls",
		Caption: "On the rows whose state occurs in no other episode, where a probe cannot recall by rote. " +
			"A guess is credited with its exact posterior probability, if that was recorded. The layer is chosen inside the training folds. Whiskers are 95% intervals.",
		Y: accuracyAxis("held-out accuracy"), Horizontal: true,
	}, func(c canvas, s subject, m decoding) {
		for _, name := range []string{ownProbe, blindGuess, untrainedNetwork, countsProbe, bayesCeiling} {
			if credits, ok := m.credits[name]; ok {
				c.add(dots, s.value(credits.Mean()), s.at(name))
			}
		}
	}}},
}

func measureDecoding(s subject) (m decoding, err error) {
	v, err := belief.About(s.Recording, "")
	if err != nil {
		return m, err
	}
	if m.sweep, err = v.Layers(); err != nil {
		return m, err
	}
	if m.internal, err = v.Internal(probe.Layers(s.layers()...)); err != nil {
		return m, err
	}
	s.remark(m.internal.Warnings())
	fresh := func(held belief.Belief) belief.Belief { return s.possible(s.derive(held, held.OnNewStates)) }
	if m.fresh, m.null = fresh(m.internal), blindGuess; m.fresh.ByRote().Kind != "" {
		return m, nil
	}
	m.credits = map[string]stats.Sample{ownProbe: m.fresh.Credits(), blindGuess: s.derive(m.fresh, m.fresh.Blind).Credits()}
	if s.filled(schema.Surface) {
		m.credits[countsProbe] = s.possible(s.derive(m.fresh, v.Surface)).Beside(m.fresh).Credits()
	}
	if s.filled(v.Name() + schema.Posterior) {
		m.credits[bayesCeiling] = s.derive(m.fresh, v.Exact).Beside(m.fresh).Credits()
	}
	if control := s.match(m.internal); control.found {
		if m.credits[untrainedNetwork] = fresh(control.null).Credits(); s.value(m.credits[untrainedNetwork].Lead(m.credits[blindGuess])).Value > 0 {
			m.null = untrainedNetwork
		}
	}
	return m, nil
}

// mostStates bounds the points of one panel, each of which is saved in a notebook.
const mostStates = 200

// principalComponents places the last row of each of the first episodes.
func (s subject) principalComponents(v *belief.Variable, layer int) ([]chart.Point, error) {
	view, err := s.Read("")
	if err != nil {
		return nil, err
	}
	last := map[int]int{}
	for row, episode := range view.Episodes() {
		last[episode] = row
	}
	rows := slices.Sorted(maps.Values(last))
	if view, err = view.Subset(rows[:min(len(rows), mostStates)]); err != nil {
		return nil, err
	}
	components, err := probe.PCA(view, layer, 2)
	if err != nil {
		return nil, err
	}
	labels, err := view.Strings(v.Column())
	if err != nil {
		return nil, err
	}
	var points []chart.Point
	ids, _ := view.Strings("id") // every recording has the column
	address := view.Address()
	for row, episode := range view.Episodes() {
		points = append(points, chart.Point{
			X: components.Scores[row][0], Y: components.Scores[row][1], Facet: fmt.Sprintf("%s, layer %d", s.panel(s.game), layer),
			Series: labels[row], Tip: map[string]string{"episode": fmt.Sprint(episode), "id": ids[row]}, Recording: address,
		})
	}
	return points, nil
}
