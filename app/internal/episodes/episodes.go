// Package episodes lets a page with no kernel show the episode of a point that is clicked.
package episodes

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strconv"

	"beliefscope/analysis/chart"
	"beliefscope/data"
	"beliefscope/kernelext/show"
)

//go:embed episodes.js
var script string

// Script returns an element for the body of a page that draws these charts with
// Vega-Embed. It holds the transcript of every episode that a point names.
func Script(charts ...chart.Chart) (template.HTML, error) {
	wanted := map[string][]int{}
	for _, c := range charts {
		for _, l := range c.Layers {
			for _, p := range l.Points {
				if n, err := strconv.Atoi(p.Tip["episode"]); err == nil && p.Recording != "" {
					wanted[p.Recording] = append(wanted[p.Recording], n)
				}
			}
		}
	}
	packed := map[string][]byte{}
	for _, address := range slices.Sorted(maps.Keys(wanted)) {
		var err error
		if packed[address], err = pack(address, slices.Compact(slices.Sorted(slices.Values(wanted[address])))); err != nil {
			return "", fmt.Errorf("reading the episodes that points lead to: %w", err)
		}
	}
	text, err := json.Marshal(packed) // which escapes "<"
	return template.HTML(fmt.Sprintf("<script>\n(packed => {\n%s})(%s);\n</script>", script, text)), err
}

// pack returns the transcripts by episode, as gzipped JSON.
func pack(address string, episodes []int) ([]byte, error) {
	rec, err := data.Open(address)
	if err != nil {
		return nil, err
	}
	pages, err := show.Transcripts(rec, episodes)
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	zipped := gzip.NewWriter(&b)
	encoder := json.NewEncoder(zipped)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(pages); err != nil {
		return nil, err
	}
	err = zipped.Close()
	return b.Bytes(), err
}
