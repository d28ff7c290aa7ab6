package chart

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/png"
	"slices"
)

// Preview returns a small picture of the chart and its media type, to be kept
// in a page or a notebook: SVG, or a PNG at screen size if there are many marks.
func (c Chart) Preview() (mediaType string, picture []byte, err error) {
	p, err := newPlan(c)
	if err != nil {
		return "", nil, err
	}
	marks := 0
	for _, pn := range p.panels {
		pn.each(func(g group, it *item) {
			if (!g.sliding || it.Step == p.step) && (g.Mark != Lines || it.marked) {
				marks++
			}
		})
	}
	var b bytes.Buffer
	if marks <= 150 {
		err = p.writeSVG(&b)
		return "image/svg+xml", b.Bytes(), err
	}
	err = png.Encode(&b, fewColors(p.raster(1).(*image.RGBA)))
	return "image/png", b.Bytes(), err
}

// fewColors redraws a picture in its 256 commonest colours, which makes a PNG
// a third of the size. Colours that differ only in their low bits count as one.
func fewColors(full *image.RGBA) *image.Paletted {
	type bucket struct {
		color color.RGBA
		count int
		index uint8
	}
	buckets := make([]bucket, 1<<15)
	at := func(i int) *bucket {
		return &buckets[int(full.Pix[i]>>3)<<10|int(full.Pix[i+1]>>3)<<5|int(full.Pix[i+2]>>3)]
	}
	var used []*bucket
	for i := 0; i < len(full.Pix); i += 4 {
		b := at(i)
		if b.count++; b.count == 1 {
			b.color, used = color.RGBA{R: full.Pix[i], G: full.Pix[i+1], B: full.Pix[i+2], A: 255}, append(used, b)
		}
	}
	slices.SortStableFunc(used, func(a, b *bucket) int { return cmp.Compare(b.count, a.count) })
	few := image.NewPaletted(full.Rect, nil)
	for _, b := range used {
		if len(few.Palette) < 256 {
			few.Palette = append(few.Palette, b.color)
		}
		b.index = uint8(few.Palette.Index(b.color))
	}
	for i := range few.Pix {
		few.Pix[i] = at(4 * i).index
	}
	return few
}
