// Package chart describes a figure once, as plain data, and renders it two
// ways: as Vega-Lite 5 for a notebook, with hover, zoom, legend toggles and a
// slider, and through gonum/plot as SVG, PDF or PNG for a paper.
//
// A [Chart] holds layers, and a [Layer] holds points drawn with one [Mark].
// A [Point] says which series, panel and slider position it belongs to:
//
//	c := chart.Chart{
//		Title: "Where the belief lives",
//		X:     chart.Axis{Title: "layer"},
//		Y:     chart.Axis{Title: "held-out accuracy"},
//		Layers: []chart.Layer{
//			chart.XY(chart.Lines, "probe", layers, scores),
//			chart.Baseline("chance", 0.5),
//		},
//	}
//	err := c.Save("layers.pdf")
//
// [FromFrame] makes the same description from the columns of a gota frame.
// [Chart.Plots] hands over the gonum plots, to be restyled or composed.
//
// Series, categories and panels keep the order in which they first appear.
// A NaN or an infinity is a gap. Axes grow to hold the data. Text is never
// read as markup, as an expression or as a spreadsheet formula.
package chart
