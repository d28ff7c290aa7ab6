package chart

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
)

// finite reports whether v can be drawn. The bound keeps differences finite too.
func finite(v float64) bool { return math.Abs(v) < 1e300 }

// names numbers strings in the order in which they first appear.
type names struct {
	list  []string
	index map[string]int
}

func (n *names) add(name string) int {
	i, ok := n.index[name]
	if !ok {
		if n.index == nil {
			n.index = map[string]int{}
		}
		i = len(n.list)
		n.index[name], n.list = i, append(n.list, name)
	}
	return i
}

// A scale is an axis with its range worked out. Categories lie at 0, 1, 2...
type scale struct {
	Axis
	categorical bool
	categories  names
	nameWidth   float64 // the most room that a category's name takes beside the panel

	lo, hi     float64
	seen       bool // lo and hi hold something
	fractional bool // some value is not a whole number

	length   float64 // pixels
	vertical bool
	ticks    []plot.Tick
	angled   bool // category labels slant, since they do not fit level
}

func (s *scale) accepts(v float64) bool { return finite(v) && (!s.Log || s.categorical || v > 0) }

// reach widens the range to hold v.
func (s *scale) reach(v float64) {
	if !s.accepts(v) {
		return
	}
	if !s.seen {
		s.lo, s.hi, s.seen = v, v, true
	}
	s.lo, s.hi = min(s.lo, v), max(s.hi, v)
}

// cover is reach for a datum.
func (s *scale) cover(v float64) {
	s.reach(v)
	s.fractional = s.fractional || finite(v) && v != math.Trunc(v)
}

// settle fixes the range, with room beyond the data as a share of it. Bars
// stand on the edge of the panel.
func (s *scale) settle(room float64, fromZero bool) {
	if s.categorical {
		s.lo, s.hi, s.Log = -0.5, float64(max(len(s.categories.list), 1))-0.5, false
		return
	}
	if s.Min != s.Max {
		s.reach(s.Min)
		s.reach(s.Max)
	}
	if fromZero {
		s.reach(0)
	}
	if !s.seen {
		s.reach(0)
		s.reach(1)
	}
	lo, hi := s.warp(s.lo), s.warp(s.hi)
	s.fractional = s.fractional || hi-lo < 2 && lo != hi
	pad := (hi - lo) * room
	if hi-lo <= max(math.Abs(hi)*1e-12, 1e-290) {
		pad = max(math.Abs(hi)*0.1, 0.5)
	}
	if !fromZero || s.lo != 0 {
		s.lo = s.unwarp(lo - pad)
	}
	s.hi = s.unwarp(hi + pad)
}

func (s *scale) warp(v float64) float64 {
	if s.Log {
		return math.Log10(v)
	}
	return v
}

func (s *scale) unwarp(v float64) float64 {
	if s.Log {
		return math.Pow(10, min(max(v, -305), 305))
	}
	return v
}

// normalizer maps the range to 0 to 1, rightwards or upwards. The first category is on top.
func (s *scale) normalizer() plot.Normalizer {
	switch {
	case s.Log:
		return plot.LogScale{}
	case s.categorical && s.vertical:
		return plot.InvertedScale{Normalizer: plot.LinearScale{}}
	}
	return plot.LinearScale{}
}

// clamp keeps v in the range, which the side of a bar on a log scale may leave.
func (s *scale) clamp(v float64) float64 { return min(max(v, s.lo), s.hi) }

// pixel returns how far v lies from the panel's left or top edge.
func (s *scale) pixel(v float64) float64 {
	t := s.normalizer().Normalize(s.lo, s.hi, s.clamp(v))
	if s.vertical {
		t = 1 - t
	}
	return t * s.length
}

// band is the room of one category, in pixels.
func (s *scale) band() float64 { return s.length / (s.hi - s.lo) }

func (s *scale) tickCount() int {
	if s.vertical {
		return max(int(s.length/42), 4)
	}
	return max(int(s.length/55), 4)
}

func (s *scale) chooseTicks() {
	if s.categorical {
		s.ticks = s.nameTicks()
	} else {
		s.ticks = s.numberTicks(s.lo, s.hi)
	}
}

func linesOf(t plot.Tick) []string { return strings.Split(t.Label, "\n") }

// crowded reports whether the labels of any two neighbouring ticks would touch.
func (s *scale) crowded(ticks []plot.Tick) bool {
	extent := func(t plot.Tick) float64 {
		switch {
		case s.vertical:
			return smallStyle.height(linesOf(t)[1:]) + smallSize
		case s.angled:
			return slantedRoom
		}
		return smallStyle.width(linesOf(t)...) + 3
	}
	for i := 1; i < len(ticks); i++ {
		if a, b := ticks[i-1], ticks[i]; math.Abs(s.pixel(a.Value)-s.pixel(b.Value))+1e-6 < (extent(a)+extent(b))/2 {
			return true
		}
	}
	return false
}

// thin keeps every tick, or every second, third and so on, until none are crowded.
func (s *scale) thin(ticks []plot.Tick) []plot.Tick {
	for stride := 1; ; stride++ {
		var kept []plot.Tick
		for run := range slices.Chunk(ticks, stride) {
			kept = append(kept, run[0])
		}
		if !s.crowded(kept) {
			return kept
		}
	}
}

// numberTicks puts ticks at round numbers, as many as have room. Gonum's own
// tickers know nothing of an axis's length, and their ticks would differ from Vega's.
func (s scale) numberTicks(lo, hi float64) (ticks []plot.Tick) {
	s.lo, s.hi = lo, hi
	add := func(v, step float64) {
		decimals := max(0, int(math.Ceil(-math.Log10(step)-1e-9)))
		label := fixed(v, decimals)
		if s.Percent {
			label = fixed(100*v, max(decimals-2, 0)) + "%"
		}
		if slop := (hi - lo) * 1e-9; s.accepts(v) && v >= lo-slop && v <= hi+slop {
			ticks = append(ticks, plot.Tick{Value: s.clamp(v), Label: label})
		}
	}
	if s.Log && hi/lo > 8 {
		for e := int(math.Floor(s.warp(lo))); e <= int(s.warp(hi)); e++ {
			for _, m := range []float64{1, 2, 5} {
				if v := m * math.Pow10(e); v >= lo && (m == 1 || s.warp(hi/lo) < float64(s.tickCount())/2.5) {
					add(v, v)
				}
			}
		}
		return s.thin(ticks)
	}
	for rough := (hi - lo) / float64(s.tickCount()); ; rough *= 1.5 {
		step := math.Pow(10, math.Floor(math.Log10(rough)))
		above, _ := slices.BinarySearch([]float64{math.Sqrt2, math.Sqrt(10), math.Sqrt(50)}, rough/step)
		if step *= []float64{1, 2, 5, 10}[above]; !s.fractional {
			step = max(step, 1)
		}
		for i := range 2 + int((hi-lo)/step) {
			add((math.Floor(lo/step)+float64(i))*step, step)
		}
		if !s.crowded(ticks) {
			return ticks
		}
		ticks = nil
	}
}

const (
	categoryWidth = 170             // a scale's nameWidth, unless the chart is narrow
	slantedRoom   = 1.3 * smallSize // what a slanted name takes along its axis
)

// nameTicks wraps each name beside or under its category. When those under
// it do not fit, many short names are thinned out and long ones slant.
func (s *scale) nameTicks() (ticks []plot.Tick) {
	all, room := s.categories.list, s.band()-3
	fits, widest := true, 0.0
	for _, name := range all {
		name = clean(name, 200)
		widest = max(widest, smallStyle.width(name))
		fits = fits && smallStyle.width(pieces(name)...) <= room && len(smallStyle.wrap(name, room)) <= 4
	}
	s.angled = !s.vertical && !fits && (widest >= 2.5*smallSize || len(all) <= 12 && s.band() >= slantedRoom)
	lines := 4
	if s.vertical {
		room, lines = s.nameWidth, max(int(s.band()/smallStyle.leading()), 1)
	} else if !fits {
		room, lines = s.nameWidth, 1
	}
	for i, name := range all {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: strings.Join(smallStyle.wrapAtMost(name, room, lines), "\n")})
	}
	return s.thin(ticks)
}

// overhang is how far the labels of a level axis pass the panel's two sides.
func (s *scale) overhang() (left, right float64) {
	for _, t := range s.ticks {
		at, width := s.pixel(t.Value), smallStyle.width(linesOf(t)...)
		if s.angled {
			left = max(left, (width+smallSize)/math.Sqrt2-at)
			continue
		}
		left, right = max(left, width/2-at), max(right, at+width/2-s.length)
	}
	return left, right
}

func (s *scale) titleLines() []string {
	if s.vertical { // a level title that passed its panel would widen the chart
		return textStyle.wrapAtMost(s.Title, s.length+margin, 4)
	}
	return textStyle.wrapAtMost(s.Title, s.length, 4)
}
