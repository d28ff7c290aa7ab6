// Package webpage writes a notebook as one page that needs no kernel or network.
package webpage

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"beliefscope/app/internal/scripts"
	"beliefscope/kernelext/lab"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.js
	pageScript string
	// foldedChart matches the specification of a chart that show has folded away.
	foldedChart = regexp.MustCompile(`name="beliefscope-chart"[^>]* value="([^"]*)"`)
)

const vegaLite = "application/vnd.vegalite.v5+json"

// Of returns the page: the prose, the code folded away, and the outputs.
// A notebook's own HTML is kept, and the page's policy keeps it from running or fetching anything.
func Of(nb *lab.Notebook) ([]byte, error) {
	libraries, err := scripts.Load(append(slices.Clone(scripts.Charts), scripts.Formulas)...)
	if err != nil {
		return nil, err
	}
	episodes, err := scripts.Episodes(specs(nb)...)
	if err != nil {
		return nil, err
	}
	var script template.JS
	for _, l := range libraries {
		script += l.Script + ";\n"
	}
	script += episodes + template.JS(pageScript)
	sum := sha256.Sum256([]byte(script))

	var failure error // a template would bury it under its own place
	page, err := template.New("page").Funcs(template.FuncMap{
		"prose": func(i int, text string) template.HTML {
			markup, err := prose(text, nb.Cells[i], filepath.Dir(nb.Path))
			if err != nil && failure == nil {
				failure = fmt.Errorf("%s: cell %d: %w", nb.Path, i+1, err)
			}
			return markup
		},
		"trusted": func(text string) template.HTML { return template.HTML(text) },
		"picture": picture,
		"chart":   func(o lab.Output) json.RawMessage { return json.RawMessage(o.Data[vegaLite]) },
	}).Parse(layout)
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	if err := page.Execute(&b, map[string]any{
		"Title": strings.TrimSuffix(filepath.Base(nb.Path), ".ipynb"), "Cells": nb.Cells,
		"Libraries": libraries, "Script": script, "Hash": base64.StdEncoding.EncodeToString(sum[:]),
	}); err != nil {
		return nil, err
	}
	return b.Bytes(), failure
}

// specs gives that of every chart, folded or not.
func specs(nb *lab.Notebook) (all [][]byte) {
	for _, cell := range nb.Cells {
		for _, output := range cell.Outputs {
			all = append(all, []byte(output.Data[vegaLite]))
			for _, found := range foldedChart.FindAllStringSubmatch(output.Data["text/html"], -1) {
				packed, _ := base64.StdEncoding.DecodeString(found[1]) // one that is damaged stays a picture
				spec, _ := scripts.Unzip(packed)
				all = append(all, spec)
			}
		}
	}
	return all
}

// picture returns an output's image as an address, or "".
func picture(output lab.Output) template.URL { return template.URL(inline(output.Data)) }

// inline makes an address of the image in a bundle, in which only SVG is not yet in base 64.
func inline(bundle map[string]string) string {
	if svg := bundle["image/svg+xml"]; svg != "" {
		return "data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString([]byte(svg))
	}
	for _, mediaType := range []string{"image/png", "image/jpeg", "image/gif", "image/webp"} {
		if encoded := bundle[mediaType]; encoded != "" {
			return "data:" + mediaType + ";base64," + encoded
		}
	}
	return ""
}
