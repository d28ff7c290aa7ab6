package figures

import (
	"slices"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

const matchedBayesian = "matched Bayesian (synthetic)"

func drawPosition(b *builder) (chart.Chart, error) {
	// Histories too short for fifths are drawn only if there are no others.
	need := needHistories(5)
	if long, _, _ := b.choose(need); len(long) == 0 {
		need = needHistories(3)
	}
	subjects, err := b.subjects(need)
	if err != nil {
		return chart.Chart{}, err
	}
	var weights, recall curves
	var indices grounds
	for _, s := range subjects {
		judge := b.decide
		for _, held := range b.bothBeliefs(s, "") {
			draw := func(of belief.Belief, series string) (belief.Weights, bool) {
				w, err := of.Weights()
				for round, e := range w.Rounds {
					weights.add(series != s.model, e, chart.Point{X: float64(round + 1), Series: series, Facet: s.game + ", " + held.Name() + " belief"})
				}
				return w, b.ok(err)
			}
			w, ok := draw(held, s.model)
			if !ok {
				continue
			}
			if null, ok := b.matchedProbe(s, held); ok {
				draw(null, matchedTo(s, subjects))
				w = b.weightsBeyond(held, null)
			}
			b.judgePosition(judge, s, held, w, &indices)
			judge = b.claim
			if isInternal(held) {
				accuracies, err := held.Variable().Recall()
				for round := 0; b.ok(err) && round < len(accuracies); round++ {
					recall.add(false, accuracies[round], chart.Point{X: float64(round + 1), Series: s.model, Facet: s.game})
				}
			}
		}
	}
	if len(recall.measured) > 0 {
		b.also(chart.Chart{
			Title: "How well each round can be read after the last round",
			Caption: "Held-out accuracy of a probe for the value that one round's observation favours, with 95% intervals. " +
				"A state that holds only the overall count reads every round equally well, and above chance.",
			X: chart.Axis{Title: "round"}, Y: accuracyAxis("held-out accuracy"), Facets: chart.Facets{FreeX: true},
			Layers: recall.layers(),
		})
	}
	b.also(indices.chart("The extra weight of the first and the last rounds",
		"The weight of a fifth of the rounds minus that of the middle. For a probe, the same is subtracted for its matched Bayesian.",
		chart.Axis{Title: "extra weight"}, chart.Baseline("Bayes", 0)))
	return chart.Chart{
		Title: "How much each round counts in the belief",
		Caption: "Regression of the belief's log-odds on each round's log-likelihood ratio, with 95% intervals. " +
			"A probe's scale is its own, so compare rounds with each other, and with the matched Bayesian: the exact posterior, read through as noisy a probe.",
		X: chart.Axis{Title: "round"}, Y: chart.Axis{Title: "weight of the round's evidence", Min: 0, Max: 1},
		Facets: chart.Facets{Columns: 2, FreeX: true},
		Layers: weights.layers(chart.Baseline("Bayes", 1)),
	}, nil
}

// matchedTo names the series of a subject's matched Bayesian.
func matchedTo(s subject, all []subject) string {
	if slices.ContainsFunc(all, func(other subject) bool { return other.model != s.model }) {
		return matchedBayesian + " of " + s.model
	}
	return matchedBayesian
}

// matchedProbe gives the matched Bayesian of a probe's belief. Noise in a verbal
// belief leaves the weights of Bayes at 1, so that needs none.
func (b *builder) matchedProbe(s subject, held belief.Belief) (belief.Belief, bool) {
	if !isInternal(held) || !s.Has(held.Variable().Name()+schema.Posterior) {
		return belief.Belief{}, false
	}
	return b.matched(held)
}

func (b *builder) judgePosition(judge judge, s subject, held belief.Belief, excess belief.Weights, indices *grounds) {
	blind := b.beatsBlind(held)
	for _, c := range []struct {
		measure, published string
		index              func(belief.Weights) stats.Estimate
	}{
		{"both ends", "primacy and recency", func(w belief.Weights) stats.Estimate { return w.Ends }},
		{"the first fifth", "primacy", func(w belief.Weights) stats.Estimate { return w.Primacy }},
		{"the last fifth", "recency", func(w belief.Weights) stats.Estimate { return w.Recency }},
	} {
		ours, expected := c.index(excess), Above(0.1)
		indices.add(s, held.Name()+": "+c.measure, ours)
		judge(s.Recording, study(s.Recording)+", "+held.Name()+" belief: extra weight of "+c.measure, c.published, ours, expected,
			blind, b.unlikeUntrained(s, held, ours, expected, func(untrained belief.Belief) stats.Estimate {
				w, _ := untrained.Weights() // without any, it earns nothing
				if null, ok := b.matchedProbe(s, untrained); ok {
					w = b.weightsBeyond(untrained, null)
				}
				return c.index(w)
			}))
		judge = b.claim
	}
}

// weightsBeyond gives a belief's weights minus those of another. As the regression
// is linear, they are the weights of the ratio of the two beliefs.
func (b *builder) weightsBeyond(held, null belief.Belief) belief.Weights {
	w, err := weightsOfRatio(held, null)
	if !b.ok(err) {
		return belief.Weights{Primacy: unknown, Recency: unknown, Ends: unknown}
	}
	return w
}

func weightsOfRatio(held, null belief.Belief) (belief.Weights, error) {
	prior, err := held.Variable().Prior()
	if err != nil {
		return belief.Weights{}, err
	}
	ratios, theirs, start := held.Beside(null).Beside(prior).Probs(), null.Probs(), prior.Probs()
	for row, p := range ratios {
		for z := range p {
			if p[z] *= start[row][z] / theirs[row][z]; theirs[row][z] < 1e-200 {
				p[z] = 0 // no log-odds, so Weights leaves the value out
			}
		}
		if p != nil && slices.Max(p) == 0 {
			ratios[row] = nil
		}
	}
	ratio, err := held.Variable().Custom(held.Name(), ratios)
	if err != nil {
		return belief.Weights{}, err
	}
	return ratio.Weights()
}
