// Package gallery writes figures as one web page that works offline.
//
// The folder vendored holds the minified builds of Vega, Vega-Lite and
// Vega-Embed, unchanged from their npm packages but for gzip, with their
// licences. They are why notebook cells do not link this package.
package gallery

import (
	"compress/gzip"
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/figures"
)

//go:embed page.html vendored
var files embed.FS

// libraries lists the vendored scripts in the order in which they must load.
var libraries = []string{"vega-5.30.0", "vega-lite-5.21.0", "vega-embed-6.26.0"}

// Absent is a figure that could not be drawn.
type Absent struct {
	ID     string
	Reason error
}

// Formats lists the files that the page expects beside it for each picture.
var Formats = []string{"svg", "pdf", "png", "vl.json", "csv"}

// A Picture is one chart of a figure, with the name of its files.
type Picture struct {
	Name  string
	Chart chart.Chart
}

// Pictures names a figure's charts ID, ID-2, ID-3 and so on.
func Pictures(f figures.Figure) []Picture {
	pictures := []Picture{{f.ID, f.Chart()}}
	for i, c := range f.Charts() {
		pictures = append(pictures, Picture{fmt.Sprintf("%s-%d", f.ID, i+2), c})
	}
	return pictures
}

type section struct {
	figures.Figure
	NewPaper bool
	Pictures []Picture
	Groups   []group
	Details  []figures.Claim
}

type library struct {
	Name, Licence string
	Script        template.JS
}

// Write writes the page.
func Write(w io.Writer, drawn []figures.Figure, absent []Absent) error {
	page := struct {
		Sections  []section
		Absent    []Absent
		Formats   []string
		Libraries []library
	}{Absent: absent, Formats: Formats}
	for i, f := range drawn {
		details := slices.DeleteFunc(slices.Clone(f.Claims), func(c figures.Claim) bool { return c.Deciding })
		page.Sections = append(page.Sections, section{f, i == 0 || drawn[i-1].Paper != f.Paper, Pictures(f), groups(f), details})
	}
	for _, name := range libraries {
		l, err := load(name)
		if err != nil {
			return fmt.Errorf("reading the embedded %s: %w", name, err)
		}
		page.Libraries = append(page.Libraries, l)
	}
	layout, err := template.New("page.html").Funcs(template.FuncMap{"isNaN": math.IsNaN}).ParseFS(files, "page.html")
	if err != nil {
		return err
	}
	return layout.Execute(w, page)
}

func load(name string) (library, error) {
	licence, err := files.ReadFile("vendored/" + name + ".LICENSE")
	if err != nil {
		return library{}, err
	}
	packed, err := files.Open("vendored/" + name + ".min.js.gz")
	if err != nil {
		return library{}, err
	}
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return library{}, err
	}
	script, err := io.ReadAll(unpacked)
	return library{Name: name, Licence: string(licence), Script: template.JS(script)}, err
}
