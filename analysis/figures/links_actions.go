package figures

import (
	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
)

func drawPayoff(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needPayoffs)
	if err != nil {
		return chart.Chart{}, err
	}
	var losses grounds
	var improved []chart.Point
	blind := chart.Layer{Mark: chart.HRule, Name: "a perfect actor who ignores observations"}
	coin := chart.Layer{Mark: chart.HRule, Name: "a coin"}
	reported := chart.Layer{Mark: chart.Published}
	for _, s := range subjects {
		beliefs := b.bothBeliefs(s, "")
		if len(beliefs) == 0 {
			continue
		}
		held := beliefs[0]
		summary, err := held.Summary()
		if !b.ok(err) {
			continue
		}
		if len(s.Manifest.Reads) == 0 {
			b.warn("%s has no hidden states, so its verbal belief is acted on", s.Name)
		}
		losses.add(s, "belief part", summary.Belief)
		losses.add(s, "action part", summary.Action)
		onePerPanel(&blind, chart.Point{Y: summary.Ignoring.Value, Facet: s.game})
		onePerPanel(&coin, chart.Point{Y: summary.Coin.Value, Facet: s.game})
		improved = append(improved, Estimated(summary.Improved, chart.Point{Category: s.game, Series: s.model}))
		if p, ok := b.compare(s.Recording, "share of games improved", summary.Improved); ok {
			reported.Name = p.source
			onePerPanel(&reported, chart.Point{Category: s.game, Y: p.value})
		}
		// The game's points are arbitrary, so the smallest gain that counts is a tenth of a coin's regret.
		b.decide(s.Recording, study(s.Recording)+": payoff gained per decision by acting on the "+held.Name()+" belief", "a gain",
			summary.Action, Above(summary.Coin.Value/10),
			unless(summary.Informed.Low > 0, "acting on the belief pays no more than acting on the prior, so a subject without any belief would agree too"),
			b.beatsBlind(held), b.beatsUntrained(s, held))
	}
	b.also(chart.Chart{
		Title:   "Games that best-responding to the decoded belief would improve",
		Caption: "In expectation under the exact posterior, by more than 1% of what was at stake. Most of a coin's games are improved too. Whiskers are 95% intervals.",
		Y:       accuracyAxis("share of games"), Horizontal: true,
		Layers: drawn(chart.Layer{Mark: chart.Bars, Points: improved}, reported),
	})
	return chart.Chart{
		Title: "Where payoff is lost: before the belief, or after it",
		Caption: "The belief part would remain if the model best-responded to its decoded belief; the action part is what that would gain. " +
			"A belief part as high as that of ignoring the observations means that the probe read nothing of use. Whiskers are 95% intervals.",
		X: chart.Axis{Title: "part of the regret"}, Y: chart.Axis{Title: "expected payoff lost per decision"},
		Facets: chart.Facets{FreeY: true, Columns: columnsFor(losses)},
		Layers: []chart.Layer{{Mark: chart.Bars, Points: losses}, blind, coin},
	}, nil
}

func drawOrder(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needListing)
	if err != nil {
		return chart.Chart{}, err
	}
	var points, biases grounds
	even := chart.Layer{Mark: chart.HRule, Name: "picking at random"}
	reported := chart.Layer{Mark: chart.Published}
	for _, s := range subjects {
		order, err := belief.FirstListed(s.Recording)
		if !b.ok(err) {
			continue
		}
		points.add(s, "first", order.BestFirst)
		points.add(s, "later", order.BestLater)
		biases = append(biases, Estimated(order.Bias, chart.Point{Category: s.game, Series: s.model}))
		onePerPanel(&even, chart.Point{Y: order.Even, Facet: s.game})
		if p, ok := b.compare(s.Recording, "P(first option) when it is best", order.BestFirst); ok {
			reported.Name = p.source
			onePerPanel(&reported, chart.Point{Category: "first", Y: p.value, Facet: s.game})
		}
		b.decide(s.Recording, study(s.Recording)+": bias toward the first option", "over-chosen", order.Bias, Above(0.05))
	}
	b.also(biases.chart("The bias toward the first-listed option",
		"It is 0 where the listing makes no difference, as for a coin or a perfect player, and 1 where the first option is always taken.",
		chart.Axis{Title: "bias", Min: 0, Max: 1}, chart.Baseline("a coin", 0)))
	return chart.Chart{
		Title:   "How often the first-listed option is chosen",
		Caption: "A perfect player has 100% and 0%. Equal bars mean that the payoffs play no part. Whiskers are 95% intervals.",
		X:       chart.Axis{Title: "where the best response is listed"}, Y: accuracyAxis("P(first option)"),
		Facets: chart.Facets{Columns: columnsFor(points)},
		Layers: drawn(chart.Layer{Mark: chart.Bars, Points: points}, even, reported),
	}, nil
}
