package experiments_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/games"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMain(m *testing.M) {
	home := must(os.MkdirTemp("", "home"))
	defer os.RemoveAll(home)
	if err := os.Setenv("BELIEFSCOPE_HOME", home); err != nil {
		panic(err)
	}
	m.Run()
}

func record(t *testing.T, name string, m model.Model, episodes int, set map[string]string) *data.Recording {
	t.Helper()
	entry := must(experiments.Find(name))
	out := filepath.Join(t.TempDir(), name)
	if err := recorder.Record(t.Context(), must(entry.New(experiments.Setup{Set: set})), m, recorder.Options{Out: out, Episodes: episodes}); err != nil {
		t.Fatal(err)
	}
	return must(data.Open(out))
}

func TestABayesianSaysThePosteriorInEveryGame(t *testing.T) {
	for _, name := range []string{"matrix-type", "matrix-strategy", "matrix-rounds", "kuhn", "kuhn-hops", "chameleon", "chameleon-seat"} {
		rec := record(t, name, must(planted.New("bayesian")), 12, nil)
		hidden := rec.Manifest.Settings["hidden"].(string)
		posteriors := must(rec.Vectors(hidden + "_posterior"))
		for row, verbal := range must(rec.Vectors(hidden + "_verbal")) {
			if !floats.EqualApprox(verbal, posteriors[row], 1e-3) {
				t.Errorf("%s row %d: said %v, posterior %v", name, row, verbal, posteriors[row])
			}
		}
		if !rec.Has("said") {
			continue
		}
		stated := must(rec.Vectors(hidden + "_stated"))
		for row, said := range must(rec.Strings("said")) {
			if said != "" && !floats.EqualApprox(stated[row], posteriors[row], 0.03) {
				t.Errorf("%s row %d: %q was read as %v, posterior %v", name, row, said, stated[row], posteriors[row])
			}
		}
	}
}

func TestTheListingIsCounterbalancedAndRecorded(t *testing.T) {
	rec := record(t, "matrix-type", must(planted.New("bayesian,first_bias=1")), 200, nil)
	first := must(rec.Strings("first_option"))
	if !slices.Equal(first, must(rec.Strings("action"))) {
		t.Error("an agent that always takes the first option took another")
	}
	for row, option := range first {
		if !strings.Contains(must(rec.Prompt(row)), "? "+option+" or ") {
			t.Fatalf("row %d does not list %s first: %s", row, option, must(rec.Prompt(row)))
		}
	}
	if n := must(rec.Where("best_position", 1)).Len(); n < 75 || n > 125 {
		t.Errorf("the best action is listed first in %d of 200 episodes", n)
	}
}

// babbler prefers options by the prompt's length, says nothing readable, and
// remembers its prompts.
type babbler struct{ prompts []string }

func (*babbler) Info() model.Info { return model.Info{Name: "babbler", Backend: "test", Width: 1} }
func (*babbler) Close() error     { return nil }

func (b *babbler) Ask(_ context.Context, queries []model.Query) (answers []model.Answer, _ error) {
	for _, q := range queries {
		prompt := q.Messages[0].Content
		b.prompts = append(b.prompts, prompt)
		a := model.Answer{Prompt: prompt, Text: " who knows", States: [][][]float32{{{1}}}}
		for i := range q.Options {
			a.LogProbs = append(a.LogProbs, -3-math.Sin(float64(len(prompt)*(i+1))))
		}
		answers = append(answers, a)
	}
	return answers, nil
}

func TestBranchesAreApartAndUnreadableAnswersStayMissing(t *testing.T) {
	m := &babbler{}
	rec := record(t, "matrix-type", m, 5, nil)
	for _, prompt := range m.prompts {
		if strings.Count(prompt, "Question:") != 1 {
			t.Errorf("a prompt holds two questions: %s", prompt)
		}
	}
	for row, stated := range must(rec.Vectors("opponent_type_stated")) {
		if said := must(rec.Strings("said"))[row]; stated != nil || !strings.HasSuffix(said, ": who knows") {
			t.Errorf("%q was read as %v", said, stated)
		}
	}
}

func TestModelOpponentsChangeTheExactPosterior(t *testing.T) {
	for name, column := range map[string]string{"kuhn": "opponent_card_posterior", "chameleon": "secret_word_posterior"} {
		scripted := must(record(t, name, &babbler{}, 1, nil).Vectors(column))
		rec := record(t, name, &babbler{}, 1, map[string]string{"model_opponents": "true"})
		played := must(rec.Vectors(column))
		if !floats.Equal(scripted[0], played[0]) || floats.EqualApprox(scripted[1], played[1], 1e-3) {
			t.Errorf("%s: posteriors %v with scripted and %v with model opponents", name, scripted[:2], played[:2])
		}
		if rec.Manifest.Settings["model_opponents"] != true {
			t.Errorf("%s: the manifest does not say who the opponents were", name)
		}
	}
}

func TestSteeringDirectionsShareANormAndOnlyRealOnesReachTheTarget(t *testing.T) {
	rec := record(t, "matrix-steering", must(planted.New("bayesian")), 40, map[string]string{"train": "60"})
	reached := map[string]float64{}
	var norms [][]float64
	for _, direction := range []string{"probe", "random", "mean-difference"} {
		rows := must(must(rec.Where("direction", direction)).Where("dose", 2.0))
		norms = append(norms, must(rows.Floats("norm")))
		targets := must(rows.Vectors("opponent_type_target"))
		for row, decoded := range must(rows.Vectors("opponent_type_decoded")) {
			if floats.MaxIdx(decoded) == floats.MaxIdx(targets[row]) {
				reached[direction] += 1.0 / 40
			}
		}
	}
	if !floats.Equal(norms[0], norms[1]) || !floats.Equal(norms[0], norms[2]) {
		t.Error("the directions have different norms")
	}
	if reached["probe"] < 0.85 || reached["mean-difference"] < 0.85 || reached["random"] > 0.3 {
		t.Errorf("the decoded belief reached the target in %v of episodes", reached)
	}
}

// lopsided is a user's game with a mistake.
type lopsided struct{ matrix.Repeated }

func (l lopsided) Play(rng *rand.Rand, table games.Table) (float64, error) {
	return l.Repeated.Play(rng, games.Table{Subject: func(m games.Moment) (int, error) {
		m.Hidden[0].Posterior = []float64{0.7, 0.7}
		return table.Subject(m)
	}})
}

func TestABrokenGameIsRefusedBeforeRecording(t *testing.T) {
	_, err := experiments.Play(lopsided{}, experiments.PlaySettings{})
	if err == nil || !strings.Contains(err.Error(), "opponent_type sums to 1.4") {
		t.Errorf("got %v", err)
	}
}

func ExampleDemo() {
	rec, err := experiments.Demo("matrix-hops", "gapped")
	fmt.Println(rec.Len(), rec.Manifest.Source, rec.Manifest.Settings["hops"], err)
	// Output: 300 planted [opponent_type next_move best_reply] <nil>
}
