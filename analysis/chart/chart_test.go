package chart

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

func render(t *testing.T, c Chart, format string) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := c.Write(&b, format); err != nil {
		t.Fatalf("%s: %v", format, err)
	}
	return b.Bytes()
}

func planOf(t *testing.T, c Chart) *plan {
	t.Helper()
	p, err := newPlan(c)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// svgTexts parses an SVG strictly and returns its texts.
func svgTexts(t *testing.T, svg []byte) []string {
	t.Helper()
	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "g", "path", "text"}, token.Name.Local) {
				t.Errorf("the SVG holds a <%s>", token.Name.Local)
			}
			for _, attribute := range token.Attr {
				if strings.Contains(attribute.Value, "NaN") || strings.Contains(attribute.Value, "Inf") {
					t.Errorf("the SVG holds %s=%q", attribute.Name.Local, attribute.Value)
				}
			}
		case xml.CharData:
			texts = append(texts, string(token))
		}
	}
}

// checkPlain fails on anything that would make GoNB drop the chart.
func checkPlain(t *testing.T, where string, v any) {
	t.Helper()
	switch v := v.(type) {
	case map[string]any:
		for name, member := range v {
			checkPlain(t, where+"."+name, member)
		}
	case []any:
		for _, member := range v {
			checkPlain(t, where, member)
		}
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			t.Errorf("%s is %v", where, v)
		}
	case string, int, bool:
	default:
		t.Errorf("%s is a %T", where, v)
	}
}

func TestEveryKindRendersAndNothingIsClipped(t *testing.T) {
	for name, c := range gallery() {
		t.Run(name, func(t *testing.T) {
			spec, err := c.VegaLite()
			if err != nil {
				t.Fatal(err)
			}
			checkPlain(t, "spec", spec)
			svgTexts(t, render(t, c, "svg"))
			if _, preview, err := c.Preview(); err != nil || len(preview) > 60_000 {
				t.Errorf("the preview has %d bytes, error %v", len(preview), err)
			}
			picture := planOf(t, c).raster(1)
			size := picture.Bounds().Size()
			for y := range size.Y {
				for x := range size.X {
					if min(x, y, size.X-1-x, size.Y-1-y) > 3 {
						continue
					}
					if r, g, b, _ := picture.At(x, y).RGBA(); min(r, g, b) < 0xffff {
						t.Fatalf("there is ink at (%d, %d), on the edge of %v", x, y, size)
					}
				}
			}
		})
	}
}

func TestSave(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	for name, start := range map[string]string{"a.svg": "<?xml", "a.PDF": "%PDF", "a.png": "\x89PNG", "a.vl.json": "{", "a.csv": "mark,"} {
		if err := gallery()["dots"].Save(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		saved, _ := os.ReadFile(filepath.Join(dir, name))
		if !bytes.HasPrefix(saved, []byte(start)) {
			t.Errorf("%s starts with %.10q", name, saved)
		}
		if config, err := png.DecodeConfig(bytes.NewReader(saved)); name == "a.png" && (err != nil || config.Width < 1500) {
			t.Errorf("the PNG is %d dots wide, error %v", config.Width, err)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	c := gallery()["text"]
	if texts := svgTexts(t, render(t, c, "svg")); !slices.Contains(texts, awkward) {
		t.Errorf("the title is not among %q", texts)
	}
	c = Chart{Layers: []Layer{{Mark: Bars, Points: []Point{{Category: "=1+1", Y: -1e-9, Tip: map[string]string{"y": "@x"}}, {Category: "b", Y: math.NaN()}}}}}
	rows, err := csv.NewReader(bytes.NewReader(render(t, c, "csv"))).ReadAll()
	want := [][]string{{"mark", "category", "y", "tip_y"}, {"bars", "'=1+1", "-1e-09", "'@x"}, {"bars", "b", "", ""}}
	if err != nil || !slices.EqualFunc(rows, want, slices.Equal) {
		t.Errorf("the CSV is %q, error %v", rows, err)
	}
}

func TestNaNBreaksALine(t *testing.T) {
	c := Chart{Layers: []Layer{XY(Lines, "", []float64{4, 1, 2, 3, 5}, []float64{1, 1, 1, math.NaN(), 1})}}
	runs := split(planOf(t, c).panels[0].groups[0].items, func(it item) int { return it.run })
	if len(runs) != 2 || runs[0][1].x != 2 || runs[1][0].x != 4 {
		t.Errorf("got runs %v, want 1 to 2 and 4 to 5", runs)
	}
}

func TestPicturesShowTheNearestStep(t *testing.T) {
	c := Chart{Slider: Slider{Title: "layer", Value: 7}, Layers: []Layer{{Mark: Dots, Points: []Point{
		{Step: 0, Label: "early"}, {Step: 8, Label: "middle"}, {Step: 30, Label: "late"},
	}}}}
	texts := svgTexts(t, render(t, c, "svg"))
	if !slices.Contains(texts, "middle") || !slices.Contains(texts, "layer: 8") || slices.Contains(texts, "early") || slices.Contains(texts, "late") {
		t.Errorf("the picture shows %q", texts)
	}
}

func TestPublishedValuesStandOnTheirSeries(t *testing.T) {
	groups := planOf(t, gallery()["bars"]).panels[0].groups
	bars, published := groups[0].items, groups[1].items
	if published[1].x != bars[4].x || bars[4].x+bars[4].half > bars[5].x-bars[5].half {
		t.Errorf("bars at %v and %v, published at %v", bars[4].x, bars[5].x, published[1].x)
	}
}

func TestLabelsDoNotOverlap(t *testing.T) {
	for _, name := range []string{"labels", "panels", "upright"} {
		for _, pn := range planOf(t, gallery()[name]).panels {
			level, upright := pn.sides()
			var taken []box
			pn.each(func(g group, it *item) {
				at := pn.pixel(pn.anchor(g, *it)).plus(it.label.offset.x, it.label.offset.y)
				room := boxAround(at, smallStyle.width(it.Label)/2, smallSize/2)
				outside := room.overlap(room)-room.overlap(box{max: spot{level.length, upright.length}}) > 1e-6
				if outside || slices.ContainsFunc(taken, func(b box) bool { return b.overlap(room) > 0 }) {
					t.Errorf("%s: %q is covered or cut off", name, it.Label)
				}
				taken = append(taken, room)
			})
		}
	}
}

func TestWrapKeepsEveryLetterWithinTheWidth(t *testing.T) {
	text := "HuggingFaceTB/SmolLM2-135M-Instruct, n = 800 " + strings.Repeat("é", 70) + " done"
	for width := 20.0; width < 400; width += 17 {
		lines := smallStyle.wrap(text, width)
		if smallStyle.width(lines...) > width || strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Errorf("width %v: %q", width, lines)
		}
	}
}

func TestOddNumbersNeverLoseTheChart(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	numbers := []float64{0, 0, 1, -1, 0.5, 1e-310, 1e299, -1e299, math.MaxFloat64, math.NaN(), math.Inf(-1), 1 + 1e-15, 1e18}
	n := func() float64 { return numbers[random.IntN(len(numbers))] }
	s := func() string { return []string{"", "", "", "a", " ", "b\n"}[random.IntN(6)] }
	coin := func() bool { return random.IntN(3) == 0 }
	marks := []Mark{Lines, Bars, Dots, Scatter, Heat, Published, HRule, VRule, Diagonal}
	for range 1000 {
		c := Chart{
			X: Axis{Min: n(), Max: n(), Log: coin()}, Y: Axis{Log: coin(), Percent: coin()}, Horizontal: coin(),
			Shade: Shade{Diverging: coin(), Mid: n()}, Slider: Slider{Title: s(), Value: n()}, Facets: Facets{FreeX: coin(), FreeY: coin()},
		}
		for range random.IntN(4) {
			l := Layer{Mark: marks[random.IntN(len(marks))], Name: s(), Shaded: coin(), Dashed: coin()}
			for range random.IntN(4) {
				l.Points = append(l.Points, Point{X: n(), Y: n(), Low: n(), High: n(), Value: n(), Step: n(), Series: s(), Facet: s(), Label: s()})
				if random.IntN(8) == 0 {
					l.Points[0].Category = s()
				}
			}
			c.Layers = append(c.Layers, l)
		}
		spec, err := c.VegaLite()
		if err != nil {
			t.Fatal(err)
		}
		checkPlain(t, "spec", spec)
		if svgTexts(t, render(t, c, "svg")); t.Failed() {
			t.Fatalf("%+v", c)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	df := dataframe.New(series.New([]string{"a", "a"}, series.String, "who"), series.New([]int{1, 2}, series.Int, "payoff"))
	from := func(mark Mark, use Columns) error {
		_, err := FromFrame(df, mark, use)
		return err
	}
	for want, err := range map[string]error{
		`layer 1 has the mark ""`: Chart{Layers: []Layer{{}}}.Write(io.Discard, "svg"),
		`no format "jpg"`:         Chart{}.Save(filepath.Join(t.TempDir(), "a.jpg")),
		"cannot measure NaN":      Chart{Width: math.NaN()}.Write(io.Discard, "svg"),
		"limit of 200000":         Chart{Layers: []Layer{{Mark: Dots, Points: make([]Point, maxPoints+1)}}}.Write(io.Discard, "svg"),
		`no column "payof"`:       from(Dots, Columns{X: "who", Y: "payof"}),
		`"who" holds text`:        from(Dots, Columns{X: "payoff", Y: "who"}),
		"would hide the other":    from(Bars, Columns{X: "who", Y: "payoff"}),
		"needs a Value":           from(Heat, Columns{X: "who", Y: "who"}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a message with %q", err, want)
		}
	}
}

func BenchmarkPreview(b *testing.B) {
	for _, name := range []string{"bars", "lines", "scatter", "heat"} {
		c := gallery()[name]
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = c.VegaLite()
				_, picture, _ := c.Preview()
				b.ReportMetric(float64(len(picture)), "bytes")
			}
		})
	}
}
