package figures

import (
	"fmt"
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// A Picture is one chart of a figure.
type Picture struct {
	chart.Chart
	// Suffix follows the figure's ID in the names of its files.
	Suffix string
	// First marks the one or two that tell the finding.
	First bool
}

// Pictures gives every chart. If a figure has several subjects, the first ones are of the most capable alone.
func (f Figure) Pictures() (all []Picture) {
	add := func(suffix string, charts []chart.Chart, first func(int) bool) {
		for i, c := range charts {
			all = append(all, Picture{c, suffix + unless(i == 0, fmt.Sprint("-", i+1)), first(i)})
		}
	}
	add("-lead", f.lead, func(int) bool { return true })
	add("", append([]chart.Chart{f.chart}, f.further...), func(i int) bool { return f.lead == nil && (i == 0 || i == f.second) })
	return all
}

// Told gives the charts that tell the finding, and the rest, which a cell folds away.
func (f Figure) Told() (first, rest []chart.Chart) {
	for _, p := range f.Pictures() {
		if p.First {
			first = append(first, p.Chart)
		} else {
			rest = append(rest, p.Chart)
		}
	}
	return first, rest
}

// mostCapable prefers a language model, then a task of the paper's, then the larger model, and then a
// recording that meets the finding's premises. Whether it agrees plays no part.
func mostCapable(cells []cell, claims []Claim) cell {
	merits := func(c cell) []float64 {
		size, _ := sizeOf(c.Recording)
		return []float64{
			list.Indicator(c.Manifest.Kind() == schema.LanguageModel), list.Indicator(!isOurVariant(c.Manifest)), size, list.Indicator(claims[c.claim].Doubt == ""),
		}
	}
	return slices.MaxFunc(cells, func(a, b cell) int { return slices.Compare(merits(a), merits(b)) })
}

// chooseLead marks the claims that tell the finding, and reports whether it has picked one cell of several.
// Recordings that are handed over, several folders and a grid are there to be compared, so all of them lead.
func (e *evaluation) chooseLead(cells []cell) (lead cell, alone bool) {
	claims := e.figure.Claims
	if alone = len(cells) > 1 && len(e.inputs.Recordings) == 0 && len(e.inputs.Dirs) < 2 &&
		!slices.ContainsFunc(cells, func(c cell) bool { return !claims[c.claim].Deciding }); alone {
		lead = mostCapable(cells, claims)
	}
	for i := range claims {
		claims[i].Leads = claims[i].Deciding && (!alone || i == lead.claim)
	}
	return lead, alone
}

// drawAlone draws the pictures that tell the finding for one subject.
func (f finding[M]) drawAlone(s subject, m M) (charts []chart.Chart) {
	alone := *s.evaluation // its comparisons and warnings are known already
	s.evaluation, alone.drawn = &alone, []subject{s}
	alone.figure.Claims = slices.DeleteFunc(slices.Clone(alone.figure.Claims), func(c Claim) bool { return !c.Leads })
	for _, i := range slices.Compact([]int{0, f.second}) {
		c := newCanvas(f.pictures[i].Chart)
		f.pictures[i].draw(c.of(s), s, m)
		if drawn := alone.charts(c, i == 0); drawn != nil {
			charts = append(charts, drawn[0])
		}
	}
	return charts
}

// remark keeps what a recording says of its gaps, or a probe of its fit, until it is known whether a verdict rests on it.
func (s subject) remark(warnings []string) {
	for _, text := range warnings {
		s.remarks = append(s.remarks, remark{s.Name, text})
	}
}

type remark struct{ recording, text string }

// sortRemarks warns of those about a recording that agrees, that leads with a verdict, or that was asked for. The rest are notes.
func (e *evaluation) sortRemarks(cells []cell) {
	for _, r := range e.remarks {
		if slices.ContainsFunc(cells, func(c cell) bool {
			claim := e.figure.Claims[c.claim]
			return c.Name == r.recording && (claim.Verdict() == Agrees || claim.Leads && (claim.Doubt == "" || e.figure.lead == nil))
		}) {
			e.warn("%s", r.text)
		} else if !slices.Contains(e.figure.warnings, r.text) && !slices.Contains(e.figure.notes, r.text) {
			e.figure.notes = append(e.figure.notes, r.text)
		}
	}
}
