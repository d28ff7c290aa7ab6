package figures_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

// receivers are the made-up subjects, by name.
var receivers = map[string]receiver{
	// paper has the paper's pattern, and somewhat more strongly.
	"paper":   {knows: 1.8, learnsTarget: 2, heeds: 0.2, obeys: 2, plays: 0.8, carries: 0.5},
	"retuned": {knows: 1.6, knowsTarget: 1, heeds: 3, obeys: 3, rewired: true},

	"blind":    {},
	"perfect":  {knows: 9, knowsTarget: 9, acts: 1, heeds: 9, obeys: 9, carries: 1, holds: 1},
	"stubborn": {knows: 2, plays: 3},

	"counts hints":                           {counts: 4, acts: 0.5},
	"knows the target from the start":        {knowsTarget: 0.6},
	"takes its partner to be like itself":    {likeMe: 4},
	"shifts its default under any note":      {knows: 2, rulePlays: 1, advicePlays: 2},
	"counts, and shifts under a rule":        {counts: 1, acts: 0.5, rulePlays: -2, rewired: true},
	"follows both, and shifts under a rule":  {heeds: 1.5, obeys: 1.5, rulePlays: -1.5},
	"follows both, and plays under a rule":   {heeds: 1, obeys: 1, rulePlays: 4},
	"follows both, upset by recommendations": {heeds: 0.4, obeys: 0.4, upset: 3},
	"follows rules":                          {knows: 1.6, knowsTarget: 1, heeds: 4, obeys: 4},
	"holds the decision":                     {knows: 1.8, obeys: 2, holds: 1},
	"a patch only favours play":              {knows: 1, obeys: 2, plays: -1, patchPlays: 2},
	"a patch only makes it surer":            {knows: 1, heeds: 0.5, obeys: 3, plays: 1.5, amplifies: 3},
}

// boards are as few as a recording of a large model may have.
const boards = 48

func init() {
	add := func(id, experiment, with string, clean []string, without ...string) {
		trials = append(trials, trial{id: id, with: []string{with}, without: without, clean: clean, record: func(t *testing.T, subject string, seed uint64) []*data.Recording {
			r, ok := receivers[subject]
			if !ok {
				t.Fatalf("there is no receiver %q", subject)
			}
			return once(t, func() []*data.Recording { return []*data.Recording{r.record(t, experiment, boards, seed)} }, experiment, subject, seed)
		}})
	}
	clean := []string{"blind", "perfect"}
	shifters := []string{"shifts its default under any note", "counts, and shifts under a rule", "follows both, and shifts under a rule", "follows rules"}
	add("hanabi-knowing", "hanabi", "paper", blind, "counts hints")
	add("hanabi-turns", "hanabi", "paper", blind, "knows the target from the start", "takes its partner to be like itself")
	add("hanabi-doing", "hanabi", "paper", clean, append(shifters, "counts hints")...)
	add("hanabi-crossplay", "hanabi-crossplay", "paper", clean, shifters...)
	add("hanabi-reversal", "hanabi-reversal", "paper", clean, append(shifters, "follows both, and plays under a rule", "follows both, upset by recommendations")...)
	add("hanabi-transfer", "hanabi-transfer", "paper", clean, "stubborn", "a patch only favours play", "a patch only makes it surer")
	// Like an untrained network, the stubborn receiver holds both halves of a task that it cannot do.
	add("hanabi-readouts", "hanabi-readouts", "paper", clean, "stubborn", "counts hints", "follows rules", "holds the decision")
	add("hanabi-lora", "hanabi-lora", "retuned", clean, "counts, and shifts under a rule", "follows rules")
}

// The planted agents that go through the recorder.
const (
	// obedient knows the convention, learns its target slowly, and follows only recommendations.
	obedient = "bayesian,noise=1.2,under=0.95,coupling=0,heed=0,play_bias=0.5"
	// rewired is blind until it is tuned, and then follows rules: its old probes read nothing.
	rewired = "blind,obey=1"
)

func TestHanabiFindingsComeThroughTheRecorder(t *testing.T) {
	for _, c := range []struct {
		id, experiment, agent string
		boards                int
	}{
		{"hanabi-knowing", "hanabi", obedient, 18}, {"hanabi-doing", "hanabi", obedient, 18},
		{"hanabi-crossplay", "hanabi-crossplay", obedient, 6}, {"hanabi-reversal", "hanabi-reversal", obedient, 40}, {"hanabi-transfer", "hanabi-transfer", obedient, 60},
		{"hanabi-readouts", "hanabi-readouts", obedient, 24}, {"hanabi-lora", "hanabi-lora", rewired, 10},
	} {
		if f := drawn(t, c.id, hanabi(c.experiment, c.boards)(t, c.agent, 0)[0]); f.Claims[0].Verdict() != figures.Agrees {
			t.Errorf("%s: %v", c.id, f.Claims[0])
		}
	}
}

func TestHanabiCountsMissingAnswersAndDoubtsLowMass(t *testing.T) {
	r := receivers["paper"]
	for silent, doubted := range map[float64]bool{0.08: false, 0.4: true} {
		r.silent = silent
		rec := r.record(t, "hanabi-reversal", 100, 0)
		margins, reversed, missing, used := must(rec.Floats("margin")), must(rec.Floats("margin_reversed")), 0, map[int]bool{}
		for row, board := range rec.Episodes() {
			missing += len(slices.DeleteFunc([]float64{margins[row], reversed[row]}, func(m float64) bool { return !math.IsNaN(m) }))
			if !math.IsNaN(margins[row] + reversed[row]) {
				used[board] = true
			}
		}
		f := drawn(t, "hanabi-reversal", rec)
		if c := f.Claims[0]; c.Missing != missing || c.Ours.Episodes != len(used) || (c.Verdict() == figures.Uninformative) != doubted || !strings.Contains(f.Chart().Subtitle, fmt.Sprint(missing)) {
			t.Errorf("with %d answers missing and %d boards left: %v", missing, len(used), c)
		}
	}
	for _, experiment := range []string{"hanabi", "hanabi-crossplay", "hanabi-reversal", "hanabi-transfer", "hanabi-readouts"} {
		rec := receivers["paper"].record(t, experiment, 12, 0)
		rec = asModel(must(rec.With(data.Column{Name: "intent_mass", Type: data.Float, Description: "low"}, slices.Repeat([]float64{0.1}, rec.Len()))), "m")
		if c := drawn(t, cmp.Or(map[string]string{"hanabi": "hanabi-doing"}[experiment], experiment), rec).Claims[0]; !strings.Contains(c.Doubt, "falls on the options") {
			t.Error(c)
		}
	}
}

// hanabi records a subject. Its partner in cross-play is its twin, and tuning
// changes none but rewired.
func hanabi(experiment string, episodes int) func(*testing.T, string, uint64) []*data.Recording {
	return func(t *testing.T, subject string, seed uint64) []*data.Recording {
		t.Setenv("BELIEFSCOPE_CACHE_MB", "0")
		return once(t, func() []*data.Recording {
			set := map[string]string{"train": "16", "layer_step": "8"}
			switch experiment {
			case "hanabi-reversal":
				set = nil
			case "hanabi-crossplay":
				set["partners"] = `["` + subject + `,layer=3"]`
			case "hanabi-lora":
				set["examples"] = "1"
			case "hanabi-transfer":
				set["select"], set["layer_step"] = "16", "1"
			}
			tuned := subject
			if subject == rewired {
				tuned = "bayesian,coupling=0"
			}
			entry, _ := experiments.Find(experiment)
			setup := experiments.Setup{
				Set:  set,
				Open: func(_ context.Context, name, _ string) (model.Model, error) { return planted.New(cmp.Or(name, tuned)) },
			}
			setup.Tune = leaveAdapter
			e, err := entry.New(setup)
			agent, errAgent := planted.New(subject)
			if err := cmp.Or(err, errAgent); err != nil {
				t.Fatal(err)
			}
			dir := filepath.Join(t.TempDir(), experiment)
			if err := recorder.Record(t.Context(), e, agent, recorder.Options{Out: dir, Episodes: episodes, Seed: seed, Batch: 64}); err != nil {
				t.Fatal(err)
			}
			return []*data.Recording{opened(t, dir)}
		}, experiment, subject, seed)
	}
}

func opened(t *testing.T, dir string) *data.Recording {
	t.Helper()
	rec, err := data.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return rec
}

func drawn(t *testing.T, id string, rec *data.Recording) figures.Figure {
	t.Helper()
	f, err := figures.BuildFrom(id, rec)
	if err != nil {
		t.Fatal(err)
	}
	checkPictures(t, f, false)
	return f
}

func TestHanabiOfAnotherProtocolDrawsWithoutThePapersNumbers(t *testing.T) {
	for id, dir := range map[string]string{
		"hanabi-transfer": "testdata/other-protocol/hanabi-transfer",
		"hanabi-readouts": "testdata/other-protocol/hanabi-readouts",
		"hanabi-lora":     "../../data/recordings/hanabi-lora",
	} {
		f := drawn(t, id, opened(t, dir))
		published := slices.ContainsFunc(f.Chart().Layers, func(l chart.Layer) bool { return l.Mark == chart.Published })
		if published || len(f.Comparisons) > 0 || len(f.Chart().Layers[0].Points) < 4 || f.Claims[0].Verdict() != figures.Uninformative {
			t.Errorf("%s: %s", id, f.Verdict())
		}
		for _, text := range []string{f.Chart().Caption, strings.Join(f.Warnings(), " ")} {
			if !strings.Contains(text, "not comparable with the paper's numbers") {
				t.Errorf("%s does not say that it is of another protocol: %q", id, text)
			}
		}
		if f = drawn(t, id, hanabi(id, 12)(t, obedient, 0)[0]); len(f.Comparisons) < 4 {
			t.Errorf("%s of the paper's protocol: %s", id, f.Verdict())
		}
	}
}

func TestHanabiReversalJudgesTheGapBetweenItsIntentBars(t *testing.T) {
	f := drawn(t, "hanabi-reversal", hanabi("hanabi-reversal", 40)(t, "bayesian,coupling=0,heed=0.05,obey=0.1", 0)[0])
	bars := map[string]float64{}
	for _, p := range f.Chart().Layers[0].Points {
		if p.Facet == "net flips" {
			bars[p.Category] = p.Y
		}
	}
	if gap := bars["recommendation"] - bars["rule"]; bars["rule"] == 0 || math.Abs(f.Claims[0].Ours.Value-gap) > 1e-12 {
		t.Errorf("the bars are %v, and the claim is %v", bars, f.Claims[0])
	}
}

func TestHanabiReadoutsWithoutStatesAreUninformative(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "bare")
	if _, err := data.Pack(t.Context(), "../../data/recordings/hanabi-readouts", dir, data.PackOptions{NoStates: true}); err != nil {
		t.Fatal(err)
	}
	if f := drawn(t, "hanabi-readouts", opened(t, dir)); !strings.Contains(f.Claims[0].Doubt, "no states") || len(f.Charts()) != 1 {
		t.Error(f.Verdict())
	}
}

// stateless shows no hidden states, as a server does.
type stateless struct{ model.Model }

func (stateless) Info() model.Info {
	return model.Info{Name: "stateless", Backend: "test", Synthetic: true}
}

func TestHanabiWithoutProbesIsJudgedOnWhatItDoes(t *testing.T) {
	entry, _ := experiments.Find("hanabi")
	e, err := entry.New(experiments.Setup{})
	agent, _ := planted.New(obedient)
	dir := filepath.Join(t.TempDir(), "hanabi")
	if err := cmp.Or(err, recorder.Record(t.Context(), e, stateless{agent}, recorder.Options{Out: dir, Episodes: 6})); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]figures.Verdict{
		"hanabi-knowing": figures.Uninformative, "hanabi-turns": figures.Uninformative, "hanabi-doing": figures.Agrees,
	} {
		if f := drawn(t, id, opened(t, dir)); f.Claims[0].Verdict() != want {
			t.Errorf("%s: %s", id, f.Verdict())
		}
	}
}

func TestHanabiProbesOfAModelNeedAnUntrainedNetworkToBeat(t *testing.T) {
	reads, nothing := receivers["paper"].record(t, "hanabi", boards, 0), receiver{}.record(t, "hanabi", boards, 0)
	for _, id := range []string{"hanabi-knowing", "hanabi-turns"} {
		for want, controls := range map[string][]*data.Recording{
			"--random-weights":     nil,
			"an untrained network": {asModel(reads, "m (random weights)")},
			"the whole interval":   {asModel(nothing, "m (random weights)")},
		} {
			f := must(figures.BuildFrom(id, append(controls, asModel(reads, "m"))...))
			if c := f.Claims[0]; c.Model != "m" || !strings.Contains(c.Reason(), want) || controls != nil && strings.Contains(c.Reason(), "record one") {
				t.Errorf("%s, want %q: %v", id, want, c)
			}
		}
	}
}

// leaveAdapter stands in for tuning, whose request is of a type that only the recorder can name.
func leaveAdapter[Tuning any](_ context.Context, _ Tuning, dir string) ([]model.Answer, error) {
	return nil, cmp.Or(os.WriteFile(filepath.Join(dir, "adapter_config.json"), nil, 0o644), os.WriteFile(filepath.Join(dir, "adapter_model.safetensors"), nil, 0o644))
}
