package chart

import (
	"cmp"
	"math"
	"strings"
)

const (
	wordLine = 18   // pixels from one line to the next
	wordRise = 0.44 // half the height of a word's box, in lines
	wordPad  = 2    // pixels between a word and the sides of its box
	wordGap  = 1    // pixels between boxes
)

// flowWords sets the items of Words in lines. The panels' scales then count pixels
// across, and lines down.
func (p *plan) flowWords() {
	if !p.has(Words) {
		return
	}
	width, lines := math.Round(cmp.Or(p.Width, 680/float64(p.columns))), 1.0
	for _, pn := range p.panels {
		for i := range pn.groups {
			g := &pn.groups[i]
			items, ends := g.items, map[float64]spot{} // by slider position
			g.items = nil
			for _, it := range items {
				ends[g.stepOf(it)] = p.flow(g, it, ends[g.stepOf(it)], width)
				lines = max(lines, g.items[len(g.items)-1].y+1)
			}
		}
	}
	for _, pn := range p.panels {
		pn.x.lo, pn.x.hi, pn.x.length, pn.x.ticks = -wordPad, width-wordPad, width, nil
		pn.y.lo, pn.y.hi, pn.y.length, pn.y.ticks = -0.5, lines-0.4, cmp.Or(p.Height, lines*wordLine), nil
	}
}

// flow adds an item for each line that a point's text takes, from at on, and returns where it ends.
func (p *plan) flow(g *group, it item, at spot, width float64) spot {
	it.label = label{size: smallSize, color: ink}
	if finite(it.Value) {
		it.label.color = inkOn(p.shadeOf(it.Value))
	}
	for line := range strings.Lines(cmp.Or(it.Label, " ")) {
		parts := smallStyle.wrap(line, width-4*wordPad)
		if len(parts) == 0 {
			parts = []string{""}
		}
		for _, part := range parts {
			box := max(smallStyle.width(part), wordPad) + 2*wordPad
			if at.x > 0 && at.x+box > width-wordPad {
				at = spot{0, at.y + 1}
			}
			it.x, it.y, it.half, it.label.text = at.x+box/2, at.y, box/2, part
			g.items = append(g.items, it)
			at.x += box + wordGap
		}
		if strings.HasSuffix(line, "\n") {
			at = spot{0, at.y + 1}
		}
	}
	return at
}
