package figures

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/analysis/transfer"
	"beliefscope/data"
)

func init() {
	define := func(id, finding string, draw func(*builder, []tuning) (chart.Chart, error)) definition {
		return definition{id: id, paper: strategyNotPayoffs, finding: finding, draw: func(b *builder) (chart.Chart, error) {
			tunings, err := b.tunings()
			if err != nil {
				return chart.Chart{}, err
			}
			c, err := draw(b, tunings)
			c.Subtitle = cmp.Or(c.Subtitle, tuningSubtitle(b, tunings))
			return c, err
		}}
	}
	register(
		define("transfer-map", "Two numbers, ENT-SW, place together the games between which tuning transfers.", drawMap),
		define("transfer-matrix", "Tuning on one game changes play in others, and can make it worse.", drawMatrix),
		define("transfer-asymmetry", "Transfer from A to B is not that from B to A.", drawAsymmetry),
		define("transfer-prediction", "ENT-SW predicts transfer to held-out games, where other embeddings only memorise which game is which.", drawPrediction),
	)
}

// smallestGain is the least change of performance that counts.
const smallestGain = 0.01

// tuning is one model's recording of the transfer experiment.
type tuning struct {
	*data.Recording
	transfer.Matrix
	scores transfer.Scores
	// facet names the model where there are several.
	facet string
}

func (b *builder) tunings() ([]tuning, error) {
	recordings, err := b.recordings("transfer")
	var all []tuning
	for _, rec := range recordings {
		t := tuning{Recording: rec}
		if t.scores, err = transfer.Measure(rec); err != nil {
			return nil, err
		}
		if t.Matrix, err = t.scores.Matrix(); err != nil {
			return nil, err
		}
		if len(t.Games) < 2 {
			return nil, fmt.Errorf("%s was tuned on %d games: record at least two, with --episodes 4 or more", rec.Name, len(t.Games))
		}
		if len(recordings) > 1 {
			t.facet = b.model(rec)
		}
		all = append(all, t)
	}
	return all, err
}

func tuningSubtitle(b *builder, tunings []tuning) string {
	var parts []string
	for _, t := range tunings {
		parts = append(parts, fmt.Sprintf("%s: %d games, n = %v held-out instances each", b.model(t.Recording), len(t.Games), t.Manifest.Settings["instances"]))
	}
	return strings.Join(parts, "; ")
}

// overPairs estimates the mean of f over ordered pairs, resampling target games.
func (b *builder) overPairs(t tuning, f func(source, target int) float64) stats.Estimate {
	var values []float64
	var targets []int
	for source := range t.Games {
		for target := range t.Games {
			if v := f(source, target); !math.IsNaN(v) {
				values, targets = append(values, v), append(targets, target)
			}
		}
	}
	e, err := stats.Mean(values, targets)
	b.ok(err)
	return e
}

func drawMap(b *builder, tunings []tuning) (chart.Chart, error) {
	for _, t := range tunings {
		points, err := transfer.ENTSW.Points(t.Games)
		if err != nil {
			return chart.Chart{}, err
		}
		distance := func(source, target int) float64 { return floats.Distance(points[source], points[target], 2) }
		// For each target: the gain from its nearest other game, less that from its farthest.
		lead := b.overPairs(t, func(source, target int) float64 {
			if source != target {
				return math.NaN()
			}
			nearest, farthest := (target+1)%len(points), (target+1)%len(points)
			for other := range points {
				if other != target && distance(other, target) < distance(nearest, target) {
					nearest = other
				}
				if distance(other, target) > distance(farthest, target) {
					farthest = other
				}
			}
			return t.Gain[nearest][target] - t.Gain[farthest][target]
		})
		b.claim(t.Recording, "gain from the nearest game in ENT-SW less that from the farthest", "near games transfer", lead, Above(smallestGain))
	}
	for _, e := range []transfer.Embedding{transfer.Payoffs, transfer.Energies, transfer.Responses} {
		if c, err := transfer.Map(e); b.ok(err) {
			b.also(c)
		}
	}
	return transfer.Map(transfer.ENTSW)
}

func drawMatrix(b *builder, tunings []tuning) (chart.Chart, error) {
	var cells, own []chart.Point
	for _, t := range tunings {
		gain := func(source, baseline, target string) stats.Estimate {
			e, err := t.scores.Gain(source, baseline, target)
			b.ok(err)
			return e
		}
		negative := grid(len(t.Games))
		for j, target := range t.Games {
			for i, source := range t.Games {
				e := gain(source.Name, transfer.Control, target.Name)
				cell := chart.Point{Category: target.Name, Row: source.Name, Value: 100 * e.Value, Facet: t.facet, Tip: map[string]string{"gain": e.String()}}
				cell.Label = fmt.Sprintf("%.0f", math.Round(cell.Value)+0)
				if !e.Contains(0) {
					cell.Label += "*"
				}
				if cells = append(cells, cell); i == j {
					negative[i][j] = math.NaN()
				} else if e.High < 0 {
					negative[i][j] = 1
				}
			}
			for series, source := range []string{target.Name, transfer.Control} {
				at := chart.Point{Category: target.Name, Series: []string{"tuned on this game", "tuned on shuffled labels"}[series], Facet: t.facet}
				own = append(own, Estimated(gain(source, transfer.Untuned, target.Name), at))
			}
		}
		b.claim(t.Recording, "gain on the game tuned on, over the control", "tuning teaches the game", b.overPairs(t, func(i, j int) float64 {
			if i != j {
				return math.NaN()
			}
			return t.Gain[i][j]
		}), Above(smallestGain))
		b.claim(t.Recording, "share of pairs whose interval is below zero", "transfer can be negative",
			b.overPairs(t, func(i, j int) float64 { return negative[i][j] }), Above(0.05))
	}
	b.also(chart.Chart{
		Title: "Did each adapter learn its own game?", Caption: "With 95% intervals by instance.", Horizontal: true,
		X: chart.Axis{Title: "game"}, Y: chart.Axis{Title: "gain over the untuned model"},
		Layers: []chart.Layer{{Mark: chart.Dots, Points: own}, chart.Baseline("no gain", 0)},
	})
	return chart.Chart{
		Title: "Transfer between games", X: chart.Axis{Title: "played"}, Y: chart.Axis{Title: "tuned on"}, Width: 520, Height: 400,
		Caption: "Gain in percentage points over an adapter tuned on shuffled labels. A star marks a 95% interval that leaves out zero.",
		Shade:   chart.Shade{Title: "points", Diverging: true}, Layers: []chart.Layer{{Mark: chart.Heat, Points: cells}},
	}, nil
}

func grid(n int) [][]float64 {
	cells := make([][]float64, n)
	for i := range cells {
		cells[i] = make([]float64, n)
	}
	return cells
}

func drawAsymmetry(b *builder, tunings []tuning) (chart.Chart, error) {
	var points []chart.Point
	for _, t := range tunings {
		differs := grid(len(t.Games))
		for i, first := range t.Games {
			differs[i][i] = math.NaN()
			for j, second := range t.Games[:i] {
				there, errThere := t.scores.Gain(first.Name, transfer.Control, second.Name)
				back, errBack := t.scores.Gain(second.Name, transfer.Control, first.Name)
				if !b.ok(errThere) || !b.ok(errBack) {
					continue
				}
				// The two are measured on different instances, so their margins add in squares.
				series := "alike"
				if math.Abs(there.Value-back.Value) > math.Hypot(there.High-there.Low, back.High-back.Low)/2 {
					series, differs[i][j], differs[j][i] = "differ", 1, 1
				}
				points = append(points, chart.Point{
					X: there.Value, Y: back.Value, Series: series, Facet: t.facet, Tip: map[string]string{"A": first.Name, "B": second.Name},
				})
			}
		}
		b.claim(t.Recording, "share of pairs whose two directions differ", "transfer is asymmetric",
			b.overPairs(t, func(i, j int) float64 { return differs[i][j] }), Above(0.1))
	}
	return chart.Chart{
		Title: "Transfer there and back", Caption: "A point is a pair of games. Its directions differ if they are further apart than their 95% intervals allow.",
		X: chart.Axis{Title: "gain on B from tuning on A"}, Y: chart.Axis{Title: "gain on A from tuning on B"}, Legend: "the two directions",
		Layers: []chart.Layer{{Mark: chart.Diagonal, Name: "symmetry"}, {Mark: chart.Dots, Points: points}},
	}, nil
}

func drawPrediction(b *builder, tunings []tuning) (chart.Chart, error) {
	const smallestSkill = 0.05
	var points []chart.Point
	for _, t := range tunings {
		for _, holdout := range []transfer.Holdout{transfer.OnePair, transfer.OneGame} {
			for _, e := range transfer.Embeddings() {
				p, err := transfer.Predict(t.Matrix, e, holdout)
				if err != nil {
					return chart.Chart{}, fmt.Errorf("%s: %w", t.Name, err)
				}
				at := chart.Point{Category: e.Name, Facet: strings.TrimSpace(fmt.Sprintf("leaving out %s %s", holdout, t.facet))}
				measured, null := at, at
				measured.Series, null.Series, measured.Tip = "measured", "permutation null", map[string]string{"p": fmt.Sprintf("%.3f", p.P)}
				points = append(points, Estimated(p.Error, measured), Estimated(p.Null, null))

				measure := fmt.Sprintf("skill of %s, leaving out %s", e.Name, holdout)
				switch {
				case holdout == transfer.OneGame && e.Name == transfer.ENTSW.Name:
					b.claim(t.Recording, measure, "predicts held-out games", p.Skill, Above(smallestSkill))
				case holdout == transfer.OneGame:
					b.claim(t.Recording, measure, "does not generalise", p.Skill, Below(smallestSkill))
				}
			}
		}
	}
	return chart.Chart{
		Title: "Predicting transfer from an embedding", Horizontal: true, Facets: chart.Facets{Columns: 2},
		Caption: "Lower is better. Measured: 95% intervals by game. Null: the middle 95% of permutations.",
		X:       chart.Axis{Title: "embedding"}, Y: chart.Axis{Title: "root mean squared error"}, Layers: []chart.Layer{{Mark: chart.Dots, Points: points}},
	}, nil
}
