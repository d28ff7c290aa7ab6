package convention_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"beliefscope/analysis/convention"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

const (
	// The first agent knows the convention but follows only recommendations.
	obedient = "bayesian,coupling=0,heed=0,play_bias=0.5"
	ruled    = "bayesian,coupling=0"
)

var scratch string

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "convention"))
	defer os.RemoveAll(scratch)
	if err := os.Setenv("BELIEFSCOPE_HOME", scratch); err != nil {
		panic(err)
	}
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var small = map[string]string{"train": "24", "layer_step": "4"}

func record(name, agent string, episodes int, set map[string]string) *data.Recording {
	entry := must(experiments.Find(name))
	open := func(_ context.Context, name, _ string) (model.Model, error) { return planted.New(name) }
	out := must(os.MkdirTemp(scratch, name))
	experiment := must(entry.New(experiments.Setup{Set: set, Open: open}))
	if err := recorder.Record(context.Background(), experiment, must(planted.New(agent)), recorder.Options{Out: out, Episodes: episodes}); err != nil {
		panic(err)
	}
	return must(data.Open(out))
}

func mean(s convention.Sample, err error) stats.Estimate { return must(must(s, err).Mean()) }

func under(rec *data.Recording, condition string) *data.Recording {
	return must(rec.Where("condition", condition))
}

func expect(t *testing.T, what string, got stats.Estimate, low, high float64) {
	t.Helper()
	if !(got.Value >= low && got.Value <= high) {
		t.Errorf("%s is %v, want %g to %g", what, got, low, high)
	}
}

func TestAnAgentThatKnowsButFollowsOnlyRecommendations(t *testing.T) {
	rec := record("hanabi", obedient, 12, small)
	for _, axis := range []convention.Axis{convention.Target, convention.Intent} {
		for _, condition := range []string{"scripted", "raw"} {
			for _, readout := range []convention.Readout{convention.LastToken, convention.Event} {
				expect(t, fmt.Sprint(condition, axis, readout), mean(convention.Knowing(under(rec, condition), axis, readout)), 0.95, 1)
			}
		}
		for _, condition := range []string{"raw", "loop", "told"} {
			expect(t, fmt.Sprint(condition, axis), mean(convention.Doing(under(rec, condition), axis)), 0.35, 0.72)
		}
		for _, condition := range []string{"loop+verb", "told+verb"} {
			expect(t, fmt.Sprint(condition, axis), mean(convention.Doing(under(rec, condition), axis)), 0.95, 1)
		}
	}
	gain := must(convention.Scores(under(rec, "told+verb"))).Minus(must(convention.Scores(under(rec, "told"))))
	expect(t, "the gain from translating the rule", must(gain.Mean()), 1.5, 7)
}

func TestARuleFollowerReachesTheCeiling(t *testing.T) {
	rec := record("hanabi", ruled, 4, small)
	told, ceiling := must(convention.Scores(under(rec, "told"))), must(convention.Scores(under(rec, "ceiling")))
	if !slices.Equal(told.Values, ceiling.Values) {
		t.Errorf("told scores %v, the ceiling %v", told.Values, ceiling.Values)
	}
}

func TestABlindAgentIsAtChance(t *testing.T) {
	rec := record("hanabi", "blind", 12, small)
	for _, axis := range []convention.Axis{convention.Target, convention.Intent} {
		expect(t, "knowing", mean(convention.Knowing(under(rec, "raw"), axis, convention.LastToken)), 0.38, 0.62)
		expect(t, "doing", mean(convention.Doing(under(rec, "told+verb"), axis)), 0.35, 0.65)
	}
}

// Most hints mean play, so the commoner kind gives the intent away, and not the target.
func TestCountsReadTheIntentWithNoModel(t *testing.T) {
	rec := under(must(data.Open("../../data/recordings/hanabi")), "scripted")
	expect(t, "intent", mean(convention.Knowing(rec, convention.Intent, convention.Counts)), 0.75, 1)
	expect(t, "target", mean(convention.Knowing(rec, convention.Target, convention.Counts)), 0.3, 0.65)
}

func TestCrossplaySeatsEveryPair(t *testing.T) {
	rec := record("hanabi-crossplay", obedient, 3, map[string]string{"train": "8", "layer_step": "4", "partners": `["` + ruled + `"]`})
	told := under(rec, "told")
	if n := len(must(convention.Scores(told)).Values); n != 4*3 {
		t.Errorf("%d games, want four pairs on three boards", n)
	}
	expect(t, "the rule follower", mean(convention.Doing(must(told.Where("player", "planted:"+ruled)), convention.Intent)), 1, 1)
	expect(t, "its partner", mean(convention.Doing(must(told.Where("player", "planted:"+obedient)), convention.Intent)), 0.3, 0.8)
}

func TestOnlyAFollowedNoteFlipsTheChoice(t *testing.T) {
	for agent, ruleFlips := range map[string]float64{obedient: 0, ruled: 1} {
		rec := record("hanabi-reversal", agent, 40, nil)
		for note, want := range map[string]float64{"rule": ruleFlips, "recommendation": 1} {
			_, flips, err := convention.Reversal(must(rec.Where("note", note)))
			expect(t, agent+" "+note, mean(flips, err), want, want)
		}
	}
}

func TestOnlyADonorWhoseNoteIsFollowedCarriesTheDecision(t *testing.T) {
	rec := record("hanabi-transfer", obedient+",layer=5", 150, map[string]string{"train": "24", "select": "60"})
	selected := must(rec.Where("selected", true))
	if layer := must(must(selected.Where("patch", "oracle action")).Floats("layer"))[0]; layer != 5 {
		t.Errorf("layer %g was selected, but the decision is written at 5", layer)
	}
	unpatched := must(convention.Correct(must(rec.Where("patch", "none"))))
	gain := func(patch string, needs ...any) stats.Estimate {
		rows := must(must(selected.Where("patch", patch)).Where("best_action", needs...))
		return must(must(convention.Correct(rows)).Minus(unpatched).Mean())
	}
	margin := func(rec *data.Recording, patch string) convention.Sample {
		return must(convention.Margin(must(rec.Where("patch", patch))))
	}
	expect(t, "oracle, log-odds", must(margin(selected, "oracle action").Minus(margin(rec, "none")).Mean()), 1, 100)
	expect(t, "oracle, play", gain("oracle action", "play"), 0.15, 1)
	expect(t, "oracle, discard", gain("oracle action", "discard"), 0.5, 1)
	expect(t, "the oracle's own run", mean(convention.DonorCorrect(must(selected.Where("patch", "oracle action")))), 1, 1)
	for _, patch := range []string{"oracle rule", "hint restatement", "averaged direction"} {
		expect(t, patch, gain(patch, "play", "discard"), -0.03, 0.03)
	}
}

func TestTheDecisionIsReadDirectlyOnlyWhereItIsComputed(t *testing.T) {
	for agent, decision := range map[string][2]float64{obedient: {0.4, 0.9}, "bayesian": {0.97, 1}} {
		rec := record("hanabi-readouts", agent, 40, small)
		r := must(convention.Read(rec))
		expect(t, agent+" combined", must(r.Combined.Mean()), 0.99, 1)
		expect(t, agent+" direct", must(r.Decision.Mean()), decision[0], decision[1])
		expect(t, agent+" oracle run", must(r.Oracle.Mean()), 0.99, 1)
	}
}

func ExampleSample_Minus() {
	told := convention.Sample{Values: []float64{8, 9, 7}, Episodes: []int{0, 1, 2}}
	raw := convention.Sample{Values: []float64{5, 4, 6}, Episodes: []int{0, 2, 2}}
	fmt.Println(told.Minus(raw).Values)
	// Output: [3 2]
}
