package chart

import "math"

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
	ticks    []tick
	angled   bool // category labels slant, since they do not fit level
}

type tick struct {
	at    float64
	label []string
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

// pixel returns how far v lies from the panel's left or top edge.
func (s *scale) pixel(v float64) float64 {
	t := (s.warp(v) - s.warp(s.lo)) / (s.warp(s.hi) - s.warp(s.lo))
	if s.vertical && !s.categorical {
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
	s.ticks = nil
	switch {
	case s.categorical && s.vertical:
		s.rowTicks()
	case s.categorical:
		s.columnTicks()
	case s.Log && s.hi/s.lo > 8:
		s.logTicks()
	default:
		s.linearTicks()
	}
}

func (s *scale) addTick(v float64, decimals int) {
	label := fixed(v, decimals)
	if s.Percent {
		label = fixed(100*v, max(decimals-2, 0)) + "%"
	}
	s.ticks = append(s.ticks, tick{v, []string{label}})
}

// linearTicks puts ticks at multiples of 1, 2 or 5 times a power of ten.
func (s *scale) linearTicks() {
	rough := (s.hi - s.lo) / float64(s.tickCount())
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	switch ratio := rough / step; {
	case ratio > math.Sqrt(50):
		step *= 10
	case ratio > math.Sqrt(10):
		step *= 5
	case ratio > math.Sqrt2:
		step *= 2
	}
	if !s.fractional {
		step = max(step, 1)
	}
	decimals := max(0, int(math.Ceil(-math.Log10(step)-1e-9)))
	first := math.Ceil(s.lo/step - 1e-9)
	for i := 0.0; (first+i)*step <= s.hi+step*1e-9 && i < 200; i++ {
		s.addTick((first+i)*step, decimals)
	}
}

func (s *scale) logTicks() {
	first, last := int(math.Floor(s.warp(s.lo))), int(math.Ceil(s.warp(s.hi)))
	multiples := []float64{1}
	if s.warp(s.hi)-s.warp(s.lo) < float64(s.tickCount())/2.5 {
		multiples = []float64{1, 2, 5}
	}
	for e := first; e <= last; e += 1 + (last-first)/(s.tickCount()+3) {
		for _, m := range multiples {
			if v := m * math.Pow10(e); v >= s.lo && v <= s.hi {
				s.addTick(v, max(-e, 0))
			}
		}
	}
}

// categoryWidth is a scale's nameWidth, unless the chart is narrow.
const categoryWidth = 170

func (s *scale) rowTicks() {
	lines := max(int(s.band()/smallStyle.leading()), 1)
	stride := int(math.Ceil(smallSize / s.band()))
	for i := 0; i < len(s.categories.list); i += stride {
		s.ticks = append(s.ticks, tick{float64(i), smallStyle.wrapAtMost(s.categories.list[i], s.nameWidth, lines)})
	}
}

// columnTicks wraps each name under its category. When they do not fit, short
// names are thinned out and long ones slant.
func (s *scale) columnTicks() {
	all, room := s.categories.list, s.band()-5
	fits, widest := true, 0.0
	for _, name := range all {
		name = clean(name, 200)
		widest = max(widest, smallStyle.width(name))
		fits = fits && smallStyle.width(pieces(name)...) <= room+2 && len(smallStyle.wrap(name, room+2)) <= 4
	}
	stride := 1
	switch {
	case fits:
	case widest < 2.5*smallSize && len(all) > 12:
		stride, room = int(math.Ceil((widest+5)/s.band())), widest
	default:
		stride, s.angled = int(math.Ceil(1.3*smallSize/s.band())), true
	}
	for i := 0; i < len(all); i += stride {
		label := []string{smallStyle.shorten(all[i], s.nameWidth)}
		if !s.angled {
			label = smallStyle.wrap(all[i], room+2)
		}
		s.ticks = append(s.ticks, tick{float64(i), label})
	}
}

// labelDepth is how far the tick labels stand out from the axis.
func (s *scale) labelDepth() float64 {
	var depth float64
	for _, t := range s.ticks {
		switch {
		case s.vertical:
			depth = max(depth, smallStyle.width(t.label...))
		case s.angled:
			depth = max(depth, (smallStyle.width(t.label...)+smallSize)/math.Sqrt2)
		default:
			depth = max(depth, smallStyle.height(t.label))
		}
	}
	return depth + tickLength + 3
}

// overhang is how far the labels of a level axis pass the panel's two sides.
func (s *scale) overhang() (left, right float64) {
	for _, t := range s.ticks {
		at, width := s.pixel(t.at), smallStyle.width(t.label...)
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
