package chart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/internal/column"
)

// Columns names the columns of a frame that fill each field of a [Point].
// Only X and Y are required.
type Columns struct {
	// X is categorical for Bars and Heat, and when it holds text or booleans.
	// For Heat, Y names the rows and Value the colour.
	X, Y string

	Value, Series, Facet, Step string

	// Tips are more columns for the tooltip. If they are nil or hold "episode", they
	// get "episode", "step" and "id" where the frame has those, by which a click finds its row.
	Tips []string
}

// FromFrame returns a chart with a point for each row of df, titled by its
// columns. Naming a Step column adds a slider, and a Value column colours
// points by it: on a scale, or as series if it holds text or booleans. A missing number is a gap.
// The interval is in the Y (or Value) column's name with "_low" and "_high" added,
// if the frame has those, as a summarised frame does.
func FromFrame(df dataframe.DataFrame, mark Mark, use Columns) (Chart, error) {
	c, err := fromFrame(df, mark, use.withDefaults(df, mark))
	if err != nil {
		return Chart{}, fmt.Errorf("chart: %w", err)
	}
	return c, nil
}

func (use Columns) withDefaults(df dataframe.DataFrame, mark Mark) Columns {
	has := func(name string) bool { return slices.Contains(df.Names(), name) }
	if mark != Heat && use.Series == "" && has(use.Value) && holdsNames(df.Col(use.Value)) {
		use.Series, use.Value = use.Value, ""
	}
	if use.Tips == nil || slices.Contains(use.Tips, "episode") {
		use.Tips = slices.Concat(use.Tips, slices.DeleteFunc(slices.Clone(linkTips), func(name string) bool {
			return !has(name) || !has("episode") && name == "id" || slices.Contains(use.Tips, name)
		}))
	}
	return use
}

func holdsNames(s series.Series) bool { return s.Type() == series.String || s.Type() == series.Bool }

// A reader copies columns into points, and keeps its first error.
type reader struct {
	df     dataframe.DataFrame
	points []Point
	err    error
}

func (r *reader) numbers(name string, set func(*Point, float64)) {
	if name == "" || r.err != nil {
		return
	}
	var values []float64
	values, r.err = column.Numbers(r.df, name)
	for i, v := range values {
		set(&r.points[i], v)
	}
}

func (r *reader) texts(name string, text func(series.Element) string, set func(*Point, string)) {
	if name == "" || r.err != nil {
		return
	}
	var s series.Series
	if s, r.err = column.Get(r.df, name); r.err != nil {
		return
	}
	for i := range r.points {
		set(&r.points[i], text(s.Elem(i)))
	}
}

// groupName keeps a missing value apart from no value at all.
func groupName(e series.Element) string { return cmp.Or(column.Text(e), "(missing)") }

func fromFrame(df dataframe.DataFrame, mark Mark, use Columns) (Chart, error) {
	switch {
	case df.Err != nil:
		return Chart{}, df.Err
	case use.X == "" || use.Y == "":
		return Chart{}, fmt.Errorf("name both an X and a Y column: the frame has %q", df.Names())
	case mark == Heat && use.Value == "":
		return Chart{}, errors.New("a heat map needs a Value column for its colours")
	}
	x, err := column.Get(df, use.X)
	if err != nil {
		return Chart{}, err
	}
	r := reader{df: df, points: make([]Point, df.Nrow())}
	if mark == Bars || mark == Heat || holdsNames(x) {
		r.texts(use.X, groupName, func(p *Point, v string) { p.Category = v })
	} else {
		r.numbers(use.X, func(p *Point, v float64) { p.X = v })
	}
	measure := use.Y
	if mark == Heat {
		measure = use.Value
		r.texts(use.Y, groupName, func(p *Point, v string) { p.Row = v })
	} else {
		r.numbers(use.Y, func(p *Point, v float64) { p.Y = v })
	}
	if low, high := measure+"_low", measure+"_high"; slices.Contains(df.Names(), low) && slices.Contains(df.Names(), high) {
		r.numbers(low, func(p *Point, v float64) { p.Low = v })
		r.numbers(high, func(p *Point, v float64) { p.High = v })
	}
	r.numbers(use.Value, func(p *Point, v float64) { p.Value = v })
	r.numbers(use.Step, func(p *Point, v float64) { p.Step = v })
	r.texts(use.Series, groupName, func(p *Point, v string) { p.Series = v })
	r.texts(use.Facet, groupName, func(p *Point, v string) { p.Facet = use.Facet + ": " + v })
	for _, name := range use.Tips {
		r.texts(name, column.Brief, func(p *Point, v string) {
			if p.Tip == nil {
				p.Tip = map[string]string{}
			}
			p.Tip[name] = v
		})
	}
	if r.err == nil && (mark == Bars || mark == Heat) {
		r.err = hiddenRows(r.points)
	}
	c := Chart{
		X: Axis{Title: use.X}, Y: Axis{Title: use.Y}, Legend: use.Series,
		Shade: Shade{Title: use.Value}, Slider: Slider{Title: use.Step},
		Layers: []Layer{{Mark: mark, Points: r.points, Shaded: use.Value != ""}},
	}
	return c, cmp.Or(r.err, c.check())
}

// hiddenRows refuses bars or cells that would be drawn over one another.
func hiddenRows(points []Point) error {
	type place struct {
		category, row, series, facet string
		step                         float64
	}
	first := map[place]int{}
	for i, p := range points {
		at := place{p.Category, p.Row, p.Series, p.Facet, p.Step}
		if j, taken := first[at]; taken {
			return fmt.Errorf("rows %d and %d both fall at %q, so one would hide the other: use frame.Summarise first, or name a Series or Facet column", j, i, p.Category)
		}
		first[at] = i
	}
	return nil
}
