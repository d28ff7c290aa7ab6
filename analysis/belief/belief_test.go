package belief_test

import (
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/analysis/belief"
	"beliefscope/data"
)

type row = map[string]any

// imported makes a recording as someone else's table would be: with no settings,
// no declared levels and no hidden states.
func imported(t *testing.T, rows ...row) *data.Recording {
	t.Helper()
	manifest := data.Manifest{Experiment: "mine", Source: data.SourceImported, Episodes: rows[len(rows)-1]["episode"].(int) + 1}
	for name, value := range rows[0] {
		column := data.Column{Name: name, Type: data.Float, Description: name}
		switch value.(type) {
		case string:
			column.Type = data.String
		case []string:
			column.Type = data.Strings
		case []float64:
			column.Type = data.Floats
		}
		if name != "episode" {
			manifest.Columns = append(manifest.Columns, column)
		}
	}
	dir := filepath.Join(t.TempDir(), "mine")
	err := data.Build(dir, manifest, func(yield func(data.Row, error) bool) {
		for i := 0; i < len(rows) && yield(data.Row{Values: rows[i]}, nil); i++ {
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return must(data.Open(dir))
}

func TestTiesShareCreditAndMissingAnswersAreLeftOut(t *testing.T) {
	v := must(belief.About(imported(t,
		row{"episode": 0, "card": "10", "card_stated": []float64{20, 80}}, // percentages, and 9 sorts before 10
		row{"episode": 1, "card": "9", "card_stated": []float64{0.5, 0.5}},
		row{"episode": 2, "card": "9"},
	), "card"))
	accuracy := must(must(v.Stated()).Accuracy())
	if accuracy.Value != 0.75 || accuracy.Episodes != 2 {
		t.Errorf("accuracy %v over %d episodes, want 0.75 over 2", accuracy, accuracy.Episodes)
	}
	if _, err := must(v.Custom("silent", make([][]float64, 3))).Accuracy(); !errors.Is(err, belief.ErrUndefined) {
		t.Errorf("the accuracy of no answers: %v", err)
	}
}

func TestUpdatesByHand(t *testing.T) {
	at := func(episode int, truth string, exact, said float64) row {
		odds := func(logOdds float64) []float64 { return []float64{math.Exp(logOdds), 1} }
		return row{"episode": episode, "coin": truth, "coin_posterior": odds(exact), "coin_verbal": odds(said)}
	}
	// The changes warranted are 1 and -2, and those made are 1 and -1.
	rec := imported(t, at(0, "a", 0, 3), at(0, "a", 1, 4), at(1, "b", 0, 0), at(1, "b", -2, -1))
	updates := must(must(must(belief.About(rec, "")).Verbal()).Updates())
	within(t, "slope", must(updates.Slope()), 3.0/5, 1e-9)
	within(t, "BCC", must(updates.BCC()), 3/math.Sqrt(5*2), 1e-9)
	within(t, "the BCC of the prior", must(must(must(must(belief.About(rec, "")).Prior()).Updates()).BCC()), 0, 0)
}

func TestLossesByHand(t *testing.T) {
	// Under the posterior, "bet" is worth 3 and "fold" 1. The third card is
	// impossible, and its payoffs would call for a fold.
	at := func(episode int, card string, said, acted []float64) row {
		return row{
			"episode": episode, "card": card, "card_prior": []float64{1, 1, 0}, "card_posterior": []float64{0.75, 0.25, 0}, "card_verbal": said,
			"options": []string{"bet", "fold"}, "action_probs": acted, "action_payoffs": []float64{4, 0, -99, 1, 1, 0},
		}
	}
	rec := imported(t,
		at(0, "a", []float64{0.4, 0.1, 0.5}, []float64{0.25, 0.75}), // knew, and played for 1.5
		at(1, "b", []float64{0, 1, 0}, []float64{1, 0}),             // believed wrongly, and played for 3
		row{"episode": 2, "card": "c"},
	)
	decisions := must(must(must(belief.About(rec, "")).Verbal()).Decisions())
	losses := must(decisions.Losses())
	within(t, "belief", losses.Belief, (0+2)/2.0, 1e-9)
	within(t, "action", losses.Action, (1.5-2)/2, 1e-9)
	within(t, "regret", losses.Regret, 1.5/2, 1e-9)
	within(t, "improved", losses.Improved, 0.5, 0)
	if u := decisions.Unheeded(); len(u) != 1 || u[0].Episode != 0 || u[0].Response != "bet" || u[0].Favoured != "fold" || u.Frame().Nrow() != 1 {
		t.Errorf("knew and did not act: %+v", u)
	}
}

func TestBayesWeighsEveryRoundOnce(t *testing.T) {
	weights := must(must(hidden(t, "matrix-position", "blind").Exact()).Weights())
	for _, weight := range weights.Rounds {
		within(t, "a round's weight", weight, 1, 1e-4)
	}
}

func TestBadDataIsNamed(t *testing.T) {
	var swapped []row
	for episode := range 40 {
		swapped = append(swapped, row{"episode": episode, "type": []string{"red", "blue"}[episode%2],
			"type_posterior": [][]float64{{0.9, 0.1}, {0.1, 0.9}}[episode%2], "type_verbal": []float64{1, 1, 1}, "type_stated": []float64{-0.1, -2.3}})
	}
	rec := imported(t, swapped...)
	v := must(belief.About(rec, ""))
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		`in the order ["blue" "red"]`:           second(v.Exact()),
		"row 0 of the verbal belief about type": second(v.Verbal()),
		"not negative":                          second(v.Stated()),
		"record the experiment matrix-position": second(v.Majority().Weights()),
		"record the experiment matrix-steering": second(steered.Effects(rec)),
		`no column "first_option"`:              second(belief.FirstListed(rec)),
		"has 40 rows":                           second(v.Custom("mine", nil)),
		"typo":                                  second(belief.About(rec, "typo")),
		"states":                                second(v.Internal()),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestRoundingBelowZeroIsZero(t *testing.T) {
	v := must(belief.About(imported(t, row{"episode": 0, "coin": "a", "coin_posterior": []float64{1, -1.8e-15}}, row{"episode": 1, "coin": "b"}), ""))
	if p := must(v.Exact()).Probs()[0]; p[1] != 0 {
		t.Errorf("the posterior is %v", p)
	}
}

func TestOnesOwnCardIsNoAnswer(t *testing.T) {
	at := func(episode int, card string) row {
		return row{"episode": episode, "card": card, "card_prior": []float64{1, 1, 0}, "card_verbal": []float64{0.2, 0.1, 0.7}}
	}
	verbal := must(must(belief.About(imported(t, at(0, "a"), at(1, "b"), row{"episode": 2, "card": "c"}), "")).Verbal())
	within(t, "as it is", must(verbal.Accuracy()), 0, 0)
	within(t, "among the possible cards", must(must(verbal.Possible()).Accuracy()), 0.5, 0)
}
