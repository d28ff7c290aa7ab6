package figures

import (
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
)

// curves collects the lines of measured models, and the dashed ones of references.
type curves struct{ measured, reference []chart.Point }

func (c *curves) add(reference bool, e stats.Estimate, p chart.Point) {
	if reference {
		c.reference = append(c.reference, Estimated(e, p))
	} else {
		c.measured = append(c.measured, Estimated(e, p))
	}
}

func (c *curves) layers(more ...chart.Layer) []chart.Layer {
	return drawn(append([]chart.Layer{{Mark: chart.Lines, Points: c.measured}, {Mark: chart.Lines, Dashed: true, Points: c.reference}}, more...)...)
}

// drawn drops the layers without points, which would still be in the legend.
func drawn(layers ...chart.Layer) []chart.Layer {
	return slices.DeleteFunc(layers, func(l chart.Layer) bool { return len(l.Points) == 0 })
}

// grounds collects the numbers that a figure's verdicts are made of, for a picture of their own.
type grounds []chart.Point

func (g *grounds) add(s subject, category string, e stats.Estimate) {
	*g = append(*g, Estimated(e, chart.Point{Category: category, Series: s.model, Facet: s.game}))
}

func (g grounds) chart(title, caption string, y chart.Axis, more ...chart.Layer) chart.Chart {
	return chart.Chart{
		Title: title, Caption: caption + " Whiskers are 95% intervals.", Y: y, Horizontal: true, Facets: chart.Facets{Columns: columnsFor(g)},
		Layers: drawn(append([]chart.Layer{{Mark: chart.Dots, Points: g}}, more...)...),
	}
}

// onePerPanel adds a reference point, unless its panel has one at that place.
func onePerPanel(layer *chart.Layer, p chart.Point) {
	if !slices.ContainsFunc(layer.Points, func(other chart.Point) bool { return other.Facet == p.Facet && other.Category == p.Category }) {
		layer.Points = append(layer.Points, p)
	}
}

// columnsFor lays four panels out as a square, and other numbers in rows of three.
func columnsFor(points []chart.Point) int {
	panels := map[string]bool{}
	for _, p := range points {
		panels[p.Facet] = true
	}
	if len(panels) == 4 {
		return 2
	}
	return 0
}
