package openai

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

const episodes = 260

// numbered asks one question an episode, whose text is the episode's number.
var numbered = recorder.Experiment{
	Name: "numbered", Episodes: episodes,
	Columns: []data.Column{{Name: "log_a", Type: data.Float, Description: "the log-probability of A"}},
	Play: func(ctx context.Context, e recorder.Episode) ([]data.Row, error) {
		answers, err := e.Model.Ask(ctx, []model.Query{choice(fmt.Sprint(e.Index), " A")})
		if err != nil {
			return nil, err
		}
		return []data.Row{{Values: map[string]any{"log_a": answers[0].LogProbs[0]}, Prompt: answers[0].Prompt}}, nil
	},
}

func record(ctx context.Context, url, out string) error {
	m, err := Open(ctx, "toy", Options{BaseURL: url})
	if err != nil {
		return err
	}
	defer m.Close()
	return recorder.Record(ctx, numbered, m, recorder.Options{Out: out})
}

// TestRecordInAChild is the process that is killed.
func TestRecordInAChild(t *testing.T) {
	if os.Getenv("CHILD_URL") == "" {
		t.Skip("only runs as a child of another test")
	}
	t.Fatal(record(t.Context(), os.Getenv("CHILD_URL"), os.Getenv("CHILD_OUT")))
}

func TestNoSavedRowIsLostOrAskedForTwice(t *testing.T) {
	s, out := likeVLLM().start(t), filepath.Join(t.TempDir(), "out")
	child := exec.Command(os.Args[0], "-test.run=^TestRecordInAChild$")
	child.Env = append(os.Environ(), "CHILD_URL="+s.url, "CHILD_OUT="+out)
	var mutex sync.Mutex
	var asked []string
	saved, faults := 0, map[string]bool{"220": true, "240": true}
	s.intercept = func(w http.ResponseWriter, _ *http.Request, prompt string) bool {
		mutex.Lock()
		defer mutex.Unlock()
		asked = append(asked, prompt)
		var index int
		if _, err := fmt.Sscan(prompt, &index); err != nil || index < saved {
			t.Errorf("episode %s was asked for again, though %d were saved", prompt, saved)
		}
		if !faults[prompt] {
			return false
		}
		if delete(faults, prompt); prompt == "220" {
			_ = child.Process.Kill()
		}
		return fail(w, http.StatusUnauthorized, "", "the key expired")
	}
	wantSaved := func(least int) *data.Recording {
		rec, err := data.Open(out)
		if err != nil || rec.Len() < least {
			t.Fatalf("fewer than %d rows are saved (%v)", least, err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		saved = rec.Len()
		return rec
	}
	mutex.Lock()
	err := child.Start()
	mutex.Unlock()
	if err != nil || child.Wait() == nil {
		t.Fatal("the child was not killed:", err)
	}
	wantSaved(1)
	wantError(t, record(t.Context(), s.url, out), "run the same command to resume")
	wantSaved(233)
	if err := record(t.Context(), s.url, out); err != nil {
		t.Fatal(err)
	}
	rec := wantSaved(episodes)
	if slices.Sort(asked); rec.Len() != episodes || len(slices.Compact(asked)) != episodes || rec.Manifest.Model.Probabilities != "log-probabilities, top 20" {
		t.Errorf("%d rows, from %+v", rec.Len(), rec.Manifest.Model)
	}
}

func TestADryRunCountsWhatTheServerWould(t *testing.T) {
	s := likeVLLM()
	m := s.open(t, Options{})
	s.usage = model.Usage{}
	plan, err := recorder.Estimate(t.Context(), numbered, m, recorder.Options{Episodes: 80})
	if want := (model.Usage{Requests: 80, Input: 10 * s.usage.Input, Output: 80}); err != nil || plan.Usage != want {
		t.Errorf("%+v (%v), want %+v", plan.Usage, err, want)
	}
}
