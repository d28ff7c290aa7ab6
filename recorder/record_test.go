package recorder_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

// echo answers each query with its own text, and fails once its budget of calls is spent.
type echo struct {
	batches []int
	budget  int
}

func (*echo) Info() model.Info { return model.Info{Name: "echo", Backend: "test", Blocks: 2, Width: 1} }
func (*echo) Close() error     { return nil }

var errSpent = errors.New("out of memory")

func (e *echo) Ask(_ context.Context, queries []model.Query) ([]model.Answer, error) {
	if e.batches = append(e.batches, len(queries)); e.budget > 0 && len(e.batches) > e.budget {
		return nil, errSpent
	}
	answers := make([]model.Answer, len(queries))
	for i, q := range queries {
		answers[i] = model.Answer{Text: q.Lead, Prompt: q.Lead, Tokens: 10}
	}
	return answers, nil
}

// counting asks index%3+1 times, so the episodes of a batch end at different times.
func counting() recorder.Experiment {
	return recorder.Experiment{
		Name: "counting", Episodes: 10,
		Columns: []data.Column{{Name: "draw", Type: data.Float, Description: "a random number"}, {Name: "text", Type: data.String, Description: "the echo"}},
		Reads:   []data.Read{{Name: "layer", Site: string(model.Residual), Position: "none"}},
		Play: func(ctx context.Context, e recorder.Episode) (rows []data.Row, err error) {
			rng := e.Rand("draws")
			for range e.Index%3 + 1 {
				answers, err := e.Model.Ask(ctx, []model.Query{{Lead: strings.Repeat("x", e.Index+1)}})
				if err != nil {
					return nil, err
				}
				rows = append(rows, data.Row{
					Values: map[string]any{"draw": rng.Float64(), "text": answers[0].Text},
					Prompt: answers[0].Prompt, States: map[string][][]float32{"layer": {{0}, {1}, {2}}},
				})
			}
			return rows, nil
		},
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func record(t *testing.T, e recorder.Experiment, m model.Model, o recorder.Options) *data.Recording {
	t.Helper()
	if o.Out == "" {
		o.Out = filepath.Join(t.TempDir(), "out")
	}
	if err := recorder.Record(t.Context(), e, m, o); err != nil {
		t.Fatal(err)
	}
	return must(data.Open(o.Out))
}

func TestEpisodesShareCallsAndGetTheirOwnAnswers(t *testing.T) {
	m := &echo{}
	rec := record(t, counting(), m, recorder.Options{Episodes: 6, Batch: 6})
	if want := []int{6, 4, 2}; !slices.Equal(m.batches, want) {
		t.Errorf("batches of %v, want %v", m.batches, want)
	}
	for row, text := range must(rec.Strings("text")) {
		if len(text) != rec.Episodes()[row]+1 {
			t.Errorf("episode %d got the answer %q", rec.Episodes()[row], text)
		}
	}
}

func TestAFailedRunKeepsItsEpisodesAndResumes(t *testing.T) {
	o := recorder.Options{Out: filepath.Join(t.TempDir(), "out"), Batch: 3}
	err := recorder.Record(t.Context(), counting(), &echo{budget: 4}, o)
	if !errors.Is(err, errSpent) || !strings.Contains(err.Error(), "resume") {
		t.Fatalf("got %v, want the cause and the remedy", err)
	}
	if kept := slices.Compact(must(data.Open(o.Out)).Episodes()); !slices.Equal(kept, []int{0, 1, 2}) {
		t.Errorf("kept episodes %v, want the first batch", kept)
	}
	m := &echo{}
	resumed := record(t, counting(), m, o)
	plain := record(t, counting(), &echo{}, recorder.Options{Batch: 1})
	if !slices.Equal(must(resumed.Floats("draw")), must(plain.Floats("draw"))) {
		t.Error("the resumed run differs from a plain one")
	}
	if len(m.batches) != 7 {
		t.Errorf("resuming took %d calls, want 7: recorded episodes were played again", len(m.batches))
	}
}

func TestOnlyTheChosenLayersAreKept(t *testing.T) {
	rec := record(t, counting(), &echo{}, recorder.Options{Layers: []int{2, 0}})
	if !slices.Equal(rec.Layers(), []int{0, 2}) || must(rec.States(2)).At(0, 0) != 2 {
		t.Errorf("layers %v", rec.Layers())
	}
	err := recorder.Record(t.Context(), counting(), &echo{}, recorder.Options{Out: t.TempDir(), Layers: []int{3}})
	if err == nil || !strings.Contains(err.Error(), "0 to 2") {
		t.Errorf("layer 3 of 2 gave %v", err)
	}
}

func TestShardsShareAStageOnSeedsOfItsOwn(t *testing.T) {
	var builds atomic.Int32
	var trained []float64
	e := counting()
	e.Prepare = func(ctx context.Context, run *recorder.Run) error {
		_, err := run.Stage(ctx, "probe.txt", func() ([]byte, error) {
			builds.Add(1)
			episodes, err := run.Each(ctx, "train", 10, e.Play)
			for _, rows := range episodes {
				trained = append(trained, rows[0].Values["draw"].(float64))
			}
			return []byte("fitted"), err
		})
		return err
	}
	dir := t.TempDir()
	for shard, name := range []string{"a", "b"} {
		rec := record(t, e, &echo{}, recorder.Options{Out: filepath.Join(dir, name), Shard: shard, Shards: 2})
		if got := string(must(rec.Attachment("probe.txt"))); got != "fitted" {
			t.Errorf("shard %d holds the stage %q", shard, got)
		}
		for _, draw := range must(rec.Floats("draw")) {
			if slices.Contains(trained, draw) {
				t.Error("a recorded episode repeats a training episode")
			}
		}
	}
	if builds.Load() != 1 {
		t.Errorf("the stage was built %d times", builds.Load())
	}
}

func TestEstimateExtrapolatesOneBatch(t *testing.T) {
	plan := must(recorder.Estimate(t.Context(), counting(), &echo{}, recorder.Options{Episodes: 300, Batch: 3}))
	if plan.Tried != 3 || plan.Tokens != 100*6*10 || plan.Prompt != "x" || plan.Bytes == 0 {
		t.Errorf("%+v", plan)
	}
}
