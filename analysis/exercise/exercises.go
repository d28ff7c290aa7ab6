package exercise

import (
	"fmt"
	"math"
	"slices"
)

type (
	list  = []float64
	table = [][]float64
)

// exercises lists the course's exercises, in the order of its lessons.
func exercises() map[string]exercise {
	return map[string]exercise{
		"update": {(func(list, list) list)(nil), []trial{
			{args: []any{list{0.5, 0.5}, list{0.4, 0.8}}, want: list{1.0 / 3, 2.0 / 3}, mistakes: []mistake{
				{list{0.2, 0.4}, "The products are right. Now divide by their sum, so that they add up to 1."},
			}},
			{args: []any{list{0.5, 0.25, 0.25}, list{0.1, 0.2, 0.6}}, want: list{0.2, 0.2, 0.6}, mistakes: []mistake{
				{list{1.0 / 9, 2.0 / 9, 6.0 / 9}, "You have left out the prior: multiply each likelihood by it."},
			}},
		}, "Today's posterior is tomorrow's prior, so calling this once a round is all of Bayes."},

		"bestResponse": {(func(list, table) int)(nil), []trial{
			{args: []any{list{0.9, 0.1}, table{{1, 6}, {3, 4}}}, want: 1, mistakes: []mistake{
				{0, "Weight each payoff by the probability of its type: the actions are worth 1.5 and 3.1."},
			}},
			{args: []any{list{0.6, 0.4}, table{{2, 9}, {3, 0}}}, want: 0, mistakes: []mistake{
				{1, "That is best against the likeliest type alone. Over both types the actions are worth 4.8 and 1.8."},
			}},
			{args: []any{list{0.5, 0.5}, table{{-4, -6}, {-9, 1}, {-1, -3}}}, want: 2, mistakes: []mistake{
				{0, "Every action loses here, so the best so far cannot start at a worth of 0."},
			}},
		}, "The best response depends on how sure you are, not only on which type is likelier."},

		"slope": {(func(list, list, float64) float64)(nil), []trial{
			{args: []any{list{1, 2}, list{2, 4}, 0.0}, want: 2.0},
			{args: []any{list{1, 2}, list{2, 4}, 5.0}, want: 1.0, mistakes: []mistake{
				{2.0, "That is least squares with no penalty. Add l2 to the denominator."},
				{10.0 / 15, "Add the penalty once, not once for each row."},
				{7.0, "The penalty belongs in the denominator: check your brackets."},
			}},
		}, "The larger the penalty, the more the weight shrinks toward zero."},

		"meanDifference": {(func(table, list) list)(nil), []trial{
			{args: []any{table{{4, 1}, {2, 3}, {1, 4}}, list{1, 1, -1}}, want: list{2, -2}, mistakes: []mistake{
				{list{-2, 2}, "That points from red to blue. Subtract the other way round."},
				{list{5, 0}, "Those are sums. Divide each class by its own count."},
				{list{5.0 / 3, 0}, "The classes differ in size. Divide each class by its own count."},
			}},
			{args: []any{table{{1, 0, 2}, {5, 5, 5}, {3, 0, 0}}, list{-1, 1, -1}}, want: list{3, 5, 4}},
		}, "The library has this probe as `probe.MeanDifference`."},

		"dealFolds": {(func([]int, int) []int)(nil), []trial{
			folds([]int{0, 0, 0, 1, 1, 2, 2, 3}, 2),
			folds([]int{3, 9, 3, 6, 12, 9, 6, 3}, 3),
		}, "No episode is on both sides of any split."},

		"report": {(func(list, list) float64)(nil), []trial{
			{args: []any{list{0.6, 0.8, 0.7}, list{0.55, 0.72, 0.75}}, want: 0.72, mistakes: []mistake{
				{0.75, "That lets the test episodes pick the layer. Pick it on the validation scores."},
				{0.8, "That score won the choice, so it is partly luck. Report the chosen layer's test score."},
			}},
			{args: []any{list{0.9, 0.5}, list{0.6, 0.7}}, want: 0.6},
		}, "It may not be the highest test score, and that is the point."},

		"majority": {(func([]string) float64)(nil), []trial{
			{args: []any{[]string{"blue", "red", "red", "red"}}, want: 0.75, mistakes: []mistake{
				{0.5, "That is chance, one over the number of classes. Always guessing red does better."},
				{3.0, "That is a count. Divide by the number of labels."},
			}},
			{args: []any{[]string{"king", "jack", "queen", "jack", "ace"}}, want: 0.4},
		}, "If nine labels in ten are the same, an accuracy of 90% is no finding."},

		"bits": {(func(list) float64)(nil), []trial{
			{args: []any{list{0.5, 0.25, 1}}, want: 3.0, mistakes: []mistake{
				{3 * math.Ln2, "That is the natural logarithm. Bits need `math.Log2`."},
				{-3.0, "The logarithm of a probability is negative, so subtract it."},
				{1.0, "That is the mean. Return the total."},
			}},
			{args: []any{list{1.0 / 1024}}, want: 10.0},
		}, "One confident mistake can cost more than many honest shrugs."},

		"resample": {(func([]int, []int) []int)(nil), []trial{
			resample([]int{0, 0, 1, 2, 2}, []int{2, 1, 2}, []int{2, 3, 3, 4, 4}),
			resample([]int{7, 4, 7}, []int{7, 7}, []int{0, 0, 2, 2}),
		}, "Score a few thousand of these, and their spread gives the interval."},

		"bonferroni": {(func(list) list)(nil), []trial{
			{args: []any{list{0.01, 0.04, 0.5}}, want: list{0.03, 0.12, 1}, mistakes: []mistake{
				{list{0.03, 0.12, 1.5}, "A probability cannot pass 1, so cap it."},
				{list{0.01 / 3, 0.04 / 3, 0.5 / 3}, "Dividing makes discoveries easier. Multiply by the number of tests."},
			}},
			{args: []any{list{0.2, 0.001}}, want: list{0.4, 0.002}},
		}, "Holm's method gives the same guarantee and never a larger p-value, so prefer `stats.Holm`."},

		"changes": {(func(list) list)(nil), []trial{
			{args: []any{list{0.5, 0.75, 0.9}}, want: list{math.Log(3), math.Log(3)}, mistakes: []mistake{
				{list{0.25, 0.15}, "Those are changes of probability. Convert to log-odds before you subtract."},
				{list{math.Log(1.5), math.Log(1.2)}, "Those are changes of log p. The log-odds are log(p / (1 - p))."},
				{list{-math.Log(3), -math.Log(3)}, "Subtract the earlier from the later."},
			}},
			{args: []any{list{0.5, 0.2}}, want: list{-math.Log(4)}},
		}, "Going from 50% to 75% takes the same evidence as going from 75% to 90%."},

		"forgetful": {(func(list, float64) float64)(nil), []trial{
			{args: []any{list{4, 2, -1}, 0.5}, want: 1.0, mistakes: []mistake{
				{4.75, "That fades the late rounds, which is primacy. Fade the total so far."},
				{0.5, "That fades the newest evidence too. Multiply first, and then add."},
				{5.0, "That is Bayes: nothing is forgotten. Use keep."},
			}},
			{args: []any{list{1, -3, 1, 2}, 1.0}, want: 1.0},
			{args: []any{list{5, 2}, 0.0}, want: 2.0},
		}, "Its weights rise toward the last round, by a factor of 1 / keep each time."},

		"matchLength": {(func(list, list) list)(nil), []trial{
			{args: []any{list{3, 4}, list{10, 0}}, want: list{6, 8}, mistakes: []mistake{
				{list{0.6, 0.8}, "That has length 1. Now multiply by the length of the edit."},
				{list{30, 40}, "Divide by the random direction's own length too."},
			}},
			{args: []any{list{0, -6, 0}, list{1, 2, 2}}, want: list{0, -3, 0}},
		}, "Now the two edits differ only in where they point."},

		"projectOut": {(func(list, list) list)(nil), []trial{
			{args: []any{list{3, 4}, list{2, 0}}, want: list{0, 4}, mistakes: []mistake{
				{list{-9, 4}, "That works only for a direction of length 1. Divide by its dot product with itself."},
				{list{-3, 4}, "Divide by the squared length of the direction, not by its length."},
				{list{3, 0}, "That is the part along the direction. Subtract it from the state."},
			}},
			{args: []any{list{3, 1, 5}, list{1, 1, 0}}, want: list{1, -1, 5}},
		}, "Every erased state now reads exactly zero along that direction."},

		"exchange": {(func(list, list, list) list)(nil), []trial{
			{args: []any{list{3, 4}, list{5, 9}, list{1, 0}}, want: list{5, 4}, mistakes: []mistake{
				{list{8, 4}, "That adds the donor's part. Take the recipient's own away too."},
				{list{5, 9}, "That is the donor's whole state. Keep all that lies across the direction."},
			}},
			{args: []any{list{1, 0, 2}, list{6, 0, 7}, list{0.6, 0.8, 0}}, want: list{2.8, 2.4, 2}},
		}, "The state now reads as the donor's along that direction, and as its own along every other."},

		"degrees": {(func(list, list) float64)(nil), []trial{
			{args: []any{list{2, 0}, list{-1, 1}}, want: 45.0, mistakes: []mistake{{135.0, "A direction and its opposite are one line. Drop the cosine's sign."}}},
			{args: []any{list{0, 3, 0}, list{1, 0, 1}}, want: 90.0},
		}, "Among many dimensions, two unrelated directions are nearly always close to 90 degrees apart."},

		"amberJar": {(func(int, int, float64) float64)(nil), []trial{
			{args: []any{3, 1, 0.75}, want: 0.9, mistakes: []mistake{
				{0.75, "That is a share of beads. Two extra amber beads make the jar likelier than that."},
				{9.0, "Those are the odds. The probability is odds / (1 + odds)."},
				{0.1, "That is the probability of the green jar."},
			}},
			{args: []any{4, 5, 0.8}, want: 0.2},
			{args: []any{0, 0, 0.65}, want: 0.5},
		}, "Two derivations that agree are a test worth keeping."},

		"breaches": {(func() []int)(nil), []trial{{judge: judgeBreaches}},
			"The split and the choice of layer inflate the score, and no score could show that a belief is used."},

		"recovered": {(func(float64, float64, float64) float64)(nil), []trial{
			{args: []any{0.5, 0.1, 0.8}, want: 0.5, mistakes: []mistake{
				{0.625, "That credits the edit with what any push would do. Subtract the random direction's rise first."},
				{0.4, "That is the lead over the control. Divide it by the real history's rise."},
			}},
			{args: []any{0.03, 0.01, 0.02}, want: -1.0, mistakes: []mistake{
				{1.0, "That is all of next to nothing. A real history that moves so little makes the test uninformative."},
			}},
		}, "A share near 1 shows that the state is used. A share near 0 shows only that this edit is not the way."},

		"diagnosis": {(func() []string)(nil), []trial{{judge: judgeDiagnosis}},
			"Steering along the probe was weak in all three, and the link is broken in only one."},
	}
}

// folds accepts any dealing that keeps episodes whole and uses every fold.
func folds(episodes []int, k int) trial {
	return trial{args: []any{episodes, k}, judge: func(got any) string {
		dealt := got.([]int)
		if len(dealt) != len(episodes) {
			return fmt.Sprintf("Give one fold for each of the %d rows.", len(episodes))
		}
		for row, fold := range dealt {
			if fold < 0 || fold >= k {
				return fmt.Sprintf("Folds run from 0 to %d.", k-1)
			}
			if first := dealt[slices.Index(episodes, episodes[row])]; first != fold {
				return fmt.Sprintf("Episode %d is split between folds %d and %d. Deal episodes, not rows.", episodes[row], first, fold)
			}
		}
		for fold := range k {
			if !slices.Contains(dealt, fold) {
				return fmt.Sprintf("Fold %d is empty. Deal episodes in the order that you meet them, whatever their numbers.", fold)
			}
		}
		return ""
	}}
}

// resample accepts the wanted rows, which are sorted, in any order.
func resample(episodes, drawn, want []int) trial {
	return trial{args: []any{episodes, drawn}, judge: func(got any) string {
		rows := slices.Sorted(slices.Values(got.([]int)))
		switch {
		case slices.Equal(rows, want):
			return ""
		case slices.Equal(rows, slices.Compact(slices.Clone(want))):
			return "An episode that is drawn twice must give its rows twice."
		}
		return fmt.Sprintf("It should give the row numbers `%v`, in any order.", want)
	}}
}

// judgeDiagnosis knows the players of package app/mystery.
func judgeDiagnosis(got any) string {
	switch kinds := got.([]string); {
	case !slices.Equal(slices.Sorted(slices.Values(kinds)), []string{"knows", "plays", "wired"}):
		return `Give "knows", "plays" and "wired", once each, in the order of A, B and C.`
	case kinds[1] != "knows":
		return "Look again at the second test: a player with little regret acts on what it saw, however it steers."
	case kinds[2] != "wired":
		return "You have found the broken link. For the other two, look again at the patch."
	}
	return ""
}

func judgeBreaches(got any) string {
	items := got.([]int)
	clues := map[int]string{
		4: "Look again at what was dealt into the folds.",
		5: "Look again at how the layer was chosen.",
		9: "Look again at the last sentence: what would it take to show that?",
	}
	for _, item := range items {
		if clues[item] == "" {
			return fmt.Sprintf("The abstract describes no breach of item %d.", item)
		}
	}
	for _, item := range []int{4, 5, 9} {
		if !slices.Contains(items, item) {
			return "Those are breaches, but there is more. " + clues[item]
		}
	}
	return ""
}
