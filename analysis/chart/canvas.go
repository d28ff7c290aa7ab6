package chart

import (
	"image/color"
	"strings"

	stdfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	fixedpoint "golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// This file makes up for what gonum's text handler and its PDF and PNG canvases get wrong.

// backEnd returns the canvas that writes the file.
func backEnd(c vg.Canvas) vg.Canvas {
	switch c := c.(type) {
	case draw.Canvas:
		return backEnd(c.Canvas)
	case *draw.Canvas:
		return backEnd(c.Canvas)
	case vgimg.PngCanvas:
		return c.Canvas
	}
	return c
}

// translucentPDF undoes the multiplication of colours by their opacity, which darkens a band in a PDF.
type translucentPDF struct{ *vgpdf.Canvas }

func (c translucentPDF) SetColor(clr color.Color) {
	if clr != nil {
		c.Canvas.SetColor(color.RGBA(color.NRGBAModel.Convert(clr).(color.NRGBA)))
	}
}

// A typesetter is a text handler that spaces lines as Vega does.
type typesetter struct {
	text.Plain
	// weightless text asks for no room along its lines. A plot would make room for
	// an axis title at the mean of the range, which on a log scale is near one end.
	weightless bool
}

func (t typesetter) Extents(f font.Font) font.Extents {
	return font.Extents{Ascent: f.Size * lineSpacing, Height: f.Size * lineSpacing}
}

func (t typesetter) Box(line string, f font.Font) (width, height, depth vg.Length) {
	if !t.weightless || line == " " { // a plot takes the gap beside its ticks from the title's space
		width = vg.Length(style(f).width(line))
	}
	return width, f.Size * lineSpacing, 0
}

// Draw fills the letters' outlines where a canvas would spoil them. The PDF canvas
// garbles all but ASCII and fails on bold or italics, and the PNG canvas blurs turned text.
func (t typesetter) Draw(c vg.Canvas, txt string, sty text.Style, at vg.Point) {
	face, outlined := style(sty.Font).face(), false
	switch backEnd(c).(type) {
	case *vgimg.Canvas:
		outlined = true
	case *vgpdf.Canvas:
		outlined = sty.Font.Weight != stdfont.WeightNormal || sty.Font.Style != stdfont.StyleNormal ||
			strings.ContainsFunc(txt, func(r rune) bool { return r > '~' })
	}
	c.SetColor(sty.Color)
	if sty.Rotation != 0 {
		c.Push()
		defer c.Pop()
		c.Translate(at)
		c.Rotate(sty.Rotation)
		at = vg.Point{}
	}
	at.Y += vg.Length(1+sty.YAlign)*sty.Height(txt) + (lineSpacing/2-0.35)*sty.Font.Size
	for line := range strings.Lines(txt) {
		line = strings.TrimSuffix(line, "\n")
		at.Y -= lineSpacing * sty.Font.Size
		start := at.Add(point(float64(sty.XAlign)*style(sty.Font).width(line), 0))
		if !outlined {
			c.FillString(face, start, line)
		} else if path := outlines(face, start, line); len(path) > 0 {
			c.Fill(path)
		}
	}
}

func outlines(face font.Face, at vg.Point, line string) (path vg.Path) {
	var buffer sfnt.Buffer
	var last sfnt.GlyphIndex
	f, em := face.Face, fixedpoint.Int26_6(face.Face.UnitsPerEm())
	unit := face.Font.Size / vg.Length(em)
	for _, r := range line {
		// On any error these give nothing, or the font's box for an unknown letter.
		glyph, _ := f.GlyphIndex(&buffer, r)
		kern, _ := f.Kern(&buffer, last, glyph, em, stdfont.HintingNone)
		advance, _ := f.GlyphAdvance(&buffer, glyph, em, stdfont.HintingNone)
		segments, _ := f.LoadGlyph(&buffer, glyph, em, nil)
		at.X += vg.Length(kern) * unit
		place := func(p fixedpoint.Point26_6) vg.Point { return at.Add(point(float64(p.X), -float64(p.Y)).Scale(unit)) }
		for _, segment := range segments {
			switch to := place(segment.Args[0]); segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(to)
			case sfnt.SegmentOpLineTo:
				path.Line(to)
			default: // TrueType has only quadratic curves, which the PDF canvas bends wrongly
				from, end := path[len(path)-1].Pos, place(segment.Args[1])
				path.CubeTo(from.Add(to.Sub(from).Scale(2.0/3)), end.Add(to.Sub(end).Scale(2.0/3)), end)
			}
		}
		at.X += vg.Length(advance) * unit
		last = glyph
	}
	return path
}
