package chart

import (
	"fmt"
	"image/color"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
)

// Charts carry their own white ground, so they read the same on any page.
const (
	paper     = "#ffffff"
	ink       = "#1f2328"
	mutedInk  = "#57606a"
	axisColor = "#8c959f"
	gridColor = "#e8ebee"
	fontStack = "Liberation Sans, Arial, Helvetica, sans-serif"
)

// Sizes, in pixels.
const (
	titleSize      = 15.0
	textSize       = 12.0
	smallSize      = 11.0
	lineSpacing    = 1.25
	margin         = 12.0
	panelGap       = 20.0
	tickLength     = 4.0
	lineWidth      = 2.0
	ruleWidth      = 1.3
	bandOpacity    = 0.18
	scatterOpacity = 0.6
)

// palette starts with six of Okabe and Ito's colours and goes on with Paul
// Tol's muted ones. Both sets were made for colour-blind readers.
var palette = []string{
	"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
	"#332288", "#882255", "#999933", "#44aa99",
}

// A series whose name ends in a colour gets it, unless another's does too. Each stands in for the nearest in the palette, by its index.
var namedColors = map[string]struct {
	color    string
	replaces int
}{
	"blue": {palette[0], 0}, "red": {"#cc2a1e", 1}, "green": {palette[2], 2}, "pink": {palette[3], 3},
	"amber": {palette[4], 4}, "orange": {"#ee7733", 1}, "yellow": {"#ddc000", 4}, "purple": {"#7b3294", 6},
	"black": {ink, -1}, "grey": {axisColor, -1}, "gray": {axisColor, -1},
}

// Viridis, and ColorBrewer's red to blue reversed.
var (
	sequential = []string{"#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"}
	diverging  = []string{"#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b"}
)

// dashes tell reference lines apart, since they are all grey.
var dashes = [][]vg.Length{{6, 4}, {1.5, 2.5}, {9, 3, 1.5, 3}, {3, 3}, {14, 4}}

// A shape is a set of filled outlines around the origin, about one unit in
// radius, with y pointing down. An outline that runs backwards is a hole.
type shape [][][2]float64

func polygon(sides int, radius, turn float64) [][2]float64 {
	corners := make([][2]float64, sides)
	for i := range corners {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i)/float64(sides) + turn))
		corners[i] = [2]float64{radius * sin, -math.Abs(radius) * cos}
	}
	return corners
}

// marker gives each series its own symbol, for readers of grey-scale prints.
// The nil shape is a circle.
func marker(i int) shape {
	switch (i + i/len(palette)) % 5 {
	case 1:
		return square()
	case 2:
		return shape{polygon(3, 1.35, 0)}
	case 3:
		return shape{polygon(3, 1.35, 0.5)}
	case 4:
		return shape{polygon(5, 1.15, 0)}
	}
	return nil
}

func square() shape        { return shape{polygon(4, 1.25, 0.125)} }
func diamond() shape       { return shape{polygon(4, 1.3, 0)} }
func hollowDiamond() shape { return shape{polygon(4, 1.3, 0), polygon(4, -0.92, 0)} }

// stroke is the legend's sample of a line with the given dashes.
func stroke(dash []vg.Length) shape {
	const reach, half = 2.2, 0.2
	if dash == nil {
		dash = []vg.Length{100, 0}
	}
	var s shape
	for x, i := -reach, 0; x < reach; i += 2 {
		end := min(x+dash[i%len(dash)].Points()/keyRadius, reach)
		s = append(s, [][2]float64{{x, -half}, {end, -half}, {end, half}, {x, half}})
		x = end + dash[(i+1)%len(dash)].Points()/keyRadius
	}
	return s
}

// svg returns the shape as Vega names it.
func (s shape) svg() string {
	if s == nil {
		return "circle"
	}
	var b strings.Builder
	for _, outline := range s {
		verb := 'M'
		for _, p := range outline {
			fmt.Fprintf(&b, "%c%.2f,%.2f", verb, p[0], p[1])
			verb = 'L'
		}
		b.WriteByte('Z')
	}
	return b.String()
}

// radius is the size of the symbols of a mark.
func (m Mark) radius() float64 {
	switch m {
	case Lines:
		return 2.6
	case Scatter:
		return 2.8
	case Published:
		return 5.5
	}
	return 4.2
}

func (g group) opacity() float64 {
	switch {
	case g.Mark != Scatter:
		return 1
	case g.Shaded || len(g.items) < 60:
		return 0.85
	}
	return scatterOpacity
}

func rgb(hex string, opacity float64) color.NRGBA {
	v, _ := strconv.ParseUint(hex[1:], 16, 32) // only the constants above get here
	return color.NRGBA{R: uint8(v >> 16), G: uint8(v >> 8), B: uint8(v), A: uint8(255 * opacity)}
}

// ramp returns the colour a fraction t of the way along stops.
func ramp(stops []string, t float64) color.NRGBA {
	t = min(max(t, 0), 1) * float64(len(stops)-1)
	i := min(int(t), len(stops)-2)
	a, b := rgb(stops[i], 1), rgb(stops[i+1], 1)
	mix := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + (t-float64(i))*(float64(b)-float64(a)))) }
	return color.NRGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255}
}

// inkOn returns the colour of text that can be read on ground.
func inkOn(ground color.NRGBA) string {
	if 0.299*float64(ground.R)+0.587*float64(ground.G)+0.114*float64(ground.B) < 135 {
		return paper
	}
	return ink
}
