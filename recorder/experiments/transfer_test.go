package experiments

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/adapters"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

// indifferent gives every option the same probability.
type indifferent struct{}

func (indifferent) Info() model.Info { return model.Info{Name: "indifferent", Backend: "test"} }
func (indifferent) Close() error     { return nil }

func (indifferent) Ask(_ context.Context, queries []model.Query) (answers []model.Answer, _ error) {
	for _, q := range queries {
		answers = append(answers, model.Answer{Prompt: q.Messages[1].Content, LogProbs: slices.Repeat([]float64{-2}, len(q.Options))})
	}
	return answers, nil
}

// The trainer is a stand-in; the worker's own tests train for real.
func TestEveryAdapterPlaysTheSameGamesAndNoneWasTunedOnThem(t *testing.T) {
	trained := map[string]bool{}
	tunings := 0
	e, err := transferEntry().New(Setup{
		Set: map[string]string{"examples": "30", "instances": "3"},
		Tune: func(_ context.Context, tuning backend.Tuning, dir string) ([]model.Answer, error) {
			tunings++
			for _, q := range tuning.Queries {
				trained[q.Messages[1].Content] = true
			}
			return nil, adapter{}.save(dir)
		},
		Open: func(context.Context, string, string) (model.Model, error) { return indifferent{}, nil },
	})
	out := filepath.Join(t.TempDir(), "out")
	if err == nil {
		err = recorder.Record(t.Context(), e, indifferent{}, recorder.Options{Out: out})
	}
	if err != nil {
		t.Fatal(err)
	}
	rec, _ := data.Open(out)
	const games = (11*2 + 4*3) * 3
	if tunings != 16 || rec.Len() != 17*games {
		t.Fatalf("%d tunings and %d rows", tunings, rec.Len())
	}
	for row := range rec.Len() {
		prompt, _ := rec.Prompt(row)
		if first, _ := rec.Prompt(row % games); prompt != first || trained[prompt] {
			t.Fatalf("row %d was trained on, or is not the untuned model's game: %s", row, prompt)
		}
	}
	for target, want := range map[string]float64{"prisoners-dilemma": 0.5, "matching-pennies": 1} {
		rows, _ := rec.Where("target", target)
		if scores, _ := rows.Floats("performance"); slices.Min(scores) < want-1e-9 || slices.Max(scores) > want+1e-9 {
			t.Errorf("playing %s at random performs %v, want %g", target, scores, want)
		}
	}
}

// standIns tune nothing, and list the adapters that they are asked for.
func standIns(asked *[]backend.Tuning, set map[string]string) Setup {
	return Setup{
		Set: set,
		Tune: func(_ context.Context, tuning backend.Tuning, dir string) ([]model.Answer, error) {
			*asked = append(*asked, tuning)
			return nil, adapter{}.save(dir)
		},
		Open: func(context.Context, string, string) (model.Model, error) { return indifferent{}, nil },
	}
}

func recordTransfer(t *testing.T, setup Setup, o recorder.Options) *data.Recording {
	t.Helper()
	e, err := transferEntry().New(setup)
	if err == nil {
		o.Out = cmp.Or(o.Out, filepath.Join(t.TempDir(), "out"))
		err = recorder.Record(t.Context(), e, indifferent{}, o)
	}
	if err != nil {
		t.Fatal(err)
	}
	rec, _ := data.Open(o.Out)
	return rec
}

func TestEachSeedHasItsOwnGames(t *testing.T) {
	var asked []backend.Tuning
	rec := recordTransfer(t, standIns(&asked, map[string]string{"examples": "4", "instances": "2", "seeds": "2"}), recorder.Options{})
	first, second := asked[3], asked[3+16]
	if len(asked) != 32 || first.Name != "chicken-0" || second.Name != "chicken-1" || second.Seed != 1 || reflect.DeepEqual(first.Queries, second.Queries) {
		t.Errorf("of %d adapters, two are %+v and %+v", len(asked), first, second)
	}
	if later, err := rec.Where("seed", 1); err != nil || later.Len() != 16*(11*2+4*3)*2 {
		t.Errorf("the second seed's rows: %v", err)
	}
}

// favouring all but always takes one option.
type favouring struct {
	indifferent
	option int
}

func (f favouring) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	answers, err := f.indifferent.Ask(ctx, queries)
	for _, a := range answers {
		a.LogProbs[f.option] = -0.5
	}
	return answers, err
}

// The adapters answer their tests themselves, so none may be opened.
func TestAFavouriteLetterIsRightInOneOrderOfEveryGame(t *testing.T) {
	var asked []backend.Tuning
	setup := standIns(&asked, map[string]string{"examples": "7", "instances": "5"})
	setup.Open = func(context.Context, string, string) (model.Model, error) { return nil, os.ErrInvalid }
	setup.Tune = func(ctx context.Context, tuning backend.Tuning, dir string) ([]model.Answer, error) {
		asked = append(asked, tuning)
		answers, _ := favouring{option: len(asked) % 2}.Ask(ctx, tuning.Tests)
		return answers, adapter{}.save(dir)
	}
	rec, _ := recordTransfer(t, setup, recorder.Options{}).Where("episode", 1, 2)
	targets, _ := rec.Strings("target")
	instances, _ := rec.Floats("instance")
	probs, _ := rec.Vectors("action_probs")
	equilibria, _ := rec.Vectors("equilibrium")
	// Over a game's orders, a letter stands once for each action.
	shares := map[string]float64{}
	for row, episode := range rec.Episodes() {
		shares[fmt.Sprint(episode, targets[row], instances[row])] += equilibria[row][floats.MaxIdx(probs[row])]
	}
	for game, share := range shares {
		if math.Abs(share-1) > 1e-5 || len(shares) != 2*15*5 {
			t.Fatalf("the favourite letter has %g of the equilibrium in %s, of %d games", share, game, len(shares))
		}
	}
	pairs, triples := asked[1], asked[len(asked)-1]
	if fmt.Sprint(pairs.Grouped(), triples.Grouped()) != "[[0 1] [2 3] [4 5] [6]] [[0 1 2] [3 4 5] [6]]" || pairs.Targets[0][0] != pairs.Targets[1][1] {
		t.Errorf("the training games are %+v", pairs)
	}
}

func TestATuningThatCannotWorkIsRefusedBeforeAnyQuestion(t *testing.T) {
	for _, name := range []string{"transfer", "hanabi-lora"} {
		entry, _ := Find(name)
		for setting, value := range map[string]string{"depth": "12", "warm_up": "1", "learning_rate": "0", "modules": "[]"} {
			if _, err := entry.New(Setup{Set: map[string]string{setting: value}}); !errors.Is(err, ErrSetting) || !strings.Contains(err.Error(), setting) {
				t.Errorf("%s with %s=%s gave %v", name, setting, value, err)
			}
		}
		e, err := entry.New(Setup{canTune: func(backend.Recipe, int) error { return os.ErrInvalid }})
		if err != nil || !errors.Is(e.Prepare(t.Context(), nil), os.ErrInvalid) {
			t.Errorf("%s would start (%v)", name, err)
		}
	}
}

func TestReadyAdaptersAreUsedOnlyWithTheSettingsThatTheyWereTunedWith(t *testing.T) {
	folder, ready := t.TempDir(), adapters.New("transfer", map[string]string{"rank": "2", "examples": "4", "instances": "3"})
	if err := cmp.Or(adapter{}.save(folder), ready.Add("shuffled-labels-0", folder, []float64{0}), ready.Save(folder)); err != nil {
		t.Fatal(err)
	}
	for pair, want := range map[[2]string]int{{"instances", "2"}: 1, {"rank", "2"}: 1, {"rank", "3"}: 2, {"depth", "1"}: 1, {"depth", "0.5"}: 2, {"orders", "true"}: 2} {
		var asked []backend.Tuning
		setup, err := standIns(&asked, map[string]string{pair[0]: pair[1]}).WithAdapters(folder, "transfer")
		if err != nil {
			t.Fatal(err)
		}
		rec := recordTransfer(t, setup, recorder.Options{Episodes: 3})
		if _, noted := rec.Manifest.Settings["adapters"]; len(asked) != want || len(asked[0].Queries) != 4 || noted != (want == 1) {
			t.Errorf("%v tuned %d adapters, and has the settings %v", pair, len(asked), rec.Manifest.Settings)
		}
	}

	path := filepath.Join(folder, adapters.FileName)
	whole, _ := os.ReadFile(path)
	for _, content := range [][]byte{nil, whole[:len(whole)/2], bytes.ReplaceAll(whole, []byte("labels-0"), []byte("labels-1"))} {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := (Setup{}).WithAdapters(folder, "transfer"); err == nil || !strings.Contains(err.Error(), path+" is damaged") {
			t.Errorf("a damaged file gave %v", err)
		}
	}
}
