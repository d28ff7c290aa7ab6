package chart

import (
	"bytes"
	"image/png"
	"math"
	"slices"
	"testing"
)

// The first set of Anscombe's quartet, whose line is y = 3.00 + 0.500 x.
var (
	anscombeX = []float64{10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5}
	anscombeY = []float64{8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68}
)

func TestFittedLine(t *testing.T) {
	l := XY(Scatter, "first", append(anscombeX, 1), anscombeY)
	l.Points = append(l.Points, Point{X: 1, Y: 100, Series: "alone"})
	ends := Fitted(l).Points
	if len(ends) != 2 || ends[0].X != 4 || math.Abs(ends[0].Y-5) > 0.005 || math.Abs(ends[1].Y-10) > 0.005 || ends[0].Series != "first" {
		t.Errorf("the line's ends are %v", ends)
	}
}

func TestHistogramCountsEachValueOnce(t *testing.T) {
	for _, c := range []struct {
		values, want []float64
		bins         int
	}{
		{append(anscombeX, math.NaN()), []float64{2, 2, 2, 2, 3}, 0},
		{[]float64{1, 2, 1}, []float64{2, 0, 1}, 3},
		{[]float64{7, 7}, []float64{2}, 5},
		{nil, nil, 5},
	} {
		var counts []float64
		for _, p := range Histogram("", c.values, c.bins).Points {
			counts = append(counts, p.Y)
		}
		if !slices.Equal(counts, c.want) {
			t.Errorf("%v gives %v, want %v", c.values, counts, c.want)
		}
	}
}

func TestPrintedSize(t *testing.T) {
	c := Chart{Print: Print{Millimetres: 88.9, Points: 8}, Layers: []Layer{XY(Scatter, "first", anscombeX, anscombeY)}}
	// That is 3.5 inches or 252 points, and so 378 pixels with text of 12.
	if pdf := render(t, c, "pdf"); !bytes.Contains(pdf, []byte("/MediaBox [0 0 252.00 ")) {
		t.Error("the PDF is not 252 points wide")
	}
	if svg := render(t, c, "svg"); !bytes.Contains(svg, []byte(`<svg width="252pt"`)) || !bytes.Contains(svg, []byte(`viewBox="0 0 378 `)) {
		t.Errorf("the SVG starts with %.300s", svg)
	}
	if size, err := png.DecodeConfig(bytes.NewReader(render(t, c, "png"))); err != nil || size.Width != 1050 {
		t.Errorf("the PNG is %d dots wide: %v", size.Width, err)
	}
	if c.Print.Millimetres = 15; c.Write(new(bytes.Buffer), "pdf") == nil {
		t.Error("a chart fits in 15 mm")
	}
}
