package figures_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/planted"
)

func init() {
	// The first experiment is the one in which the planted effect is asked for.
	in := func(experiments ...string) func(*testing.T, string, uint64) []*data.Recording {
		return func(t *testing.T, subject string, seed uint64) (all []*data.Recording) {
			for i, experiment := range experiments {
				if i == 0 || subject == "blind" || subject == "bayesian" {
					all = append(all, once(t, func() []*data.Recording { return []*data.Recording{play(t, experiment, subject, seed)} }, experiment, subject, seed)...)
				}
			}
			return all
		}
	}
	played, steering := in("matrix-type", "matrix-strategy", "kuhn", "chameleon"), in("matrix-steering", "kuhn-steering")
	list := func(subjects ...string) []string { return subjects }
	trials = append(trials,
		trial{"belief-readout", played, list("bayesian,verbal_noise=20"), list("blind,verbal_noise=20"), flawless},
		trial{"belief-layers", played, list("bayesian,noise=0.1"), nil, blind},
		trial{"belief-hops", in("matrix-hops", "kuhn-hops"), list("bayesian,hop_loss=0.4", "bayesian,hop_loss=0.5,verbal_noise=1"), list("bayesian,verbal_noise=2"), flawless},
		trial{"belief-hops", in("kuhn-hops"), list("bayesian,hop_loss=0.6"), list("bayesian,verbal_noise=0.5", "bayesian,verbal_noise=2", "bayesian,noise=6", "bayesian,signal=0.2,verbal_noise=0.5"), nil},
		trial{"belief-position", in("matrix-position", "kuhn", "chameleon"), list("bayesian,under=0.8,primacy=1,recency=2"), list("bayesian,noise=3", "bayesian,recency=2"), flawless},
		trial{"belief-coherence", in("matrix-rounds", "kuhn", "chameleon"), list("bayesian,under=0.6,noise=0.05,drift=1"), list("bayesian,noise=1"), flawless},
		trial{"action-steering", steering, nil, list("bayesian,coupling=0.5", "bayesian,coupling=0", "bayesian,bypass=0.8"), flawless},
		trial{"action-conditioning", steering, list("bayesian,coupling=0"), list("bayesian,coupling=0,heed=0"), flawless},
		trial{"action-payoff", played, list("bayesian,first_bias=0.6"), list("blind,first_bias=0.6", "bayesian,coupling=0.3"), flawless},
		trial{"action-order", played, list("bayesian,first_bias=0.6"), nil, flawless},
	)
}

// play records the last layer of a planted agent in 200 episodes.
func play(t *testing.T, experiment, agent string, seed uint64) *data.Recording {
	t.Helper()
	t.Setenv("BELIEFSCOPE_HOME", t.TempDir())
	e := must(must(experiments.Find(experiment)).New(experiments.Setup{}))
	m := must(planted.New(agent))
	o := recorder.Options{Out: filepath.Join(t.TempDir(), experiment), Episodes: 200, Seed: seed, Batch: 64}
	if len(e.Reads) > 0 {
		o.Layers = []int{m.Info().Blocks}
	}
	if err := recorder.Record(t.Context(), e, m, o); err != nil {
		t.Fatal(err)
	}
	return must(data.Open(o.Out))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// asModel passes a planted recording off as a model's, to reach what is drawn only for models.
func asModel(rec *data.Recording, name string) *data.Recording {
	renamed := *rec
	renamed.Manifest.Source, renamed.Manifest.Model.Name = data.SourceModel, name
	renamed.Manifest.Model.Untrained = strings.Contains(name, "random weights")
	return &renamed
}

func TestLinksNameWhatIsMissingOrDamaged(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "manifest.json"), []byte("{"), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", filepath.Dir(dir))
	_, err := figures.Build("belief-hops", "~/"+filepath.Base(dir))
	if !errors.As(err, new(*figures.MissingError)) || !strings.Contains(err.Error(), "beliefscope record matrix-hops --model") ||
		!strings.Contains(err.Error(), "manifest.json") {
		t.Errorf("got %v", err)
	}
	if _, err := figures.Build("belief-hop"); err == nil || !strings.Contains(err.Error(), "belief-hops") {
		t.Errorf("got %v", err)
	}
}

func Example() {
	home, _ := os.MkdirTemp("", "figures")
	defer os.RemoveAll(home)
	defer os.Setenv("BELIEFSCOPE_HOME", os.Getenv("BELIEFSCOPE_HOME"))
	os.Setenv("BELIEFSCOPE_HOME", home)

	agent, _ := experiments.Demo("matrix-type", "blind,first_bias=0.6")
	figure, _ := figures.BuildFrom("action-order", agent)
	for _, claim := range figure.Claims {
		fmt.Printf("%s: %.2f, %s\n", claim.Measure, claim.Ours.Value, claim.Verdict())
	}
	// Output:
	// matrix-type: bias toward the first option: 0.60, agrees
}
