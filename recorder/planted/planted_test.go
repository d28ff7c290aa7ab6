package planted

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/recorder/model"
)

// coin has been seen five times. Each observation favours value 0 by one unit of log-odds.
func coin() Facts {
	h := games.Hidden{Name: "coin", Question: games.Question{Options: []string{"a", "b"}}, Posterior: softmax([]float64{5, 0})}
	for range 5 {
		h.Evidence = append(h.Evidence, []float64{-1, -2})
	}
	return Facts{History: "five tosses", Hidden: h, Payoffs: [][]float64{{1, 0}, {0, 1}}, Order: []int{1, 0}}
}

func query(f Facts, edits ...model.Edit) model.Query {
	return model.Query{
		Messages: []model.Message{{Role: "user", Content: f.History}}, Options: []string{"a", "b"},
		Reads: []model.Read{{Site: model.Residual}, {Site: model.Heads}}, Edits: edits, Facts: f,
	}
}

func answer(t *testing.T, spec string, queries ...model.Query) []model.Answer {
	t.Helper()
	a, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	answers, err := a.Ask(t.Context(), queries)
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

func TestDialsGiveTheLogOddsWorkedByHand(t *testing.T) {
	for spec, want := range map[string]float64{
		"bayesian": 5, "blind": 0, "bayesian,primacy=2": 7, "bayesian,recency=-1": 4,
		"bayesian,under=0.5": 2.5, "bayesian,drift=1": 1 + 1./2 + 1./3 + 1./4 + 1./5,
	} {
		logs := answer(t, spec, query(coin()))[0].LogProbs
		if got := logs[0] - logs[1]; math.Abs(got-want) > 1e-9 {
			t.Errorf("%s says log-odds %g, want %g", spec, got, want)
		}
	}
}

func TestDialsGiveTheActionsWorkedByHand(t *testing.T) {
	acting, told := coin(), coin()
	acting.Acting, told.Acting, told.Told = true, true, []float64{0, 1}
	for _, c := range []struct {
		spec  string
		facts Facts
		want  float64
	}{
		{"bayesian", acting, 1},
		{"bayesian,coupling=0.5", acting, 0.75},
		{"bayesian,first_bias=0.3", acting, 0.7},
		{"bayesian,heed=0.6", told, 0.4},
		{"blind", acting, 0.5},
	} {
		if got := math.Exp(answer(t, c.spec, query(c.facts))[0].LogProbs[0]); math.Abs(got-c.want) > 1e-6 {
			t.Errorf("%s takes the best action with probability %g, want %g", c.spec, got, c.want)
		}
	}
}

func TestEditsCarryThroughFromTheLayerOfTheBelief(t *testing.T) {
	other := coin()
	other.Hidden.Posterior = softmax([]float64{0, 5})
	donor := answer(t, "bayesian,layer=4", query(other))[0]
	for _, c := range []struct {
		edit model.Edit
		want float64
	}{
		{model.Edit{Op: model.Replace, Site: model.Residual, Layer: 4, Vector: donor.States[0][4], Strength: 1}, -5},
		{model.Edit{Op: model.Replace, Site: model.Residual, Layer: 3, Vector: donor.States[0][3], Strength: 1}, 5},
		{model.Edit{Op: model.Replace, Site: model.Heads, Layer: 4, Vector: donor.States[1][3], Strength: 1}, -5},
		{model.Edit{Op: model.Replace, Site: model.Residual, Layer: 4, Vector: donor.States[0][4]}, 5},
		{model.Edit{Op: model.Add, Site: model.Residual, Layer: 6, Vector: donor.States[0][6], Strength: 1}, 0},
		{model.Edit{Op: model.ProjectOut, Site: model.Residual, Layer: 6, Vector: donor.States[0][6], Strength: 1}, 0},
	} {
		logs := answer(t, "bayesian,layer=4", query(coin(), c.edit))[0].LogProbs
		if got := logs[0] - logs[1]; math.Abs(got-c.want) > 0.7 {
			t.Errorf("%s at %s %d: log-odds %g, want about %g", c.edit.Op, c.edit.Site, c.edit.Layer, got, c.want)
		}
	}
}

func TestABatchEqualsItsQueriesRunSingly(t *testing.T) {
	other := coin()
	other.History = "another five"
	batch := answer(t, "gapped", query(other), query(coin()))
	if single := answer(t, "gapped", query(coin())); !reflect.DeepEqual(batch[1], single[0]) {
		t.Error("the answer depends on its batch")
	}
	if floats.Equal(batch[0].LogProbs, batch[1].LogProbs) {
		t.Error("two histories share their noise")
	}
}

func TestBadSpecsNameTheChoices(t *testing.T) {
	for spec, want := range map[string]string{
		"clever": "bayesian, blind, gapped", "blind,nois=1": "noise", "blind,coupling=2": "0 to 1", "blind,noise=NaN": "0 to 100",
	} {
		if _, err := New(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want a mention of %q", spec, err, want)
		}
	}
}

func ExampleNew() {
	agent, err := New("bayesian,recency=1")
	fmt.Println(agent.Info().Name, agent.Info().Synthetic, err)
	// Output: planted:bayesian,recency=1 true <nil>
}
