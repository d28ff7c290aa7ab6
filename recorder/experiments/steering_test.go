package experiments_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

// deafCue is an agent on which an edit at the cue has no effect.
type deafCue struct{ model.Model }

func (d deafCue) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	queries = slices.Clone(queries)
	for i, q := range queries {
		if len(q.Edits) > 0 && q.Edits[0].At != (model.Position{}) {
			queries[i].Edits = nil
		}
	}
	return d.Model.Ask(ctx, queries)
}

// decided is one whose answer position holds nothing but its finished decision.
type decided struct{ deafCue }

func (d decided) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	answers, err := d.deafCue.Ask(ctx, queries)
	for i, a := range answers {
		for r, read := range queries[i].Reads {
			for j := 0; read.At == (model.Position{}) && j < len(a.States[r]); j++ {
				a.States[r][j] = append([]float32{float32(a.LogProbs[0]), float32(a.LogProbs[1])}, a.States[r][j][2:]...)
			}
		}
		if edits := queries[i].Edits; len(edits) > 0 && edits[0].At == (model.Position{}) {
			answers[i].LogProbs = []float64{float64(edits[0].Vector[0]), float64(edits[0].Vector[1])}
		}
	}
	return answers, err
}

func TestSteeringChoosesASiteFromWhichTheActionReadsTheBelief(t *testing.T) {
	late := must(planted.New("bayesian,layer=7"))
	for _, c := range []struct {
		name     string
		subject  model.Model
		position string
		works    bool
	}{
		{"a late belief", late, "cue", true},
		{"an unread cue", deafCue{late}, "answer", true},
		{"a finished decision", decided{deafCue{late}}, "cue", false},
	} {
		rec := must(record(t, "matrix-steering", c.subject, 20, map[string]string{"train": "40"}).Where("condition", "patched"))
		values, followed := must(rec.Vectors("action_values")), 0
		for row, probs := range must(rec.Vectors("action_probs")) {
			if floats.MaxIdx(probs) == floats.MaxIdx(values[row]) {
				followed++
			}
		}
		if position := must(rec.Strings("position"))[0]; position != c.position || followed > 15 != c.works {
			t.Errorf("with %s, it patches layer %v at the %s, and %d of 20 actions follow", c.name, must(rec.Floats("layer"))[0], position, followed)
		}
	}
}

func TestThePlaceboStatesTheBeliefThatTheHistoryWarrants(t *testing.T) {
	rec := record(t, "matrix-steering", must(planted.New("bayesian,coupling=0")), 10, map[string]string{"train": "20"})
	for condition, want := range map[string]float64{"stated": 1, "placebo": 0} {
		rows := must(rec.Where("condition", condition))
		values := must(rows.Vectors("action_values"))
		for row, probs := range must(rows.Vectors("action_probs")) {
			prompt := must(rows.Prompt(row))
			if got := probs[floats.MaxIdx(values[row])]; math.Round(got) != want || !strings.Contains(prompt, "You believe: ") {
				t.Errorf("%s gives the target's action the chance %.2f, after:\n%s", condition, got, prompt)
			}
		}
	}
}
