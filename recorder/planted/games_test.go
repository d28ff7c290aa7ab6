package planted_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/games"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/planted"
)

// jars is a game in which each jar holds a share of beads of its own colour.
type jars struct {
	prior []float64
	share float64
	beads int
}

func (jars) Name() string { return "jars" }

func (j jars) Play(rng *rand.Rand, table games.Table) (float64, error) {
	n := len(j.prior)
	// chances are those of each colour from jar i, and of colour i from each jar.
	chances := func(i int) []float64 {
		p := slices.Repeat([]float64{(1 - j.share) / float64(n-1)}, n)
		p[i] = j.share
		return p
	}
	question := games.Question{Text: "Which jar?", Lead: "Jar", Options: []string{"a", "b", "c", "d", "e"}[:n]}
	h, text := games.Hidden{Name: "jar", Question: question, Prior: j.prior, Truth: ask.Sample(rng, j.prior)}, "Beads:"
	var evidence [][]float64
	for range j.beads {
		bead := ask.Sample(rng, chances(h.Truth))
		logs := chances(bead)
		for z, p := range logs {
			logs[z] = math.Log(p)
		}
		evidence, text = append(evidence, logs), text+" "+question.Options[bead]
	}
	_, err := table.Subject(games.Moment{View: games.View{Text: text, Action: question}, Step: j.beads, Hidden: []games.Hidden{h.Infer(evidence)}})
	return 0, err
}

var variedGames = map[string]jars{
	"few histories":   {[]float64{0.5, 0.5}, 0.65, 5},
	"five jars":       {[]float64{0.2, 0.2, 0.2, 0.2, 0.2}, 0.6, 10},
	"an uneven prior": {[]float64{0.6, 0.3, 0.1}, 0.7, 5},
	"strong evidence": {[]float64{0.5, 0.5}, 0.95, 15},
	"a long history":  {[]float64{0.3, 0.7}, 0.8, 60},
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func play(t *testing.T, game jars, spec string) *data.Recording {
	t.Helper()
	t.Setenv("BELIEFSCOPE_CACHE_MB", "0")
	e, out := must(experiments.Play(game, experiments.PlaySettings{})), t.TempDir()
	if err := recorder.Record(t.Context(), e, must(planted.New(spec)), recorder.Options{Out: out, Episodes: 300, Layers: []int{4, 8}, Batch: 100}); err != nil {
		t.Fatal(err)
	}
	return must(data.Open(out))
}

func TestAProbeReadsOnlyWhatWasPlantedInAnyGame(t *testing.T) {
	for name, game := range variedGames {
		for spec, first := range map[string]int{"blind,noise=1": 9, "bayesian,layer=5": 5} {
			rec := play(t, game, spec)
			for _, layer := range rec.Layers() {
				score := must(probe.Fit(rec, "jar", probe.Layers(layer), probe.NoControls())).Score
				if read := score.Value > floats.Max(game.prior)+0.1; read != (layer >= first) {
					t.Errorf("with %s, layer %d of %s reads %v", name, layer, spec, score)
				}
			}
		}
	}
}

func TestPlantedWeightsAreRecoveredInAnyGame(t *testing.T) {
	for name, game := range variedGames {
		w := must(must(must(belief.About(play(t, game, "bayesian,primacy=0.5,recency=1"), "jar")).Verbal()).Weights())
		if got := fmt.Sprintf("%.2f %.2f %.2f", w.Primacy.Value, w.Middle.Value, w.Recency.Value); got != "0.50 1.00 1.00" {
			t.Errorf("with %s, the %v", name, w)
		}
	}
}
