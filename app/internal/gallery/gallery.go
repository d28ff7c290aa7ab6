// Package gallery writes figures as one web page that works offline.
//
// The folder vendored holds the minified builds of Vega, Vega-Lite and
// Vega-Embed, unchanged from their npm packages but for gzip, with their
// licences. They are why notebook cells do not link this package.
package gallery

import (
	"cmp"
	"compress/gzip"
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/figures"
	"beliefscope/app/internal/episodes"
	"beliefscope/docs"
	"beliefscope/internal/version"
)

//go:embed page.html vendored
var files embed.FS

// libraries lists the vendored scripts in the order in which they must load.
var libraries = []string{"vega-5.30.0", "vega-lite-5.21.0", "vega-embed-6.26.0"}

// Drawn is a figure and, if it has one, the same for trained players.
type Drawn struct {
	figures.Figure
	Control *figures.Figure
}

func (d Drawn) claims() []figures.Claim {
	if d.Control == nil {
		return d.Claims
	}
	return slices.Concat(d.Claims, d.Control.Claims)
}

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

// Pictures names the charts ID, ID-2 and so on, and those of the control ID-players, ID-players-2.
func (d Drawn) Pictures() (all []Picture) {
	for _, v := range d.views() {
		all = append(all, v.Pictures...)
	}
	return all
}

// narrow is the width of a chart on a phone of 390 pixels, within the page's margins.
const narrow = 366

// Specs gives the chart for a wide screen, and for a phone.
func (p Picture) Specs() (specs [2]map[string]any, err error) {
	if specs[0], err = p.Chart.VegaLite(); err == nil {
		p.Chart.MaxWidth = narrow
		specs[1], err = p.Chart.VegaLite()
	}
	return specs, err
}

// A view is a figure for one kind of subject.
type view struct {
	figures.Figure
	IsControl bool
	Pictures  []Picture
	Groups    []group
	Details   []figures.Claim
}

func (d Drawn) views() []view {
	views := []view{newView(d.Figure, d.ID, false)}
	if d.Control != nil {
		views = append(views, newView(*d.Control, d.ID+"-players", true))
	}
	return views
}

func newView(f figures.Figure, name string, isControl bool) view {
	pictures := []Picture{{name, f.Chart()}}
	for i, c := range f.Charts() {
		pictures = append(pictures, Picture{fmt.Sprintf("%s-%d", name, i+2), c})
	}
	details := slices.DeleteFunc(slices.Clone(f.Claims), func(c figures.Claim) bool { return c.Deciding })
	return view{f, isControl, pictures, groups(f), details}
}

type section struct {
	ID, Title, Finding string
	Outcome            outcome
	Views              []view
}

type library struct {
	Name, Licence string
	Script        template.JS
}

// Write writes the page.
func Write(w io.Writer, drawn []Drawn, absent []Absent) error {
	page := struct {
		Papers    []paper
		Absent    []Absent
		Libraries []library
		Episodes  template.HTML
		Glossary  [][]string
		Version   string
	}{Absent: absent, Glossary: glossary(), Version: version.String()}
	var charts []chart.Chart
	for i, d := range drawn {
		for _, picture := range d.Pictures() {
			charts = append(charts, picture.Chart)
		}
		if i == 0 || drawn[i-1].Paper != d.Paper {
			page.Papers = append(page.Papers, paper{Title: d.Paper, Name: cmp.Or(d.ShortPaper, "Beyond the papers")})
		}
		last := &page.Papers[len(page.Papers)-1]
		last.Sections = append(last.Sections, section{d.ID, cmp.Or(d.Title, d.Chart().Title, d.ID), d.Finding, summarise(d), d.views()})
	}
	for _, name := range libraries {
		l, err := load(name)
		if err != nil {
			return fmt.Errorf("reading the embedded %s: %w", name, err)
		}
		page.Libraries = append(page.Libraries, l)
	}
	layout, err := template.New("page.html").Funcs(template.FuncMap{"isNaN": math.IsNaN, "formats": func() []string { return Formats }}).ParseFS(files, "page.html")
	if err == nil {
		page.Episodes, err = episodes.Script(charts...)
	}
	if err != nil {
		return err
	}
	return layout.Execute(w, page)
}

// glossary gives each term of the manual's glossary, and its meaning.
func glossary() (terms [][]string) {
	_, table, _ := strings.Cut(docs.Concepts, "| Term | Meaning |\n|---|---|\n")
	for line := range strings.Lines(table) {
		if cells := strings.Split(strings.Trim(line, "| \n"), " | "); len(cells) == 2 {
			terms = append(terms, cells)
		}
	}
	return terms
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
