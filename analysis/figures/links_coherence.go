package figures

import (
	"fmt"
	"slices"
	"strconv"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
)

// A drift is how one belief's updates, and its twin's, change from an early step to a late one.
type drift struct {
	held          belief.Belief
	updates, twin belief.Updates
	early, late   int
	falls         [2]verdict.Contrast
}

var (
	driftNames = [2]string{"BCC", "slope"}
	driftRange = Above(0.1)
)

var coherenceFinding = finding[[]drift]{
	id: "belief-coherence", title: "Updates drift from Bayes' rule", needs: needRounds,
	tells: "the {which}, is {lead}", second: 2,
	says:    "Belief updates drift from Bayes' rule as a game goes on.",
	measure: ofEachBelief(subject.drift),
	effects: func(s subject, m []drift) []verdict.Effect {
		var effects [][]verdict.Effect
		for _, d := range m {
			premises := []verdict.Doubt{verdict.TooFew.Doubt("too few episodes have an early and a late observation that call for an update", "").Mend("record more, or longer ones")}
			if d.early < d.late {
				premises = []verdict.Doubt{s.informed(d.held),
					verdict.Unable.Doubt("the first update does not follow Bayes", "there is nothing to drift from").Unless(s.value(d.updates.At(d.early).BCC()), driftRange)}
			}
			var ways [2]verdict.Effect
			for i, name := range driftNames {
				ways[i] = verdict.Effect{
					Measure:   fmt.Sprintf("fall in the %s belief's %s from observation %d to %d, minus its twin's", d.held.Name(), name, d.early, d.late),
					Published: "falls", Contrast: d.falls[i], Expected: driftRange, Premises: premises, Answers: []verdict.Answers{d.held.Answers()},
					Controls: func() []verdict.Doubt {
						return []verdict.Doubt{ownFall(d.falls[i]), s.saysBetter(d, m), s.unlikeUntrained(d.held, driftRange, func(null belief.Belief) stats.Estimate {
							theirs, err := s.drift(null)
							return s.value(theirs.falls[i].Lead, err)
						})}
					},
				}
			}
			either := verdict.Any(s.Manifest.Kind(), ways[:]...)
			effects = append(effects, append([]verdict.Effect{either}, slices.DeleteFunc(ways[:], func(e verdict.Effect) bool { return e.Measure == either.Measure })...))
		}
		return s.flawIn(m[0].held, effects)
	},
	pictures: []picture[[]drift]{{chart.Chart{
		Title: "Do belief updates follow Bayes' rule? Correlation",
		Caption: "The Bayesian coherence coefficient (BCC) is the correlation between the change in the belief's log-odds and the observation's log-likelihood ratio. " +
			twinCaption + "It has the noise of the first step. Bands are 95% intervals. Steps that fewer than 10 episodes reach are left out.",
		X: chart.Axis{Title: "observation"}, Y: chart.Axis{Title: "BCC", Min: 0, Max: 1}, Facets: chart.Facets{FreeX: true}, Layers: baselines("Bayes", 1),
	}, byStep("BCC", belief.Updates.BCC)}, {chart.Chart{
		Title:   "Do belief updates follow Bayes' rule? Slope",
		Caption: "The slope of the change in the belief's log-odds on the observation's log-likelihood ratio, with 95% intervals.",
		X:       chart.Axis{Title: "observation"}, Y: chart.Axis{Title: "change made / change warranted", Min: 0, Max: 1},
		Facets: chart.Facets{FreeX: true, FreeY: true}, Layers: baselines("Bayes", 1),
	}, byStep("slope", belief.Updates.Slope)}, {chart.Chart{
		Title: "The fall in coherence, beside that of a perfect Bayesian",
		Caption: "From the first observation to the last that half of the episodes reach, unless the method names others. " +
			"Both fall for a Bayesian who never says more than 99%. BCC's fall is a share of what the twin has left, and the slope's of the first slope. Whiskers are 95% intervals.",
		Y: chart.Axis{Title: "fall"}, Horizontal: true, Layers: baselines("no fall", 0),
	}, func(c canvas, s subject, m []drift) {
		for _, d := range m {
			for i := 0; d.early < d.late && i < len(driftNames); i++ {
				c.contrast(d.held.Name()+" "+driftNames[i], "twin", d.falls[i])
			}
		}
	}}},
}

func (s subject) drift(held belief.Belief) (d drift, err error) {
	d = drift{held: held, falls: [2]verdict.Contrast{unmeasured, unmeasured}}
	if d.updates, err = held.Updates(); err != nil {
		return d, err
	}
	if d.twin, err = held.TwinUpdates(); err != nil {
		return d, err
	}
	if early, late := d.updates.Span(); early < late {
		m := s.inputs.Method
		d.early, d.late = chosen(s.evaluation, "the early step", min(max(m.Early, early), late), early), chosen(s.evaluation, "the late step", min(m.Late, late), late)
	}
	if d.early < d.late {
		d.falls[0], d.falls[1], err = d.updates.Drift(d.twin, d.early, d.late)
	}
	return d, err
}

// saysBetter is the doubt about a drift that is the probe's own: a subject holds at
// least the belief that it can put into words.
func (s subject) saysBetter(probed drift, all []drift) verdict.Doubt {
	return verdict.Mimicked.Doubt("what the subject says follows Bayes better than what the probe reads, and does not clearly drift", "the drift is the probe's").
		If(probed.held.Probed() && slices.ContainsFunc(all, func(said drift) bool {
			return !said.held.Probed() && !driftRange.Holds(said.falls[0].Lead) && !driftRange.Holds(said.falls[1].Lead) &&
				s.value(said.updates.At(probed.late).BCC()).Low > s.value(probed.updates.At(probed.late).BCC()).High
		}))
}

// byStep draws a measure of each belief's updates, and of its twin's.
func byStep(name string, measure func(belief.Updates) (stats.Estimate, error)) func(canvas, subject, []drift) {
	return func(c canvas, s subject, m []drift) {
		draw := func(layer chart.Layer, updates belief.Updates, series string, compared bool) {
			for _, step := range updates.Steps() {
				if e, err := measure(updates.At(step)); err == nil && e.Episodes >= verdict.FewestEpisodes {
					at := chart.Point{Category: strconv.Itoa(step), Facet: s.game}
					if compared {
						c.beside(name+" at observation "+at.Category, e, at)
					}
					at.Series = series
					c.add(layer, e, at)
				}
			}
		}
		for i, d := range m {
			draw(lines, d.updates, s.model+", "+d.held.Name(), i == 0)
			draw(dashed, d.twin, s.twin()+", "+d.held.Name(), false)
		}
	}
}
