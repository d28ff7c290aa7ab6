package figures

import (
	"fmt"
	"math"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/analysis/transfer"
)

// rounding is the error of stored probabilities, which is no gain.
const rounding = 1e-6

// cells gives each gain over the control with its interval, as [source][target].
func (b *builder) cells(g gains) [][]stats.Estimate {
	cells := make([][]stats.Estimate, len(g.Games))
	for i, source := range g.Games {
		for _, target := range g.Games {
			cells[i] = append(cells[i], b.value(g.scores.Gain(source.Name, transfer.Control, target.Name)))
		}
	}
	return cells
}

// amongEquals is 1 for each ordered pair that passes, grouped by target. It takes
// games of one size only: an adapter that has seen two actions can lose on three
// for that reason alone.
func (g gains) amongEquals(passes func(source, target int) bool) (s stats.Sample) {
	for target := range g.Games {
		for source := range g.Games {
			if source == target || g.Games[source].Actions() != g.Games[target].Actions() {
				continue
			}
			value := 0.0
			if passes(source, target) {
				value = 1
			}
			s.Values, s.Episodes = append(s.Values, value), append(s.Episodes, target)
		}
	}
	return s
}

func drawMatrix(b *builder, tunings []tuning) (chart.Chart, error) {
	heat := map[string][]chart.Point{}
	var own []chart.Point
	rests := summary{b: b}
	for _, t := range tunings {
		var cells [][]stats.Estimate // under the last score
		for _, g := range t.all {
			cells = b.cells(g)
			heat[g.score] = append(heat[g.score], heatPoints(g, cells, t.facet)...)
		}
		g, doubt := t.deciding(), rests.learnt(t)
		var particular stats.Sample
		for i, game := range g.Games {
			for _, baseline := range []string{transfer.Untuned, transfer.Control, transfer.SameSize} {
				e := b.value(g.scores.Gain(game.Name, baseline, game.Name))
				own = append(own, Estimated(e, chart.Point{Category: game.Name, Series: baseline, Facet: t.facet}))
				if baseline == transfer.SameSize && !math.IsNaN(e.Value) {
					particular.Values, particular.Episodes = append(particular.Values, e.Value), append(particular.Episodes, i)
				}
			}
		}
		worse := g.amongEquals(func(source, target int) bool { return cells[source][target].High < 0 })
		b.decide(t.Recording, "share of pairs of one size whose gain in "+g.score+" is clearly negative", "transfer can be negative",
			rests.add(t, "pairs of one size: share made worse", worse), Above(smallestShare), doubt)
		b.claim(t.Recording, "gain in "+g.score+" on the game tuned on, over the other adapters of its size", "tuning teaches the game",
			rests.add(t, "own game: over others of its size", particular), Above(smallestShare), doubt)
	}
	deciding := tunings[0].deciding().score
	b.also(chart.Chart{
		Title: "Did each adapter learn its own game?", Caption: "With 95% intervals by instance.", Horizontal: true, Legend: "over",
		X: chart.Axis{Title: "game"}, Y: chart.Axis{Title: "gain in " + deciding},
		Layers: []chart.Layer{{Mark: chart.Dots, Points: own}, chart.Baseline("no gain", 0)},
	})
	rests.draw()
	picture := func(score string) chart.Chart {
		return chart.Chart{
			Title: "Transfer between games: " + score, X: chart.Axis{Title: "played"}, Y: chart.Axis{Title: "tuned on"}, Width: 520, Height: 400,
			Caption: scoreMeanings[score] + " Gain in percentage points over an adapter tuned on shuffled labels. A star marks a 95% interval that leaves out zero.",
			Shade:   chart.Shade{Title: "points", Diverging: true}, Layers: []chart.Layer{{Mark: chart.Heat, Points: heat[score]}},
		}
	}
	for _, score := range []string{byPerformance, byConfidence, byChoice} {
		if score != deciding && heat[score] != nil {
			b.also(picture(score))
		}
	}
	return picture(deciding), nil
}

var scoreMeanings = map[string]string{
	byPerformance: "Performance is 1 minus the total variation to the equilibrium.",
	byConfidence:  "A null: the performance of the same probabilities, put on actions at random.",
	byChoice:      "Choice is how often the likeliest action is the equilibrium's; games with an even mix have none.",
}

func heatPoints(g gains, cells [][]stats.Estimate, facet string) (points []chart.Point) {
	for j, target := range g.Games {
		for i, source := range g.Games {
			e := cells[i][j]
			cell := chart.Point{Category: target.Name, Row: source.Name, Value: 100 * e.Value, Facet: facet, Tip: map[string]string{"gain": e.String()}}
			cell.Label = fmt.Sprintf("%.0f", math.Round(cell.Value)+0)
			if e.Low > rounding || e.High < -rounding {
				cell.Label += "*"
			}
			points = append(points, cell)
		}
	}
	return points
}

func drawAsymmetry(b *builder, tunings []tuning) (chart.Chart, error) {
	var points []chart.Point
	rests := summary{b: b}
	for _, t := range tunings {
		doubt := rests.learnt(t)
		var share stats.Estimate // under the last score
		for _, g := range t.all {
			cells := b.cells(g)
			differ := func(i, j int) bool {
				// The two are measured on different instances, so their margins add in squares.
				there, back := cells[i][j], cells[j][i]
				return math.Abs(there.Value-back.Value) > math.Hypot(there.High-there.Low, back.High-back.Low)/2+rounding
			}
			for i, first := range g.Games {
				for j, second := range g.Games[:i] {
					series := "alike"
					if first.Actions() != second.Actions() {
						series = "not judged: sizes differ"
					} else if differ(i, j) {
						series = "differ"
					}
					points = append(points, chart.Point{
						X: cells[i][j].Value, Y: cells[j][i].Value, Series: series, Facet: t.panel(g.score), Tip: map[string]string{"A": first.Name, "B": second.Name},
					})
				}
			}
			share = rests.add(t, "share that differ: "+g.score, g.amongEquals(differ))
		}
		b.decide(t.Recording, "share of pairs of one size whose two gains in "+t.deciding().score+" differ", "transfer is asymmetric", share, Above(2*smallestShare), doubt)
	}
	rests.draw()
	return chart.Chart{
		Title:   "Transfer there and back",
		Caption: "A point is a pair of games. Its directions differ if they are further apart than their 95% intervals allow. Confidence alone is a null; it cannot move choice.",
		X:       chart.Axis{Title: "gain on B from tuning on A"}, Y: chart.Axis{Title: "gain on A from tuning on B"}, Legend: "the two directions", Order: []string{"alike", "differ"},
		Layers: []chart.Layer{{Mark: chart.Diagonal, Name: "symmetry"}, {Mark: chart.Dots, Points: points}},
	}, nil
}
