package chart

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	printZoom = 3    // makes a PNG of the usual size about 300 dots to the inch across a page
	maxRaster = 40e6 // dots; a huge chart gets a coarser PNG
)

// raster draws the chart with zoom dots to a pixel.
func (p *plan) raster(zoom float64) image.Image {
	size := p.draw(pen{})
	zoom = min(zoom, math.Sqrt(maxRaster/(size.x*size.y)))
	c := vgimg.NewWith(vgimg.UseWH(vg.Length(size.x), vg.Length(size.y)), vgimg.UseDPI(max(int(72*zoom+1e-9), 1)))
	p.draw(pen{canvas: c, format: "png", height: size.y})
	return c.Image()
}

func (p *plan) writePNG(w io.Writer) error {
	zoom := float64(printZoom)
	if p.Print.Millimetres != 0 {
		zoom = 300.0 / 72 * p.Print.scale()
	}
	return png.Encode(w, p.raster(zoom))
}

// writePDF is reached only from Write, so a cell that saves no chart links no PDF writer.
func (p *plan) writePDF(w io.Writer) error {
	size, scale := p.draw(pen{}), p.Print.scale()
	c := vgpdf.New(vg.Length(size.x*scale), vg.Length(size.y*scale))
	if scale != 1 {
		c.Scale(scale, scale)
	}
	p.draw(pen{canvas: c, format: "pdf", height: size.y})
	_, err := c.WriteTo(w)
	return err
}

func (p *plan) writeSVG(w io.Writer) error {
	size, scale := p.draw(pen{}), p.Print.scale()
	c := vgsvg.New(vg.Length(size.x), vg.Length(size.y))
	p.draw(pen{canvas: c, format: "svg", height: size.y})
	var b bytes.Buffer
	if _, err := c.WriteTo(&b); err != nil {
		return err
	}
	// Name the fonts once, with stand-ins for readers who lack Liberation Sans.
	// Text cannot match these patterns, since its quotes are escaped.
	svg := bytes.ReplaceAll(b.Bytes(), []byte("\n\tstyle=\"font-family:Liberation Sans;font-variant:normal;"), []byte(` style="`))
	svg = bytes.ReplaceAll(svg, []byte(`"font-weight:normal;font-style:normal;`), []byte(`"`))
	unit := ""
	if p.Print.Millimetres != 0 {
		unit = "pt"
	}
	svg = bytes.Replace(svg, fmt.Appendf(nil, `<svg width="%gpt" height="%gpt"`, size.x, size.y),
		fmt.Appendf(nil, `<svg width="%.6g%s" height="%.6g%s" font-family=%q`, size.x*scale, unit, size.y*scale, unit, fontStack), 1)
	_, err := w.Write(svg)
	return err
}

// draw draws the chart from top to bottom, and returns its size.
func (p *plan) draw(page pen) spot {
	width := p.textWidth()
	page.rectangle(rgb(paper, 1), spot{}, spot{math.Ceil(width + 2*margin), page.height})
	d := page.from(spot{margin, margin})
	lefts, right := p.lefts()

	y := d.write(block{style: titleStyle, color: ink}, spot{}, titleStyle.wrap(p.Title, width)...)
	subtitle := textStyle.wrap(p.Subtitle, width)
	if len(p.steps) > 0 {
		subtitle = append(subtitle, p.stepLine(p.step))
	}
	y += d.write(block{style: textStyle, color: mutedInk}, spot{0, y}, subtitle...)
	if y > 0 {
		y += 8
	}
	y += p.drawLegend(d.from(spot{lefts[0], y})) + 4

	bottom := y
	for first := 0; first < len(p.panels); first += p.columns {
		row := p.panels[first:min(first+p.columns, len(p.panels))]
		if first > 0 {
			y += panelGap - 6
		}
		var above, below float64
		for _, pn := range row {
			if pn.title != "" || pn.note != "" {
				above = max(above, panelStyle.height(pn.titleLines())+smallStyle.height(pn.noteLines())+4)
			}
		}
		if first == 0 && p.shade != nil {
			bottom = y + above + p.drawShade(d.from(spot{right + panelGap, y + above}))
		}
		for i := range row {
			below = max(below, p.drawPanel(d.from(spot{lefts[i], y + above}), first+i))
		}
		y += above + below
	}
	y = max(y, bottom)
	if caption := smallStyle.wrap(p.Caption, width); len(caption) > 0 {
		y += 8 + d.write(block{style: smallStyle, color: mutedInk}, spot{0, y + 8}, caption...)
	}
	return spot{math.Ceil(width + 2*margin), math.Ceil(y + 2*margin)}
}

func (p *plan) drawLegend(d pen) (height float64) {
	l := p.layLegend(p.legendWidth())
	if len(l.keys) == 0 {
		return 0
	}
	if l.title != "" {
		height = d.write(block{style: smallStyle, color: mutedInk}, spot{}, l.title) + 1
	}
	const rowHeight = 16
	var x float64
	for i, k := range l.keys {
		if i%len(l.columns) == 0 {
			x, height = 0, height+rowHeight
		}
		centre := height - rowHeight/2
		d.symbol(rgb(p.keys[k].color, 1), p.keys[k].sample, spot{x + 10, centre}, keyRadius)
		d.write(block{style: smallStyle, color: ink, down: middle}, spot{x + keyWidth, centre}, l.labels[i])
		x += l.columns[i%len(l.columns)]
	}
	return height + 4
}

func (p *plan) drawShade(d pen) (height float64) {
	s := p.shade
	top := d.write(block{style: smallStyle, color: mutedInk}, spot{}, p.shadeTitle()...) + 6
	const strips = 50
	for i := range strips { // each runs to the bottom, so that no seams show
		d.rectangle(ramp(p.stops(), 1-(float64(i)+0.5)/strips), spot{0, top + s.length*float64(i)/strips}, spot{shadeWidth, top + s.length})
	}
	for _, t := range s.ticks {
		at := spot{shadeWidth, top + s.pixel(t.at)}
		d.line(axisColor, 1, nil, at, at.plus(tickLength-1, 0))
		d.write(block{style: smallStyle, color: ink, down: middle}, at.plus(tickLength+2, 0), t.label...)
	}
	return top + s.length + 6
}

// drawPanel draws panel i from its top left corner, and returns its height
// down to the end of the axis title.
func (p *plan) drawPanel(d pen, i int) float64 {
	pn := p.panels[i]
	level, upright := pn.sides()
	width, height := level.length, upright.length
	levelTitle, uprightTitle, uprightLabels := p.labelled(i)
	note := d.write(block{style: smallStyle, color: mutedInk, across: middle, down: end}, spot{width / 2, -4}, pn.noteLines()...)
	d.write(block{style: panelStyle, color: ink, across: middle, down: end}, spot{width / 2, -4 - note}, pn.titleLines()...)

	for _, t := range level.ticks {
		at := spot{level.pixel(t.at), height}
		if !level.categorical {
			d.line(gridColor, 1, nil, spot{at.x, 0}, at)
		}
		d.line(axisColor, 1, nil, at, at.plus(0, tickLength))
		b := block{style: smallStyle, color: ink, across: middle}
		if level.angled {
			b.across, b.down, b.turn, at = end, middle, math.Pi/4, at.plus(0, 2)
		}
		d.write(b, at.plus(0, tickLength+2), t.label...)
	}
	for _, t := range upright.ticks {
		at := spot{0, upright.pixel(t.at)}
		if !upright.categorical {
			d.line(gridColor, 1, nil, at, spot{width, at.y})
		}
		if uprightLabels {
			d.line(axisColor, 1, nil, at, at.plus(-tickLength, 0))
			d.write(block{style: smallStyle, color: ink, across: end, down: middle}, at.plus(-tickLength-3, 0), t.label...)
		}
	}
	d.line(axisColor, 1, nil, spot{}, spot{0, height}, spot{width, height})
	if d.canvas != nil {
		p.drawMarks(d, pn)
	}

	title := block{style: textStyle, color: ink, across: middle}
	height += level.labelDepth()
	if levelTitle && level.Title != "" {
		height += 4 + d.write(title, spot{width / 2, height + 4}, level.titleLines()...)
	}
	if uprightTitle {
		title.down, title.turn = end, math.Pi/2
		d.write(title, spot{-upright.labelDepth() - 6, upright.length / 2}, upright.titleLines()...)
	}
	return height
}

func (p *plan) drawMarks(d pen, pn *panel) {
	var shown []group
	for _, g := range pn.groups {
		g.items = slices.DeleteFunc(slices.Clone(g.items), func(it item) bool { return g.sliding && it.Step != p.step })
		shown = append(shown, g)
	}
	for _, g := range shown {
		if g.Mark == Lines {
			p.drawLines(d, pn, g)
			continue
		}
		for _, it := range g.items {
			p.drawItem(d, pn, g, it)
		}
	}
	for _, g := range shown {
		for _, it := range g.items {
			if l := it.label; l.text != "" {
				at := pn.pixel(pn.anchor(g, it))
				if l.leader != (spot{}) {
					d.line(axisColor, 0.7, nil, at, at.plus(l.leader.x, l.leader.y))
				}
				d.write(block{style: style{size: l.size}, color: l.color, across: middle, down: middle}, at.plus(l.offset.x, l.offset.y), l.text)
			}
		}
	}
}

func (p *plan) drawLines(d pen, pn *panel, g group) {
	for _, band := range split(g.items, func(it item) int { return it.band }) {
		if !band[0].interval {
			continue
		}
		outline := make([]spot, 2*len(band))
		for i, it := range band {
			outline[i], outline[len(outline)-1-i] = pn.pixel(it.x, it.High), pn.pixel(it.x, it.Low)
		}
		if color := p.keys[band[0].key].color; len(band) == 1 {
			d.line(color, ruleWidth, nil, outline...)
		} else {
			d.fill(rgb(color, bandOpacity), outline)
		}
	}
	for _, run := range split(g.items, func(it item) int { return it.run }) {
		k := p.keys[run[0].key]
		spots := make([]spot, len(run))
		for i, it := range run {
			spots[i] = pn.pixel(it.x, it.y)
		}
		if g.Dashed {
			d.line(k.color, 0.8*lineWidth, dashes[0], spots...)
		} else {
			d.line(k.color, lineWidth, nil, spots...)
		}
		for i, it := range run {
			if it.marked {
				d.symbol(rgb(k.color, 1), k.marker, spots[i], Lines.radius())
			}
		}
	}
}

func (p *plan) drawItem(d pen, pn *panel, g group, it item) {
	k := p.keys[it.key]
	whisker := func(color string) {
		if it.interval {
			d.line(color, 1.5, nil, pn.pixel(it.x, it.Low), pn.pixel(it.x, it.High))
		}
	}
	switch g.Mark {
	case HRule, VRule, Diagonal:
		if x1, y1, x2, y2, ok := pn.ends(g.Mark, it); ok {
			d.line(k.color, ruleWidth, k.dash, pn.pixel(x1, y1), pn.pixel(x2, y2))
		}
	case Heat:
		d.rectangle(p.shadeOf(it.Value), pn.pixel(it.x-0.5, it.y-0.5), pn.pixel(it.x+0.5, it.y+0.5))
	case Words:
		if finite(it.Value) {
			d.rectangle(p.shadeOf(it.Value), pn.pixel(it.x-it.half, it.y-wordRise), pn.pixel(it.x+it.half, it.y+wordRise))
		}
	case Bars:
		d.rectangle(rgb(k.color, 1), pn.pixel(it.x-it.half, pn.floor()), pn.pixel(it.x+it.half, it.y))
		whisker(ink)
	default:
		whisker(k.color)
		color, at := rgb(k.color, 1), pn.pixel(it.x, it.y)
		if g.isShaded() {
			color = p.shadeOf(it.Value)
		}
		color.A = uint8(255 * g.opacity())
		if g.Mark == Published && p.has(Bars) {
			d.symbol(rgb(paper, 1), diamond(), at, g.Mark.radius())
		}
		d.symbol(color, k.marker, at, g.Mark.radius())
	}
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
