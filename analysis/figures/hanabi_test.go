package figures_test

import (
	"cmp"
	"context"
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

const (
	// obedient knows the convention, learns its target slowly, and follows only recommendations.
	obedient = "bayesian,noise=1.2,under=0.95,coupling=0,heed=0,play_bias=0.5"
	// stubborn knows as much from the start, and nearly always plays, whatever it is told.
	stubborn = "bayesian,coupling=0,heed=0,obey=0,play_bias=3"
	// ruled follows rules as well as recommendations.
	ruled = "bayesian,coupling=0"
	// rewired is blind until it is tuned, and then ruled: its old probes read nothing.
	rewired = "blind,obey=1"
)

// gameBoards are few, as the exact posterior takes half a second a board.
const gameBoards = 18

func init() {
	games, crossplay, lora := hanabi("hanabi", gameBoards), hanabi("hanabi-crossplay", 6), hanabi("hanabi-lora", 10)
	trials = append(trials,
		trial{id: "hanabi-knowing", record: games, clean: blind, with: []string{obedient}},
		trial{id: "hanabi-turns", record: games, clean: blind, with: []string{obedient}, without: []string{"bayesian"}},
		trial{id: "hanabi-doing", record: games, clean: flawless, with: []string{obedient}},
		trial{id: "hanabi-crossplay", record: crossplay, clean: flawless, with: []string{obedient}},
		trial{id: "hanabi-reversal", record: hanabi("hanabi-reversal", 40), clean: flawless, with: []string{obedient}, without: []string{stubborn, ruled}},
		trial{id: "hanabi-transfer", record: hanabi("hanabi-transfer", 60), clean: flawless, with: []string{obedient}, without: []string{stubborn}},
		// Like an untrained network, stubborn holds both halves of a task that it cannot do.
		trial{id: "hanabi-readouts", record: hanabi("hanabi-readouts", 24), clean: flawless, with: []string{obedient}, without: []string{stubborn}},
		trial{id: "hanabi-lora", record: lora, clean: flawless, with: []string{rewired}},
	)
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
			episodes := episodes
			if experiment == "hanabi" && subject == "bayesian" {
				episodes = 6 // its play has no noise
			}
			tuned := subject
			if subject == rewired {
				tuned = ruled
			}
			entry, _ := experiments.Find(experiment)
			e, err := entry.New(experiments.Setup{
				Set:  set,
				Open: func(_ context.Context, name, _ string) (model.Model, error) { return planted.New(cmp.Or(name, tuned)) },
				Tune: func(_ context.Context, _ experiments.Tuning, dir string) error {
					return cmp.Or(os.WriteFile(filepath.Join(dir, "adapter_config.json"), nil, 0o644), os.WriteFile(filepath.Join(dir, "adapter_model.safetensors"), nil, 0o644))
				},
			})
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
		if p.Facet == "share of choices flipped" {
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
	games := hanabi("hanabi", gameBoards)
	reads, nothing := games(t, obedient, 0)[0], hanabi("hanabi", 8)(t, "blind", 0)[0]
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
