package chart_test

import (
	"log"
	"os"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/chart"
)

func Example() {
	c := chart.Chart{
		Title: "Where the belief lives",
		X:     chart.Axis{Title: "layer"},
		Y:     chart.Axis{Title: "held-out accuracy"},
		Layers: []chart.Layer{
			chart.XY(chart.Lines, "probe", []float64{0, 8}, []float64{0.5, 0.75}),
			chart.Baseline("chance", 0.5),
		},
	}
	if err := c.Write(os.Stdout, "csv"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// mark,series,x,y
	// lines,probe,0,0.5
	// lines,probe,8,0.75
	// hrule,chance,,0.5
}

func ExampleFromFrame() {
	df := dataframe.New(
		series.New([]string{"raw", "told"}, series.String, "condition"),
		series.New([]float64{4, 6}, series.Float, "score"),
		series.New([]float64{3.5, 5}, series.Float, "score_low"),
		series.New([]float64{4.5, 7}, series.Float, "score_high"),
	)
	c, err := chart.FromFrame(df, chart.Bars, chart.Columns{X: "condition", Y: "score"})
	if err != nil {
		log.Fatal(err)
	}
	if err := c.Write(os.Stdout, "csv"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// mark,category,y,low,high
	// bars,raw,4,3.5,4.5
	// bars,told,6,5,7
}
