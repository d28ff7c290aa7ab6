// Package gallery writes figures as one web page that works offline.
package gallery

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/figures"
	"beliefscope/app/internal/scripts"
	"beliefscope/docs"
	"beliefscope/internal/version"
)

//go:embed page.html
var layout string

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

// Files names the charts ID, ID-2, ID-lead and so on, and those of the control ID-players, ID-players-2.
func (d Drawn) Files() (all []Picture) {
	for _, v := range d.views() {
		all = append(append(all, v.First...), v.Rest...)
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
	First, Rest []Picture
	Groups      []group
	Details     []figures.Claim
}

// views gives the figure's own, and then its control's.
func (d Drawn) views() []view {
	views := []view{newView(d.Figure, d.ID)}
	if d.Control != nil {
		views = append(views, newView(*d.Control, d.ID+"-players"))
	}
	return views
}

func newView(f figures.Figure, name string) view {
	v := view{Figure: f, Groups: groups(f), Details: slices.DeleteFunc(slices.Clone(f.Claims), func(c figures.Claim) bool { return c.Deciding })}
	for _, p := range f.Pictures() {
		if named := (Picture{name + p.Suffix, p.Chart}); p.First {
			v.First = append(v.First, named)
		} else {
			v.Rest = append(v.Rest, named)
		}
	}
	return v
}

type section struct {
	Drawn
	Heading string
	Outcome outcome
	Views   []view
}

// Write writes the page.
func Write(w io.Writer, drawn []Drawn, absent []Absent) (err error) {
	page := struct {
		Papers    []paper
		Absent    []Absent
		Libraries []scripts.Library
		Episodes  template.JS
		Glossary  [][]string
		Version   string
	}{Absent: absent, Glossary: glossary(), Version: version.String()}
	var specs [][]byte
	for i, d := range drawn {
		for _, picture := range d.Files() {
			spec, err := picture.Chart.VegaLite()
			if err != nil {
				return err
			}
			text, _ := json.Marshal(spec) // it holds only what JSON can
			specs = append(specs, text)
		}
		if i == 0 || drawn[i-1].Paper != d.Paper {
			page.Papers = append(page.Papers, paper{Title: d.Paper, Name: cmp.Or(d.ShortPaper, "Beyond the papers")})
		}
		last := &page.Papers[len(page.Papers)-1]
		last.Sections = append(last.Sections, section{d, cmp.Or(d.Title, d.Chart().Title, d.ID), summarise(d), d.views()})
	}
	if page.Libraries, err = scripts.Load(scripts.Charts...); err != nil {
		return err
	}
	if page.Episodes, err = scripts.Episodes(specs...); err != nil {
		return err
	}
	return template.Must(template.New("page").Funcs(template.FuncMap{"isNaN": math.IsNaN, "formats": func() []string { return Formats }}).Parse(layout)).Execute(w, page)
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
