package chart

import (
	"math"
	"strings"
)

// A spot is a place in pixels, with y pointing down.
type spot struct{ x, y float64 }

func (s spot) plus(x, y float64) spot { return spot{s.x + x, s.y + y} }

// A label is text centred at an offset from its point.
type label struct {
	text   string
	size   float64
	color  string
	offset spot
	leader spot // where a line from the point to distant text ends; zero if there is none
}

type box struct{ min, max spot }

func boxAround(c spot, halfWidth, halfHeight float64) box {
	return box{c.plus(-halfWidth, -halfHeight), c.plus(halfWidth, halfHeight)}
}

func boxBetween(a, b spot) box {
	return box{spot{min(a.x, b.x), min(a.y, b.y)}, spot{max(a.x, b.x), max(a.y, b.y)}}
}

func (b box) overlap(o box) float64 {
	return max(0, min(b.max.x, o.max.x)-max(b.min.x, o.min.x)) * max(0, min(b.max.y, o.max.y)-max(b.min.y, o.min.y))
}

// crossing is how much of the box a line from a point covers, sampled from just
// clear of the point's mark. The nearest ring of labels is short of that, and has no line.
func (b box) crossing(from, direction spot, length float64) (covered float64) {
	for step := 10.0; step < length; step += 3 {
		covered += b.overlap(boxAround(from.plus(direction.x*step, direction.y*step), 1, 1))
	}
	return covered
}

// Past these, a view's labels stay in their tooltips, and marks are not avoided.
const (
	maxLabels    = 150
	maxObstacles = 1500
)

func (p *plan) placeLabels() {
	for _, pn := range p.panels {
		for _, g := range pn.groups {
			if g.Mark == Heat {
				p.labelCells(pn, g)
			}
		}
		// The labels of the first view are placed last, since fixed layers keep theirs.
		steps := map[float64]bool{}
		pn.each(func(g group, it *item) {
			if g.sliding && it.Label != "" && !g.Mark.isCell() && it.Step != p.step && !steps[it.Step] {
				steps[it.Step] = true
				pn.labelPoints(it.Step)
			}
		})
		pn.labelPoints(p.step)
	}
}

// labelCells writes each value in its cell, if they all fit at a legible size. Otherwise only a label's star stays.
func (p *plan) labelCells(pn *panel, g group) {
	decimals := min(max(2-int(math.Ceil(math.Log10(max(math.Abs(p.shade.lo), math.Abs(p.shade.hi))))), 0), 7)
	whole := true
	for _, it := range g.items {
		whole = whole && it.Value == math.Trunc(it.Value)
	}
	if whole {
		decimals = 0
	} else if decimals < 2 && p.shade.hi-p.shade.lo < 100 {
		decimals++
	}
	size := min(smallSize, pn.y.band()-2)
	for i := 0; i < len(g.items) && size >= 8; i++ {
		it := &g.items[i]
		it.label = label{text: clean(it.Label, 60), color: inkOn(p.shadeOf(it.Value))}
		if it.Label == "" {
			it.label.text = fixed(it.Value, decimals)
		}
		size = min(size, smallSize*(pn.x.band()-4)/smallStyle.width(it.label.text))
	}
	for i := range g.items {
		switch it := &g.items[i]; {
		case size >= 8:
			it.label.size = math.Floor(2*size) / 2
		case strings.HasSuffix(it.Label, "*") && min(pn.x.band(), pn.y.band()) >= 6:
			it.label = label{text: "*", color: inkOn(p.shadeOf(it.Value)), size: smallSize}
		default:
			it.label = label{}
		}
	}
}

// anchor returns the point that an item's label belongs to: for a bar, the
// far end of its whisker, and for a reference line, its end.
func (pn *panel) anchor(g group, it item) (x, y float64) {
	switch {
	case g.Mark.isRule():
		_, _, x, y, _ = pn.ends(g.Mark, it)
		return x, y
	case g.Mark == Bars && it.interval && it.y < 0:
		return it.x, min(it.y, it.Low)
	case g.Mark == Bars && it.interval:
		return it.x, max(it.y, it.High)
	}
	return it.x, it.y
}

// labelPoints puts each label of one view at the nearest place where it
// covers no mark and no other label.
func (pn *panel) labelPoints(step float64) {
	var taken []box
	pn.each(func(g group, it *item) {
		if g.sliding && it.Step != step || g.Mark == Diagonal || len(taken) > maxObstacles {
			return
		}
		if g.Mark.isRule() {
			x1, y1, x2, y2, _ := pn.ends(g.Mark, *it)
			line := boxBetween(pn.pixel(x1, y1), pn.pixel(x2, y2))
			taken = append(taken, box{line.min.plus(-0.5, -0.5), line.max.plus(0.5, 0.5)})
			return
		}
		taken = append(taken, boxAround(pn.pixel(it.x, it.y), g.Mark.radius(), g.Mark.radius()))
		if g.Mark == Bars {
			taken = append(taken, boxBetween(pn.pixel(it.x-it.half, pn.floor()), pn.pixel(it.x+it.half, it.y)))
		}
		if it.interval && g.Mark != Lines {
			taken = append(taken, boxBetween(pn.pixel(it.x, it.Low).plus(-1, -1), pn.pixel(it.x, it.High).plus(1, 1)))
		}
	})
	placed := 0
	pn.each(func(g group, it *item) {
		if g.sliding && it.Step != step || g.Mark.isCell() || it.Label == "" || placed >= maxLabels {
			return
		}
		placed++
		level, upright := pn.sides()
		it.label = label{text: smallStyle.shorten(it.Label, min(0.8*level.length, 220)), size: smallSize, color: ink}
		inside := box{spot{}, spot{level.length, upright.length}}
		at := pn.pixel(pn.anchor(g, *it))
		directions := []spot{{1, 0}, {-1, 0}, {0, -1}, {0, 1}, {0.7, -0.7}, {0.7, 0.7}, {-0.7, -0.7}, {-0.7, 0.7}}
		if g.Mark == Bars { // only straight on, or it could be taken for its neighbour's
			directions = []spot{pn.beyond(*it)}
		}
		taken = append(taken, it.label.place(at, directions, inside, taken))
		if end := it.label.leader; end != (spot{}) {
			taken = append(taken, boxAround(at.plus(0.75*end.x, 0.75*end.y), 2, 2))
		}
	})
}

// beyond returns the direction in which a bar grows.
func (pn *panel) beyond(it item) spot {
	sign := 1.0
	if it.y < 0 {
		sign = -1
	}
	if pn.x.vertical {
		return spot{sign, 0}
	}
	return spot{0, -sign}
}

// roomForBarLabels stretches the axis of values until each bar's label fits.
func (pn *panel) roomForBarLabels() {
	s := pn.y
	pn.each(func(g group, it *item) {
		if g.Mark != Bars || it.Label == "" || s.Log || s.categorical {
			return
		}
		need := smallSize + 10
		if pn.x.vertical {
			need = smallStyle.width(clean(it.Label, 200)) + 10
		}
		share := 1 - min(need/s.length, 0.5)
		if _, y := pn.anchor(g, *it); it.y < 0 {
			s.lo = min(s.lo, s.hi-(s.hi-y)/share)
		} else {
			s.hi = max(s.hi, s.lo+(y-s.lo)/share)
		}
	})
}

// place sets the label's offset from its point, and returns the room it takes.
func (l *label) place(at spot, directions []spot, inside box, taken []box) box {
	halfWidth, halfHeight := smallStyle.width(l.text)/2+1, smallSize/2+1
	var best box
	least := math.Inf(1)
	for ring, distance := range []float64{6, 16, 28, 42, 58, 76} {
		for _, d := range directions {
			edge := spot{d.x * distance, d.y * distance}
			offset := edge.plus(math.Round(d.x)*halfWidth, math.Round(d.y)*halfHeight)
			room := boxAround(at.plus(offset.x, offset.y), halfWidth, halfHeight)
			cost := 10 * (room.overlap(room) - room.overlap(inside))
			// Text with no line to its point must stand clear of others, or it could be taken for theirs.
			clearance := room
			if ring == 0 && len(directions) > 1 {
				clearance = box{room.min.plus(-5, -5), room.max.plus(5, 5)}
			}
			for _, other := range taken {
				if other.overlap(boxAround(at, 0.1, 0.1)) > 0 {
					cost += room.overlap(other)
					continue
				}
				cost += 4*room.overlap(other) + clearance.overlap(other)/4
				cost += 20 * other.crossing(at, d, distance)
			}
			if cost < least-1e-6 {
				least, best, l.offset, l.leader = cost, room, offset, spot{}
				if ring > 0 {
					l.leader = edge
				}
			}
			if least < 1e-6 {
				return best
			}
		}
	}
	return best
}
