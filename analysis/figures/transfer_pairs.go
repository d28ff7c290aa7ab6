package figures

import (
	"fmt"
	"math"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/analysis/transfer"
	"beliefscope/internal/list"
)

// rounding is the error of stored probabilities, which is no gain.
const rounding = 1e-6

// cell gives the gain of a source on a target, over a baseline, and keeps it for the next call.
func (g gains) cell(baseline string, source, target int) stats.Estimate {
	return g.gain(g.Games[source].Name, baseline, g.Games[target].Name)
}

func (g gains) gain(source, baseline, target string) stats.Estimate {
	key := [3]string{source, baseline, target}
	if _, ok := g.cells[key]; !ok {
		g.cells[key] = g.value(g.scores.Gain(source, baseline, target))
	}
	return g.cells[key]
}

// share is that of the ordered pairs which pass, with an interval that resamples targets.
func (g gains) share(passes func(g gains, source, target int) bool) stats.Estimate {
	return g.value(g.pairs(passes).Mean())
}

// pairs takes games of one size only: an adapter that has seen two actions can lose on three for that reason alone.
func (g gains) pairs(passes func(g gains, source, target int) bool) stats.Sample {
	sample := stats.Sample{Name: "pairs of games of one size"}
	for target := range g.Games {
		for source := range g.Games {
			if source != target && g.Games[source].Actions() == g.Games[target].Actions() {
				sample.Values, sample.Episodes = append(sample.Values, list.Indicator(passes(g, source, target))), append(sample.Episodes, target)
			}
		}
	}
	return sample
}

// worse leaves out an adapter that changes nothing, beside a control that gains.
func (g gains) worse(source, target int) bool {
	return g.cell(transfer.Control, source, target).High < 0 && g.cell(transfer.Untuned, source, target).High < 0
}

// exceeds compares gains that may be measured on different instances, so their margins add in squares.
func exceeds(a, b stats.Estimate) bool {
	return a.Value-b.Value > math.Hypot(a.High-a.Low, b.High-b.Low)/2+rounding
}

// differ leaves out a pair of which one game gains more from any adapter.
func (g gains) differ(i, j int) bool {
	ahead := func(baseline string, i, j int) bool { return exceeds(g.cell(baseline, i, j), g.cell(baseline, j, i)) }
	return ahead(transfer.Control, i, j) && ahead(transfer.SameSize, i, j) || ahead(transfer.Control, j, i) && ahead(transfer.SameSize, j, i)
}

// taught is the mean gain of an adapter on its own game, over the others of its size.
func (t tuning) taught() stats.Estimate {
	return t.value(t.byGame(func(i int) float64 { return t.cell(transfer.SameSize, i, i).Value }).Mean())
}

var matrixFinding = finding[tuning]{
	id: "transfer-matrix", title: "Tuning on one game can harm another", needs: named("transfer"),
	tells: "tuning clearly harms a share {lead} of the pairs of games of one size", second: 1,
	says:    "Tuning on one game changes play in others, and can make it worse.",
	measure: measureTuning,
	effects: func(s subject, t tuning) []verdict.Effect {
		return []verdict.Effect{
			t.beyondLuck(t.effect("share of pairs of one size whose gain in "+t.score+" is clearly negative", "transfer can be negative", t.share(gains.worse), Above(smallestShare)), gains.worse, gains.worseByLuck),
			t.effect("gain in "+t.score+" on the game tuned on, over the other adapters of its size", "tuning teaches the game", t.taught(), Above(smallestShare)),
		}
	},
	pictures: []picture[tuning]{{heatChart, func(c canvas, _ subject, t tuning) { t.heat(c, t.gains) }}, {chart.Chart{
		Title: "Did each adapter learn its own game?", Caption: "With 95% intervals by instance.", Horizontal: true, Legend: "over",
		X: chart.Axis{Title: "game"}, Layers: baselines("no gain", 0),
	}, func(c canvas, s subject, t tuning) {
		t.ofGames(c).Y.Title = "gain in " + t.score
		for i, game := range t.Games {
			for _, baseline := range []string{transfer.Untuned, transfer.Control, transfer.SameSize} {
				c.put(dots, 0, Estimated(t.cell(baseline, i, i), chart.Point{Category: game.Name, Series: baseline, Facet: s.panel("")}))
			}
		}
	}}, {restsChart, func(c canvas, s subject, t tuning) {
		add := t.rests(c)
		add("pairs of one size: share made worse", t.share(gains.worse))
		t.addLuck(add, gains.worseByLuck)
		add("own game: over others of its size", t.taught())
		add("own game: share that clearly gain", s.value(t.byGame(func(i int) float64 { return list.Indicator(t.cell(transfer.Control, i, i).Low > rounding) }).Mean()))
	}}, {heatChart, func(c canvas, _ subject, t tuning) {
		for _, g := range t.all {
			if g.score != t.score {
				t.heat(c.split(g.score), g)
			}
		}
	}}, lossPicture, seedsPicture},
}

var heatChart = chart.Chart{
	X: chart.Axis{Title: "played, in the rows' order"}, Y: chart.Axis{Title: "tuned on"}, Width: 520, Height: 400, Shade: chart.Shade{Title: "points", Diverging: true},
}

func (t tuning) heat(c canvas, g gains) {
	t.ofGames(c).Title, c.Caption = "Transfer between games: "+g.score, map[string]string{
		byPerformance: "Performance is 1 minus the total variation to the equilibrium.",
		byConfidence:  "A null: the performance of the same probabilities, put on actions at random.",
		byChoice:      "Choice is how often the likeliest action is the equilibrium's; games with an even mix have none.",
	}[g.score]+" Gain in percentage points over an adapter tuned on shuffled labels. A star marks a 95% interval that leaves out zero."
	for j, target := range g.Games {
		for i, source := range g.Games {
			e := g.cell(transfer.Control, i, j)
			c.put(heat, 0, chart.Point{
				Category: target.Name, Row: source.Name, Value: 100 * e.Value, Facet: c.subject.panel(""), Tip: map[string]string{"gain": e.String()},
				Label: fmt.Sprintf("%.0f", math.Round(100*e.Value)+0) + unless(!(e.Low > rounding || e.High < -rounding), "*"),
			})
		}
	}
}

var asymmetryFinding = finding[tuning]{
	id: "transfer-asymmetry", title: "Transfer differs by direction", needs: named("transfer"),
	tells:   "the two directions clearly differ in a share {lead} of the pairs of games of one size",
	says:    "Transfer from A to B is not that from B to A.",
	measure: measureTuning,
	effects: func(s subject, t tuning) []verdict.Effect {
		e := t.effect("share of pairs of one size whose two gains in "+t.score+" differ", "transfer is asymmetric", t.share(gains.differ), Above(2*smallestShare))
		return []verdict.Effect{t.beyondLuck(e, gains.differ, gains.differByLuck)}
	},
	pictures: []picture[tuning]{{chart.Chart{
		Title: "Transfer there and back",
		Caption: "A point is a pair of games. Its directions differ if they are further apart than their 95% intervals allow, both over the control and over the other adapters. " +
			"Confidence alone is a null; it cannot move choice.",
		X: chart.Axis{Title: "gain on B from tuning on A"}, Y: chart.Axis{Title: "gain on A from tuning on B"}, Legend: "the two directions", Order: []string{"alike", "differ"},
	}, func(c canvas, s subject, t tuning) {
		t.ofGames(c).layer(chart.Layer{Mark: chart.Diagonal, Name: "symmetry"})
		for _, g := range t.all {
			for i, first := range g.Games {
				for j, second := range g.Games[:i] {
					series := "alike"
					if first.Actions() != second.Actions() {
						series = "not judged: sizes differ"
					} else if g.differ(i, j) {
						series = "differ"
					}
					c.put(dots, 0, chart.Point{X: g.Gain[i][j], Y: g.Gain[j][i], Series: series, Facet: s.panel(g.score), Tip: map[string]string{"A": first.Name, "B": second.Name}})
				}
			}
		}
	}}, {restsChart, func(c canvas, s subject, t tuning) {
		add := t.rests(c)
		for _, g := range t.all {
			add("share that differ: "+g.score, g.share(gains.differ))
		}
		t.addLuck(add, gains.differByLuck)
	}}},
}
