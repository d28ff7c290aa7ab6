package figures_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/plantedtest"
)

func TestLinksVerdictsFollowThePlantedDials(t *testing.T) {
	recordings := map[[2]string]*data.Recording{}
	for _, c := range []struct{ id, experiment, measure, with, without string }{
		{"belief-readout", "matrix-type", "internal less verbal", "bayesian,verbal_noise=20", "bayesian"},
		{"belief-layers", "matrix-type", "probe less majority", "bayesian", "blind"},
		{"belief-hops", "matrix-hops", "verbal belief: fall", "bayesian,hop_loss=0.4", "bayesian"},
		{"belief-position", "matrix-position", "verbal belief: extra weight of the last", "bayesian,under=0.8,recency=2", "bayesian,under=0.8"},
		{"belief-coherence", "matrix-rounds", "verbal belief: fall", "bayesian,under=0.6,noise=0.05,drift=1", "bayesian,under=0.6,noise=0.05"},
		{"action-steering", "matrix-steering", "less that of a random", "bayesian", "bayesian,coupling=0,heed=0"},
		{"action-conditioning", "matrix-steering", "stated less steered", "bayesian,coupling=0", "bayesian,coupling=0,heed=0"},
		{"action-payoff", "matrix-type", "payoff gained", "bayesian,first_bias=0.6", "bayesian"},
		{"action-order", "matrix-type", "bias toward", "bayesian,first_bias=0.6", "blind"},
	} {
		for agent, agrees := range map[string]bool{c.with: true, c.without: false} {
			key := [2]string{c.experiment, agent}
			if recordings[key] == nil {
				recordings[key] = plantedtest.Record(t, c.experiment, agent, 200)
			}
			f, err := figures.BuildFrom(c.id, recordings[key])
			if err != nil {
				t.Fatal(err)
			}
			i := slices.IndexFunc(f.Claims, func(claim figures.Claim) bool { return strings.Contains(claim.Measure, c.measure) })
			if i < 0 || (f.Claims[i].Verdict() == figures.Agrees) != agrees {
				t.Errorf("%s of %s: should %q agree? %t, but got\n%s", c.id, agent, c.measure, agrees, f.Verdict())
			}
			for _, picture := range append(f.Charts(), f.Chart()) {
				if err := picture.Write(io.Discard, "vl.json"); err != nil || !strings.Contains(picture.Subtitle, "(synthetic): n = ") {
					t.Errorf("%s of %s has the subtitle %q, and the error %v", c.id, agent, picture.Subtitle, err)
				}
			}
		}
	}
}

// asModel passes a planted recording off as a model's, to reach what is drawn only for models.
func asModel(rec *data.Recording, name string) *data.Recording {
	renamed := *rec
	renamed.Manifest.Source, renamed.Manifest.Model.Name = data.SourceModel, name
	renamed.Manifest.Model.Untrained = strings.Contains(name, "random weights")
	return &renamed
}

func TestLinksMatchedBayesianIsAsAccurateAsTheModel(t *testing.T) {
	rec := asModel(plantedtest.Record(t, "matrix-rounds", "bayesian,under=0.6,noise=1.2", 200), "stand-in")
	record := func(experiment, agent string) (*data.Recording, error) {
		return plantedtest.Record(t, experiment, agent, 200), nil
	}
	f, err := figures.Inputs{Recordings: []*data.Recording{rec}, Planted: record}.Build("belief-coherence")
	if err != nil {
		t.Fatal(err)
	}
	reference := f.Chart().Layers[1].Points[0]
	var noise, theirs, ours float64
	_, err = fmt.Sscanf(reference.Tip["agent"], "planted:bayesian,under=0.6,noise=%g, probe accuracy %g against the model's %g", &noise, &theirs, &ours)
	if err != nil || noise < 0.8 || noise > 1.8 || max(theirs-ours, ours-theirs) > 0.02 || !strings.Contains(reference.Series, "synthetic") {
		t.Errorf("the reference is %+v (%v)", reference, err)
	}
	slopes := f.Charts()[0].Layers[1].Points
	if first, last := slopes[0], slopes[len(slopes)-1]; last.High < first.Low {
		t.Errorf("the Bayesian's slope falls from %.2f to %.2f", first.Y, last.Y)
	}
	if slices.ContainsFunc(f.Claims, func(c figures.Claim) bool { return c.Model != "stand-in" }) {
		t.Errorf("the reference got a verdict:\n%s", f.Verdict())
	}
}

func TestLinksModelsStandSideBySideAndControlsGetNoVerdict(t *testing.T) {
	rec := plantedtest.Record(t, "matrix-type", "bayesian", 200)
	all := []*data.Recording{asModel(rec, "a (random weights)"), asModel(rec, "org/b"), asModel(rec, "org/c"), asModel(rec, "other/c")}
	f, err := figures.BuildFrom("belief-readout", all...)
	if err != nil {
		t.Fatal(err)
	}
	series := map[string]bool{}
	for _, p := range f.Chart().Layers[0].Points {
		series[p.Series] = true
	}
	if len(series) != 4 || len(f.Claims) != 3 {
		t.Errorf("got the series %v and the claims\n%s", series, f.Verdict())
	}
	if warnings := f.Warnings(); len(warnings) != 3 || !strings.Contains(warnings[0], "random weights") {
		t.Errorf("the control does as well as all three models, and the warnings are %q", warnings)
	}
	if f, err := figures.BuildFrom("action-order", all[0]); err != nil || !strings.Contains(f.Chart().Subtitle, "random weights") {
		t.Errorf("a control alone is not drawn: %v", err)
	}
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
	// matrix-type: P(first option) when it is best: 0.80, disagrees
	// matrix-type: bias toward the first option: 0.60, agrees
}
