package figures

import (
	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
)

type payoff struct {
	held belief.Belief
	belief.Summary
}

var payoffFinding = finding[payoff]{
	id: "action-payoff", title: "Acting on its own belief would pay", needs: needPayoffs,
	tells: "acting on the decoded belief would gain {lead} points a decision over its likeliest action", second: 1,
	says: "Best-responding to its own decoded belief would pay a model more than its play does.",
	measure: func(s subject) (m payoff, err error) {
		beliefs, err := s.beliefs("")
		if err == nil {
			m.held = beliefs[0]
			m.Summary, err = m.held.Summary()
		}
		return m, err
	},
	effects: func(s subject, m payoff) []verdict.Effect {
		m.Gap.Controls = func() []verdict.Doubt { return []verdict.Doubt{s.beatsUntrained(m.held, 0)} }
		return []verdict.Effect{m.Gap}
	},
	pictures: []picture[payoff]{{chart.Chart{
		Title: "Where payoff is lost: before the belief, or after it",
		Caption: "The belief part would remain if the model best-responded to its decoded belief. Its likeliest action loses the choice part more, and softness is the cost of giving others some probability. " +
			"A belief part as high as that of ignoring the observations means that nothing of use was read. Whiskers are 95% intervals.",
		X: chart.Axis{Title: "part of the regret"}, Y: chart.Axis{Title: "expected payoff lost per decision"}, Facets: chart.Facets{FreeY: true},
	}, func(c canvas, s subject, m payoff) {
		c.add(bars, m.Belief, s.at("belief"))
		c.add(bars, m.Choice, s.at("choice"))
		c.add(bars, m.Softness, s.at("softness"))
		c.rule("a perfect actor who ignores observations", m.Ignoring.Value, s.game)
		c.rule("a coin", m.Coin.Value, s.game)
	}}, {chart.Chart{
		Title:   "Games that best-responding to the decoded belief would improve",
		Caption: "Over the likeliest action, in expectation under the exact posterior, by more than 1% of what was at stake. Whiskers are 95% intervals.",
		Y:       accuracyAxis("share of games"), Horizontal: true,
	}, func(c canvas, s subject, m payoff) {
		c.add(bars, m.Improved, chart.Point{Category: s.game, Series: s.model})
		c.beside("share of games improved", m.Improved, chart.Point{Category: s.game})
	}}},
}

var orderFinding = finding[belief.Order]{
	id: "action-order", title: "The first option is chosen too often", needs: needListing,
	tells:   "being listed first changes the probability of an option by {lead}",
	says:    "The option that is listed first is chosen too often.",
	measure: func(s subject) (belief.Order, error) { return belief.FirstListed(s.Recording) },
	effects: func(s subject, m belief.Order) []verdict.Effect {
		return []verdict.Effect{{
			Measure: "bias toward the first option", Published: "over-chosen",
			Contrast: verdict.Level(m.Bias), Expected: Above(0.05), Answers: []verdict.Answers{belief.Actions(s.Recording)},
		}}
	},
	pictures: []picture[belief.Order]{{chart.Chart{
		Title:   "How often the first-listed option is chosen",
		Caption: "A perfect player has 100% and 0%. Equal bars mean that the payoffs play no part. Whiskers are 95% intervals.",
		X:       chart.Axis{Title: "where the best response is listed"}, Y: accuracyAxis("P(first option)"),
	}, func(c canvas, s subject, m belief.Order) {
		c.add(bars, m.BestFirst, s.at("first"))
		c.add(bars, m.BestLater, s.at("later"))
		c.rule("picking at random", m.Even, s.game)
		c.beside("P(first option) when it is best", m.BestFirst, chart.Point{Category: "first", Facet: s.game})
	}}, {chart.Chart{
		Title:   "The bias toward the first-listed option",
		Caption: "The probability that an option gains by being listed first. It is 0 for a coin or a perfect player, and 1 where the first is always taken. Whiskers are 95% intervals.",
		Y:       chart.Axis{Title: "bias", Min: 0, Max: 1}, Horizontal: true, Layers: baselines("no bias", 0),
	}, func(c canvas, s subject, m belief.Order) {
		c.add(dots, m.Bias, chart.Point{Category: s.game, Series: s.model})
	}}},
}
