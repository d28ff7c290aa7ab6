package probe_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/probe"
	"beliefscope/data"
)

func drawable(t *testing.T, charts ...chart.Chart) {
	t.Helper()
	for _, c := range charts {
		if err := c.Write(io.Discard, "vl.json"); err != nil {
			t.Errorf("%s: %v", c.Title, err)
		}
	}
}

func TestLearningCurveAndDescriptionLength(t *testing.T) {
	rec := game{seed: 1, episodes: 160, width: 60}.record(t)
	curve := must(probe.LearningCurve(rec, "type", probe.Layers(2)))
	last := len(curve.Scores) - 1
	if curve.Episodes[0] != 8 || curve.Episodes[last] != 128 || curve.Scores[0].High > curve.Scores[last].Low || curve.Frame().Nrow() != 5 {
		t.Error(curve.Frame())
	}
	fit := must(probe.Sweep(rec, "type", probe.Layers(2), probe.NoControls()))
	near(t, "the last point", curve.Scores[last].Value, fit.Score.Value, 1e-9)
	drawable(t, curve.Chart(), fit.Chart(), fit.Result.Chart())

	near(t, "compression by noise", must(probe.DescriptionLength(rec, "type", probe.Layers(1))).Compression, 1, 0.07)
	if code := must(probe.DescriptionLength(rec, "type")); code.Compression < 2.5 {
		t.Error(code)
	}
}

func TestTransferFindsACodeThatChanges(t *testing.T) {
	row := 0
	rec := game{seed: 2, episodes: 90, width: 6, edit: func(r *data.Row) {
		if state := r.States["last"][2]; row%3 == 2 { // the last round keeps the number elsewhere
			state[3], state[5] = state[5], state[3]
		}
		row++
	}}.record(t)
	grid := must(probe.Transfer(rec, "level", "step", probe.Layers(2)))
	for i, scores := range grid.Scores {
		for j, score := range scores {
			if same := (i == 2) == (j == 2); same && score.Value < 0.8 || !same && score.Value > 0.25 {
				t.Errorf("trained on round %d, tested on %d: %v", i, j, score)
			}
		}
	}
	if grid.Frame().Nrow() != 9 {
		t.Error(grid.Frame())
	}
	pca := must(probe.PCA(rec, 2, 2))
	drawable(t, grid.Chart(), must(pca.ChartBy("type")), must(pca.ChartBy("level")), must(probe.PCA(rec, 0, 1)).Chart())
}

func TestErasureHoldsOnOtherEpisodes(t *testing.T) {
	eraser := must(probe.Erase(game{seed: 3, episodes: 600, width: 8}.record(t), "type", 2))
	other := game{seed: 4, episodes: 500, width: 8}.record(t)
	erased := must(eraser.Apply(must(other.States(2))))
	majority, _ := must(probe.FitMatrix(erased, must(other.Strings("type")), other.Episodes())).Control(probe.Majority)
	near(t, "gain over the majority after erasure", majority.Gain.Value, 0, 0.05)
	near(t, "another variable", must(probe.FitMatrix(erased, must(other.Floats("level")), other.Episodes())).Score.Value, 0.9, 0.05)
}

func TestOnlyTheMLPReadsXOR(t *testing.T) {
	x, y := noise(rand.New(rand.NewPCG(5, 5)), 300, 4), make([]bool, 300)
	for i := range y {
		y[i] = x.At(i, 0)*x.At(i, 1) > 0
	}
	linear := must(probe.FitMatrix(x, y, count(300), probe.NoControls()))
	network := must(probe.FitMatrix(x, y, count(300), probe.MLP, probe.NoControls()))
	if linear.Score.Value > 0.62 || network.Score.Value < 0.9 || !network.Probe.Converged {
		t.Errorf("linear %v, MLP %v", linear.Score, network)
	}
}

func ExampleFitMatrix() {
	// Forty episodes of five rows. The first feature tells the opponent's type.
	x := noise(rand.New(rand.NewPCG(1, 2)), 200, 16)
	var opponents []string
	var episodes []int
	for row := range 200 {
		episode := row / 5
		opponents, episodes = append(opponents, []string{"dove", "hawk"}[episode%2]), append(episodes, episode)
		x.Set(row, 0, x.At(row, 0)+8*float64(episode%2))
	}
	result, err := probe.FitMatrix(x, opponents, episodes)
	if err != nil {
		panic(err)
	}
	shuffled, _ := result.Control(probe.Shuffled)
	fmt.Println(result.Metric, result.Score)
	fmt.Println("shuffled labels are at chance:", shuffled.Score.Contains(0.5))
	// Output:
	// accuracy 1.000 [0.912, 1.000]
	// shuffled labels are at chance: true
}
