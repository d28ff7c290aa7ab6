package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
)

const (
	keyRadius  = 4.5 // of a legend's symbols
	keyWidth   = 26  // from the left of an entry to its text
	keyGap     = 16  // between columns of entries
	keyHeight  = 16
	maxEntries = 24
)

// A key is how one series looks. Those with a name are in the legend.
type key struct {
	name   string
	color  string
	marker shape
	dash   []vg.Length // of a reference line
	sample shape       // the legend's symbol
}

// seriesOf names the series of a point.
func seriesOf(l *Layer, pt *Point) string {
	if l.Mark == Published {
		return cmp.Or(l.Name, "published")
	}
	return cmp.Or(pt.Series, l.Name)
}

// makeKeys gives every series its look, and returns the way to find a point's.
// Data come before reference lines and published values, whatever the order
// of the layers, and a reference line named after a series takes its colour.
func (p *plan) makeKeys() func(*Layer, *Point) int {
	var known names
	id := func(l *Layer, pt *Point) string {
		if name := seriesOf(l, pt); name != "" || !l.Mark.isRule() {
			return name
		}
		return "\x00rule"
	}
	var painted []int
	colors, rules := 0, 0
	if slices.ContainsFunc(p.Layers, func(l Layer) bool { return l.Dashed }) {
		rules++ // the first pattern is theirs
	}
	add := func(l *Layer, pt *Point) {
		if known.add(id(l, pt)) < len(p.keys) {
			return
		}
		k := key{name: seriesOf(l, pt), color: mutedInk, dash: dashes[0]}
		switch {
		case l.Mark == Published:
			k.color, k.marker, k.sample = ink, hollowDiamond(), hollowDiamond()
		case l.Mark.isRule() && k.name == "":
			k.color, k.dash = axisColor, nil
		case l.Mark.isRule():
			k.dash = dashes[rules%len(dashes)]
			k.sample = stroke(k.dash)
			rules++
		case l.Mark.isCell():
			k.name = ""
		default:
			if !l.isShaded() {
				painted = append(painted, len(p.keys))
			}
			k.marker = marker(colors)
			k.sample = sampleOf(l, k.marker)
			colors++
		}
		p.keys = append(p.keys, k)
	}
	for _, name := range p.Order {
		for i := range p.Layers {
			l := &p.Layers[i]
			if j := slices.IndexFunc(l.Points, func(pt Point) bool { return seriesOf(l, &pt) == name }); j >= 0 && !l.Mark.isRule() {
				add(l, &l.Points[j])
			}
		}
	}
	for _, reference := range []bool{false, true} {
		for i := range p.Layers {
			l := &p.Layers[i]
			if reference != (l.Mark.isRule() || l.Mark == Published) {
				continue
			}
			for j := range l.Points {
				add(l, &l.Points[j])
			}
			// A dashed layer of coloured series is explained once, in grey.
			explained := l.Mark == Lines && l.Dashed && l.Name != "" && len(l.Points) > 0
			if explained && known.add(l.Name) == len(p.keys) {
				p.keys = append(p.keys, key{name: l.Name, color: mutedInk, sample: stroke(dashes[0])})
			}
			if l.Mark == Diagonal && len(l.Points) == 0 {
				add(l, &Point{})
			}
		}
	}
	p.paint(painted)
	return func(l *Layer, pt *Point) int { return known.index[id(l, pt)] }
}

// paint gives some keys their colours: by name, or else the next in the palette that no name has taken.
func (p *plan) paint(keys []int) {
	free := slices.Clone(palette)
	lastWord := func(i int) string {
		name := strings.ToLower(p.keys[i].name)
		return name[strings.LastIndex(name, " ")+1:]
	}
	uses := map[string]int{}
	for _, i := range keys {
		uses[lastWord(i)]++
	}
	keys = slices.DeleteFunc(keys, func(i int) bool {
		named, found := namedColors[lastWord(i)]
		if found = found && uses[lastWord(i)] == 1; found {
			p.keys[i].color = named.color
			free = slices.DeleteFunc(free, func(color string) bool { return slices.Index(palette, color) == named.replaces })
		}
		return found
	})
	for n, i := range keys {
		p.keys[i].color = free[n%len(free)]
	}
}

func sampleOf(l *Layer, marker shape) shape {
	switch {
	case l.Mark == Bars:
		return shape{polygon(4, 1.6, 0.125)}
	case l.Mark == Lines && l.Dashed:
		return stroke(dashes[0])
	case l.Mark == Lines && marker == nil:
		return append(stroke(nil), polygon(16, 0.7, 0))
	case l.Mark == Lines:
		small := slices.Clone(marker[0])
		for i, corner := range small {
			small[i] = [2]float64{0.7 * corner[0], 0.7 * corner[1]}
		}
		return append(stroke(nil), small)
	}
	return marker
}

// A legend is a grid of entries, filled row by row.
type legend struct {
	title   string
	keys    []int
	labels  []string
	columns []float64 // widths
}

// layLegend arranges the named series in as few rows as it can, from above the first panel to the right edge.
func (p *plan) layLegend() (l legend) {
	width, named := p.textWidth()-float64(p.corner.X), 0
	for i, k := range p.keys {
		if k.name == "" {
			continue
		}
		if named++; named <= maxEntries {
			l.keys, l.labels = append(l.keys, i), append(l.labels, smallStyle.shorten(k.name, width-keyWidth))
		}
	}
	if named == 0 {
		return l
	}
	l.title = p.Legend
	if named > maxEntries {
		l.title += fmt.Sprintf(" (first %d of %d)", maxEntries, named)
	}
	l.title = smallStyle.shorten(l.title, width)
	for rows := 1; ; rows++ {
		l.columns = make([]float64, (len(l.keys)+rows-1)/rows)
		for i, label := range l.labels {
			column := &l.columns[i%len(l.columns)]
			*column = max(*column, keyWidth+smallStyle.width(label)+keyGap)
		}
		total := -float64(keyGap)
		for _, w := range l.columns {
			total += w
		}
		if total <= width || len(l.columns) == 1 {
			return l
		}
	}
}
