package figures

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
)

// A finding declares one of a paper's results. M is what it measures on one subject.
// docs/adding-a-figure.md shows a whole one.
type finding[M any] struct {
	id    string
	title string // the finding in a few words
	says  string // the finding in a sentence
	// tells words the deciding effect, with {own}, {null} and {lead} for the parts of its contrast.
	tells string
	// describes marks a figure with nothing to reproduce.
	describes bool
	needs     need
	// measure reads a subject. It judges nothing, and draws nothing. If its error
	// matches stats.ErrUndefined, the subject is left out with a warning.
	measure func(subject) (M, error)
	// effects contrasts the subject with its nulls, and names the premises.
	// The first decides the finding, and the rest are details.
	effects func(subject, M) []verdict.Effect
	// pictures starts with the main one. Any other is left out if nothing is drawn in it.
	pictures []picture[M]
	// second is the place of the one other picture that is shown unfolded, or 0 for none.
	second int
}

// A declaration is a finding, whatever it measures.
type declaration interface {
	heading() Figure
	evaluate(*evaluation) error
}

func (f finding[M]) heading() Figure {
	return Figure{ID: f.id, Title: f.title, Finding: f.says, Describes: f.describes}
}

// evaluate measures, judges and draws each subject.
func (f finding[M]) evaluate(e *evaluation) error {
	subjects, err := e.subjects(f.needs)
	if err != nil {
		return err
	}
	canvases := make([]canvas, len(f.pictures))
	for i, p := range f.pictures {
		canvases[i] = newCanvas(p.Chart)
	}
	var cells []cell
	measures := map[int]M{} // by deciding claim
	for _, s := range subjects {
		m, err := f.measure(s)
		if !e.ok(err) {
			continue
		}
		effects := f.effects(s, m)
		tells := tell(f.tells, effects[0])
		for i := range effects {
			if f.needs.lacks != nil { // it may be of any game
				effects[i].Measure = s.study() + ": " + effects[i].Measure
			}
			if i == 0 {
				cells, measures[len(e.figure.Claims)] = append(cells, cell{s, effects, len(e.figure.Claims)}), m
			}
			e.figure.Claims = append(e.figure.Claims, s.claim(effects[i], i == 0))
		}
		e.figure.Claims[cells[len(cells)-1].claim].Tells = tells
		for i, p := range f.pictures {
			p.draw(canvases[i].of(s), s, m)
		}
	}
	if err := e.finish(f.second, canvases...); err != nil {
		return err
	}
	e.pool(cells)
	if lead, alone := e.chooseLead(cells); alone {
		e.figure.lead = f.drawAlone(lead.subject, measures[lead.claim])
	}
	e.sortRemarks(cells)
	return e.err
}

// tell fills in a finding's words. {which} stands for the effect's measure, where one of several may decide.
func tell(words string, e verdict.Effect) string {
	return strings.NewReplacer("{own}", fmt.Sprintf("%.2f", e.Own.Value), "{null}", fmt.Sprintf("%.2f", e.Null.Value), "{lead}", e.Lead.String(), "{which}", e.Measure).Replace(words)
}

// claim judges an effect, and only then puts its doubt into words.
func (s subject) claim(effect verdict.Effect, deciding bool) Claim {
	j := effect.Judge(s.Manifest.Kind())
	c := Claim{
		Measure: effect.Measure, Published: effect.Published, Experiment: s.Manifest.Experiment, Study: s.study(), Variant: isOurVariant(s.Manifest),
		Model: s.label(), Player: s.model, ModelOpponents: hasModelOpponents(s.Recording), Subject: s.Manifest.Kind(),
		Ours: effect.Lead, Own: effect.Own, Null: effect.Null, Expected: effect.Expected, Deciding: deciding, Missing: j.Missing, Doubts: j.Doubts,
	}
	if j.Doubts != nil {
		c.Doubt = j.Doubts[0].String()
	}
	return c
}

// An evaluation is one figure in the making: its inputs, and what has come of them so far.
type evaluation struct {
	inputs  Inputs
	sources []source
	// unreadable holds why manifests could not be read: any may be the one that is needed.
	unreadable []error
	figure     Figure
	drawn      []subject
	// departures lists how the method differs from the one fixed in advance.
	departures []string
	remarks    []remark

	err       error // the first that a measure returned
	undefined error // the first measure that the rows did not determine
}

// finish puts the pictures into the figure, unless that is not worth showing.
func (e *evaluation) finish(second int, canvases ...canvas) error {
	var charts []chart.Chart
	for i, c := range canvases {
		drawn := e.charts(c, i == 0)
		if i == second && drawn != nil {
			e.figure.second = len(charts)
		}
		charts = append(charts, drawn...)
	}
	if e.err != nil || e.figure.Claims == nil && e.undefined != nil && e.figure.ID != SizeID {
		return cmp.Or(e.err, e.undefined)
	}
	e.figure.chart, e.figure.further = charts[0], charts[1:]
	for _, s := range e.drawn {
		if e.figure.Claims == nil || isUntrained(s.Recording) {
			e.pass(s.Warnings())
		} else {
			s.remark(s.Warnings())
		}
	}
	if e.departures != nil {
		e.warn("the verdict is exploratory, as it departs from the method that was fixed in advance: %s", strings.Join(e.departures, "; "))
	}
	return nil
}

// charts gives a canvas's sheets. Empty ones are left out, unless that leaves no main picture.
func (e *evaluation) charts(c canvas, main bool) (charts []chart.Chart) {
	for _, sheet := range *c.sheets {
		if len(sheet.Layers) > 0 || main && len(*c.sheets) == 1 {
			charts = append(charts, e.labelled(sheet, c.blank.Layers))
		}
	}
	return charts
}

// ok reports whether a measure succeeded. One that is undefined becomes a
// warning and a gap; any other error fails the figure.
func (e *evaluation) ok(err error) bool {
	switch {
	case errors.Is(err, stats.ErrUndefined):
		e.warn("%v", err)
		e.undefined = cmp.Or(e.undefined, err)
	case err != nil:
		e.err = cmp.Or(e.err, err)
	}
	return err == nil
}

// value gives a measure's result or, with what ok does about the error, a gap.
func (e *evaluation) value(result stats.Estimate, err error) stats.Estimate {
	if !e.ok(err) {
		return verdict.Unknown
	}
	return result
}

// between contrasts the means of two samples or, as value does, gives a gap.
func (e *evaluation) between(own, null stats.Sample) verdict.Contrast {
	c, err := verdict.Between(own, null)
	e.ok(err)
	return c
}

// unmeasured is the contrast of an effect that a doubt keeps from being measured.
var unmeasured = verdict.Level(verdict.Unknown)

func (e *evaluation) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(e.figure.warnings, warning) {
		e.figure.warnings = append(e.figure.warnings, warning)
	}
}

// pass hands warnings on to the figure's reader.
func (e *evaluation) pass(warnings []string) {
	for _, warning := range warnings {
		e.warn("%s", warning)
	}
}
