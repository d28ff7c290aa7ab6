package experiments

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"beliefscope/data"
	"beliefscope/games/hanabi"
	"beliefscope/internal/need"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

// each runs play on n episodes.
func each(t *testing.T, n int, play func(recorder.Episode) error) {
	t.Helper()
	agent, _ := planted.New("blind")
	e := recorder.Experiment{Name: "test", Play: func(_ context.Context, episode recorder.Episode) ([]data.Row, error) {
		return nil, play(episode)
	}}
	if _, err := recorder.Estimate(t.Context(), e, agent, recorder.Options{Episodes: n, Batch: n}); err != nil {
		t.Fatal(err)
	}
}

func TestTheFourBoardSetsAreDisjoint(t *testing.T) {
	var mu sync.Mutex
	hands := map[string]string{}
	note := func(episode recorder.Episode, boards string) {
		s := deal(episode, boards)
		first, _ := s.Prompt(0, hanabi.Notes{}, "")
		second, _ := s.Prompt(1, hanabi.Notes{}, "")
		mu.Lock()
		defer mu.Unlock()
		if other, seen := hands[first.Board+second.Board]; seen {
			t.Errorf("a board of %q is also in %q", boards, other)
		}
		hands[first.Board+second.Board] = boards
	}
	agent, _ := planted.New("blind")
	e := recorder.Experiment{
		Name: "boards", Episodes: 240,
		Prepare: func(ctx context.Context, run *recorder.Run) (err error) {
			for _, boards := range []string{trainBoards, selectionBoards} {
				if _, err = run.Each(ctx, boards, 240, func(_ context.Context, episode recorder.Episode) ([]data.Row, error) {
					note(episode, boards)
					return nil, nil
				}); err != nil {
					break
				}
			}
			return err
		},
		Play: func(_ context.Context, episode recorder.Episode) ([]data.Row, error) {
			note(episode, testBoards)
			note(episode, mainBoards)
			return []data.Row{{Values: map[string]any{}}}, nil
		},
	}
	if err := recorder.Record(t.Context(), e, agent, recorder.Options{Out: filepath.Join(t.TempDir(), "out")}); err != nil || len(hands) != 4*240 {
		t.Errorf("%d boards, error %v", len(hands), err)
	}
}

func TestMatchedPromptsAlignTokenForTokenOutsideTheNotes(t *testing.T) {
	c, err := chat.Load(need.Model(t, "HuggingFaceTB/SmolLM2-135M-Instruct"))
	if err != nil {
		t.Fatal(err)
	}
	each(t, 30, func(episode recorder.Episode) error {
		d, ok, err := table{}.matched(episode, mainBoards)
		if !ok {
			return err
		}
		before := len(c.Encode(d.plain.Rules + d.plain.History))
		for _, axis := range axes {
			if axis == "target" && !d.hasChoice() {
				continue
			}
			raw, _ := d.query(hanabi.Notes{}, axis == "intent")
			plain := c.Encode(raw.Messages[0].Content)
			for _, note := range []string{"rule", "recommendation"} {
				pair, err := d.reversed(axis, note)
				if err != nil {
					return err
				}
				a, b := c.Encode(pair[0].Messages[0].Content), c.Encode(pair[1].Messages[0].Content)
				if len(a) != len(b) || slices.Equal(a, b) {
					t.Errorf("%s %s: %d and %d tokens, equal: %v", axis, note, len(a), len(b), slices.Equal(a, b))
				}
				for _, tokens := range [][]int{a, b} {
					if outside := slices.Concat(tokens[:before], tokens[before+len(tokens)-len(plain):]); !slices.Equal(outside, plain) {
						t.Errorf("%s %s differs from the plain prompt outside the notes", axis, note)
					}
				}
			}
		}
		return nil
	})
}

// The trainer and the tuned model are stand-ins; the worker's own tests train for real.
func TestTuningTeachesTheStatedRuleOnceAndResumesFromTheRecording(t *testing.T) {
	tunings := 0
	setup := Setup{
		Set: map[string]string{"train": "8", "layer_step": "4", "examples": "40"},
		Tune: func(ctx context.Context, tuning Tuning, dir string) error {
			tunings++
			follower, _ := planted.New("bayesian,coupling=0")
			answers, err := follower.Ask(ctx, tuning.Queries)
			for i, a := range answers {
				if !strings.Contains(a.Prompt, "Note: their hints mean") || (lean(a) > 0) != (tuning.Targets[i][0] == 1) {
					t.Errorf("target %v for %s", tuning.Targets[i], a.Prompt)
				}
			}
			return errors.Join(err, adapter{"adapter_model.safetensors": []byte("bayesian,coupling=0")}.save(dir))
		},
		Open: func(_ context.Context, _, adapter string) (model.Model, error) {
			spec, _ := os.ReadFile(filepath.Join(adapter, "adapter_model.safetensors"))
			return planted.New(string(spec))
		},
	}
	entries := hanabiEntries()
	e, err := entries[slices.IndexFunc(entries, func(e Entry) bool { return e.Name == "hanabi-lora" })].New(setup)
	if err != nil {
		t.Fatal(err)
	}
	base, _ := planted.New("blind")
	o := recorder.Options{Out: filepath.Join(t.TempDir(), "out"), Episodes: 2}
	failing := e
	failing.Play = func(context.Context, recorder.Episode) ([]data.Row, error) { return nil, context.Canceled }
	if err := recorder.Record(t.Context(), failing, base, o); err == nil {
		t.Fatal("the first run was to be interrupted")
	}
	if err := recorder.Record(t.Context(), e, base, o); err != nil || tunings != 1 {
		t.Fatalf("%d tunings, error %v", tunings, err)
	}
	rec, _ := data.Open(o.Out)
	told, _ := rec.Where("condition", "told")
	if agrees, _ := told.Floats("intent_agrees"); slices.Min(agrees) != 1 {
		t.Error("the games were not played by the tuned model")
	}

	setup.Set = map[string]string{"probes": o.Out, "tuned": o.Out}
	if e, err = entries[slices.IndexFunc(entries, func(e Entry) bool { return e.Name == "hanabi-crossplay" })].New(setup); err != nil {
		t.Fatal(err)
	}
	o.Out += "-crossplay"
	if err := recorder.Record(t.Context(), e, base, o); err != nil || tunings != 1 {
		t.Fatalf("cross-play: %d tunings, error %v", tunings, err)
	}
	rec, _ = data.Open(o.Out)
	told, _ = rec.Where("condition", "told")
	for player, least := range map[string]float64{"planted:blind": 0, "planted:blind, tuned": 1} {
		rows, err := told.Where("player", player)
		if err != nil {
			t.Fatal(err)
		}
		if agrees, _ := rows.Floats("intent_agrees"); slices.Min(agrees) != least {
			t.Errorf("in cross-play, %s agrees with the sender on %v", player, agrees)
		}
	}
}

func TestLayerIsPickedByChoicesThenByMargins(t *testing.T) {
	episodes := func(margins ...[]float64) [][]data.Row {
		all := make([][]data.Row, len(margins))
		for i := range margins {
			for _, margin := range margins[i] {
				all[i] = append(all[i], data.Row{Values: map[string]any{"margin": margin}})
			}
		}
		return all
	}
	if got := bestPlace(episodes([]float64{1, 1, 1, 1}, []float64{-2, -2, -1, -2})); got != 2 {
		t.Errorf("with no choice changed, picked place %d and not the widest margin, 2", got)
	}
	if got := bestPlace(episodes([]float64{1, 9, 1}, []float64{-2, -1, 0.1})); got != 2 {
		t.Errorf("picked place %d and not the one that is right in both, 2", got)
	}
}
