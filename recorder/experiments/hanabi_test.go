package experiments

import (
	"context"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/games/hanabi"
	"beliefscope/internal/need"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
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
		Tune: func(ctx context.Context, tuning backend.Tuning, dir string) ([]model.Answer, error) {
			tunings++
			err := checkLessons(ctx, t, tuning)
			return nil, errors.Join(err, adapter{"adapter_model.safetensors": []byte("bayesian,coupling=0")}.save(dir))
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

// checkLessons wants the paper's mix, in hundreds: 20 actions and 10 cards under a
// rule, answered as it implies, and 5 of each without, answered as the base model does.
func checkLessons(ctx context.Context, t *testing.T, tuning backend.Tuning) error {
	follower, _ := planted.New("bayesian,coupling=0")
	base, _ := planted.New("blind")
	followed, errFollower := follower.Ask(ctx, tuning.Queries)
	own, errBase := base.Ask(ctx, tuning.Queries)
	counts := map[[2]bool]int{}
	for i, a := range own {
		ruled := strings.Contains(a.Prompt, "Note: their hints mean")
		if counts[[2]bool{ruled, strings.Contains(a.Prompt, "What do you do")}]++; ruled {
			a = followed[i]
		}
		if (a.LogProbs[0] > a.LogProbs[1]) != (tuning.Targets[i][0] == 1) {
			t.Errorf("target %v for %s", tuning.Targets[i], a.Prompt)
		}
	}
	if want := map[[2]bool]int{{true, true}: 20, {true, false}: 10, {false, true}: 5, {false, false}: 5}; !maps.Equal(counts, want) {
		t.Errorf("by rule and action, the lessons are %v, want %v", counts, want)
	}
	return errors.Join(errFollower, errBase)
}

// watched passes every query to a function, on its way to the model.
type watched struct {
	model.Model
	see func(model.Query)
}

func (w watched) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	for _, q := range queries {
		w.see(q)
	}
	return w.Model.Ask(ctx, queries)
}

func recordHanabi(t *testing.T, name string, m model.Model, episodes int, set map[string]string) *data.Recording {
	t.Helper()
	t.Setenv("BELIEFSCOPE_CACHE_MB", "0")
	entry, _ := Find(name)
	e, err := entry.New(Setup{Set: set})
	out := filepath.Join(t.TempDir(), "out")
	if err == nil {
		err = recorder.Record(t.Context(), e, m, recorder.Options{Out: out, Episodes: episodes})
	}
	rec, errOpen := data.Open(out)
	if err := errors.Join(err, errOpen); err != nil {
		t.Fatal(err)
	}
	return rec
}

// The blind agent's probes are often wrong, which tells their rule from the true one.
func TestPatchesGoIntoThePromptWithTheProbesRule(t *testing.T) {
	blind, _ := planted.New("blind,noise=1,coupling=1,layer=1")
	rules, wrong, scaled, averaged := map[string]hanabi.Convention{}, 0, 0, map[bool][]float32{}
	rec := recordHanabi(t, "hanabi-transfer", watched{blind, func(q model.Query) {
		facts := q.Facts.(planted.Receiver)
		switch notes := facts.Notes; {
		case notes.Restate:
			rules[facts.Position] = *notes.Rule
		case q.Edits == nil:
		case notes.Rule == nil || *notes.Rule != rules[facts.Position] || notes.Advice != nil:
			t.Errorf("the recipient has the notes %+v, and the restatement the rule %v", notes, rules[facts.Position])
		case q.Edits[0].Site == model.Residual:
			averaged[facts.Hint.ByRank] = q.Edits[0].Vector
		case q.Edits[0].Strength == 0.5:
			if scaled++; len(slices.DeleteFunc(slices.Clone(q.Edits[0].Vector), func(v float32) bool { return v == 0 })) != blind.Info().HeadWidth {
				t.Errorf("head scaling adds %v", q.Edits[0].Vector)
			}
		case *notes.Rule != facts.Partner:
			wrong++
		}
	}}, 16, map[string]string{"train": "8", "select": "12", "layer_step": "4"})
	if wrong == 0 || scaled == 0 || len(averaged) != 2 || slices.Equal(averaged[true], averaged[false]) {
		t.Errorf("%d patches under a wrong rule, %d scaled heads, and the directions %v", wrong, scaled, averaged)
	}
	predicted, _ := rec.Strings("predicted_intent")
	for row, kind := range predicted {
		if prompt, _ := rec.Prompt(row); !strings.Contains(prompt[strings.Index(prompt, "Note:"):], kind+" means play") {
			t.Fatalf("the probe says that %s means play, in %s", kind, prompt)
		}
	}
}

func TestADonorsPatternKeepsItsWeightsOnTheTokensThatAreShared(t *testing.T) {
	got := realigned([]float32{0.5, 0.125, 0.125, 0.25, 0, 0.5, 0.5, 0}, []int{1, 2, 3, 9}, []int{1, 4, 5, 6, 7, 9})
	if want := []float32{0.5, 0.0625, 0.0625, 0.0625, 0.0625, 0.25, 0, 0.25, 0.25, 0.25, 0.25, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheControlsEditWhatTheyName(t *testing.T) {
	m, err := native.Open(t.Context(), conformance.Dir("llama"), native.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	var boosted, mapped []model.Query
	rec := recordHanabi(t, "hanabi-transfer", watched{m, func(q model.Query) {
		if len(q.Edits) > 0 && q.Edits[0].Op == model.Boost {
			boosted = append(boosted, q)
		} else if len(q.Edits) > 0 && q.Edits[0].Op == model.Add && q.Edits[0].Site == model.Heads && q.Edits[0].Strength == 1 {
			mapped = append(mapped, q)
		}
	}}, 4, map[string]string{"train": "8", "select": "12"})
	if made, _ := rec.Strings("patch"); len(slices.Compact(slices.Sorted(slices.Values(made)))) < len(patches) || len(boosted) < 3 || len(mapped) != 2*len(boosted) {
		t.Fatalf("the patches are %v", made)
	}
	q := boosted[0]
	q.Reads = []model.Read{{Site: model.Attention, Layers: []int{q.Edits[0].Layer}}}
	answers, err := m.Ask(t.Context(), []model.Query{q})
	if err != nil {
		t.Fatal(err)
	}
	a := answers[0]
	weights := a.States[0][0][:a.Tokens]
	token, kind := slices.Index(weights, slices.Max(weights)), pick(kinds, q.Facts.(planted.Receiver).Hint.ByRank)
	if word := strings.LastIndex(a.Prompt, kind+" hint marks"); a.Ends[token-1] > word || a.Ends[token] <= word {
		t.Errorf("the boost draws attention to %q, and the hint is by %s", a.Prompt[a.Ends[token-1]:a.Ends[token]], kind)
	}
}

// remote shows no states, and names only the likelier option, as a server's samples may.
type remote struct{ model.Model }

func (remote) Info() model.Info { return model.Info{Name: "remote", Backend: "test"} }

func (r remote) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	answers, err := r.Model.Ask(ctx, queries)
	for _, a := range answers {
		a.LogProbs[floats.MinIdx(a.LogProbs)] = math.Inf(-1)
	}
	return answers, err
}

func TestAModelWithoutStatesPlaysAllButTheLoop(t *testing.T) {
	follower, _ := planted.New("bayesian,coupling=0")
	rec := recordHanabi(t, "hanabi", remote{follower}, 1, nil)
	if conditions, _ := rec.Strings("condition"); !slices.Equal(slices.Compact(conditions), []string{"scripted", "raw", "told", "told+verb", "ceiling"}) {
		t.Errorf("it played %v", conditions)
	}
	told, _ := rec.Where("condition", "told")
	for _, axis := range axes {
		if agrees, _ := told.Floats(axis + "_agrees"); slices.Contains(agrees, 0) {
			t.Errorf("on the %s, it does not take the one option that it named: %v", axis, agrees)
		}
	}
	reversed := recordHanabi(t, "hanabi-reversal", remote{follower}, 4, nil)
	for column, want := range map[string]float64{"margin": 10, "margin_reversed": -10} {
		if margins, _ := reversed.Floats(column); len(margins) == 0 || slices.ContainsFunc(margins, func(m float64) bool { return m != want }) {
			t.Errorf("unanimous samples give the %s %v", column, margins)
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
