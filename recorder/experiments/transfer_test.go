package experiments

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"beliefscope/data"
	"beliefscope/recorder"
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
		Tune: func(_ context.Context, tuning Tuning, dir string) error {
			tunings++
			for _, q := range tuning.Queries {
				trained[q.Messages[1].Content] = true
			}
			return adapter{}.save(dir)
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
	const games = 15 * 3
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
