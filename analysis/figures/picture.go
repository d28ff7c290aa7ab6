package figures

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
)

// A picture is a chart that awaits its points. Its title names the measure and not
// the finding, which may not hold. Its layers, such as baselines, go on top of those drawn.
type picture[M any] struct {
	chart.Chart
	draw func(canvas, subject, M)
}

// The layers that most points go to.
var (
	bars   = chart.Layer{Mark: chart.Bars}
	dots   = chart.Layer{Mark: chart.Dots}
	lines  = chart.Layer{Mark: chart.Lines}
	dashed = chart.Layer{Mark: chart.Lines, Dashed: true}
)

func baselines(name string, y float64) []chart.Layer { return []chart.Layer{chart.Baseline(name, y)} }

func accuracyAxis(title string) chart.Axis {
	return chart.Axis{Title: title, Min: 0, Max: 1, Percent: true}
}

// A sheet is a chart so far, with the episodes behind its estimates, by model and by panel.
type sheet struct {
	chart.Chart
	key            string
	models, panels map[string][]int
}

// A canvas draws one subject on a sheet, whose chart it may also change.
type canvas struct {
	*sheet
	subject subject
	blank   chart.Chart
	sheets  *[]*sheet
}

func newCanvas(blank chart.Chart) canvas {
	return canvas{blank: blank, sheets: new([]*sheet)}.split("")
}

func (c canvas) of(s subject) canvas {
	c.subject = s
	return c
}

// split gives the copy of the picture that has this key, for what needs axes or colours of its own.
func (c canvas) split(key string) canvas {
	i := slices.IndexFunc(*c.sheets, func(s *sheet) bool { return s.key == key })
	if i < 0 {
		fresh := &sheet{c.blank, key, map[string][]int{}, map[string][]int{}}
		fresh.Layers = nil
		i, *c.sheets = len(*c.sheets), append(*c.sheets, fresh)
	}
	c.sheet = (*c.sheets)[i]
	return c
}

// layer finds the layer of that mark and name, or starts it.
func (c canvas) layer(like chart.Layer) *chart.Layer {
	i := slices.IndexFunc(c.Layers, func(l chart.Layer) bool { return l.Mark == like.Mark && l.Name == like.Name && l.Dashed == like.Dashed })
	if i < 0 {
		i, c.Layers = len(c.Layers), append(c.Layers, like)
	}
	return &c.Layers[i]
}

// put draws points as they are. If they rest on any episodes, n counts those.
func (c canvas) put(layer chart.Layer, n int, points ...chart.Point) {
	for _, p := range points {
		l := c.layer(layer)
		if l.Points = append(l.Points, p); n > 0 {
			c.models[c.subject.model], c.panels[p.Facet] = append(c.models[c.subject.model], n), append(c.panels[p.Facet], n)
		}
	}
}

// add draws an estimate.
func (c canvas) add(layer chart.Layer, e stats.Estimate, at chart.Point) {
	c.put(layer, e.Episodes, Estimated(e, at))
}

// contrast draws a subject's own measure and its null's, in the usual place.
func (c canvas) contrast(measure, null string, of verdict.Contrast) {
	c.add(dots, of.Own, c.subject.at(measure))
	c.add(dots, of.Null, c.subject.at(measure+": "+null))
}

// once draws a reference, unless its layer has one at that place.
func (c canvas) once(layer chart.Layer, at chart.Point) {
	if !slices.ContainsFunc(c.layer(layer).Points, func(p chart.Point) bool {
		return p.Facet == at.Facet && p.Category == at.Category && p.Series == at.Series && p.X == at.X
	}) {
		c.put(layer, 0, at)
	}
}

// rule draws a level across a panel, for the first subject that has one.
func (c canvas) rule(name string, y float64, panel string) {
	c.once(chart.Layer{Mark: chart.HRule, Name: name}, chart.Point{Y: y, Facet: panel})
}

// beside draws the paper's number for a measure, if it gives one, and lists the two as a Comparison.
func (c canvas) beside(measure string, ours stats.Estimate, at chart.Point) {
	if p, ok := c.subject.compare(measure, ours); ok {
		at.Y = p.value
		c.once(chart.Layer{Mark: chart.Published, Name: p.source}, at)
	}
}

// at is the usual place of a subject's estimate: in its model's colour, in its game's panel.
func (s subject) at(category string) chart.Point {
	return chart.Point{Category: category, Series: s.model, Facet: s.game}
}

// Estimated puts an estimate, its interval and its n into a point.
func Estimated(e stats.Estimate, p chart.Point) chart.Point {
	p.Y, p.Low, p.High = e.Value, e.Low, e.High
	tip := map[string]string{"episodes": fmt.Sprint(e.Episodes)}
	maps.Copy(tip, p.Tip)
	p.Tip = tip
	return p
}

// labelled makes a picture say, wherever it is shown alone, whose it is and how it was measured.
func (e *evaluation) labelled(s *sheet, top []chart.Layer) chart.Chart {
	c := s.With(top...)
	isReference := func(l chart.Layer) float64 {
		return list.Indicator(l.Dashed || l.Mark == chart.HRule || l.Mark == chart.VRule || l.Mark == chart.Published)
	}
	slices.SortStableFunc(c.Layers, func(a, b chart.Layer) int { return cmp.Compare(isReference(a), isReference(b)) })
	if c.Subtitle = cmp.Or(c.Subtitle, e.subtitle(s)); !slices.ContainsFunc(e.drawn, func(s subject) bool { return !s.Manifest.Model.Player }) {
		role := "Trained player"
		if slices.ContainsFunc(e.figure.Claims, func(c Claim) bool { return c.Deciding && c.Verdict() == Agrees }) {
			role = "Positive control"
		}
		c.Subtitle = role + ", not a replication. " + c.Subtitle
	}
	if e.departures != nil {
		c.Subtitle += ". Exploratory: " + strings.Join(e.departures, "; ")
	}
	if delete(s.panels, ""); len(s.panels) > 0 {
		c.Facets.Notes = map[string]string{}
	}
	for panel, counts := range s.panels {
		c.Facets.Notes[panel] = sampleSize(counts)
	}
	if c.Facets.Columns == 0 && len(s.panels) == 4 {
		c.Facets.Columns = 2
	}
	return c
}

// subtitle names each model, with the episodes that were used and the answers that were missing.
func (e *evaluation) subtitle(s *sheet) string {
	var models []string
	for _, drawn := range e.drawn {
		text := drawn.model
		if counts := s.models[drawn.model]; counts != nil {
			text += ": " + sampleSize(counts) + " episodes"
		} else if len(s.models) > 0 {
			continue
		}
		missing := 0
		for _, c := range e.figure.Claims {
			if c.Deciding && c.Player == drawn.model {
				missing += c.Missing
			}
		}
		if text += missingAnswers(missing); !slices.Contains(models, text) {
			models = append(models, text)
		}
	}
	return strings.Join(models, "; ")
}

func sampleSize(counts []int) string {
	fewest, most := slices.Min(counts), slices.Max(counts)
	if fewest == most {
		return fmt.Sprint("n = ", most)
	}
	return fmt.Sprintf("n = %d to %d", fewest, most)
}
