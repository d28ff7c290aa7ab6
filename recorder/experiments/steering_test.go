package experiments_test

import (
	"context"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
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

func TestSteeringChoosesTheEarliestSiteWherePatchingWorks(t *testing.T) {
	late := must(planted.New("bayesian,layer=7"))
	for _, c := range []struct {
		name     string
		subject  model.Model
		position string
		layer    float64
		works    bool
	}{
		{"a late belief", late, "cue", 7, true},
		{"an unread cue", deafCue{late}, "answer", 7, true},
		{"no route, and so the best probe", must(planted.New("bayesian,layer=6,bypass=1")), "cue", 6, false},
	} {
		rec := must(record(t, "matrix-steering", c.subject, 20, map[string]string{"train": "40"}).Where("condition", "patched"))
		values, followed := must(rec.Vectors("action_values")), 0
		for row, probs := range must(rec.Vectors("action_probs")) {
			if floats.MaxIdx(probs) == floats.MaxIdx(values[row]) {
				followed++
			}
		}
		position, layer := must(rec.Strings("position"))[0], must(rec.Floats("layer"))[0]
		if position != c.position || layer != c.layer || followed > 15 != c.works {
			t.Errorf("with %s, it patches layer %v at the %s, and %d of 20 actions follow", c.name, layer, position, followed)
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

func TestRepairBorrowsOnlySteeringOfTheSameSettings(t *testing.T) {
	agent := must(planted.New("bayesian,coupling=0,noise=0.5"))
	dir, _, _ := strings.Cut(record(t, "matrix-steering", agent, 2, map[string]string{"train": "20"}).Address(), "#")
	own := record(t, "matrix-repair", agent, 4, map[string]string{"train": "20"})
	borrowed := record(t, "matrix-repair", agent, 4, map[string]string{"train": "20", "steering": dir})
	if a, b := must(own.Vectors("opponent_type_target")), must(borrowed.Vectors("opponent_type_target")); !reflect.DeepEqual(a, b) {
		t.Errorf("the beliefs are %v with its own probe, and %v with steering's", a, b)
	}
	e := must(must(experiments.Find("matrix-repair")).New(experiments.Setup{Set: map[string]string{"train": "20", "shuffle_types": "true", "steering": dir}}))
	if err := recorder.Record(t.Context(), e, agent, recorder.Options{Out: t.TempDir(), Episodes: 1}); err == nil || !strings.Contains(err.Error(), "shuffle_types=false") {
		t.Errorf("with other settings: %v", err)
	}
}
