package chart

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

// A line is a text as a canvas received it, with the corners of its ink.
type line struct {
	text    string
	corners [4]complex128
}

func linesDrawn(paint func(vg.Canvas)) (lines []line) {
	var canvas recorder.Canvas
	paint(&canvas)
	origin, turn := 0i, 1+0i
	for _, action := range canvas.Actions {
		switch a := action.(type) {
		case *recorder.Translate:
			origin = complex(a.Point.X.Points(), a.Point.Y.Points())
		case *recorder.Rotate:
			turn = complex(math.Cos(a.Angle), math.Sin(a.Angle))
		case *recorder.Pop:
			origin, turn = 0, 1
		case *recorder.FillString:
			face, size := style(a.Font).face(), a.Size.Points()
			face.Font.Size = a.Size
			l, start, wide := line{text: a.String}, complex(a.Point.X.Points(), a.Point.Y.Points()), face.Width(a.String).Points()
			for i, corner := range []complex128{complex(0, -0.2*size), complex(wide, -0.2*size), complex(wide, 0.7*size), complex(0, 0.7*size)} {
				l.corners[i] = origin + turn*(start+corner)
			}
			lines = append(lines, l)
		}
	}
	return lines
}

// beyond reports whether other lies wholly outside one of the line's four edges.
func (l line) beyond(other line) bool {
	for i, from := range l.corners {
		edge := l.corners[(i+1)%4] - from
		if !slices.ContainsFunc(other.corners[:], func(at complex128) bool { return imag((at-from)/edge) > 0 }) {
			return true
		}
	}
	return false
}

func checkPrinted(t *testing.T, name string, c Chart) {
	t.Helper()
	c.Print = Print{Millimetres: 85}
	size, paint := planOf(t, c).page()
	lines := linesDrawn(paint)
	if len(lines) < 2 {
		t.Errorf("%s has only the texts %v", name, lines)
	}
	for i, a := range lines {
		if slices.ContainsFunc(a.corners[:], func(at complex128) bool {
			return min(real(at), imag(at)) < 0 || real(at) > size.X.Points() || imag(at) > size.Y.Points()
		}) {
			t.Errorf("%s: %q is cut off", name, a.text)
		}
		for _, b := range lines[:i] {
			if !a.beyond(b) && !b.beyond(a) {
				t.Errorf("%s: %q is printed over %q", name, a.text, b.text)
			}
		}
	}
}

func TestNoTextIsOverprintedAt85mm(t *testing.T) {
	for name, c := range gallery() {
		checkPrinted(t, name, c)
	}
	random := rand.New(rand.NewPCG(5, 6))
	coin := func() bool { return random.IntN(2) == 0 }
	for i := range 100 {
		l := Layer{Mark: []Mark{Lines, Bars, Dots, Heat}[random.IntN(4)]}
		panels, stem := 1+random.IntN(4), strings.Repeat("long name ", random.IntN(3))
		named, unit := l.Mark != Lines, math.Pow10(random.IntN(10)-4)
		for j := range panels * (2 + random.IntN(25)) {
			p := Point{X: unit * random.NormFloat64(), Y: unit * random.ExpFloat64(), Value: random.Float64(), Facet: fmt.Sprint(j % panels)}
			if named {
				p.Category, p.Row = fmt.Sprint(stem, j/panels), fmt.Sprint(stem, j%7)
			}
			l.Points = append(l.Points, p)
		}
		checkPrinted(t, fmt.Sprint("chart ", i), Chart{
			X: Axis{Title: "across", Percent: coin()}, Y: Axis{Title: "up", Log: coin()},
			Horizontal: coin(), Facets: Facets{FreeX: coin(), FreeY: coin()}, Layers: []Layer{l},
		})
	}
}

// Labels are placed, and Vega draws, for panels of the planned size.
func TestPanelsHaveThePlannedSize(t *testing.T) {
	for name, c := range gallery() {
		c.Y.Log = name == "lines"
		p := planOf(t, c)
		for i, pn := range p.panels {
			level, upright := pn.sides()
			got := p.plots[i].DataCanvas(draw.Canvas{Rectangle: pn.cell}).Size()
			if math.Hypot(got.X.Points()-level.length, got.Y.Points()-upright.length) > 0.01 {
				t.Errorf("%s: panel %d measures %v, want %g by %g", name, i, got, level.length, upright.length)
			}
		}
	}
}

func TestPlotsCanBeRestyledAndSaved(t *testing.T) {
	if plots, err := gallery()["lines"].Plots(); err != nil || len(plots) != 4 {
		t.Errorf("four panels give %d plots: %v", len(plots), err)
	}
	plots, err := gallery()["scatter"].Plots()
	if err != nil || len(plots) != 2 {
		t.Fatalf("a panel and a colour scale give %d plots: %v", len(plots), err)
	}
	pl := plots[0]
	pl.Title.Text, pl.X.Min, pl.X.Max = "A bold title", -10, 10
	lines := linesDrawn(func(c vg.Canvas) { pl.Draw(draw.NewCanvas(c, 400, 400)) })
	for _, want := range []string{"A bold title", "−10", "Bayes", "internal belief"} {
		if !slices.ContainsFunc(lines, func(l line) bool { return l.text == want }) {
			t.Errorf("%q is not drawn", want)
		}
	}
	for _, format := range []string{"pdf", "png", "svg"} {
		file, err := pl.WriterTo(400, 400, format)
		if err == nil {
			_, err = file.WriteTo(new(bytes.Buffer))
		}
		if err != nil {
			t.Errorf("%s: %v", format, err)
		}
	}
}
