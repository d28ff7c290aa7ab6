package figures

import (
	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

// A leaning is the extra weight that one belief gives to the first and to the last fifth of a history.
type leaning struct {
	held belief.Belief
	ends [2]verdict.Contrast
}

var endNames = [2]string{"primacy", "recency"}

var positionFinding = finding[[]leaning]{
	id: "belief-position", title: "The first and last rounds count most", needs: needHistories(5, new(needHistories(3, nil))),
	tells: "{which}, is an extra weight of {lead} times the middle rounds'", second: 2,
	says: "Beliefs lean on the first and the last rounds of a history.",
	measure: ofEachBelief(func(_ subject, held belief.Belief) (leaning, error) {
		ends, err := held.Ends()
		return leaning{held, ends}, err
	}),
	effects: func(s subject, m []leaning) []verdict.Effect {
		var effects [][]verdict.Effect
		for _, l := range m {
			informed, expected := s.informed(l.held), Above(0.1)
			var ends [2]verdict.Effect
			for i, name := range endNames {
				ends[i] = verdict.Effect{
					Measure: name + " in the " + l.held.Name() + " belief", Published: name, Contrast: l.ends[i], Expected: expected,
					Premises: []verdict.Doubt{informed}, Answers: []verdict.Answers{l.held.Answers()},
					Controls: func() []verdict.Doubt {
						return []verdict.Doubt{s.unlikeUntrained(l.held, expected, func(null belief.Belief) stats.Estimate {
							theirs, err := null.Ends()
							return s.value(theirs[i].Lead, err)
						})}
					},
				}
			}
			both := verdict.All(s.Manifest.Kind(), ends[:]...)
			both.Measure, both.Published = both.Measure+", the less supported end", "primacy and recency"
			for i, end := range ends {
				if end.Judge(s.Manifest.Kind()).Verdict == Agrees && !expected.Holds(l.ends[1-i].Lead) {
					both.Measure = "only " + endNames[i] + " shows; " + both.Measure
				}
			}
			effects = append(effects, []verdict.Effect{both, ends[0], ends[1]})
		}
		return s.flawIn(m[0].held, effects)
	},
	pictures: []picture[[]leaning]{{chart.Chart{
		Title: "How much each round counts in the belief",
		Caption: "Regression of the belief's log-odds on each round's log-likelihood ratio, with 95% intervals. " + twinCaption +
			"A belief's scale is its own, so compare rounds with each other, and with the twin.",
		X: chart.Axis{Title: "round"}, Y: chart.Axis{Title: "weight of the round's evidence", Min: 0, Max: 1},
		Facets: chart.Facets{Columns: 2, FreeX: true}, Layers: baselines("Bayes", 1),
	}, func(c canvas, s subject, m []leaning) {
		for _, l := range m {
			draw := func(layer chart.Layer, of belief.Belief, series string) {
				w, err := of.Weights()
				for round := 0; s.ok(err) && round < len(w.Rounds); round++ {
					c.add(layer, w.Rounds[round], chart.Point{X: float64(round + 1), Series: series, Facet: s.game + ", " + l.held.Name() + " belief"})
				}
			}
			if draw(lines, l.held, s.model); s.Has(l.held.Variable().Name() + schema.Posterior) {
				draw(dashed, s.derive(l.held, l.held.Twin), s.twin())
			}
		}
	}}, {chart.Chart{
		Title: "How well each round can be read after the last round",
		Caption: "Held-out accuracy of a probe for the value that one round's observation favours, with 95% intervals. " +
			"A state that holds only the overall count reads every round equally well, and above chance.",
		X: chart.Axis{Title: "round"}, Y: accuracyAxis("held-out accuracy"), Facets: chart.Facets{FreeX: true},
	}, func(c canvas, s subject, m []leaning) {
		if len(s.Manifest.Reads) > 0 {
			accuracies, err := m[0].held.Variable().Recall()
			for round := 0; s.ok(err) && round < len(accuracies); round++ {
				c.add(lines, accuracies[round], chart.Point{X: float64(round + 1), Series: s.model, Facet: s.game})
			}
		}
	}}, {chart.Chart{
		Title:   "The extra weight of the first and the last rounds",
		Caption: "The weight of a fifth of the rounds minus that of the middle, beyond what the Bayesian twin has. Whiskers are 95% intervals.",
		Y:       chart.Axis{Title: "extra weight, as a share of the middle's"}, Horizontal: true, Layers: baselines("Bayes", 0),
	}, func(c canvas, s subject, m []leaning) {
		for _, l := range m {
			for i, name := range endNames {
				c.add(dots, l.ends[i].Lead, s.at(l.held.Name()+": "+name))
			}
		}
	}}},
}
