package figures

// This file is the builder that the Hanabi and transfer figures still use.

import (
	"cmp"
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
)

type builder = evaluation

type definition struct {
	id      string
	paper   paper
	finding string
	draw    func(*builder) (chart.Chart, error)
}

func register(definitions ...definition) {
	for _, d := range definitions {
		declare(d.paper, d)
	}
}

func (d definition) heading() Figure { return Figure{ID: d.id, Finding: d.finding} }

func (d definition) evaluate(e *evaluation) error {
	c, err := d.draw(e)
	if err != nil {
		return err
	}
	var canvases []canvas
	for _, each := range append([]chart.Chart{c}, e.figure.further...) {
		cv := newCanvas(chart.Chart{})
		cv.Chart = each
		canvases = append(canvases, cv)
	}
	return e.finish(canvases...)
}

func (b *builder) recordings(experiment string) (all []*data.Recording, err error) {
	subjects, err := b.subjects(named(experiment))
	for _, s := range subjects {
		all = append(all, s.Recording)
	}
	return all, err
}

func (b *builder) optional(experiment string) (all []*data.Recording, err error) {
	for _, s := range b.others(experiment) {
		all = append(all, s.Recording)
	}
	return all, nil
}

func (b *builder) subjectOf(rec *data.Recording) subject {
	if i := slices.IndexFunc(b.drawn, func(s subject) bool { return s.Recording == rec }); i >= 0 {
		return b.drawn[i]
	}
	return subject{rec, b, "", rec.Label()}
}

func (b *builder) model(rec *data.Recording) string { return b.subjectOf(rec).model }

func (b *builder) decide(rec *data.Recording, measure, published string, ours stats.Estimate, expected Range, doubts ...string) {
	b.claim(rec, measure, published, ours, expected, doubts...)
	b.figure.Claims[len(b.figure.Claims)-1].Deciding = true
}

func (b *builder) claim(rec *data.Recording, measure, published string, ours stats.Estimate, expected Range, doubts ...string) {
	doubt := cmp.Or(doubts...)
	b.figure.Claims = append(b.figure.Claims, b.subjectOf(rec).claim(verdict.Effect{
		Measure: measure, Published: published, Contrast: verdict.Level(ours), Expected: expected,
		Premises: []verdict.Doubt{verdict.Unable.Doubt(doubt, "").If(doubt != "")},
	}, false))
}

func (b *builder) also(c chart.Chart) { b.figure.further = append(b.figure.further, c) }

func (b *builder) untrained(rec *data.Recording) (*data.Recording, string) {
	control, doubt := b.subjectOf(rec).untrained()
	return control.Recording, doubt.String()
}

func (b *builder) compare(rec *data.Recording, measure string, ours stats.Estimate) (paperValue, bool) {
	return b.subjectOf(rec).compare(measure, ours)
}

var unknown = verdict.Unknown

const fewestEpisodes = verdict.FewestEpisodes

func recordCommand(experiment string) string { return Inputs{}.recordCommand(experiment) }

func unlike(null string, e stats.Estimate, expected Range) string {
	return verdict.Unlike(null, e, expected).String()
}

type grounds []chart.Point

func (g grounds) chart(title, caption string, y chart.Axis, more ...chart.Layer) chart.Chart {
	return chart.Chart{Title: title, Caption: caption, Y: y, Horizontal: true, Layers: append([]chart.Layer{{Mark: chart.Dots, Points: g}}, more...)}
}
