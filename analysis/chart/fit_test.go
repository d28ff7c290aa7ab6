package chart

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

func TestChartsFitAnOutputArea(t *testing.T) {
	for _, mark := range []Mark{Bars, Heat} {
		for panels := 1; panels <= 7; panels++ {
			for _, c := range []Chart{{}, {Horizontal: true, Width: 200}, {Facets: Facets{Columns: 7, FreeX: true, FreeY: true}}} {
				l := Layer{Mark: mark}
				for i := range 12 * panels {
					name := fmt.Sprint("a category with a long name ", i%12)
					l.Points = append(l.Points, Point{Category: name, Row: name, Y: 1, Value: float64(i), Facet: fmt.Sprint(i / 12)})
				}
				if size := planOf(t, c.With(l)).draw(pen{}); size.x > fitWidth {
					t.Errorf("%d panels of %s in %+v take %g pixels", panels, mark, c, size.x)
				}
			}
		}
	}
	if wide := planOf(t, Chart{Width: 1000}.With(Baseline("", 1))); wide.panels[0].x.length != 1000 {
		t.Errorf("a Width of 1000 became %g", wide.panels[0].x.length)
	}
}

func TestNamesAreColouredAsNames(t *testing.T) {
	df := dataframe.New(series.New([]float64{1, 2, 3}, series.Float, "x"), series.New([]string{"other", "Red", "blue"}, series.String, "kind"))
	c, err := FromFrame(df, Scatter, Columns{X: "x", Y: "x", Value: "kind"})
	if err != nil {
		t.Fatal(err)
	}
	p := planOf(t, c)
	var colors []string
	for _, k := range p.keys {
		colors = append(colors, k.color)
	}
	if want := []string{palette[2], "#cc2a1e", "#0072b2"}; p.shade != nil || !slices.Equal(colors, want) {
		t.Errorf("the colours are %q, want %q and no scale", colors, want)
	}
}
