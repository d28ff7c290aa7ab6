package figures

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/analysis/transfer"
	"beliefscope/internal/list"
)

// A luck says how far a source's two adapters show, in a target, what a finding looks for in two sources.
type luck func(g gains, source, target string) float64

func (g gains) worseByLuck(source, target string) float64 {
	e := g.gain(transfer.Again(source), source, target)
	return list.Indicator(e.High < 0 || e.Low > 0) / 2 // either may be taken for the first
}

func (g gains) differByLuck(source, target string) float64 {
	first, second := g.gain(source, transfer.Untuned, target), g.gain(transfer.Again(source), transfer.Untuned, target)
	return list.Indicator(exceeds(first, second) || exceeds(second, first))
}

// eachRepeat visits each source that has a second adapter, with the targets that it is judged on.
func (g gains) eachRepeat(visit func(source string, target int)) {
	for i, target := range g.Games {
		sources := []string{transfer.Control}
		for _, source := range g.Games {
			if source.Name != target.Name && source.Actions() == target.Actions() {
				sources = append(sources, source.Name)
			}
		}
		for _, source := range sources {
			if g.scores.Has(transfer.Again(source), target.Name) && g.scores.Has(source, target.Name) {
				visit(source, i)
			}
		}
	}
}

func (g gains) byLuck(shows luck) stats.Sample {
	sample := stats.Sample{Name: "pairs of adapters of one source"}
	g.eachRepeat(func(source string, target int) {
		sample.Values, sample.Episodes = append(sample.Values, shows(g, source, g.Games[target].Name)), append(sample.Episodes, target)
	})
	return sample
}

// beyondLuck gives an effect its null, where the recording has one: adapters that differ only in their seed.
func (g gains) beyondLuck(e verdict.Effect, passes func(g gains, source, target int) bool, shows luck) verdict.Effect {
	if null := g.byLuck(shows); null.Values != nil {
		e.Controls = func() []verdict.Doubt {
			return []verdict.Doubt{verdict.Mimicked.Doubt("the share is not shown to exceed that between two seeds of one adapter", "it may be the luck of training").
				Unless(g.value(g.pairs(passes).Lead(null)), Above(0))}
		}
	}
	return e
}

func (g gains) addLuck(add func(string, stats.Estimate), shows luck) {
	if null := g.byLuck(shows); null.Values != nil {
		add("null: that share between two seeds", g.value(null.Mean()))
	}
}

var seedsPicture = picture[tuning]{chart.Chart{
	Title: "How much does training vary?", Legend: "tuned on",
	Caption: "A point is a game that two adapters played. They were tuned on the same family, with other games and other first weights. Gains are over the untuned model.",
	X:       chart.Axis{Title: "gain with the first seed"}, Y: chart.Axis{Title: "gain with the second"},
}, func(c canvas, s subject, t tuning) {
	t.eachRepeat(func(source string, i int) {
		target := t.Games[i].Name
		c.put(dots, 0, chart.Point{
			X: t.gain(source, transfer.Untuned, target).Value, Y: t.gain(transfer.Again(source), transfer.Untuned, target).Value,
			Series: source, Facet: s.panel(""), Tip: map[string]string{"played": target},
		})
	})
	if t.byLuck(gains.worseByLuck).Values != nil {
		t.ofGames(c).layer(chart.Layer{Mark: chart.Diagonal, Name: "the same"})
	}
}}

var lossPicture = picture[tuning]{chart.Chart{
	Title: "Each adapter's loss in its own game", Horizontal: true, X: chart.Axis{Title: "game"}, Y: chart.Axis{Title: "cross-entropy, in nats"},
	Caption: "On held-out tables, with 95% intervals by instance. The least possible is the equilibrium's entropy. " +
		"An adapter near the control has not learnt the proportions of a mix, even if it prefers the right action.",
}, func(c canvas, s subject, t tuning) {
	if len(t.all) == 1 {
		return
	}
	loss, err := transfer.MeasureBy(s.Recording, func(probs, equilibrium []float64) float64 {
		return stat.CrossEntropy(equilibrium, list.Map(probs, func(p float64) float64 { return math.Max(p, rounding) }))
	})
	least, errLeast := transfer.MeasureBy(s.Recording, func(_, equilibrium []float64) float64 { return stat.Entropy(equilibrium) })
	if !s.ok(err) || !s.ok(errLeast) {
		return
	}
	t.ofGames(c)
	for _, game := range t.all[0].Games {
		put := func(series string, of transfer.Scores, source string) {
			c.put(dots, 0, Estimated(s.value(of.Mean(source, game.Name)), chart.Point{Category: game.Name, Series: series, Facet: s.panel("")}))
		}
		put("its adapter", loss, game.Name)
		put("the control", loss, transfer.Control)
		put("least possible", least, game.Name)
	}
}}
