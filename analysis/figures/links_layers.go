package figures

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

func drawLayers(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needStates)
	if err != nil {
		return chart.Chart{}, err
	}
	var scores curves
	var judged grounds
	var states []chart.Chart // one for each set of values
	ceiling := chart.Layer{Mark: chart.HRule, Name: "Bayes ceiling"}
	asked := chart.Layer{Mark: chart.VRule, Name: "the layer that is judged"}
	for _, s := range subjects {
		v, err := belief.About(s.Recording, "")
		if err != nil {
			return chart.Chart{}, err
		}
		view, err := s.Read("")
		if err != nil {
			return chart.Chart{}, err
		}
		sweep, err := v.Layers()
		if err != nil {
			return chart.Chart{}, err
		}
		for _, l := range sweep.Layers {
			scores.add(false, l.Score, chart.Point{X: float64(l.Layer), Series: s.model, Facet: s.game})
			scores.add(true, l.Shuffled, chart.Point{X: float64(l.Layer), Series: s.model + ", shuffled labels", Facet: s.game})
		}
		if c, ok := sweep.Control(probe.Ceiling); ok {
			onePerPanel(&ceiling, chart.Point{Y: c.Score.Value, Facet: s.game})
		}
		if internal, ok := b.internal(s, v); ok {
			b.judgeProbe(s, internal, &judged)
		}
		layer := sweep.Probe.Layers[0]
		for _, layer = range b.layers(view) {
			asked.Points = append(asked.Points, chart.Point{X: float64(layer), Facet: s.game})
		}
		if hasModelOpponents(s.Recording) {
			continue
		}
		points, err := principalComponents(subject{view, s.panel(subjects), s.model}, v, layer)
		if err != nil {
			return chart.Chart{}, err
		}
		i := slices.IndexFunc(states, func(c chart.Chart) bool { return slices.Equal(c.Order, v.Values()) })
		if i < 0 {
			i, states = len(states), append(states, statesChart(v))
		}
		states[i].Layers[0].Points = append(states[i].Layers[0].Points, points...)
	}
	for _, c := range states {
		b.also(c)
	}
	b.also(judged.chart("The probe beside its nulls",
		"On the rows whose state occurs in no other episode, where a probe cannot recall by rote. "+
			"A guess is credited with its exact posterior probability, if that was recorded. The layer is chosen inside the training folds.",
		accuracyAxis("held-out accuracy")))
	return chart.Chart{
		Title:   "Where the belief can be read",
		Caption: "A probe at each recorded layer, held out by episode, with 95% intervals. Layer 0 is the embedding.",
		X:       chart.Axis{Title: "layer"}, Y: accuracyAxis("held-out accuracy"),
		Facets: chart.Facets{Columns: columnsFor(scores.measured)},
		Layers: scores.layers(ceiling, asked),
	}, nil
}

// judgeProbe sets a probe against the stronger of its nulls: a blind guess, and a
// probe on an untrained network.
func (b *builder) judgeProbe(s subject, internal belief.Belief, judged *grounds) {
	v, fresh := internal.Variable(), b.possible(b.onNewStates(internal))
	measure, expected := study(s.Recording)+": accuracy, probe minus ", Above(0.05)
	blind, err := fresh.Blind()
	if doubt := tooFewNewStates(fresh); !b.ok(err) || doubt != "" {
		judged.add(s, "probe", unknown)
		b.decide(s.Recording, measure+"blind guess", "decodable", unknown, expected, doubt)
		return
	}
	draw := func(category string, held belief.Belief) (stats.Sample, float64) {
		credits := held.Credits()
		e := b.value(credits.Mean())
		judged.add(s, category, e)
		return credits, e.Value
	}
	ours, _ := draw("probe", fresh)
	name := "blind guess"
	null, level := draw(name, blind)
	control, found, unrecorded := b.untrainedBelief(s, internal)
	if found {
		if hits, accuracy := draw("untrained network", b.possible(b.onNewStates(control))); accuracy > level {
			name, null = "untrained network", hits
		}
	}
	var noRoom string
	if s.Has(v.Name() + schema.Posterior) {
		if exact, err := v.Exact(); b.ok(err) {
			ceiling, _ := draw("Bayes ceiling", exact.Beside(fresh))
			noRoom = Premise(b.value(ceiling.Lead(null)), expected, "even Bayes does not clearly lead the "+name+", so no probe could")
		}
	}
	lead := b.value(ours.Lead(null))
	if !expected.holds(lead) {
		unrecorded = "" // it fails against the weaker null already
	}
	b.decide(s.Recording, measure+name, "decodable", lead, expected, noRoom, unrecorded)
}

// mostStates bounds the points of one panel, each of which is saved in a notebook.
const mostStates = 200

// statesChart awaits the principal components of any recordings with v's values.
func statesChart(v *belief.Variable) chart.Chart {
	return chart.Chart{
		Title: "The hidden states, coloured by the true " + strings.ReplaceAll(v.Name(), "_", " "),
		Caption: fmt.Sprintf("The last row of up to %d episodes; click a point for its episode. Principal components ignore the labels, "+
			"so a variable that a probe reads well may not show in the first two.", mostStates),
		X: chart.Axis{Title: "first principal component"}, Y: chart.Axis{Title: "second principal component"},
		Order: v.Values(), Facets: chart.Facets{FreeX: true, FreeY: true}, Height: 195,
		Layers: []chart.Layer{{Mark: chart.Scatter}},
	}
}

// principalComponents places the last row of each of the first episodes.
func principalComponents(s subject, v *belief.Variable, layer int) ([]chart.Point, error) {
	last := map[int]int{}
	for row, episode := range s.Episodes() {
		last[episode] = row
	}
	rows := slices.Sorted(maps.Values(last))
	view, err := s.Subset(rows[:min(len(rows), mostStates)])
	if err != nil {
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
	steps, _ := view.Strings(schema.Step) // every recording has the column
	address := view.Address()
	for row, episode := range view.Episodes() {
		points = append(points, chart.Point{
			X: components.Scores[row][0], Y: components.Scores[row][1], Facet: fmt.Sprintf("%s, layer %d", s.game, layer),
			Series: labels[row], Tip: map[string]string{"episode": fmt.Sprint(episode), "step": steps[row]}, Recording: address,
		})
	}
	return points, nil
}
