package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/internal/column"
)

// Histogram returns bars that count the values in bins of equal width, from the
// least value to the greatest. With bins of zero or less it takes Sturges's
// number. A NaN or an infinity is left out.
func Histogram(name string, values []float64, bins int) Layer {
	l := Layer{Mark: Bars, Name: name}
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) })
	if len(values) == 0 {
		return l
	}
	if bins <= 0 {
		bins = 1 + int(math.Ceil(math.Log2(float64(len(values)))))
	}
	bins = min(bins, maxCategories)
	least, most := slices.Min(values), slices.Max(values)
	if least == most {
		bins = 1
	}
	edges := floats.Span(make([]float64, bins+1), least, most)
	for i := range bins {
		l.Points = append(l.Points, Point{X: edges[i]/2 + edges[i+1]/2, Tip: map[string]string{"bin": column.Number(edges[i]) + " to " + column.Number(edges[i+1])}})
	}
	for _, v := range values {
		i, onEdge := slices.BinarySearch(edges, v)
		if !onEdge {
			i--
		}
		l.Points[min(i, bins-1)].Y++
	}
	return l
}

// Fitted returns the least-squares line through a layer's points: one for each
// series, panel and slider position, with its slope and intercept in the tooltip.
// It has no band, since the points of one episode are not independent.
func Fitted(l Layer) Layer {
	type line struct {
		series, facet string
		step          float64
	}
	var lines []line
	members := map[line][]Point{}
	for _, p := range l.Points {
		if at := (line{cmp.Or(p.Series, l.Name), p.Facet, p.Step}); finite(p.X) && finite(p.Y) && finite(p.Step) {
			if members[at] == nil {
				lines = append(lines, at)
			}
			members[at] = append(members[at], p)
		}
	}
	fitted := Layer{Mark: Lines, Name: "least squares", Dashed: true, Fixed: l.Fixed}
	for _, at := range lines {
		var x, y []float64
		for _, p := range members[at] {
			x, y = append(x, p.X), append(y, p.Y)
		}
		if slices.Min(x) == slices.Max(x) {
			continue
		}
		intercept, slope := stat.LinearRegression(x, y, nil, false)
		tip := map[string]string{"slope": column.Number(slope), "intercept": column.Number(intercept)}
		for _, end := range []float64{slices.Min(x), slices.Max(x)} {
			fitted.Points = append(fitted.Points, Point{X: end, Y: intercept + slope*end, Series: at.series, Facet: at.facet, Step: at.step, Tip: tip})
		}
	}
	return fitted
}
