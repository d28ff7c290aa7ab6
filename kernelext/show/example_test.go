package show_test

import (
	"beliefscope/analysis/chart"
	"beliefscope/analysis/frame"
	"beliefscope/kernelext/show"
)

// Outside a notebook, everything is printed as plain text.
func Example() {
	df := show.Must(frame.New(frame.Column("layer", []int{0, 8}), frame.Column("score", []float64{0.5, 0.75})))
	show.Frame(df)
	show.Chart(show.Must(chart.FromFrame(df, chart.Lines, chart.Columns{X: "layer", Y: "score"})))
	// Output:
	// layer  score
	// 0      0.50
	// 8      0.75
	// [chart of 2 points] score by layer
}
