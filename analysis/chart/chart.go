package chart

import (
	"cmp"
	"math"
	"slices"
)

// A Chart describes a figure as plain data. Only Layers is required.
type Chart struct {
	Title    string
	Subtitle string // under the title: the model's name and n
	Caption  string // under the plot, wrapped: what the intervals are, a verdict

	X, Y   Axis
	Layers []Layer // drawn in order, the last on top

	// Horizontal lays categories down the left side and values along the
	// bottom, which suits long names. X still describes the categories and
	// Y the values.
	Horizontal bool

	// Order lists series that come first, in the legend and the palette, wherever their points are.
	Order []string

	Legend string // title of the legend of series
	Shade  Shade  // the colour scale of Point.Value
	Facets Facets
	Slider Slider

	// Width and Height are those of one panel, in pixels. Zero picks a size.
	Width, Height float64
	// MaxWidth is the most pixels that the whole chart may take, from 300 up. It
	// overrides Width and Facets.Columns. Zero means 772, which those override.
	MaxWidth float64

	Print Print
}

// Print lays a chart out for a page, so that it goes into a paper unscaled.
type Print struct {
	// Millimetres is the width of the whole chart. It overrides Width, and
	// Facets.Columns if those leave the panels too narrow. Zero means no such width.
	Millimetres float64
	// Points is the size of the axis titles, 8 if zero. Other text is in proportion.
	Points float64
}

// scale is the size of a pixel on the page, in points.
func (p Print) scale() float64 {
	if p.Millimetres == 0 {
		return 1
	}
	return cmp.Or(p.Points, 8) / textSize
}

// pixels is the width of the whole chart, or zero.
func (p Print) pixels() float64 { return math.Round(p.Millimetres / 25.4 * 72 / p.scale()) }

// An Axis is numeric, or categorical when the points have a Category.
// Categories keep the order in which they first appear.
type Axis struct {
	Title string
	// Min and Max are a range that the axis always covers. It grows to hold
	// the data, so nothing is ever cut off. Equal values mean no such range.
	Min, Max float64
	Log      bool // values of zero or less become gaps
	Percent  bool // label 0.25 as 25%
}

// A Mark says how a layer's points are drawn.
type Mark string

// The marks. Bars, Dots and Published of different series stand side by side
// within a category, and those of one series share a place.
const (
	Lines     Mark = "lines"     // Y over X or Category, joined in order of X; the interval is a band
	Bars      Mark = "bars"      // Y over Category, from zero; the interval is a whisker
	Dots      Mark = "dots"      // Y over Category or X; the interval is a whisker
	Scatter   Mark = "scatter"   // many small translucent points
	Heat      Mark = "heat"      // a cell at Category and Row, coloured by Value
	Words     Mark = "words"     // running text: each Label in turn, on the colour of its Value, if it has one
	Published Mark = "published" // a hollow diamond: someone else's value, beside the measured one
	HRule     Mark = "hrule"     // a reference line across the panel at each point's Y
	VRule     Mark = "vrule"     // a reference line up the panel at each point's X
	Diagonal  Mark = "diagonal"  // the line y = x; it needs no points
)

// A Layer is a set of points drawn with one mark.
type Layer struct {
	Mark Mark
	// Name is the legend entry of points that have no Series. For Published
	// it is the legend entry of the diamond, "published" if empty.
	Name   string
	Points []Point

	Dashed bool // Lines: a baseline or control
	Shaded bool // Scatter, Dots: colour by Point.Value and not by series
	Fixed  bool // ignore the slider; reference lines whose Steps are all zero do so anyway
}

// A Point is one datum. A NaN or infinite number leaves a gap.
type Point struct {
	X, Y      float64
	Low, High float64 // the interval around Y; none when both are zero

	Category string  // position on a categorical X axis, in place of X
	Row      string  // Heat: position on the Y axis, first row on top
	Value    float64 // Heat and Shaded layers: what the colour shows

	Series string  // colour and legend entry
	Facet  string  // panel; a point with none is drawn in every panel
	Step   float64 // the slider position at which the point shows

	// Label is written beside the point. In a Heat cell it replaces the value; a cell
	// that is too small for it keeps only a final "*".
	Label string
	// Tip holds more lines for the tooltip, and columns for the CSV, such as
	// {"episode": "17"}.
	Tip map[string]string
	// Recording is the address of the recording that Tip["episode"] is of. A click on the
	// point then shows that episode, open at the row Tip["id"] or else at Tip["step"].
	Recording string
}

// Shade is the continuous colour scale of heat maps and Shaded layers.
type Shade struct {
	Title     string
	Min, Max  float64 // a range that the scale always covers, as for an Axis
	Diverging bool    // two hues, symmetric about Mid
	Mid       float64
}

// Facets arranges the panels of a chart whose points have a Facet.
type Facets struct {
	Columns      int  // panels in a row; zero means up to three
	FreeX, FreeY bool // give each panel its own range, or its own categories
	// Notes holds, by Facet, a line to go under a panel's title, such as "n = 200".
	Notes map[string]string
}

// A Slider shows only the points at one Step. A chart has one when Title is set.
type Slider struct {
	Title string
	// Value is where the slider starts, and what static pictures show: the
	// nearest Step is used.
	Value float64
}

// Baseline returns a layer with one named reference line at y in every panel.
func Baseline(name string, y float64) Layer {
	return Layer{Mark: HRule, Name: name, Points: []Point{{Y: y}}}
}

// XY returns a layer with a point for each x and y. Where one slice is longer,
// the missing values are gaps.
func XY(mark Mark, name string, x, y []float64) Layer {
	at := func(values []float64, i int) float64 {
		if i < len(values) {
			return values[i]
		}
		return math.NaN()
	}
	points := make([]Point, max(len(x), len(y)))
	for i := range points {
		points[i] = Point{X: at(x, i), Y: at(y, i)}
	}
	return Layer{Mark: mark, Name: name, Points: points}
}

// Of returns a copy of the chart in which a click on a point shows its episode
// of rec, a *data.Recording. That is every point with Tip["episode"] and no Recording yet.
func (c Chart) Of(rec interface{ Address() string }) Chart {
	address := rec.Address()
	c.Layers = slices.Clone(c.Layers)
	for i := range c.Layers {
		points := slices.Clone(c.Layers[i].Points)
		for j, p := range points {
			if p.Tip["episode"] != "" && p.Recording == "" {
				points[j].Recording = address
			}
		}
		c.Layers[i].Points = points
	}
	return c
}

// With returns a copy of the chart with more layers on top.
func (c Chart) With(layers ...Layer) Chart {
	c.Layers = slices.Concat(c.Layers, layers)
	return c
}
