package probe_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/data"
)

// nearCopies gives each episode a random label, and rows that differ by jitter.
func nearCopies(random *rand.Rand, episodes, rows, width int, jitter float64) (x *mat.Dense, y []bool, ids []int) {
	x, centres := noise(random, episodes*rows, width), noise(random, episodes, width)
	x.Apply(func(i, j int, v float64) float64 { return centres.At(i/rows, j) + jitter*v }, x)
	for e := range episodes {
		y, ids = append(y, slices.Repeat([]bool{random.IntN(2) == 0}, rows)...), append(ids, slices.Repeat([]int{e}, rows)...)
	}
	return x, y, ids
}

func TestLeaksFoolOnlyTheLeakyCalls(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	x, y, episodes := nearCopies(random, 100, 5, 150, 0.05)
	wide, labels, rows := nearCopies(random, 100, 1, 2000, 0)
	for name, c := range map[string]struct{ honest, leaky *probe.Result }{
		"near-copies": {must(probe.FitMatrix(x, y, episodes)), must(probe.FitMatrix(x, y, episodes, probe.LeakyRowFolds(), probe.NoControls()))},
		"picked features": {
			must(probe.FitMatrix(wide, labels, rows, probe.TopFeatures(20), probe.NoControls())),
			must(probe.FitMatrix(wide, labels, rows, probe.LeakyTopFeatures(20), probe.NoControls())),
		},
	} {
		if !c.honest.Score.Contains(0.5) || c.leaky.Score.Low < 0.7 {
			t.Errorf("%s: honest %v, leaky %v", name, c.honest.Score, c.leaky.Score)
		}
		mentions(t, c.honest.Warnings(), "no evidence")
		mentions(t, c.leaky.Warnings(), "Leaky on purpose")
	}
}

// TestAFoldNeverSeesItsOwnLabels changes one fold's labels and wants the same predictions for it.
func TestAFoldNeverSeesItsOwnLabels(t *testing.T) {
	rec := game{seed: 6, episodes: 48, width: 6}.record(t)
	for _, folds := range []int{2, 4, 8} {
		fold, changed := rec.Episodes(), must(rec.Floats("level"))
		for i := range fold {
			if fold[i] %= folds; fold[i] == 0 {
				changed[i] = must(rec.States(1)).At(i, 0) * 100 // favours another layer and penalty
			}
		}
		view := must(must(rec.With(data.Column{Name: "fold"}, fold)).With(data.Column{Name: "changed"}, changed))
		before := must(probe.Fit(view, "level", probe.FoldsFrom("fold"), probe.NoControls()))
		after := must(probe.Fit(view, "changed", probe.FoldsFrom("fold"), probe.NoControls()))
		for i := range fold {
			if fold[i] == 0 {
				near(t, "prediction", after.Predictions[i][0], before.Predictions[i][0], 1e-4)
			}
		}
	}
}

func TestLeakyBestLayerIsTheMaximum(t *testing.T) {
	rec := game{seed: 7, episodes: 40, width: 6}.record(t)
	r := must(probe.Fit(rec, "side", probe.Layers(0, 1), probe.LeakyBestLayer(), probe.NoControls()))
	near(t, "score", r.Score.Value, max(r.Layers[0].Score.Value, r.Layers[1].Score.Value), 0)
}

// TestIntervalsCoverTheTruth takes for the truth what the folds' probes score on
// fresh episodes: exactly chance when the labels are random.
func TestIntervalsCoverTheTruth(t *testing.T) {
	const simulations = 300
	for _, c := range []struct {
		name          string
		rows          int
		signal        float64
		numericTarget bool
	}{{"noise", 1, 0, false}, {"near-copies", 3, 0, false}, {"a class", 3, 1.5, false}, {"a number", 3, 2, true}} {
		t.Run(c.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(8, uint64(len(c.name))))
			draw := func(episodes, rows int) (*mat.Dense, []float64, []int) {
				x, sides, ids := nearCopies(random, episodes, rows, 8, 0.05)
				y := make([]float64, len(ids))
				for i, side := range sides {
					if side {
						y[i] = 1
						x.Set(i, 0, x.At(i, 0)+c.signal)
					}
				}
				return x, y, ids
			}
			kind := map[bool]probe.Kind{false: probe.Logistic, true: probe.Ridge}[c.numericTarget]
			fresh, freshY, _ := draw(3000, 1)
			var covered, mean, excess float64
			for range simulations {
				x, y, ids := draw(80, c.rows)
				r := must(probe.FitMatrix(x, y, ids, kind, probe.NoControls()))
				truth := 0.5
				if c.signal > 0 {
					truth = freshScore(r, fresh, freshY)
				}
				majority, _ := r.Control(probe.Majority)
				excess += majority.Gain.Value / simulations
				if mean += r.Score.Value / simulations; r.Score.Contains(truth) {
					covered++
				}
			}
			t.Logf("mean score %.3f, coverage %.1f%%", mean, 100*covered/simulations)
			near(t, "coverage", covered/simulations, 0.945, 0.045)
			if c.signal == 0 {
				// Random labels are seldom split evenly, and stratified folds keep the imbalance.
				near(t, "mean accuracy", mean, 0.5, 0.045)
				near(t, "mean gain over the majority", excess, -0.01, 0.01)
			}
		})
	}
}

func freshScore(r *probe.Result, x *mat.Dense, y []float64) float64 {
	predicted, hits, state := make([]float64, len(y)), 0.0, make([]float32, x.RawMatrix().Cols)
	for i := range y {
		for j, value := range x.RawRowView(i) {
			state[j] = float32(value)
		}
		p := must(r.ProbeFor(i % r.Score.Episodes).Predict(state))
		if predicted[i] = p[0]; stats.ArgMax(p) == int(y[i]) {
			hits++
		}
	}
	if r.Metric == "r2" {
		return stat.RSquaredFrom(predicted, y, nil)
	}
	return hits / float64(len(y))
}
