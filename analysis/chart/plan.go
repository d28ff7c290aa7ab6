package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// Limits on one chart. Past them a picture is unreadable and a browser stalls.
const (
	maxPoints     = 200_000
	maxPanels     = 60
	maxCategories = 1000
	maxSteps      = 1000
	maxPixels     = 2000
)

// A plan is a chart with every choice made: ranges, colours, positions and
// line breaks. Both renderers draw a plan, so they cannot disagree.
type plan struct {
	Chart
	keys    []key
	panels  []*panel
	columns int
	shade   *scale    // nil when nothing is coloured by value
	steps   []float64 // sorted; empty when there is no slider
	step    float64   // the one shown first

	plots        []*plot.Plot // one for each panel
	size, corner vg.Point     // of them all, and the top left of the first one's data, from their bottom left
}

type panel struct {
	title   string
	note    string
	x, y    *scale // shared between panels unless the facets are free
	groups  []group
	abreast int          // the most series side by side in one category
	cell    vg.Rectangle // the place of its plot among the others
}

// A group is the part of a layer that falls in one panel.
type group struct {
	*Layer
	sliding bool
	items   []item
}

// An item is a point that can be drawn, with its place on the scales.
type item struct {
	*Point
	key      int
	x, y     float64
	half     float64 // Bars, Words: half the width, in units of x
	interval bool
	run      int  // Lines: items of one run are joined
	band     int  // Lines: items of one band share a ribbon
	marked   bool // Lines: the item gets a symbol
	label    label
}

func (m Mark) isRule() bool { return m == HRule || m == VRule || m == Diagonal }

func (m Mark) isCell() bool { return m == Heat || m == Words }

func (l *Layer) isShaded() bool {
	return l.Mark.isCell() || l.Shaded && (l.Mark == Scatter || l.Mark == Dots)
}

func (c Chart) has(mark Mark) bool {
	return slices.ContainsFunc(c.Layers, func(l Layer) bool { return l.Mark == mark })
}

func (c Chart) isCategorical() bool {
	return c.has(Heat) || c.has(Words) || c.anyPoint(func(_ *Layer, pt *Point) bool { return pt.Category != "" })
}

func (c Chart) slides(l *Layer) bool {
	stepped := slices.ContainsFunc(l.Points, func(p Point) bool { return p.Step != 0 })
	return c.Slider.Title != "" && !l.Fixed && (stepped || !l.Mark.isRule())
}

func (c Chart) check() error {
	points := 0
	for i, l := range c.Layers {
		if !l.Mark.isRule() && !slices.Contains([]Mark{Lines, Bars, Dots, Scatter, Heat, Words, Published}, l.Mark) {
			return fmt.Errorf("layer %d has the mark %q: use chart.Lines, Bars, Dots, Scatter, Heat, Words, Published, HRule, VRule or Diagonal", i+1, l.Mark)
		}
		if l.Mark != Words && c.has(Words) {
			return fmt.Errorf("layer %d has the mark %q, which needs axes, and Words have none: give it a chart of its own", i+1, l.Mark)
		}
		points += len(l.Points)
	}
	if points > maxPoints {
		return fmt.Errorf("%d points are more than the limit of %d: summarise or sample them first", points, maxPoints)
	}
	if c.Print != (Print{}) && !(c.Print.Points >= 0 && c.Print.pixels() > 0 && c.Print.pixels() <= maxPixels) {
		return fmt.Errorf("cannot print %g mm wide with text of %g points: give sizes such as 85 and 8", c.Print.Millimetres, c.Print.Points)
	}
	if c.MaxWidth != 0 && !(c.MaxWidth >= 300) {
		return fmt.Errorf("a chart cannot fit in %g pixels: give a MaxWidth of 300 or more, or leave it zero", c.MaxWidth)
	}
	for _, size := range []float64{c.Width, c.Height} {
		if size != 0 && !(size >= 40 && size <= maxPixels) {
			return fmt.Errorf("a panel cannot measure %g pixels: give a Width and Height from 40 to %d, or leave them zero", size, maxPixels)
		}
	}
	return nil
}

// A chart is no wider than fitWidth, which with the menu beside it fills the 825 pixels of
// JupyterLab's output area in a window of 1,280, unless its panels would then be narrower than narrowest.
const (
	fitWidth  = 772
	narrowest = 120

	narrowestPrinted = 80 // a page has less height to spare
)

func (c Chart) printed() bool { return c.Print.Millimetres != 0 }

// fit is the width that the whole chart should keep within.
func (c Chart) fit() float64 { return cmp.Or(c.Print.pixels(), c.MaxWidth, fitWidth) }

// newPlan narrows the panels, and then puts them in more rows, until the chart fits.
func newPlan(c Chart) (*plan, error) {
	start, fixed, least, shared := c.Width, c.Width != 0, float64(narrowest), float64(narrowest)
	if c.MaxWidth != 0 || c.printed() {
		fixed, least = false, 40
	}
	if c.printed() { // it fills its width
		start, shared = c.fit(), narrowestPrinted
	}
	given := fixed && c.Facets.Columns > 0 // nothing is left to choose
	for width := start; ; {
		p, err := layOut(c, width)
		if err != nil {
			return nil, c.named(err)
		}
		level, _ := p.panels[0].sides()
		excess := p.plotWidth() + 2*margin - c.fit()
		switch width = math.Floor(level.length - excess/float64(p.columns)); {
		case excess > 0 && p.columns == 1 && width < least && c.printed():
			return nil, c.named(fmt.Errorf("it does not fit in %g mm: give more, or smaller Points", c.Print.Millimetres))
		case excess <= 0 || given || p.columns == 1 && (fixed || width < least):
			p.placeLabels()
			return p, nil
		case p.columns > 1 && (fixed || width < shared):
			c.Facets.Columns, width = p.columns-1, start
		}
	}
}

// layOut makes every choice but the places of labels. A width of zero picks one for the panels.
func layOut(c Chart, width float64) (*plan, error) {
	p := &plan{Chart: c}
	p.Horizontal = c.Horizontal && !c.has(Heat) && !c.has(Words)
	for _, stage := range []func() error{c.check, p.makePanels, p.fillPanels, p.findSteps} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	p.Width = width
	p.divide()
	p.settleScales()
	p.sizePanels()
	p.flowWords()
	p.align()
	return p, nil
}

func (c Chart) named(err error) error {
	if c.Title == "" {
		return fmt.Errorf("chart: %w", err)
	}
	return fmt.Errorf("chart %q: %w", clean(c.Title, 80), err)
}

func (p *plan) makePanels() error {
	var facets names
	for _, l := range p.Layers {
		for i := range l.Points {
			if facet := l.Points[i].Facet; facet != "" {
				facets.add(facet)
			}
		}
	}
	if len(facets.list) > maxPanels {
		return fmt.Errorf("%d panels are more than the limit of %d: facet by something with fewer values", len(facets.list), maxPanels)
	}
	if len(facets.list) == 0 {
		facets.add("")
	}
	var x, y *scale
	nameWidth := min(categoryWidth, 0.3*p.fit())
	for _, title := range facets.list {
		if x == nil || p.Facets.FreeX {
			x = &scale{Axis: p.X, categorical: p.isCategorical(), vertical: p.Horizontal, nameWidth: nameWidth}
		}
		if y == nil || p.Facets.FreeY {
			y = &scale{Axis: p.Y, categorical: p.has(Heat) || p.has(Words), vertical: !p.Horizontal, nameWidth: nameWidth}
		}
		p.panels = append(p.panels, &panel{title: title, note: p.Facets.Notes[title], x: x, y: y})
	}
	p.columns = p.Facets.Columns
	if p.columns <= 0 {
		p.columns = 3
		if len(p.panels) == 4 {
			p.columns = 2
		}
	}
	p.columns = min(p.columns, len(p.panels))
	return nil
}

func (p *plan) fillPanels() error {
	keyOf := p.makeKeys()
	for _, pn := range p.panels {
		for i := range p.Layers {
			l := &p.Layers[i]
			g := group{Layer: l, sliding: p.slides(l)}
			points := l.Points
			if l.Mark == Diagonal && len(points) == 0 {
				points = []Point{{}}
			}
			for j := range points {
				if pt := &points[j]; (pt.Facet == "" || pt.Facet == pn.title) && (!g.sliding || finite(pt.Step)) {
					g.items = append(g.items, pn.locate(l, pt, keyOf(l, pt)))
				}
			}
			if l.Mark == Lines {
				g.join(pn)
			}
			g.items = slices.DeleteFunc(g.items, func(it item) bool { return !pn.canDraw(l, it) })
			if len(g.items) > 0 {
				pn.groups = append(pn.groups, g)
			}
		}
		if n := max(len(pn.x.categories.list), len(pn.y.categories.list)); n > maxCategories {
			return fmt.Errorf("%d categories are more than the limit of %d: summarise first, or use a numeric axis", n, maxCategories)
		}
		pn.dodge()
	}
	return nil
}

// locate gives a point its place. A category counts even where its value is a gap.
func (pn *panel) locate(l *Layer, pt *Point, key int) item {
	it := item{Point: pt, key: key, x: pt.X, y: pt.Y}
	if pn.x.categorical && (!l.Mark.isRule() || l.Mark == VRule && pt.Category != "") {
		it.x = float64(pn.x.categories.add(pt.Category))
	}
	if pn.y.categorical && !l.Mark.isRule() {
		it.y = float64(pn.y.categories.add(pt.Row))
	}
	// Zero to zero is a true interval only around zero, where it keeps a band whole.
	given := pt.Low != 0 || pt.High != 0 || pt.Y == 0 && l.Mark == Lines
	it.interval = given && pn.y.accepts(pt.Low) && pn.y.accepts(pt.High) && !l.Mark.isRule()
	return it
}

func (pn *panel) canDraw(l *Layer, it item) bool {
	switch l.Mark {
	case Diagonal, Words:
		return true
	case HRule:
		return pn.y.accepts(it.y)
	case VRule:
		return pn.x.accepts(it.x)
	}
	return pn.x.accepts(it.x) && pn.y.accepts(it.y) && (!l.isShaded() || finite(it.Value))
}

func (g group) stepOf(it item) float64 {
	if g.sliding {
		return it.Step
	}
	return 0
}

// join orders the items of a line and numbers the stretches between its gaps.
func (g group) join(pn *panel) {
	line := func(a, b item) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(g.stepOf(a), g.stepOf(b))) }
	slices.SortStableFunc(g.items, func(a, b item) int { return cmp.Or(line(a, b), cmp.Compare(a.x, b.x)) })
	for i := 1; i < len(g.items); i++ {
		last, it := g.items[i-1], &g.items[i]
		it.run, it.band = last.run, last.band
		if line(last, *it) != 0 || !pn.canDraw(g.Layer, last) || !pn.canDraw(g.Layer, *it) {
			it.run++
		}
		if it.run != last.run || it.interval != last.interval {
			it.band++
		}
	}
	const crowded = 35 // more symbols than this hide their line
	for _, run := range split(g.items, func(it item) int { return it.run }) {
		for i := range run {
			run[i].marked = len(run) == 1 || len(run) <= crowded && !g.Dashed
		}
	}
	for _, band := range split(g.items, func(it item) int { return it.band }) {
		if !slices.ContainsFunc(band, func(it item) bool { return it.Low != 0 || it.High != 0 }) {
			for i := range band {
				band[i].interval = false
			}
		}
	}
}

// split cuts items wherever id changes.
func split(items []item, id func(item) int) [][]item {
	var parts [][]item
	start := 0
	for i := range items {
		if i+1 == len(items) || id(items[i+1]) != id(items[i]) {
			parts, start = append(parts, items[start:i+1]), i+1
		}
	}
	return parts
}

// each visits every item of the panel.
func (pn *panel) each(visit func(group, *item)) {
	for _, g := range pn.groups {
		for i := range g.items {
			visit(g, &g.items[i])
		}
	}
}

func (p *plan) findSteps() error {
	for i := range p.Layers {
		if l := &p.Layers[i]; p.slides(l) {
			for j := range l.Points {
				if step := l.Points[j].Step; finite(step) {
					p.steps = append(p.steps, step)
				}
			}
		}
	}
	slices.Sort(p.steps)
	p.steps = slices.Compact(p.steps)
	if len(p.steps) > maxSteps {
		return fmt.Errorf("%d slider positions are more than the limit of %d: round the steps", len(p.steps), maxSteps)
	}
	if len(p.steps) > 0 {
		p.step = slices.MinFunc(p.steps, func(a, b float64) int {
			return cmp.Compare(math.Abs(a-p.Slider.Value), math.Abs(b-p.Slider.Value))
		})
	}
	return nil
}

// settleScales finds ranges that hold every slider position, so that axes
// stand still while it moves.
func (p *plan) settleScales() {
	room := 0.04
	for _, pn := range p.panels {
		pn.each(func(g group, it *item) {
			if g.Mark != HRule && g.Mark != Diagonal {
				pn.x.cover(it.X)
				pn.x.reach(it.x - it.half)
				pn.x.reach(it.x + it.half)
			}
			if g.Mark != VRule && g.Mark != Diagonal {
				pn.y.cover(it.y)
			}
			if it.interval {
				pn.y.cover(it.Low)
				pn.y.cover(it.High)
			}
			if g.isShaded() {
				if p.shade == nil {
					p.shade = &scale{Axis: Axis{Title: p.Shade.Title, Min: p.Shade.Min, Max: p.Shade.Max}, vertical: true}
				}
				p.shade.cover(it.Value)
			}
			if it.Label != "" && g.Mark != Bars && !g.Mark.isRule() {
				room = 0.1
			}
		})
	}
	if p.isSquare() {
		for _, pn := range slices.Concat(p.panels, p.panels) { // twice, for scales that panels share
			for _, pair := range [][2]*scale{{pn.x, pn.y}, {pn.y, pn.x}} {
				if pair[1].seen {
					pair[0].reach(pair[1].lo)
					pair[0].reach(pair[1].hi)
				}
			}
		}
	}
	for i, pn := range p.panels {
		if i == 0 || p.Facets.FreeX {
			pn.x.settle(room, false)
		}
		if i == 0 || p.Facets.FreeY {
			pn.y.settle(room, p.has(Bars))
		}
	}
	if s := p.shade; s != nil {
		if mid := p.Shade.Mid; p.Shade.Diverging && finite(mid) {
			s.settle(0, false)
			far := max(math.Abs(s.lo-mid), math.Abs(s.hi-mid))
			s.lo, s.hi = mid-far, mid+far
		}
		s.settle(0, false)
	}
}

// isSquare reports whether both axes get one range, so that the diagonal
// runs from corner to corner.
func (p *plan) isSquare() bool { return p.has(Diagonal) && !p.panels[0].x.categorical }

func (p *plan) stops() []string {
	if p.Shade.Diverging {
		return diverging
	}
	return sequential
}

func (p *plan) shadeOf(v float64) color.NRGBA {
	return ramp(p.stops(), (v-p.shade.lo)/(p.shade.hi-p.shade.lo))
}

// sides returns the panel's level and upright scales.
func (pn *panel) sides() (level, upright *scale) {
	if pn.x.vertical {
		return pn.y, pn.x
	}
	return pn.x, pn.y
}

// xy returns (x, y) on the level and upright axes.
func (pn *panel) xy(x, y float64) plotter.XY {
	if pn.x.vertical {
		return plotter.XY{X: pn.y.clamp(y), Y: pn.x.clamp(x)}
	}
	return plotter.XY{X: pn.x.clamp(x), Y: pn.y.clamp(y)}
}

// pixel returns where (x, y) lies from the panel's top left corner.
func (pn *panel) pixel(x, y float64) spot {
	level, upright := pn.sides()
	at := pn.xy(x, y)
	return spot{level.pixel(at.X), upright.pixel(at.Y)}
}

// floor is where bars start.
func (pn *panel) floor() float64 { return max(0, pn.y.lo) }

// ends returns the two ends of a reference line, or false if it misses the panel.
func (pn *panel) ends(mark Mark, it item) (x1, y1, x2, y2 float64, ok bool) {
	switch mark {
	case HRule:
		return pn.x.lo, it.y, pn.x.hi, it.y, true
	case VRule:
		return it.x, pn.y.lo, it.x, pn.y.hi, true
	}
	lo, hi := max(pn.x.lo, pn.y.lo), min(pn.x.hi, pn.y.hi)
	return lo, lo, hi, hi, lo < hi
}
