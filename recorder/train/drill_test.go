package train

import (
	"context"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games/hanabi"
	"beliefscope/internal/home"
	"beliefscope/internal/need"
	"beliefscope/internal/output"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/internal/adapters"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
	"beliefscope/recorder/trained"
)

func shippedFolder(t *testing.T, game string) string {
	t.Helper()
	t.Setenv(home.Variable, t.TempDir())
	folder, _, err := trained.Folder(drills[game].player, game)
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

// listener passes on to a model the queries that it has heard.
type listener struct {
	model.Model
	hear func(model.Query)
}

func (l listener) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	for _, q := range queries {
		l.hear(q)
	}
	return l.Model.Ask(ctx, queries)
}

// A prompt that is not one of the lessons' would be spelt, in part, in bytes.
func TestAnExperimentsPromptsAreAllInThePlayersPhrases(t *testing.T) {
	for game, call := range map[string]struct {
		experiment string
		set        map[string]string
		episodes   int
	}{
		"hanabi":      {"hanabi-transfer", map[string]string{"train": "8", "select": "2"}, 20},
		"normal-form": {"transfer", map[string]string{"instances": "4"}, 1},
	} {
		folder := shippedFolder(t, game)
		text, err := chat.Load(folder)
		if err != nil {
			t.Fatal(err)
		}
		player, err := trained.Open(drills[game].player, game, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer player.Close()
		heard := 0
		spy := listener{player, func(q model.Query) {
			job, prompt, err := text.Prepare(player.Info(), q)
			for _, token := range job.Tokens {
				if err != nil || token < 256 {
					t.Errorf("%q has the tokens %v (%v)", prompt, job.Tokens, err)
				}
			}
			heard++
		}}
		entry, _ := experiments.Find(call.experiment)
		setup, _ := experiments.Setup{Set: call.set, Open: func(context.Context, string, string) (model.Model, error) { return nil, fs.ErrInvalid }}.WithAdapters(folder, call.experiment)
		e, err := entry.New(setup)
		if err == nil {
			err = recorder.Record(t.Context(), e, spy, recorder.Options{Out: filepath.Join(t.TempDir(), "out"), Episodes: call.episodes})
		}
		if err != nil || heard < 60 {
			t.Errorf("%s asked %d questions: %v", call.experiment, heard, err)
		}
	}
}

func TestTheBeliefIsTaughtAtTheEndOfEachTurn(t *testing.T) {
	text, err := chat.Load(shippedFolder(t, "hanabi"))
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var states []*hanabi.State
	for len(states) < 3 { // a seat may get few hints, or none
		states, _ = receivedHints(rng, true)
	}
	s := states[2]
	p, _ := s.Prompt(s.Seat(), hanabi.Notes{}, "")
	q := either(rng, p, p.Intent, 1)
	q.asides = turnEnds(p)
	b, err := batch(text, []*lesson{{questions: []question{q}}})
	if err != nil {
		t.Fatal(err)
	}
	// Two tokens of rules come first, and then two for each turn.
	turn := 0
	for _, target := range b.Targets {
		if target.Weight == asideWeight {
			if turn++; b.Depths[target.Node] != 1+2*turn || text.Decode([]int{target.Token}) != " rank" {
				t.Errorf("turn %d has %+v", turn, target)
			}
		}
	}
	if turn != len(s.Turns()) {
		t.Errorf("%d of %d turns teach the belief", turn, len(s.Turns()))
	}
}

func TestRemarksNameTheCellsThatPayMost(t *testing.T) {
	var said []string
	for _, q := range remarks([][]float64{{3, 0}, {5, 1}}, [][]float64{{2, 7}, {4, 1}}) {
		if said = append(said, q.query.Options[floats.MaxIdx(q.target)]); math.Abs(floats.Sum(q.target)-1) > 1e-9 {
			t.Errorf("%v is no distribution", q.target)
		}
	}
	const want = " B pays me most in column 1; A pays them most in column 2; B pays me most in column 2; B pays them most in column 1;" +
		" B has my best cell, in column 1; A has their best cell, in column 2"
	if got := strings.Join(said, ";"); got != want {
		t.Errorf("it remarks%s", got)
	}
}

// The shipped folder is a finished run of today's lessons, so only its adapters are tuned.
func TestAFinishedPlayerIsTunedOnceInOneWorker(t *testing.T) {
	shipped, files := shippedFolder(t, "normal-form"), map[string][]byte{}
	entries, _ := os.ReadDir(shipped)
	for _, entry := range entries {
		files[entry.Name()], _ = os.ReadFile(filepath.Join(shipped, entry.Name()))
	}
	o := Options{Out: t.TempDir(), Set: map[string]string{"seeds": "1", "instances": "2", "examples": "8", "epochs": "1", "modules": `["down_proj"]`}}
	if err := output.SaveAll(o.Out, files); err != nil {
		t.Fatal(err)
	}
	if _, err := Run(t.Context(), "normal-form", o); err == nil || !strings.Contains(err.Error(), "delete the file") {
		t.Fatalf("adapters of other settings gave %v", err)
	}
	if testing.Short() {
		t.Skip("it starts Python")
	}
	os.Remove(filepath.Join(o.Out, adapters.FileName))
	for _, o.Python = range []string{need.Python(t), "absent"} {
		if _, err := Run(t.Context(), "normal-form", o); err != nil {
			t.Fatal(err)
		}
	}
	kept, err := adapters.Read(o.Out)
	if err != nil {
		t.Fatal(err)
	}
	// Untuned, it gives each of two rows its part of what is not a remark.
	if want := -math.Log((1 - remarkShare) / 2); len(kept.Losses) != 16 || math.Abs(kept.Losses["harmony-0"][0]-want) > 0.05 {
		t.Errorf("the losses are %v, where the first on a pure equilibrium should be %.2f", kept.Losses, want)
	}
}

func TestADrillRefusesWhatItCannotTeach(t *testing.T) {
	for complaint, o := range map[string]Options{
		"--player follows": {Player: "wired"},
		"another wording":  {Set: map[string]string{"wording": "mine.txt"}},
		"limit on rank":    {Set: map[string]string{"rank": "5000"}},
	} {
		o.Out = t.TempDir()
		if _, err := Run(t.Context(), "hanabi", o); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("got %v, want a word of %q", err, complaint)
		}
	}
}
