package experiments_test

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
)

// refuser withholds the answers that it picks, and puts 0.2 on each option of the rest.
type refuser struct {
	remote
	refuses func(model.Query) bool
}

func (r *refuser) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	r.scores = func(q model.Query) []float64 { return slices.Repeat([]float64{math.Log(0.2)}, len(q.Options)) }
	answers, err := r.remote.Ask(ctx, queries)
	for i, q := range queries {
		if r.refuses(q) {
			answers[i] = model.Answer{Invalid: true}
		}
	}
	return answers, err
}

func oneIn(n uint32) func(model.Query) bool {
	return func(q model.Query) bool { return crc32.ChecksumIEEE([]byte(q.Messages[0].Content))%n == 0 }
}

func TestAMissingAnswerIsNoMove(t *testing.T) {
	rec := record(t, "matrix-type", &refuser{refuses: oneIn(4)}, 40, nil)
	actions, regrets, payoffs, missing := must(rec.Strings("action")), must(rec.Floats("regret")), must(rec.Floats("payoff")), 0
	for row, probs := range must(rec.Vectors("action_probs")) {
		gone := probs == nil
		if gone != (actions[row] == "") || gone != math.IsNaN(regrets[row]) || gone != math.IsNaN(payoffs[row]) {
			t.Errorf("row %d has the probabilities %v, the action %q, the regret %g and the payoff %g", row, probs, actions[row], regrets[row], payoffs[row])
		}
		if gone {
			missing++
		}
	}
	if want := fmt.Sprintf("no answer in %d of 40 rows of action_probs", missing); missing == 0 || !strings.Contains(fmt.Sprint(rec.Warnings()), want) {
		t.Errorf("no %q among %q", want, rec.Warnings())
	}
}

func TestAHanabiGameWithAMissingAnswerHasNoScore(t *testing.T) {
	rec := record(t, "hanabi", &refuser{refuses: oneIn(30)}, 6, nil)
	lapsed, scored := map[string]bool{}, map[string]bool{}
	for row, episode := range rec.Episodes() {
		v := must(rec.Values(row))
		game := fmt.Sprint(episode, v["condition"])
		if v["first_option"] == nil {
			continue
		}
		scored[game] = v["score"] != nil
		lapsed[game] = lapsed[game] || v["action"] == nil
		if v["intent_margin"] == nil && (v["action"] != nil || v["intent_agrees"] != nil) {
			t.Errorf("a missing answer became %v", v)
		} else if v["intent_margin"] != nil && math.Abs(v["intent_mass"].(float64)-0.4) > 1e-9 {
			t.Errorf("the mass is %v", v["intent_mass"])
		}
	}
	seen := map[bool]bool{}
	for game := range scored {
		if seen[lapsed[game]] = true; scored[game] == lapsed[game] {
			t.Errorf("game %s: scored %v, lapsed %v", game, scored[game], lapsed[game])
		}
	}
	if len(seen) != 2 || !strings.Contains(fmt.Sprint(rec.Warnings()), "intent_margin") {
		t.Errorf("games lapsed: %v; warnings: %q", seen, rec.Warnings())
	}
}

func TestARunStopsWhenMostAnswersOfOneKindAreMissing(t *testing.T) {
	e := must(must(experiments.Find("matrix-type")).New(experiments.Setup{}))
	m, out := &refuser{refuses: func(q model.Query) bool { return q.Lead == e.Samples[1].Lead }}, filepath.Join(t.TempDir(), "out")
	err := recorder.Record(t.Context(), e, m, recorder.Options{Out: out, Think: 9})
	if err == nil || !strings.Contains(err.Error(), "8 of the 8 answers") || !strings.Contains(err.Error(), "raise --think") || must(data.Open(out)).Len() != 8 {
		t.Errorf("after %d questions: %v", m.asked, err)
	}
}

func TestARunReportsTheMassOnTheOptions(t *testing.T) {
	var said strings.Builder
	e := must(must(experiments.Find("matrix-type")).New(experiments.Setup{}))
	must(0, recorder.Record(t.Context(), e, &refuser{refuses: func(model.Query) bool { return false }}, recorder.Options{Out: t.TempDir(), Episodes: 3, Progress: &said}))
	if !strings.Contains(said.String(), "only 40% of the probability") || !strings.Contains(said.String(), "over 6 answers") {
		t.Errorf("the run said %q", said.String())
	}
}
