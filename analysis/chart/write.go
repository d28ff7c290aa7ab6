package chart

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"beliefscope/internal/output"
)

// Write writes the chart in one of the formats "svg", "pdf", "png", "vl.json"
// (Vega-Lite 5) and "csv". The pictures show the slider at its starting value.
// The CSV has a row for each point, at every slider position, with numbers in
// full and gaps left empty.
func (c Chart) Write(w io.Writer, format string) error {
	p, err := newPlan(c)
	if err != nil {
		return err
	}
	switch format {
	case "svg":
		return p.writeSVG(w)
	case "pdf":
		return p.writePDF(w)
	case "png":
		return p.writePNG(w)
	case "vl.json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(p.vegaLite())
	case "csv":
		return p.writeCSV(w)
	}
	return c.named(fmt.Errorf("there is no format %q: use svg, pdf, png, vl.json or csv", format))
}

// Save writes the chart to a file, in the format that its name ends with:
// .svg, .pdf, .png, .vl.json or .csv. It makes the folder if need be. A file of
// that name which Beliefscope did not save is kept as NAME.kept-1.EXT.
func (c Chart) Save(path string) error {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if format == "json" {
		format = "vl.json"
	}
	var b bytes.Buffer
	if err := c.Write(&b, format); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return output.Save(path, b.Bytes())
}

// VegaLite returns the chart as a Vega-Lite 5 specification with its data
// inline. It holds only map[string]any, []any, strings, booleans and finite
// numbers, as Jupyter needs.
func (c Chart) VegaLite() (map[string]any, error) {
	p, err := newPlan(c)
	if err != nil {
		return nil, err
	}
	return p.vegaLite(), nil
}
