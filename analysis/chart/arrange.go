package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg/draw"
)

// dodge sets the series that share a category side by side, and spreads
// scattered points over their share of it.
func (pn *panel) dodge() {
	stands := func(g group) bool {
		return g.Mark == Bars || pn.x.categorical && !pn.y.categorical && (g.Mark == Dots || g.Mark == Scatter)
	}
	type member struct {
		key  int
		name string
	}
	members := map[float64][]member{}
	widest := 1
	pn.each(func(g group, it *item) {
		if m := (member{it.key, seriesOf(g.Layer, it.Point)}); stands(g) && !slices.Contains(members[it.x], m) && len(members[it.x]) < maxEntries {
			members[it.x] = append(members[it.x], m)
			widest = max(widest, len(members[it.x]))
		}
	})
	var places []float64
	for x, all := range members {
		slices.SortFunc(all, func(a, b member) int { return a.key - b.key })
		places = append(places, x)
	}
	room := 1.0
	if !pn.x.categorical {
		slices.Sort(places)
		room = smallestGap(places)
	}
	share := 0.8 * room / float64(widest)
	scattered := 0.0
	pn.each(func(g group, it *item) {
		if !stands(g) && g.Mark != Published {
			return
		}
		name, all := seriesOf(g.Layer, it.Point), members[it.x]
		if g.Mark == Published {
			name = it.Series
		}
		if i := slices.IndexFunc(all, func(m member) bool { return m.name == name }); i >= 0 {
			it.x += share * (float64(i) - float64(len(all)-1)/2)
		}
		switch g.Mark {
		case Bars:
			it.half = 0.46 * share
		case Scatter:
			scattered = math.Mod(scattered+math.Phi, 1) // even, and the same every time
			it.x += 0.7 * share * (scattered - 0.5)
		}
	})
	pn.abreast = widest
}

// divide rules off the categories where dots stand side by side, since
// nothing else would show which dots belong together.
func (p *plan) divide() {
	if !p.has(Dots) || p.has(Bars) || p.has(Lines) {
		return
	}
	p.keys = append(p.keys, key{color: gridColor})
	for _, pn := range p.panels {
		g := group{Layer: &Layer{Mark: VRule}}
		for i := 1; i < len(pn.x.categories.list); i++ {
			g.items = append(g.items, item{Point: &Point{}, key: len(p.keys) - 1, x: float64(i) - 0.5})
		}
		if pn.abreast > 1 && len(g.items) > 0 {
			pn.groups = slices.Insert(pn.groups, 0, g)
		}
	}
}

// smallestGap returns the least distance between sorted, distinct values.
func smallestGap(values []float64) float64 {
	if len(values) < 2 {
		return 1
	}
	gap := math.Inf(1)
	for i := 1; i < len(values); i++ {
		gap = min(gap, values[i]-values[i-1])
	}
	return gap
}

// sizePanels picks one size for all panels, from their number and contents.
func (p *plan) sizePanels() {
	width := []float64{480, 320, 225, 170}[min(p.columns, 4)-1]
	height := []float64{270, 230, 195, 160}[min(p.columns, 4)-1]
	widest := max(720/float64(p.columns), width)
	if p.isSquare() {
		width = min(width, 340)
		height = width
	}
	if p.has(Heat) || p.Horizontal && p.isCategorical() {
		height = 60
	}
	if p.has(Heat) {
		width = 120
	}
	for _, pn := range p.panels {
		level, upright := pn.sides()
		columns, rows := float64(len(level.categories.list)), float64(len(upright.categories.list))
		column, row := 10*float64(pn.abreast)+10, 13*float64(pn.abreast)+11
		for _, name := range level.categories.list {
			column = max(column, min(smallStyle.width(pieces(clean(name, 200))...)+5, 90))
		}
		if p.has(Heat) {
			column, row = max(column, 64), min(max(420/rows, 14), 48)
			if columns > 8 {
				column = 38
			}
		}
		for _, name := range upright.categories.list {
			row = max(row, smallStyle.height(smallStyle.wrapAtMost(name, upright.nameWidth, int(3*categoryWidth/upright.nameWidth)))+4)
		}
		width, height = max(width, min(columns*column, widest)), max(height, min(rows*row, 900))
	}
	if p.isSquare() && p.Width != 0 {
		height = min(height, p.Width)
	} else if _, upright := p.panels[0].sides(); p.printed() && !upright.categorical { // keep the shape
		height = max(height*p.Width/width, 100)
	}
	width, height = math.Round(cmp.Or(p.Width, width)), math.Round(cmp.Or(p.Height, height))
	for _, pn := range p.panels {
		level, upright := pn.sides()
		level.length, upright.length = width, height
		pn.roomForBarLabels()
	}
	for _, pn := range p.panels {
		pn.x.chooseTicks()
		pn.y.chooseTicks()
	}
	if p.shade != nil {
		p.shade.length = min(max(height, 100), 200)
		p.shade.chooseTicks()
	}
}

// labelled reports which parts of its axes panel i shows. Titles, and shared
// names of rows, are written once on the outside of the grid.
func (p *plan) labelled(i int) (levelTitle, uprightTitle, uprightLabels bool) {
	_, upright := p.panels[i].sides()
	_, first := p.panels[0].sides()
	left := i%p.columns == 0
	return i+p.columns >= len(p.panels), left, left || !upright.categorical || upright != first
}

const (
	barWidth        = 12 // of the colour scale
	shadeTitleWidth = 90
)

func (p *plan) shadeTitle() []string { return smallStyle.wrapAtMost(p.shade.Title, shadeTitleWidth, 4) }

// shadeWidth is the width of the colour scale with its ticks.
func (p *plan) shadeWidth() float64 {
	return barWidth + float64(p.shadePlot().DataCanvas(draw.NewCanvas(nil, maxPixels, maxPixels)).Min.X)
}

// shadeRoom is the width that the colour scale takes, if there is one.
func (p *plan) shadeRoom() float64 {
	if p.shade == nil {
		return 0
	}
	return panelGap + max(p.shadeWidth(), smallStyle.width(p.shadeTitle()...))
}

// plotWidth is the width of the panels, their axes and the colour scale.
func (p *plan) plotWidth() float64 { return math.Round(float64(p.size.X) + p.shadeRoom()) }

// textWidth is the width of the whole chart, to which its texts are wrapped.
func (p *plan) textWidth() float64 {
	if p.printed() {
		return p.fit() - 2*margin
	}
	return max(p.plotWidth(), min(420, p.fit()-2*margin))
}

func (pn *panel) titleLines() []string {
	level, _ := pn.sides()
	return panelStyle.wrapAtMost(pn.title, level.length, 3)
}

func (pn *panel) noteLines() []string {
	level, _ := pn.sides()
	return smallStyle.wrapAtMost(pn.note, level.length, 3)
}
