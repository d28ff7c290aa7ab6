package stats_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"beliefscope/analysis/stats"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestMatchesScikitLearnAndSciPy(t *testing.T) {
	var want struct {
		Classes []struct {
			Truth               []int
			Probabilities       [][]float64
			Scores              map[string]float64
			Observed, Predicted []float64
		}
		A, B    []float64
		PairedP float64
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &want); err != nil {
		t.Fatal(err)
	}
	for _, c := range want.Classes {
		scores := must(stats.Scores(c.Truth, c.Probabilities))
		for ours, theirs := range map[string]string{"accuracy": "accuracy", "balanced_accuracy": "balanced", "auc": "auc", "log_loss": "logloss", "brier": "brier"} {
			near(t, ours, scores[ours], c.Scores[theirs], 1e-12)
		}
		curve, _, err := stats.Calibration(c.Truth, c.Probabilities, 4)
		if err != nil || len(curve) != len(c.Observed) {
			t.Fatalf("calibration: %v, %v", curve, err)
		}
		for i, bin := range curve {
			near(t, "observed", bin.Observed, c.Observed[i], 1e-12)
			near(t, "predicted", bin.Predicted, c.Predicted[i], 1e-12)
		}
	}
	p := must(stats.PairedTest(want.A, want.B, want.A, stats.Resamples(50_000)))
	near(t, "paired p", p, want.PairedP, 0.01)
}

// clustered draws episodes of near-copies with mean 0.
func clustered(random *rand.Rand, episodes int) (values []float64, ids []int) {
	for e := range episodes {
		centre := random.NormFloat64()
		for range 1 + random.IntN(8) {
			values, ids = append(values, centre+0.1*random.NormFloat64()), append(ids, e)
		}
	}
	return values, ids
}

func TestIntervalsCoverAndTestsHoldTheirLevel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var covered, paired float64
	const runs = 400
	for range runs {
		values, ids := clustered(random, 20)
		if must(stats.Mean(values, ids, stats.Resamples(400))).Contains(0) {
			covered++
		}
		if must(stats.PairedTest(values, make([]float64, len(values)), ids, stats.Resamples(199))) <= 0.05 {
			paired++
		}
	}
	near(t, "coverage", covered/runs, 0.945, 0.035)
	near(t, "paired false positives", paired/runs, 0.05, 0.03)
}

func TestRowOrderDoesNotMatter(t *testing.T) {
	values, ids := clustered(rand.New(rand.NewPCG(3, 4)), 30)
	first := must(stats.Mean(values, ids))
	slices.Reverse(values)
	slices.Reverse(ids)
	if second := must(stats.Mean(values, ids)); first != second {
		t.Errorf("%v, reversed %v", first, second)
	}
	general := must(stats.Bootstrap(ids, func(rows []int) (mean float64) {
		for _, row := range rows {
			mean += values[row] / float64(len(rows))
		}
		return mean
	}))
	near(t, "Bootstrap of the mean", general.Low, first.Low, 1e-9)
}

func TestEdges(t *testing.T) {
	perfect := must(stats.Proportion(slices.Repeat([]bool{true}, 10), []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}))
	near(t, "Wilson's bound for 10 of 10", perfect.Low, 0.7225, 1e-4)
	if e := must(stats.Mean([]float64{1, 2}, []int{7, 7})); e.Value != 1.5 || !math.IsNaN(e.Low) {
		t.Errorf("one episode gave %v", e)
	}
	near(t, "total variation", must(stats.TotalVariation([]float64{1, 0}, []float64{0.25, 0.75})), 0.75, 0)
	if auc, found := must(stats.Scores([]int{0}, [][]float64{{1, 0}}))["auc"]; found {
		t.Errorf("one class gave an AUC of %v", auc)
	}
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"2 values but 1 episode": second(stats.Mean([]float64{1, 2}, []int{1})),
		"row 1 is NaN":           second(stats.Mean([]float64{1, math.NaN()}, []int{1, 2})),
		"no rows":                second(stats.Mean(nil, []int{})),
		"has class 2":            second(stats.Scores([]int{2}, [][]float64{{1, 0}})),
		"not a probability":      second(stats.Scores([]int{0}, [][]float64{{3, -2}})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleDifference() {
	told := []float64{7, 8, 6, 9, 7, 8, 9, 6}
	raw := []float64{5, 7, 6, 6, 5, 7, 8, 5}
	seeds := []int{1, 2, 3, 4, 5, 6, 7, 8}
	gain, _ := stats.Difference(told, raw, seeds)
	fmt.Println(gain.Value, gain.Contains(0))
	// Output: 1.375 false
}

func ExampleHolm() {
	adjusted, _ := stats.Holm([]float64{0.01, 0.04, 0.03, 0.005})
	fmt.Printf("%.2f\n", adjusted)
	// Output: [0.03 0.06 0.06 0.02]
}
