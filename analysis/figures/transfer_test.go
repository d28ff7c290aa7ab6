package figures_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/figures"
	"beliefscope/analysis/transfer"
	"beliefscope/data"
	"beliefscope/games/matrix"
)

// plantedGains are the subjects that transfer.Demo makes.
var plantedGains = map[string]transfer.Dials{
	"transfers": {Gain: 0.2, Fall: 0.25, Source: 0.1},
	// Every adapter gains the same on every game.
	"general": {Gain: 0.2},
}

func init() {
	without := []string{"general", "sized"}
	trials = append(trials,
		trial{id: "transfer-map", record: adapters, clean: blind, without: []string{"transfers"}},
		trial{id: "transfer-matrix", record: adapters, clean: flawless, with: []string{"transfers"}, without: without},
		trial{id: "transfer-asymmetry", record: adapters, clean: flawless, with: []string{"transfers"}, without: without},
		trial{id: "transfer-prediction", record: adapters, clean: flawless, with: []string{"transfers"}, without: []string{"sized"}},
	)
}

// adapters makes a transfer recording of real games. Blind adapters learn only how
// confident to be, and pick the action at random. Sized ones play any game of their
// own size well, and others badly. The Bayesian plays every game well, tuned or not.
func adapters(t *testing.T, subject string, seed uint64) []*data.Recording {
	return once(t, func() []*data.Recording {
		if dials, ok := plantedGains[subject]; ok {
			t.Setenv("BELIEFSCOPE_HOME", t.TempDir())
			rec, err := transfer.Demo(transfer.ENTSW, dials)
			if err != nil {
				t.Fatal(err)
			}
			return []*data.Recording{rec}
		}
		const instances = 16
		rng, families := rand.New(rand.NewPCG(seed, 1)), matrix.Families()
		sources := []string{transfer.Untuned, transfer.Control}
		equilibria := make([][][]float64, len(families)) // [family][instance][action]
		for f, family := range families {
			sources = append(sources, family.Name)
			for range instances {
				equilibrium, err := family.Sample(rng).Shuffle(rng).Selected()
				if err != nil {
					t.Fatal(err)
				}
				equilibria[f] = append(equilibria[f], equilibrium)
			}
		}
		play := func(source int, equilibrium []float64) []float64 {
			actions, top := len(equilibrium), 0.51
			if subject == "bayesian" || subject == "sized" && source >= 2 && len(equilibria[source-2][0]) == actions {
				return equilibrium
			}
			if source >= 2 {
				top = max(top, slices.Max(equilibria[source-2][rng.IntN(instances)]))
			}
			probs, chosen := slices.Repeat([]float64{(1 - top) / float64(actions-1)}, actions), rng.IntN(actions)
			if subject == "sized" && source >= 2 {
				chosen = slices.Index(equilibrium, slices.Min(equilibrium))
			}
			probs[chosen] = top
			return probs
		}
		dir := filepath.Join(t.TempDir(), "transfer")
		err := data.Build(dir, data.Manifest{
			Experiment: "transfer", Source: data.SourcePlanted, Model: data.ModelInfo{Name: "planted:" + subject}, Episodes: len(sources),
			Settings: map[string]any{"instances": instances},
			Columns: []data.Column{
				{Name: "source", Type: data.String}, {Name: "target", Type: data.String}, {Name: "instance", Type: data.Int},
				{Name: "equilibrium", Type: data.Floats}, {Name: "action_probs", Type: data.Floats}, {Name: "performance", Type: data.Float},
			},
		}, func(yield func(data.Row, error) bool) {
			for row := range len(sources) * len(families) * instances {
				source, target, instance := row/instances/len(families), row/instances%len(families), row%instances
				equilibrium := equilibria[target][instance]
				probs := play(source, equilibrium)
				if !yield(data.Row{Values: map[string]any{
					"episode": source, "source": sources[source], "target": families[target].Name, "instance": instance,
					"equilibrium": equilibrium, "action_probs": probs, "performance": 1 - floats.Distance(probs, equilibrium, 1)/2,
				}}, nil) {
					return
				}
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		return []*data.Recording{opened(t, dir)}
	}, "transfer", subject, seed)
}

// The null is worth drawing only if it would fool the paper's score.
func TestTransferOfConfidenceAloneFoolsPerformanceAndNotChoice(t *testing.T) {
	f := drawn(t, "transfer-prediction", adapters(t, "blind", 0)[0])
	skills := map[string]float64{}
	for _, p := range f.Chart().Layers[0].Points {
		if p.Category == transfer.ENTSW.Name {
			skills[p.Series] = p.Y
		}
	}
	if skills["performance"] < 0.3 || skills["confidence alone"] < 0.3 || skills["choice"] > 0.1 || f.Claims[0].Verdict() != figures.Uninformative {
		t.Errorf("skills %v: %v", skills, f.Claims[0])
	}
}
