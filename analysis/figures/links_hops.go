package figures

import (
	"fmt"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
)

// A chain is one kind of belief, hop by hop.
type chain struct {
	beliefs []belief.Belief
	// falls are from the first hop, and nulls the accuracies of a Bayesian with that hop's noise.
	falls []verdict.Contrast
	nulls []stats.Estimate
}

type reasoning struct {
	chains    []chain          // the first decides
	shortcuts []stats.Estimate // the accuracies of a player who ignores the history
	last      int              // the last hop that this cannot half answer
}

var hopsFinding = finding[reasoning]{
	id: "belief-hops", title: "Beliefs decay along a chain of reasoning", needs: needHops,
	tells: "scaled accuracy falls along the chain by {own}, and that of a Bayesian with the same noise by {null}, a difference of {lead}", second: 1,
	says:    "Beliefs lose accuracy with each step of reasoning.",
	measure: measureReasoning,
	effects: func(s subject, m reasoning) (effects []verdict.Effect) {
		for _, chain := range m.chains {
			first, last, fall, expected := chain.beliefs[0], chain.beliefs[m.last], chain.falls[m.last], Above(0.1)
			effects = append(effects, verdict.Effect{
				Measure:   fmt.Sprintf("fall of the %s belief from hop 1 to %d, minus that of a Bayesian with the first hop's noise", first.Name(), m.last+1),
				Published: "falls", Contrast: fall, Expected: expected, Answers: []verdict.Answers{first.Answers(), last.Answers()},
				Premises: []verdict.Doubt{
					verdict.Mimicked.Doubt("every later hop can be answered by ignoring the history", "").If(m.last == 0),
					verdict.Unable.Doubt("the first hop is not answered", "there is nothing to lose").Unless(s.value(first.Scaled()), expected),
				},
				Controls: func() []verdict.Doubt {
					return []verdict.Doubt{ownFall(fall), s.informed(first), s.unlikeUntrained(first, expected, func(null belief.Belief) stats.Estimate {
						fall, _, err := s.possible(null).Decay(s.possible(s.match(last).null))
						return s.value(fall.Lead, err)
					})}
				},
			})
		}
		return effects
	},
	pictures: []picture[reasoning]{{chart.Chart{
		Title: "Accuracy by steps of reasoning",
		Caption: "Each hop adds one lookup. Accuracy is scaled from the best single guess (0) to Bayes (1), with 95% intervals. The same noise costs more where Bayes is less certain. " +
			"A hop that can be half answered by ignoring the history is no harder than the one before, and is not judged.",
		X: chart.Axis{Title: "hop"}, Y: chart.Axis{Title: "scaled accuracy", Min: 0, Max: 1}, Facets: chart.Facets{FreeX: true},
		Layers: append(baselines("Bayes", 1), baselines("best single guess", 0)...),
	}, func(c canvas, s subject, m reasoning) {
		for hop, name := range hopNames(s.Manifest) {
			at := func(series string) chart.Point {
				return chart.Point{Category: fmt.Sprintf("%d. %s", hop+1, strings.ReplaceAll(name, "_", " ")), Series: series, Facet: s.game}
			}
			for _, chain := range m.chains {
				c.add(lines, s.value(chain.beliefs[hop].Scaled()), at(s.model+", "+chain.beliefs[hop].Name()))
			}
			c.add(dashed, m.chains[0].nulls[hop], at(s.panel("Bayes with the first hop's noise")))
			c.once(dashed, Estimated(m.shortcuts[hop], at("ignoring the history")))
		}
	}}, {chart.Chart{
		Title: "The fall in accuracy, beside that of a perfect Bayesian", Caption: "From the first hop to the last that is judged. The Bayesian has the first hop's noise at both. Whiskers are 95% intervals.",
		Y: chart.Axis{Title: "fall in scaled accuracy"}, Horizontal: true, Layers: baselines("no fall", 0),
	}, func(c canvas, s subject, m reasoning) {
		for _, chain := range m.chains {
			c.contrast(chain.beliefs[0].Name(), "noisy Bayesian", chain.falls[m.last])
		}
	}}},
}

// ownFall is the doubt about a contrast of falls that is all the null's.
func ownFall(fall verdict.Contrast) verdict.Doubt {
	return verdict.Unable.Doubt("the subject's own measure does not clearly fall", "it is the null's that rises").Unless(fall.Own, Above(0))
}

func measureReasoning(s subject) (m reasoning, err error) {
	hops, byKind := hopNames(s.Manifest), map[bool][]belief.Belief{}
	for hop, name := range hops {
		beliefs, err := s.beliefs(name)
		if err != nil {
			return m, err
		}
		for _, held := range beliefs {
			byKind[held.Probed()] = append(byKind[held.Probed()], s.possible(held))
		}
		if m.shortcuts = append(m.shortcuts, s.value(s.derive(beliefs[0], beliefs[0].Variable().Prior).Scaled())); m.shortcuts[hop].Value < 0.5 {
			m.last = hop
		}
	}
	// A linear probe cannot combine two features, so it falls on any network that
	// does not write the answer down. What the model says has no such limit, and decides.
	for _, beliefs := range [][]belief.Belief{byKind[false], byKind[true]} {
		if len(beliefs) < len(hops) {
			continue
		}
		c := chain{beliefs: beliefs}
		for _, later := range beliefs {
			fall, null, err := beliefs[0].Decay(later)
			if !s.ok(err) {
				fall, null = unmeasured, verdict.Unknown
			}
			c.falls, c.nulls = append(c.falls, fall), append(c.nulls, null)
		}
		m.chains = append(m.chains, c)
	}
	if m.chains == nil {
		return m, fmt.Errorf("%s has no kind of belief at every hop, so %w", s.Name, stats.ErrUndefined)
	}
	return m, nil
}
