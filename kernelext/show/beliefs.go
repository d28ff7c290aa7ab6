package show

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/data/schema"
)

// A variable is a hidden variable with the beliefs that a recording holds about it.
type variable struct {
	name     string
	values   []string
	truths   []string // by row of the recording
	readouts []readout
}

// A readout is one way of reading a belief.
type readout struct {
	name  string
	probs [][]float64 // by row of the recording; nil where there is none
}

// A reading is the outcome of asking for a belief.
type reading struct {
	probs    [][]float64
	warnings []string
	err      error
}

func (e *episode) read(name string, ask func() (belief.Belief, error)) reading {
	r, found := e.known[name]
	if !found {
		var b belief.Belief
		if b, r.err = ask(); r.err == nil {
			r.probs, r.warnings = b.Probs(), b.Warnings()
		}
		e.known[name] = r
	}
	return r
}

const (
	exactName = "exact posterior"
	// Steering has two exact posteriors.
	actualName = "posterior of the actual history"
	targetName = "target: that of the counterfactual one"
)

// readVariable reads each belief that the recording has. One that cannot be read,
// such as a probe with too few episodes to learn from, becomes a warning.
func (e *episode) readVariable(name string) error {
	rec := e.rec
	if own, err := rec.Read(name); err == nil { // each hop has states of its own
		rec = own
	}
	about, err := belief.About(rec, name)
	if err != nil {
		return err
	}
	v := variable{name: name, values: about.Values()}
	if v.truths, err = e.rec.Strings(about.Column()); err != nil {
		return err
	}
	column := func(ending string) func() (belief.Belief, error) {
		return func() (belief.Belief, error) {
			probs, err := rec.Vectors(name + ending)
			if err != nil {
				return belief.Belief{}, err
			}
			return about.Custom(name+ending, probs)
		}
	}
	// has reports whether this episode holds such a belief.
	has := func(ending string) bool {
		return slices.ContainsFunc(e.moments, func(m moment) bool { return len(get[[]float64](m, name+ending)) > 0 })
	}
	exact := exactName
	if name == e.steered() {
		exact = actualName
	}
	for _, r := range []struct {
		name     string
		recorded bool
		read     func() (belief.Belief, error)
	}{
		{exact, has(schema.Posterior), column(schema.Posterior)},
		{targetName, name == e.steered(), column(schema.Target)},
		{"decoded by a later probe", has(schema.Decoded), column(schema.Decoded)},
		{"probe on the last token", has("_last_token"), column("_last_token")},
		{"probe summed over events", has("_event"), column("_event")},
		{"internal (held-out probe)", len(e.rec.Layers()) > 0, func() (belief.Belief, error) { return about.Internal() }},
		{"verbal (forced choice)", has(schema.Verbal), about.Verbal},
		{"verbal (stated)", has(schema.Stated), about.Stated},
	} {
		if !r.recorded {
			continue
		}
		b := e.read(name+" "+r.name, r.read)
		if b.err != nil {
			e.warnings = append(e.warnings, fmt.Sprintf("%s is not shown: %v", r.name, b.err))
			continue
		}
		for _, warning := range b.warnings {
			if !slices.Contains(e.warnings, warning) {
				e.warnings = append(e.warnings, warning)
			}
		}
		v.readouts = append(v.readouts, readout{r.name, b.probs})
	}
	e.variables = append(e.variables, v)
	return nil
}

// at returns the probability of value z, and NaN if there is none.
func (r readout) at(m moment, z int) float64 {
	return element(r.probs[m.row], z)
}

func (v variable) truth(m moment) int {
	return slices.Index(v.values, v.truths[m.row])
}

func (v variable) table(m moment) page {
	v.readouts = slices.DeleteFunc(slices.Clone(v.readouts), func(r readout) bool { return r.probs[m.row] == nil })
	if len(v.readouts) == 0 {
		return page{}
	}
	t := table{header: []string{v.name}, numeric: []bool{false}}
	for _, r := range v.readouts {
		t.header, t.numeric = append(t.header, r.name), append(t.numeric, true)
	}
	for z, value := range v.values {
		if z == v.truth(m) && !m.showsCounterfactual() {
			value += " (true)"
		}
		row := []string{value}
		for _, r := range v.readouts {
			row = append(row, probability(r.probs[m.row], z))
		}
		t.rows = append(t.rows, row)
	}
	return t.page()
}

// beliefChart is an empty chart of the belief in the truth.
func (e *episode) beliefChart(v variable) chart.Chart {
	return chart.Chart{
		Title:    fmt.Sprintf("%s: belief in the true %s", e.name(), v.name),
		Subtitle: e.rec.Label(),
		X:        chart.Axis{Title: e.stepName()},
		Y:        chart.Axis{Title: "probability of the truth", Max: 1},
		Width:    560, Height: 190,
	}
}

// overTime charts the probability that each belief gave to the truth.
func (e *episode) overTime(v variable) (chart.Chart, bool) {
	c, last := e.beliefChart(v), e.moments[len(e.moments)-1]
	if truth := v.truth(last); truth >= 0 && !slices.ContainsFunc(e.moments, func(m moment) bool { return v.truth(m) != truth }) {
		c.Y.Title = fmt.Sprintf("P(%s)", v.values[truth])
	}
	moves := len(e.moments) > 1
	for _, r := range v.readouts {
		l := chart.Layer{Mark: chart.Lines, Name: r.name}
		if r.name == exactName && len(e.moments) == 1 {
			if l.Points = v.replay(last, r); len(l.Points) > 0 {
				moves, c.X.Title = true, "observations seen"
				c.Caption = "The model was asked once, at the end. The exact posterior is replayed from the evidence."
			}
		}
		for _, m := range e.moments {
			l.Points = append(l.Points, e.point(m, chart.Point{X: m.step, Y: r.at(m, v.truth(m))}))
		}
		if len(e.moments) == 1 && r.name != exactName || !e.stepsRise() {
			l.Mark = chart.Dots
		}
		c.Layers = append(c.Layers, l)
	}
	return c, moves && len(c.Layers) > 0
}

// replay returns the posterior of the truth before each observation that a
// moment's step counts. It returns nothing unless the evidence does lead from
// the prior to the recorded posterior.
func (v variable) replay(m moment, exact readout) []chart.Point {
	k, truth := len(v.values), v.truth(m)
	evidence, held := get[[]float64](m, v.name+schema.Evidence), slices.Clone(get[[]float64](m, v.name+schema.Prior))
	if truth < 0 || len(held) != k || len(evidence) != k*int(m.step) {
		return nil
	}
	var points []chart.Point
	for observation := range slices.Chunk(evidence, k) {
		points = append(points, chart.Point{X: float64(len(points)), Y: held[truth]})
		for z, logLikelihood := range observation {
			held[z] *= math.Exp(logLikelihood)
		}
		floats.Scale(1/floats.Sum(held), held)
	}
	if !(math.Abs(held[truth]-exact.at(m, truth)) < 1e-3) {
		return nil
	}
	return points
}

// stepByStep charts whole distributions, of beliefs and of the action, one step at a time.
func (e *episode) stepByStep() (chart.Chart, bool) {
	bars := chart.Layer{Mark: chart.Bars}
	right := chart.Layer{Mark: chart.Published, Name: "the truth, or the best action"}
	start, widest := e.moments[len(e.moments)-1].step, 0
	for _, v := range e.variables {
		for _, m := range e.moments {
			at := chart.Point{Facet: "Belief about " + v.name, Step: m.step}
			for _, r := range v.readouts {
				for z, value := range v.values {
					at.Series, at.Category, at.Y = r.name, value, r.at(m, z)
					bars.Points = append(bars.Points, at)
				}
			}
			if z := v.truth(m); z >= 0 && len(v.readouts) > 0 {
				at.Series, at.Category, at.Y = "", v.values[z], 1
				right.Points = append(right.Points, at)
			}
		}
		widest = max(widest, len(v.values))
	}
	for _, m := range e.moments {
		options, probs := get[[]string](m, schema.Options), get[[]float64](m, schema.ActionProbs)
		for i, option := range options[:min(len(options), len(probs))] {
			at := chart.Point{Facet: "Action", Step: m.step, Series: "action probability", Category: option, Y: probs[i]}
			at.Tip = map[string]string{"expected payoff": probability(get[[]float64](m, schema.ActionValues), i)}
			if option == m.text(schema.Action) {
				at.Label = e.verb(m)
			}
			bars.Points = append(bars.Points, at)
			if option == m.text(schema.BestAction) {
				right.Points = append(right.Points, chart.Point{Facet: at.Facet, Step: m.step, Category: option, Y: 1})
			}
			start, widest = m.step, max(widest, len(options))
		}
	}
	c := chart.Chart{
		Y: chart.Axis{Title: "probability", Max: 1}, Layers: []chart.Layer{bars, right},
		Facets: chart.Facets{Columns: 2, FreeX: true}, Width: 258, Height: 160,
	}
	if widest > 5 {
		c.Facets.Columns, c.Width = 1, 560
	}
	if at := slices.IndexFunc(e.moments, e.isAsked); at >= 0 {
		start = e.moments[at].step
	}
	if len(e.moments) > 1 {
		c.Slider = chart.Slider{Title: e.stepName(), Value: start}
	}
	return c, len(bars.Points) > 0
}
