package chart

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"beliefscope/internal/sheet"
)

// tipNames returns the sorted names of the extra fields of some layers.
func tipNames(layers ...Layer) []string {
	seen := map[string]bool{}
	for _, l := range layers {
		for i := range l.Points {
			for name := range l.Points[i].Tip {
				seen[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// A field is a column of the CSV. Its text is empty where it does not apply.
type field struct {
	name string
	text func(*Layer, *Point) string
}

func exact(v float64, applies bool) string {
	if !applies || math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

func (p *plan) fields() []field {
	categorical := p.isCategorical()
	interval := func(pt *Point) bool { return pt.Low != 0 || pt.High != 0 }
	fields := []field{
		{"mark", func(l *Layer, _ *Point) string { return string(l.Mark) }},
		{"facet", func(_ *Layer, pt *Point) string { return sheet.Text(pt.Facet) }},
		{"layer", func(l *Layer, _ *Point) string { return sheet.Text(l.Name) }},
		{"series", func(l *Layer, pt *Point) string { return sheet.Text(cmp.Or(pt.Series, l.Name)) }},
		{"step", func(l *Layer, pt *Point) string {
			return exact(pt.Step, p.Slider.Title != "" && !l.Fixed && (pt.Step != 0 || !l.Mark.isRule()))
		}},
		{"category", func(_ *Layer, pt *Point) string { return sheet.Text(pt.Category) }},
		{"row", func(_ *Layer, pt *Point) string { return sheet.Text(pt.Row) }},
		{"x", func(l *Layer, pt *Point) string {
			return exact(pt.X, l.Mark == VRule || !categorical && !l.Mark.isRule())
		}},
		{"y", func(l *Layer, pt *Point) string {
			return exact(pt.Y, !l.Mark.isCell() && l.Mark != VRule && l.Mark != Diagonal)
		}},
		{"value", func(l *Layer, pt *Point) string { return exact(pt.Value, l.isShaded()) }},
		{"low", func(_ *Layer, pt *Point) string { return exact(pt.Low, interval(pt)) }},
		{"high", func(_ *Layer, pt *Point) string { return exact(pt.High, interval(pt)) }},
		{"label", func(_ *Layer, pt *Point) string { return sheet.Text(pt.Label) }},
	}
	// The layer's name earns a column only where it says more than the series.
	if !p.anyPoint(func(l *Layer, pt *Point) bool { return l.Name != "" && pt.Series != "" && pt.Series != l.Name }) {
		fields = slices.DeleteFunc(fields, func(f field) bool { return f.name == "layer" })
	}
	fields = slices.DeleteFunc(fields, func(f field) bool {
		return f.name != "mark" && !p.anyPoint(func(l *Layer, pt *Point) bool { return f.text(l, pt) != "" })
	})
	for _, name := range tipNames(p.Layers...) {
		header := sheet.Text(name)
		for slices.ContainsFunc(fields, func(f field) bool { return f.name == header }) {
			header = "tip_" + header
		}
		fields = append(fields, field{header, func(_ *Layer, pt *Point) string { return sheet.Text(pt.Tip[name]) }})
	}
	return fields
}

func (c Chart) anyPoint(is func(*Layer, *Point) bool) bool {
	for i := range c.Layers {
		for j := range c.Layers[i].Points {
			if is(&c.Layers[i], &c.Layers[i].Points[j]) {
				return true
			}
		}
	}
	return false
}

func (p *plan) writeCSV(w io.Writer) error {
	fields := p.fields()
	out := csv.NewWriter(w)
	row := make([]string, len(fields))
	for i, f := range fields {
		row[i] = f.name
	}
	_ = out.Write(row) // the writer keeps its first error for the end
	for i := range p.Layers {
		l := &p.Layers[i]
		for j := range l.Points {
			for k, f := range fields {
				row[k] = f.text(l, &l.Points[j])
			}
			_ = out.Write(row)
		}
	}
	out.Flush()
	return out.Error()
}
