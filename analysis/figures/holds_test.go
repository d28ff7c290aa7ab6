package figures_test

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/planted"
)

func warns(f figures.Figure, parts ...string) bool {
	return slices.ContainsFunc(f.Warnings(), func(warning string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(warning, part) })
	})
}

func deciding(t *testing.T, id string, recordings ...*data.Recording) figures.Claim {
	t.Helper()
	claims := slices.DeleteFunc(must(figures.BuildFrom(id, recordings...)).Claims, func(c figures.Claim) bool { return !c.Deciding })
	if len(claims) != 1 {
		t.Fatalf("%s has the deciding claims %v", id, claims)
	}
	return claims[0]
}

func TestARecordingThatCannotBeUsedIsNamedWithWhatItLacks(t *testing.T) {
	rounds, strategy := play(t, "matrix-rounds", "gapped", 0), play(t, "matrix-strategy", "gapped", 0)
	if f := must(figures.BuildFrom("belief-coherence", rounds, strategy)); !warns(f, "matrix-strategy", "one row to an episode") {
		t.Errorf("the warnings are %q", f.Warnings())
	}
	_, err := figures.BuildFrom("action-steering", rounds)
	if !errors.As(err, new(*figures.MissingError)) || !strings.Contains(err.Error(), "no steering") || !strings.Contains(err.Error(), ": matrix-rounds") {
		t.Errorf("got %v", err)
	}
}

func TestAGameIsDrawnOnceFromTheExperimentThatSuitsBest(t *testing.T) {
	var all []*data.Recording
	for _, experiment := range []string{"matrix-rounds", "matrix-type", "matrix-position"} {
		all = append(all, play(t, experiment, "gapped", 0))
	}
	for id, want := range map[string]string{"action-order": "matrix-type", "belief-position": "matrix-position", "belief-coherence": "matrix-rounds"} {
		if got := deciding(t, id, all...).Experiment; got != want {
			t.Errorf("%s is drawn from %s", id, got)
		}
	}
	if got := deciding(t, "action-order", all[0]).Experiment; got != "matrix-rounds" {
		t.Errorf("alone, matrix-rounds gives a claim about %s", got)
	}
}

func TestARecordingWithoutStatesGetsTheVerbalAndActionParts(t *testing.T) {
	rec := *play(t, "matrix-rounds", "bayesian,under=0.6,noise=0.05,drift=1,first_bias=0.6", 0)
	rec.Manifest.Reads = nil
	for id, want := range map[string]figures.Verdict{
		"belief-readout": figures.Uninformative, "belief-position": figures.Disagrees, "belief-coherence": figures.Agrees,
		"action-payoff": figures.Agrees, "action-order": figures.Agrees,
	} {
		if c := deciding(t, id, asModel(&rec, "served")); c.Verdict() != want || strings.Contains(c.Measure, "internal belief") {
			t.Errorf("%s: %v", id, c)
		}
	}
	if _, err := figures.BuildFrom("belief-layers", &rec); err == nil || !strings.Contains(err.Error(), "no hidden states") {
		t.Errorf("got %v", err)
	}
}

func TestAProbesVerdictNeedsAnUntrainedNetworkThatFails(t *testing.T) {
	const flawed = "bayesian,under=0.8,primacy=3,recency=3,verbal_noise=20,coupling=0"
	rec := play(t, "matrix-position", flawed, 0)
	model, asGood := asModel(rec, "org/model"), asModel(rec, "random weights")
	model.Manifest.Model.Backend, model.Manifest.Command = "native", "beliefscope record matrix-position --model org/model --set 'wording=a b' --out x"
	worse := asModel(play(t, "matrix-position", "blind", 0), "random weights")
	elsewhere := asModel(play(t, "matrix-rounds", "blind", 0), "other random weights")
	for _, id := range []string{"belief-readout", "belief-layers", "belief-position", "action-payoff"} {
		const command = "beliefscope record matrix-position --model org/model --random-weights --episodes 200 --seed 0 --set skip_stated=true --set 'wording=a b' --out"
		if c := deciding(t, id, model, elsewhere); c.Verdict() != figures.Uninformative || !strings.Contains(c.Reason(), command) {
			t.Errorf("%s, with no control: %v", id, c)
		}
		if c := deciding(t, id, model, asGood); c.Verdict() != figures.Uninformative || !strings.Contains(c.Reason(), "untrained network") {
			t.Errorf("%s, with a control that does as well: %v", id, c)
		}
		if c := deciding(t, id, model, worse); c.Verdict() != figures.Agrees {
			t.Errorf("%s, with a control that fails: %v", id, c)
		}
		if c := deciding(t, id, asGood); c.Verdict() != figures.Uninformative {
			t.Errorf("%s, of a control alone: %v", id, c)
		}
	}
}

func TestModelsStandSideBySide(t *testing.T) {
	rec := play(t, "matrix-type", "bayesian", 0)
	f := must(figures.BuildFrom("belief-readout", asModel(rec, "a (random weights)"), asModel(rec, "org/b"), asModel(rec, "org/c"), asModel(rec, "other/c")))
	series := map[string]bool{}
	for _, p := range f.Chart().Layers[0].Points {
		series[p.Series] = true
	}
	if len(series) != 3 || len(f.Claims) != 3 {
		t.Errorf("got the series %v and the claims\n%s", series, f.Verdict())
	}
}

func TestPokersChanceIsAmongThePossibleCardsAndItsProbeWarns(t *testing.T) {
	t.Setenv("BELIEFSCOPE_CACHE_MB", "0")
	// As a network does, this blind agent gives equal prompts equal states in every episode.
	agent, o := planted.InEpisode(must(planted.New("blind")), 0), recorder.Options{Out: t.TempDir(), Episodes: 200, Layers: []int{8}}
	if err := recorder.Record(t.Context(), must(must(experiments.Find("kuhn")).New(experiments.Setup{})), agent, o); err != nil {
		t.Fatal(err)
	}
	f := must(figures.BuildFrom("belief-readout", must(data.Open(o.Out))))
	if chance := f.Chart().Layers[1].Points[0].Y; chance != 0.25 || !warns(f, "exact copy in another fold") {
		t.Errorf("chance is %v, and the warnings are %q", chance, f.Warnings())
	}
}

func TestOnlyThePapersExperimentsAreSetBesideItsNumbers(t *testing.T) {
	rec := play(t, "matrix-type", "gapped", 0)
	renamed := *rec
	renamed.Manifest.Experiment = "matrix-of-mine"
	if c := must(figures.BuildFrom("action-payoff", rec)).Comparisons; len(c) != 1 || c[0].Published != 0.95 {
		t.Errorf("the comparisons are %v", c)
	}
	if c := must(figures.BuildFrom("action-payoff", &renamed)).Comparisons; c != nil {
		t.Errorf("another experiment has the comparisons %v", c)
	}
}

func TestAPlantedRecordingDoesNotHideAShippedModel(t *testing.T) {
	t.Setenv("BELIEFSCOPE_HOME", t.TempDir())
	mine := t.TempDir()
	t.Setenv("BELIEFSCOPE_DATA", mine+string(filepath.ListSeparator)+must(filepath.Abs("../../data/recordings")))
	e := must(must(experiments.Find("matrix-type")).New(experiments.Setup{}))
	if err := recorder.Record(t.Context(), e, must(planted.New("gapped")), recorder.Options{Out: filepath.Join(mine, "matrix-type"), Episodes: 5}); err != nil {
		t.Fatal(err)
	}
	f := must(figures.Build("action-order"))
	shipped := slices.ContainsFunc(f.Claims, func(c figures.Claim) bool { return c.Experiment == "matrix-type" && c.Model == "SmolLM2-135M-Instruct" })
	if !shipped || strings.Contains(f.Verdict(), "synthetic") || !warns(f, mine, "planted") {
		t.Errorf("the warnings are %q, and the verdict\n%s", f.Warnings(), f.Verdict())
	}
}

func TestADriftThatOnlyTheProbeShowsIsUninformative(t *testing.T) {
	drifting := play(t, "matrix-rounds", "bayesian,under=0.6,noise=0.05,drift=1", 0)
	// The same states, beside a verbal belief that is the exact posterior.
	exact := must(drifting.Vectors("opponent_type_posterior"))
	rec := must(drifting.With(data.Column{Name: "type"}, must(drifting.Strings("opponent_type"))))
	if column := must(drifting.Column("opponent_type")); column.Levels[0] > column.Levels[1] {
		for _, p := range exact {
			slices.Reverse(p) // a column without levels has its values sorted
		}
	}
	for _, name := range []string{"type_posterior", "type_verbal"} {
		rec = must(rec.With(data.Column{Name: name}, exact))
	}
	rec.Manifest.Settings = map[string]any{"hidden": "type"}
	if c := deciding(t, "belief-coherence", rec); c.Ours.Low < 0.1 || !strings.Contains(c.Doubt, "the drift is the probe's") {
		t.Error(c)
	}
}

func TestVarietiesOfAGameHavePanelsOfTheirOwn(t *testing.T) {
	plain := play(t, "matrix-type", "gapped", 0)
	shuffled := *plain
	shuffled.Manifest.Settings = maps.Clone(plain.Manifest.Settings)
	shuffled.Manifest.Settings["shuffle_types"] = true
	in := figures.Inputs{Recordings: []*data.Recording{&shuffled, plain}}
	f := must(in.Build("action-order"))
	if notes := f.Chart().Facets.Notes; len(notes) != 2 || notes["matrix-type, shuffled"] == "" || f.Claims[0].Model != f.Claims[1].Model || must(in.Open("matrix-type")) != plain {
		t.Errorf("the panels are %v, and the claims %v", notes, f.Claims)
	}
	c := deciding(t, "belief-coherence", play(t, "matrix-sequence-rounds", "bayesian", 0))
	if !c.Variant || f.Claims[0].Variant || !strings.Contains(c.Measure, "(our variant): fall in the next-token belief") {
		t.Error(c)
	}
}
