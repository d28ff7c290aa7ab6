package chart

import (
	"fmt"
	"slices"
	"strings"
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
				if size, _ := planOf(t, c.With(l)).page(); size.X > fitWidth {
					t.Errorf("%d panels of %s in %+v take %g pixels", panels, mark, c, size.X)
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

func TestOrderAndALastWordDecideColours(t *testing.T) {
	dots := Layer{Mark: Scatter}
	for _, name := range []string{"dark pink", "pale pink", "believes red", "first"} {
		dots.Points = append(dots.Points, Point{Series: name})
	}
	var got []string
	for _, k := range planOf(t, Chart{Order: []string{"absent", "first"}, Layers: []Layer{dots}}).keys {
		got = append(got, k.name, k.color)
	}
	if want := []string{"first", palette[0], "dark pink", palette[2], "pale pink", palette[3], "believes red", "#cc2a1e"}; !slices.Equal(got, want) {
		t.Errorf("the legend is %q, want %q", got, want)
	}
}

func TestChartsFitAPhone(t *testing.T) {
	for name, c := range gallery() {
		c.MaxWidth, c.Width, c.Facets.Columns, c.Print = 340, 560, 3, Print{}
		if size, _ := planOf(t, c).page(); size.X > 340 {
			t.Errorf("%s takes %g pixels", name, size.X)
		}
	}
}

func TestAPanelShowsItsOwnNote(t *testing.T) {
	c := Chart{Facets: Facets{Notes: map[string]string{"a": "n = 200", "b": "n = 16"}}}
	c = c.With(Layer{Mark: Dots, Points: []Point{{Facet: "a"}, {Facet: "b"}}})
	for _, format := range []string{"svg", "vl.json"} {
		text := string(render(t, c, format))
		if first, second := strings.Index(text, "n = 200"), strings.Index(text, "n = 16"); first < 0 || second < first {
			t.Errorf("in %s, the notes are at %d and %d", format, first, second)
		}
	}
}

func TestANarrowHeatMapKeepsItsStars(t *testing.T) {
	cells := Layer{Mark: Heat}
	for i := range 15 * 15 {
		cells.Points = append(cells.Points, Point{Category: fmt.Sprint("game ", i%15), Row: fmt.Sprint("game ", i/15), Value: -44, Label: "-44"})
	}
	cells.Points[7].Label += "*"
	var written []string
	for _, it := range planOf(t, Chart{Print: Print{Millimetres: 85}}.With(cells)).panels[0].groups[0].items {
		written = append(written, it.label.text)
	}
	if strings.Join(written, "") != "*" || written[7] != "*" {
		t.Errorf("the cells say %q", written)
	}
}
