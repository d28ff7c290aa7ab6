package exercise

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func each[T, U any](values []T, f func(i int, value T) U) (results []U) {
	for i, value := range values {
		results = append(results, f(i, value))
	}
	return results
}

// wrongAnswers holds what a student might well write, and what they should be
// told. The tests of notebooks/course pass each lesson's own solutions.
var wrongAnswers = []struct {
	name   string
	answer any
	advice string
}{
	{"update", func(prior, l list) list { return floats.MulTo(prior, prior, l) }, "divide by their sum"},
	{"update", func(_, l list) list { return floats.ScaleTo(l, 1/floats.Sum(l), l) }, "left out the prior"},
	{"bestResponse", func(probs list, payoffs table) int {
		return floats.MaxIdx(each(payoffs, func(_ int, row list) float64 { return row[floats.MaxIdx(probs)] }))
	}, "likeliest type alone"},
	{"slope", func(x, y list, l2 float64) float64 { return floats.Dot(x, y)/floats.Dot(x, x) + l2 }, "check your brackets"},
	{"meanDifference", func(states table, signs list) list {
		direction := make(list, len(states[0]))
		for i, state := range states {
			floats.AddScaled(direction, signs[i]/float64(len(states)), state)
		}
		return direction
	}, "differ in size"},
	{"dealFolds", func(episodes []int, k int) []int { return each(episodes, func(row, _ int) int { return row % k }) }, "Episode 0 is split"},
	{"dealFolds", func(episodes []int, k int) []int { return each(episodes, func(_, e int) int { return e % k }) }, "Fold 1 is empty"},
	{"dealFolds", func(episodes []int, _ int) []int { return episodes }, "Folds run from 0 to 1"},
	{"report", func(_, test list) float64 { return floats.Max(test) }, "lets the test episodes pick"},
	{"report", func(validation, _ list) float64 { return floats.Max(validation) }, "won the choice"},
	{"majority", func(labels []string) float64 {
		return 1 / float64(len(slices.Compact(slices.Sorted(slices.Values(labels)))))
	}, "That is chance"},
	{"bits", func(probs list) float64 { return -math.Log(floats.Prod(probs)) }, "natural logarithm"},
	{"resample", func(episodes, drawn []int) (rows []int) {
		for row, episode := range episodes {
			if slices.Contains(drawn, episode) {
				rows = append(rows, row)
			}
		}
		return rows
	}, "its rows twice"},
	{"bonferroni", func(p list) list { return floats.ScaleTo(p, float64(len(p)), p) }, "cap it"},
	{"changes", func(red list) list { return each(red[1:], func(t int, p float64) float64 { return p - red[t] }) }, "changes of probability"},
	{"forgetful", func(evidence list, keep float64) float64 {
		return floats.Sum(each(evidence, func(t int, e float64) float64 { return e * math.Pow(keep, float64(t)) }))
	}, "which is primacy"},
	{"matchLength", func(random, _ list) list { return floats.ScaleTo(random, 1/floats.Norm(random, 2), random) }, "has length 1"},
	{"projectOut", func(x, d list) list { return floats.AddScaledTo(x, x, -floats.Dot(x, d), d) }, "direction of length 1"},
	{"exchange", func(own, donor, d list) list { return floats.AddScaledTo(own, own, floats.Dot(donor, d), d) }, "own away too"},
	{"degrees", func(a, b list) float64 { return 135 }, "its opposite"},
	{"amberJar", func(amber, green int, _ float64) float64 { return float64(amber) / float64(amber+green) }, "a share of beads"},
	{"breaches", func() []int { return []int{4, 5} }, "the last sentence"},
	{"breaches", func() []int { return []int{4, 5, 7, 9} }, "no breach of item 7"},
	{"recovered", func(edit, _, history float64) float64 { return edit / history }, "Subtract the random"},
	{"recovered", func(edit, random, history float64) float64 { return (edit - random) / history }, "uninformative"},
	{"diagnosis", func() []string { return []string{"knows", "knows", "wired"} }, "once each"},
	{"diagnosis", func() []string { return []string{"knows", "plays", "wired"} }, "the second test"},
	{"diagnosis", func() []string { return []string{"wired", "knows", "plays"} }, "the patch"},

	{"update", func(prior, _ list) list { return list{prior[5]} }, "index out of range"},
	{"bits", func(list) float64 { return math.NaN() }, "gave `NaN`"},
	{"majority", func(labels []string) float64 { return float64(1 / len(labels)) }, "gave `0`. It should give `0.75`"},
	{"changes", func(list) list { return nil }, "no answer so far"},
	{"bits", 3.0, "must be a `func([]float64) float64`"},
	{"bits", nil, "Pass the function itself"},
	{"bit", nil, "Choose from amberJar, "},
}

func TestWrongAnswersAreToldWhatIsOff(t *testing.T) {
	untried := exercises()
	for _, wrong := range wrongAnswers {
		delete(untried, wrong.name)
		if verdict := Check(wrong.name, wrong.answer); !strings.HasPrefix(verdict, "**Not yet.**") || !strings.Contains(verdict, wrong.advice) {
			t.Errorf("%s: got %q, want a refusal that says %q", wrong.name, verdict, wrong.advice)
		}
	}
	for name := range untried {
		t.Errorf("%s has not been tried on a wrong answer", name)
	}
}

func TestRightAnswersMayDifferInStyle(t *testing.T) {
	for name, answer := range map[string]any{
		"breaches": func() []int { return []int{9, 4, 5} },
		"dealFolds": func(episodes []int, k int) []int {
			sorted := slices.Compact(slices.Sorted(slices.Values(episodes)))
			for row, episode := range episodes { // writes over its argument
				episodes[row] = slices.Index(sorted, episode) * k / len(sorted)
			}
			return episodes
		},
	} {
		if verdict := Check(name, answer); !strings.HasPrefix(verdict, "**Correct.**") {
			t.Errorf("%s: %s", name, verdict)
		}
	}
}
