package chart

import (
	"image/color"
	"math"
	"strings"

	stdfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	fixedpoint "golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// A pen draws on a gonum/plot canvas in pixels from the top left, and makes
// up for what the PDF and PNG canvases get wrong.
type pen struct {
	canvas vg.Canvas // nil when only measuring
	format string
	height float64
	origin spot
}

// from returns a pen whose coordinates start at a spot of this one's.
func (p pen) from(at spot) pen {
	p.origin = p.origin.plus(at.x, at.y)
	return p
}

func (p pen) point(s spot) vg.Point {
	round := func(v float64) vg.Length { return vg.Length(math.Round(v*20) / 20) } // keeps SVG short
	return vg.Point{X: round(p.origin.x + s.x), Y: round(p.height - p.origin.y - s.y)}
}

func (p pen) setColor(c color.NRGBA) {
	if p.format == "pdf" { // it takes the channels as they come, without dividing by alpha
		p.canvas.SetColor(color.RGBA(c))
		return
	}
	p.canvas.SetColor(c)
}

func (p pen) path(spots []spot) vg.Path {
	var path vg.Path
	path.Move(p.point(spots[0]))
	for _, s := range spots[1:] {
		path.Line(p.point(s))
	}
	return path
}

func (p pen) line(hex string, width float64, dash []float64, spots ...spot) {
	if p.canvas == nil || len(spots) < 2 {
		return
	}
	var lengths []vg.Length
	for _, d := range dash {
		lengths = append(lengths, vg.Length(d))
	}
	p.setColor(rgb(hex, 1))
	p.canvas.SetLineWidth(vg.Length(width))
	p.canvas.SetLineDash(lengths, 0)
	p.canvas.Stroke(p.path(spots))
}

func (p pen) fill(c color.NRGBA, outlines ...[]spot) {
	if p.canvas == nil {
		return
	}
	var path vg.Path
	for _, outline := range outlines {
		path = append(path, p.path(outline)...)
		path.Close()
	}
	p.setColor(c)
	p.canvas.Fill(path)
}

func (p pen) rectangle(c color.NRGBA, a, b spot) {
	p.fill(c, []spot{a, {b.x, a.y}, b, {a.x, b.y}})
}

func (p pen) symbol(c color.NRGBA, s shape, at spot, radius float64) {
	if p.canvas == nil {
		return
	}
	if s == nil {
		var path vg.Path
		path.Move(p.point(at.plus(radius, 0)))
		const k = 0.5523 // a cubic's handle, for a quarter circle
		for _, q := range [][2]spot{{{1, 0}, {0, 1}}, {{0, 1}, {-1, 0}}, {{-1, 0}, {0, -1}}, {{0, -1}, {1, 0}}} {
			mix := func(a, b float64) vg.Point {
				return p.point(at.plus(radius*(a*q[0].x+b*q[1].x), radius*(a*q[0].y+b*q[1].y)))
			}
			path.CubeTo(mix(1, k), mix(k, 1), mix(0, 1))
		}
		p.setColor(c)
		p.canvas.Fill(path)
		return
	}
	outlines := make([][]spot, len(s))
	for i, outline := range s {
		for _, corner := range outline {
			outlines[i] = append(outlines[i], at.plus(radius*corner[0], radius*corner[1]))
		}
	}
	p.fill(c, outlines...)
}

// An alignment is the share of a block of text that lies before its anchor.
const (
	start  = 0.0
	middle = 0.5
	end    = 1.0
)

// A block says how lines of text are set.
type block struct {
	style
	color        string
	across, down float64 // alignments
	turn         float64 // radians, anticlockwise
}

// write sets lines at a spot, and returns their height.
func (p pen) write(b block, at spot, lines ...string) float64 {
	if p.canvas == nil || len(lines) == 0 {
		return b.height(lines)
	}
	anchor := p.point(at)
	p.setColor(rgb(b.color, 1))
	if b.turn != 0 {
		p.canvas.Push()
		defer p.canvas.Pop()
		p.canvas.Translate(anchor)
		p.canvas.Rotate(b.turn)
		anchor = vg.Point{}
	}
	for i, line := range lines {
		baseline := (float64(i)+0.5)*b.leading() + 0.35*b.size - b.down*b.height(lines)
		p.glyphs(b.style, anchor.Add(vg.Point{X: vg.Length(-b.across * b.width(line)), Y: vg.Length(-baseline)}), line)
	}
	return b.height(lines)
}

// glyphs draws one line. The PDF canvas garbles all but ASCII and cannot hold
// a second weight, and the PNG canvas blurs turned text. There the letters are
// drawn as outlines.
func (p pen) glyphs(s style, at vg.Point, line string) {
	face := s.face()
	ascii := !strings.ContainsFunc(line, func(r rune) bool { return r > '~' })
	if p.format == "svg" || p.format == "pdf" && ascii && !s.bold {
		p.canvas.FillString(face, at, line)
	} else if path := outlines(face.Face, s.size, at, line); len(path) > 0 {
		p.canvas.Fill(path)
	}
}

func outlines(f *sfnt.Font, size float64, at vg.Point, line string) vg.Path {
	var path vg.Path
	var buffer sfnt.Buffer
	var last sfnt.GlyphIndex
	em := fixedpoint.Int26_6(f.UnitsPerEm())
	unit := vg.Length(size / float64(em))
	for _, r := range line {
		// On any error these give nothing, or the font's box for an unknown letter.
		glyph, _ := f.GlyphIndex(&buffer, r)
		kern, _ := f.Kern(&buffer, last, glyph, em, stdfont.HintingNone)
		advance, _ := f.GlyphAdvance(&buffer, glyph, em, stdfont.HintingNone)
		segments, _ := f.LoadGlyph(&buffer, glyph, em, nil)
		at.X += vg.Length(kern) * unit
		var here vg.Point
		for _, segment := range segments {
			var to [3]vg.Point
			for i, arg := range segment.Args {
				to[i] = at.Add(vg.Point{X: vg.Length(arg.X) * unit, Y: -vg.Length(arg.Y) * unit})
			}
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(to[0])
				here = to[0]
			case sfnt.SegmentOpLineTo:
				path.Line(to[0])
				here = to[0]
			default: // TrueType has only quadratic curves, which the PDF canvas bends wrongly
				path.CubeTo(here.Add(to[0].Sub(here).Scale(2.0/3)), to[1].Add(to[0].Sub(to[1]).Scale(2.0/3)), to[1])
				here = to[1]
			}
		}
		at.X += vg.Length(advance) * unit
		last = glyph
	}
	return path
}
