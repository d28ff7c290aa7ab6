// Package scripts holds what a page needs to work offline and with no kernel: the libraries
// that draw its charts and formulas, and the episodes that its points lead to.
//
// The folder vendored holds the minified builds of Vega, Vega-Lite, Vega-Embed and KaTeX,
// unchanged from their npm packages but for gzip, with their licences. They are why
// notebook cells do not link this package.
package scripts

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"fmt"
	"html"
	"html/template"
	"io"
	"maps"
	"slices"

	"beliefscope/data"
	"beliefscope/kernelext/show"
)

//go:embed vendored
var vendored embed.FS

//go:embed episodes.js
var episodesScript string

// Charts names the libraries that draw charts, in the order in which they must load.
var Charts = []string{"vega-5.30.0", "vega-lite-5.21.0", "vega-embed-6.26.0"}

// Formulas names the library that typesets TeX.
const Formulas = "katex-0.16.22"

// A Library is a vendored script.
type Library struct {
	Name, Licence string
	Script        template.JS
}

// Load reads libraries by name.
func Load(names ...string) (all []Library, err error) {
	for _, name := range names {
		licence, err := vendored.ReadFile("vendored/" + name + ".LICENSE")
		if err != nil {
			return nil, err
		}
		packed, err := vendored.ReadFile("vendored/" + name + ".min.js.gz")
		if err != nil {
			return nil, err
		}
		script, err := Unzip(packed)
		if err != nil {
			return nil, err
		}
		all = append(all, Library{name, string(licence), template.JS(script)})
	}
	return all, nil
}

// Unzip undoes gzip.
func Unzip(packed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// Episodes gives a script that shows the row of a point that is clicked, in the charts with
// these Vega-Lite specifications. It holds the transcript of every episode that a point names.
func Episodes(specs ...[]byte) (template.JS, error) {
	wanted := map[string][]int{}
	for _, text := range specs {
		var spec struct {
			Usermeta struct{ Opens map[string][]int }
		}
		_ = json.Unmarshal(text, &spec) // a chart that is not ours opens nothing
		for address, episodes := range spec.Usermeta.Opens {
			wanted[address] = append(wanted[address], episodes...)
		}
	}
	packed := map[string][]byte{}
	for _, address := range slices.Sorted(maps.Keys(wanted)) {
		var b bytes.Buffer
		zipped := gzip.NewWriter(&b)
		encoder := json.NewEncoder(zipped)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(transcripts(address, slices.Compact(slices.Sorted(slices.Values(wanted[address]))))); err != nil {
			return "", err
		}
		_ = zipped.Close() // a buffer cannot fail
		packed[address] = b.Bytes()
	}
	text, err := json.Marshal(packed) // which escapes "<"
	return template.JS(fmt.Sprintf("(packed => {\n%s})(%s);\n", episodesScript, text)), err
}

// transcripts gives each episode's or, as where a recording ended with its kernel, the reason why there is none.
func transcripts(address string, episodes []int) (pages map[int]string) {
	rec, err := data.Open(address)
	if err == nil {
		pages, err = show.Transcripts(rec, episodes)
	}
	if err != nil {
		pages = map[int]string{}
		for _, n := range episodes {
			pages[n] = "This page does not hold the episode: " + html.EscapeString(err.Error())
		}
	}
	return pages
}
