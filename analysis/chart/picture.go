package chart

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"beliefscope/internal/column"
)

const (
	printZoom = 3    // makes a PNG of the usual size about 300 dots to the inch across a page
	maxRaster = 40e6 // dots; a huge chart gets a coarser PNG
)

// raster draws the chart with zoom dots to a pixel.
func (p *plan) raster(zoom float64) image.Image {
	size, paint := p.page()
	zoom = min(zoom, math.Sqrt(maxRaster/float64(size.X*size.Y)))
	c := vgimg.NewWith(vgimg.UseWH(size.X, size.Y), vgimg.UseDPI(max(int(72*zoom+1e-9), 1)))
	paint(c)
	return c.Image()
}

func (p *plan) writePNG(w io.Writer) error {
	zoom := float64(printZoom)
	if p.printed() {
		zoom = 300.0 / 72 * p.Print.scale()
	}
	return png.Encode(w, p.raster(zoom))
}

func (p *plan) writePDF(w io.Writer) error {
	size, paint := p.page()
	scale := p.Print.scale()
	c := vgpdf.New(size.X*vg.Length(scale), size.Y*vg.Length(scale))
	c.Scale(scale, scale)
	paint(c)
	_, err := c.WriteTo(w)
	return err
}

func (p *plan) writeSVG(w io.Writer) error {
	size, paint := p.page()
	c := vgsvg.New(size.X, size.Y)
	paint(c)
	var b bytes.Buffer
	if _, err := c.WriteTo(&b); err != nil {
		return err
	}
	unit, scaled := "", size.Scale(vg.Length(p.Print.scale()))
	if p.printed() {
		unit = "pt"
	}
	// Name the fonts once, with stand-ins for readers who lack Liberation Sans.
	// Text cannot match these patterns, since its quotes are escaped.
	const family = "\n\tstyle=\"font-family:Liberation Sans;font-variant:normal;"
	_, err := strings.NewReplacer(
		family+"font-weight:normal;font-style:normal;", ` style="`, family, ` style="`,
		fmt.Sprintf(`<svg width="%gpt" height="%gpt"`, size.X, size.Y),
		fmt.Sprintf(`<svg width="%.6g%s" height="%.6g%s" font-family=%q`, scaled.X, unit, scaled.Y, unit, fontStack),
	).WriteString(w, b.String())
	return err
}

// align makes the panels' plots, and finds the places at which their data have the planned size.
//
// [plot.Align] measures axes in tiles of equal size, and goes wrong if one is too
// small for its names. So it is given far too much room, which is then taken out.
func (p *plan) align() {
	const roomy = 100 * maxPixels
	tiles := draw.Tiles{Cols: p.columns, Rows: (len(p.panels) + p.columns - 1) / p.columns, PadX: panelGap, PadY: panelGap - 6}
	room := draw.NewCanvas(nil, roomy*vg.Length(tiles.Cols), roomy*vg.Length(tiles.Rows))
	grid := make([]*plot.Plot, tiles.Rows*tiles.Cols)
	for i, pn := range p.panels {
		grid[i] = p.panelPlot(i)
		level, _ := pn.sides()
		left, _ := level.overhang() // for which a plot leaves no room
		if spare := vg.Length(left) - grid[i].DataCanvas(room).Min.X; i%p.columns == 0 {
			tiles.PadLeft = max(tiles.PadLeft, spare)
		} else {
			tiles.PadX = max(tiles.PadX, panelGap+spare)
		}
	}
	cells := slices.Concat(plot.Align(slices.Collect(slices.Chunk(grid, p.columns)), tiles, room)...)
	level, upright := p.panels[0].sides()
	first := grid[0].DataCanvas(cells[0])
	slack := first.Size().Sub(point(level.length, upright.length))
	less := func(at vg.Point, columns, rows int) vg.Point {
		return at.Sub(vg.Point{X: vg.Length(columns) * slack.X, Y: vg.Length(rows) * slack.Y})
	}
	p.plots, p.size = grid[:len(p.panels)], less(room.Max, tiles.Cols, tiles.Rows)
	p.corner = less(vg.Point{X: first.Min.X, Y: first.Max.Y}, 0, tiles.Rows)
	for i, pn := range p.panels {
		column, row := i%p.columns, tiles.Rows-1-i/p.columns
		pn.cell = vg.Rectangle{Min: less(cells[i].Min, column, row), Max: less(cells[i].Max, column+1, row+1)}
	}
}

// page returns the size of the whole chart, and a function that draws it.
func (p *plan) page() (size vg.Point, paint func(vg.Canvas)) {
	// Each part has a canvas whose top left corner is its place.
	var parts []func(draw.Canvas)
	width, height := p.textWidth(), 0.0
	add := func(tall float64, part func(draw.Canvas)) {
		top := vg.Length(margin + height)
		parts, height = append(parts, func(c draw.Canvas) { part(draw.Crop(c, margin, 0, 0, -top)) }), height+tall
	}
	write := func(s style, hex string, indent vg.Length, lines ...string) {
		add(s.height(lines), func(c draw.Canvas) {
			c.FillText(s.set(hex, text.XLeft, text.YTop), vg.Point{X: c.Min.X + indent, Y: c.Max.Y}, strings.Join(lines, "\n"))
		})
	}
	write(titleStyle, ink, 0, titleStyle.wrap(p.Title, width)...)
	write(textStyle, mutedInk, 0, textStyle.wrap(p.Subtitle, width)...)
	if len(p.steps) > 0 {
		write(textStyle, mutedInk, 0, clean(p.Slider.Title, 60)+": "+column.Number(p.step))
	}
	height += min(height, 6)
	if l := p.layLegend(); len(l.keys) > 0 {
		write(smallStyle, mutedInk, p.corner.X, smallStyle.wrap(l.title, width)...)
		add(keyHeight*math.Ceil(float64(len(l.keys))/float64(len(l.columns)))+8, func(c draw.Canvas) {
			c.Min.X, c.Max.Y = c.Min.X+p.corner.X, c.Max.Y-2
			for i, wide := range l.columns {
				column := p.legendColumn(l, i, len(l.columns))
				column.Draw(c)
				c.Min.X += vg.Length(wide)
			}
		})
	}
	tall, bar := p.size.Y, p.shadeCell()
	add(float64(max(tall, tall-bar.Min.Y+smallSize/2)), func(c draw.Canvas) {
		origin := vg.Point{X: c.Min.X, Y: c.Max.Y - tall}
		for i, pn := range p.panels {
			p.plots[i].Draw(draw.Canvas{Canvas: c, Rectangle: pn.cell.Add(origin)})
		}
		if p.shade != nil {
			p.shadePlot().Draw(draw.Canvas{Canvas: c, Rectangle: bar.Add(origin)})
		}
	})
	caption := smallStyle.wrap(p.Caption, width)
	height += min(smallStyle.height(caption), 8)
	write(smallStyle, mutedInk, 0, caption...)

	size = point(math.Ceil(width+2*margin), math.Ceil(height+2*margin))
	return size, func(canvas vg.Canvas) {
		c := draw.NewCanvas(canvas, size.X, size.Y)
		c.SetColor(color.White)
		c.Fill(c.Path())
		for _, part := range parts {
			part(c)
		}
	}
}

// shadeCell is the place of the colour scale: right of the panels, from the top of the first.
func (p *plan) shadeCell() vg.Rectangle {
	if p.shade == nil {
		return vg.Rectangle{Min: p.size}
	}
	centre, half := p.size.X+vg.Length(p.shadeRoom()+panelGap)/2, vg.Length(p.shadeWidth()/2)
	return vg.Rectangle{
		Min: vg.Point{X: centre - half, Y: p.corner.Y - vg.Length(p.shade.length+smallStyle.height(p.shadeTitle())+6)},
		Max: vg.Point{X: centre + half, Y: p.corner.Y},
	}
}
