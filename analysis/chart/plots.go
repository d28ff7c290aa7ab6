package chart

import (
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
)

// Plots returns the chart as gonum plots, to be restyled or composed: one for
// each panel, and then the colour scale if there is one. The first holds the
// legend. The chart's title, subtitle and caption are in none of them.
func (c Chart) Plots() ([]*plot.Plot, error) {
	p, err := newPlan(c)
	if err != nil {
		return nil, err
	}
	first := p.plots[0]
	first.Legend = p.legendColumn(p.layLegend(), 0, 1)
	first.Legend.XOffs, first.Legend.YOffs = 6, -vg.Length(p.panels[0].headroom()+4)
	if p.shade != nil {
		return append(p.plots, p.shadePlot()), nil
	}
	return p.plots, nil
}

func point(x, y float64) vg.Point { return vg.Point{X: vg.Length(x), Y: vg.Length(y)} }

func pen(hex string, width float64, dash ...vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: rgb(hex, 1), Width: vg.Length(width), Dashes: dash}
}

// dress gives a plot's axis the scale's range, ticks and title.
func (s *scale) dress(a *plot.Axis, title, labels bool) {
	a.Min, a.Max, a.Scale, a.Padding = s.lo, s.hi, s.normalizer(), -0.5
	a.LineStyle, a.Tick.LineStyle, a.Tick.Length = pen(axisColor, 1), pen(axisColor, 1), tickLength
	a.Tick.Label = smallStyle.set(ink, a.Tick.Label.XAlign, a.Tick.Label.YAlign)
	if s.angled {
		a.Tick.Label = smallStyle.set(ink, text.XRight, -0.8)
		a.Tick.Label.Rotation = math.Pi / 4
	}
	switch {
	case !labels:
		a.Tick.Marker = plot.ConstantTicks{}
	case s.categorical:
		a.Tick.Marker = plot.ConstantTicks(s.ticks)
	default:
		a.Tick.Marker = plot.TickerFunc(s.numberTicks)
	}
	a.Label.TextStyle, a.Label.Padding = textStyle.set(ink, text.XCenter, text.YBottom), 6
	a.Label.TextStyle.Handler = typesetter{plainText, true}
	if title {
		a.Label.Text = strings.Join(s.titleLines(), "\n")
	}
}

func (p *plan) panelPlot(i int) *plot.Plot {
	level, upright := p.panels[i].sides()
	levelTitle, uprightTitle, uprightLabels := p.labelled(i)
	pl := plot.New()
	pl.BackgroundColor, pl.Title.TextStyle = nil, titleStyle.set(ink, text.XCenter, text.YTop)
	level.dress(&pl.X, levelTitle, true)
	upright.dress(&pl.Y, uprightTitle, uprightLabels)
	pl.Add(contents{p, p.panels[i]})
	return pl
}

func (p *plan) shadePlot() *plot.Plot {
	pl, s := plot.New(), p.shade
	pl.Title.Text, pl.Title.Padding = strings.Join(p.shadeTitle(), "\n"), 6
	pl.Title.TextStyle = smallStyle.set(mutedInk, text.XCenter, text.YTop)
	pl.HideX()
	pl.X.Padding = 0
	s.dress(&pl.Y, false, true)
	const strips = 50
	for i := range strips { // each runs to the bottom, so that no seams show
		top := s.hi - (s.hi-s.lo)*float64(i)/strips
		pl.Add(&plotter.Polygon{XYs: []plotter.XYs{{{Y: s.lo}, {Y: top}, {X: 1, Y: top}, {X: 1, Y: s.lo}}}, Color: ramp(p.stops(), 1-(float64(i)+0.5)/strips)})
	}
	return pl
}

// legendColumn returns one of the columns in which a legend is set.
func (p *plan) legendColumn(l legend, column, of int) plot.Legend {
	entries := plot.Legend{
		TextStyle: smallStyle.set(ink, text.XLeft, text.YBottom), YPosition: draw.PosBottom,
		Top: true, Left: true, ThumbnailWidth: keyWidth - 3, Padding: keyHeight - smallSize*lineSpacing,
	}
	for i := column; i < len(l.keys); i += of {
		k := p.keys[l.keys[i]]
		entries.Add(l.labels[i], &plotter.Scatter{GlyphStyle: draw.GlyphStyle{Color: rgb(k.color, 1), Radius: keyRadius, Shape: k.sample}})
	}
	return entries
}

// contents is the plotter of a panel's marks, labels and heading. The plan has
// left room for the marks within the range, so they ask the plot for none.
type contents struct {
	*plan
	*panel
}

// headroom is the height of a panel's heading, or else of the top half of a tick's label.
func (pn *panel) headroom() float64 {
	return max(panelStyle.height(pn.titleLines())+smallStyle.height(pn.noteLines())+4, smallStyle.leading()/2)
}

// GlyphBoxes asks for the room of the heading, and of the labels of the last ticks.
func (v contents) GlyphBoxes(*plot.Plot) []plot.GlyphBox {
	level, _ := v.sides()
	_, right := level.overhang()
	return []plot.GlyphBox{{X: 1, Y: 1, Rectangle: vg.Rectangle{Max: point(right, v.headroom())}}}
}

func (v contents) Plot(c draw.Canvas, pl *plot.Plot) {
	above := vg.Point{X: c.Center().X, Y: c.Max.Y + 4}
	c.FillText(smallStyle.set(mutedInk, text.XCenter, text.YBottom), above, strings.Join(v.noteLines(), "\n"))
	above.Y += vg.Length(smallStyle.height(v.noteLines()))
	c.FillText(panelStyle.set(ink, text.XCenter, text.YBottom), above, strings.Join(v.titleLines(), "\n"))

	shown, marked := slices.Clone(v.groups), c
	if pdf, ok := backEnd(c).(*vgpdf.Canvas); ok {
		marked.Canvas = translucentPDF{pdf}
	}
	v.grid().Plot(marked, pl)
	for i, g := range shown {
		shown[i].items = slices.DeleteFunc(slices.Clone(g.items), func(it item) bool { return g.sliding && it.Step != v.step })
		for _, mark := range v.marks(shown[i]) {
			mark.Plot(marked, pl)
		}
	}
	for _, g := range shown {
		for _, it := range g.items {
			xy, l := v.xy(v.anchor(g, it)), it.label
			if at := (vg.Point{X: c.X(pl.X.Norm(xy.X)), Y: c.Y(pl.Y.Norm(xy.Y))}); l.text != "" && c.Contains(at) {
				if l.leader != (spot{}) {
					c.StrokeLines(pen(axisColor, 0.7), []vg.Point{at, at.Add(point(l.leader.x, -l.leader.y))})
				}
				c.FillText(sans(l.size).set(l.color, text.XCenter, text.YCenter), at.Add(point(l.offset.x, -l.offset.y)), l.text)
			}
		}
	}
}

// grid is drawn over the axes, so it is a wash of their colour.
func (pn *panel) grid() *plotter.Grid {
	grid, wash := &plotter.Grid{}, draw.LineStyle{Color: rgb(axisColor, 0.19), Width: 1}
	level, upright := pn.sides()
	if !level.categorical {
		grid.Vertical = wash
	}
	if !upright.categorical {
		grid.Horizontal = wash
	}
	return grid
}

// marks returns the plotters that draw a group.
func (v contents) marks(g group) (all []plot.Plotter) {
	line := func(style draw.LineStyle, xys ...plotter.XY) {
		all = append(all, &plotter.Line{XYs: xys, LineStyle: style})
	}
	fill := func(c color.Color, xys ...plotter.XY) {
		all = append(all, &plotter.Polygon{XYs: []plotter.XYs{xys}, Color: c})
	}
	rectangle := func(c color.Color, x, half, y1, y2 float64) {
		fill(c, v.xy(x-half, y1), v.xy(x+half, y1), v.xy(x+half, y2), v.xy(x-half, y2))
	}
	symbol := func(c color.Color, s shape, it item) {
		all = append(all, &plotter.Scatter{XYs: plotter.XYs{v.xy(it.x, it.y)}, GlyphStyle: draw.GlyphStyle{Color: c, Radius: vg.Length(g.Mark.radius()), Shape: s}})
	}
	whisker := func(hex string, it item) {
		if it.interval {
			line(pen(hex, 1.5), v.xy(it.x, it.Low), v.xy(it.x, it.High))
		}
	}
	if g.Mark == Lines {
		for _, band := range split(g.items, func(it item) int { return it.band }) {
			if hex := v.keys[band[0].key].color; len(band) == 1 {
				whisker(hex, band[0])
			} else if band[0].interval {
				outline := make(plotter.XYs, 2*len(band))
				for i, it := range band {
					outline[i], outline[len(outline)-1-i] = v.xy(it.x, it.High), v.xy(it.x, it.Low)
				}
				fill(rgb(hex, bandOpacity), outline...)
			}
		}
		for _, run := range split(g.items, func(it item) int { return it.run }) {
			style, path := pen(v.keys[run[0].key].color, lineWidth), make(plotter.XYs, len(run))
			for i, it := range run {
				path[i] = v.xy(it.x, it.y)
			}
			if g.Dashed {
				style.Width, style.Dashes = 0.8*lineWidth, dashes[0]
			}
			line(style, path...)
		}
	}
	for _, it := range g.items {
		k := v.keys[it.key]
		paint := rgb(k.color, 1)
		if g.isShaded() && finite(it.Value) {
			paint = v.shadeOf(it.Value)
		}
		switch g.Mark {
		case HRule, VRule, Diagonal:
			if x1, y1, x2, y2, ok := v.ends(g.Mark, it); ok {
				line(pen(k.color, ruleWidth, k.dash...), v.xy(x1, y1), v.xy(x2, y2))
			}
		case Heat:
			rectangle(paint, it.x, 0.5, it.y-0.5, it.y+0.5)
		case Words:
			if finite(it.Value) {
				rectangle(paint, it.x, it.half, it.y-wordRise, it.y+wordRise)
			}
		case Bars:
			rectangle(paint, it.x, it.half, v.floor(), it.y)
			whisker(ink, it)
		case Lines:
			if it.marked {
				symbol(paint, k.marker, it)
			}
		default:
			whisker(k.color, it)
			if g.Mark == Published && v.has(Bars) {
				symbol(color.White, diamond(), it)
			}
			paint.A = uint8(255 * g.opacity())
			symbol(paint, k.marker, it)
		}
	}
	return all
}

// DrawGlyph makes a shape one of gonum's symbols.
func (s shape) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	if s == nil {
		draw.CircleGlyph{}.DrawGlyph(c, style, at)
		return
	}
	var path vg.Path
	for _, outline := range s {
		next := path.Move
		for _, corner := range outline {
			next(at.Add(point(corner[0], -corner[1]).Scale(style.Radius)))
			next = path.Line
		}
		path.Close()
	}
	c.Fill(path)
}
