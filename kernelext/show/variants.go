package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/chart"
	"beliefscope/data/schema"
)

// hasVariants reports whether the rows are one decision, asked in several ways.
func (e *episode) hasVariants() bool {
	step := get[int](e.moments[0], schema.Step)
	return len(e.moments) > 1 && !slices.ContainsFunc(e.moments, func(m moment) bool { return get[int](m, schema.Step) != step })
}

// variantName says what was done in a row, or is empty.
func (m moment) variantName() string {
	parts := []string{m.text(schema.Condition), m.text(schema.Direction), m.phrase("dose ", schema.Dose), m.text("axis"), m.text("note"), m.text(schema.Remedy)}
	if patch := m.text("patch"); patch != "" {
		parts = append(parts, "patch: "+patch, m.phrase("layer ", "layer"))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// steered returns the hidden variable that steering aims to change, or "".
func (e *episode) steered() string {
	if name, err := e.rec.Hidden(); err == nil && e.rec.Has(name+schema.Target) && e.rec.Has(name+schema.Decoded) {
		return name
	}
	return ""
}

// showsCounterfactual reports whether a row of steering has the other history, whose posterior is the target.
func (m moment) showsCounterfactual() bool { return m.text(schema.Condition) == "counterfactual" }

// shownValues returns each option's expected payoff after the history that a row of steering shows, if it was recorded.
func (m moment) shownValues(hidden string) (values []float64) {
	if m.showsCounterfactual() {
		return get[[]float64](m, schema.ActionValues)
	}
	posterior, payoffs := get[[]float64](m, hidden+schema.Posterior), get[[]float64](m, schema.ActionPayoffs)
	if len(posterior) == 0 || len(payoffs)%len(posterior) != 0 {
		return nil
	}
	for option := range slices.Chunk(payoffs, len(posterior)) {
		values = append(values, floats.Dot(option, posterior))
	}
	return values
}

// steeringChart shows how far each intervention moved the belief and the action toward the target.
func (e *episode) steeringChart(v variable) (chart.Chart, bool) {
	first := e.moments[0]
	actual, target := get[[]float64](first, v.name+schema.Posterior), get[[]float64](first, v.name+schema.Target)
	if len(actual) != len(v.values) || len(target) != len(v.values) {
		return chart.Chart{}, false
	}
	z := floats.MaxIdx(floats.SubTo(make([]float64, len(target)), target, actual))
	believes := fmt.Sprintf("Decoded belief that %s is %s", v.name, v.values[z])
	acts := fmt.Sprintf("Action %s, the best under the target", first.text(schema.BestAction))
	bars := chart.Layer{Mark: chart.Bars}
	for _, m := range e.moments {
		best := slices.Index(get[[]string](m, schema.Options), m.text(schema.BestAction))
		bars.Points = append(bars.Points,
			e.point(m, chart.Point{Facet: believes, Category: m.variantName(), Y: element(get[[]float64](m, v.name+schema.Decoded), z)}),
			e.point(m, chart.Point{Facet: acts, Category: m.variantName(), Y: element(get[[]float64](m, schema.ActionProbs), best)}))
	}
	return chart.Chart{
		Title: e.name() + ": one decision under each intervention", Subtitle: e.rec.Label(),
		Horizontal: true, Y: chart.Axis{Title: "probability", Max: 1},
		Layers: []chart.Layer{
			bars,
			{Mark: chart.HRule, Name: actualName, Points: []chart.Point{{Facet: believes, Y: actual[z]}}},
			{Mark: chart.HRule, Name: targetName, Points: []chart.Point{{Facet: believes, Y: target[z]}}},
		},
	}, true
}

// margins are the columns that hold the log-odds of the answer that a hint meant.
var margins = []string{"margin", "margin_reversed", "donor_margin"}

// marginChart shows each row's margins, against the layer if rows differ in that.
func (e *episode) marginChart() chart.Chart {
	c := chart.Chart{Title: e.name() + ": one hint", Subtitle: e.rec.Label(), Y: chart.Axis{Title: "log-odds of the answer that the sender meant"}}
	if slices.ContainsFunc(e.moments, func(m moment) bool { return m.text("layer") != "" }) {
		c.X.Title, c.Legend = "layer", "patch"
		for _, m := range e.moments {
			if m.text("layer") == "" {
				c = c.With(chart.Baseline(m.text("patch"), m.number("margin")))
			}
		}
		lines := chart.Layer{Mark: chart.Lines}
		for _, m := range e.moments {
			if m.text("layer") != "" {
				lines.Points = append(lines.Points, e.point(m, chart.Point{X: float64(get[int](m, "layer")), Y: m.number("margin"), Series: m.text("patch")}))
			}
		}
		return c.With(lines)
	}
	bars := chart.Layer{Mark: chart.Bars}
	for _, m := range e.moments {
		for _, column := range margins {
			if e.rec.Has(column) {
				bars.Points = append(bars.Points, e.point(m, chart.Point{Category: cmp.Or(m.variantName(), "this hint"), Series: column, Y: m.number(column)}))
			}
		}
	}
	c.Horizontal = true
	return c.With(bars)
}
