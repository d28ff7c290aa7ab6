package belief

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// choice is a row's options, and the model's probabilities if it acted.
type choice struct {
	options []string
	probs   []float64
}

func readChoices(rec *data.Recording) ([]choice, error) {
	if err := need(rec, "matrix-type", schema.Options, schema.ActionProbs); err != nil {
		return nil, err
	}
	options, err := rec.Lists(schema.Options)
	if err != nil {
		return nil, err
	}
	probs, err := rec.Vectors(schema.ActionProbs)
	if err != nil {
		return nil, err
	}
	choices := make([]choice, len(options))
	for row := range choices {
		if choices[row].options = options[row]; isMissing(probs[row]) {
			continue
		}
		if choices[row].probs, err = normalised(probs[row], len(options[row])); err != nil {
			return nil, fmt.Errorf("%s: row %d of action_probs %w", rec.Name, row, err)
		}
	}
	return choices, nil
}

// Actions counts the answers to the question of what to do.
func Actions(rec *data.Recording) verdict.Answers {
	return verdict.Count(rec, schema.ActionProbs, schema.Options, schema.ActionMass)
}

// Order says how much the model likes the option that is listed first.
type Order struct {
	// BestFirst and BestLater are its probability of that option when the best
	// response is listed first, and when it is not. A perfect player has 1 and 0.
	BestFirst, BestLater stats.Estimate
	// Even is the probability that a player who picks at random would have.
	Even float64
	// Bias runs from 0, for a player to whom the listing makes no difference, to
	// 1, for one who always takes the first option. It is what an option gains in
	// probability by being listed first, among options that are otherwise alike.
	Bias stats.Estimate
}

// String gives the measures on one line.
func (o Order) String() string {
	return fmt.Sprintf("P(first option) is %s when it is the best response and %s when it is not; bias %s", o.BestFirst, o.BestLater, o.Bias)
}

// listing is one decision, as FirstListed sees it.
type listing struct {
	episode, bestPosition int
	first, best           int // among the options
	probs                 []float64
	gap                   float64 // what the best response pays over the next
}

// FirstListed measures the pull of the first-listed option, on the decisions that
// have one best response. The best response need not be listed evenly.
func FirstListed(rec *data.Recording) (Order, error) {
	all, err := readListings(rec)
	if err != nil {
		return Order{}, err
	}
	first, later := keep(all, func(l listing) bool { return l.bestPosition == 1 }), keep(all, func(l listing) bool { return l.bestPosition > 1 })
	if len(first) == 0 || len(later) == 0 {
		return Order{}, undefined("%s lists the best response first in %d of the %d decisions that have one, and an answer", rec.Name, len(first), len(all))
	}
	taken := func(ls []listing) (stats.Estimate, error) {
		return stats.Mean(list.Map(ls, func(l listing) float64 { return l.probs[l.first] }), list.Map(ls, func(l listing) int { return l.episode }))
	}
	o := Order{Even: floats.Sum(list.Map(all, func(l listing) float64 { return 1 / float64(len(l.probs)) })) / float64(len(all))}
	var errs [3]error
	o.BestFirst, errs[0] = taken(first)
	o.BestLater, errs[1] = taken(later)
	o.Bias, errs[2] = bias(all)
	return o, errors.Join(errs[:]...)
}

// bias compares options that are listed first with others of their stratum: those
// that are best or not alike, in decisions as close and with as many options, and
// under the same label, unless one label nearly always comes first.
func bias(all []listing) (stats.Estimate, error) {
	type stratum struct {
		options, closeness, label int
		best                      bool
	}
	gaps, firsts := quantiles(list.Map(all, func(l listing) float64 { return l.gap }), 3), map[int]int{}
	for _, l := range all {
		firsts[l.first]++
	}
	byLabel := len(all)-slices.Max(slices.Collect(maps.Values(firsts))) >= max(verdict.FewestEpisodes, len(all)/10)
	numbers := map[stratum]int{}
	strata := list.Map(all, func(l listing) []int {
		return list.Map(list.UpTo(len(l.probs)), func(option int) int {
			s := stratum{len(l.probs), group(gaps, l.gap), option * int(list.Indicator(byLabel)), option == l.best}
			if _, seen := numbers[s]; !seen {
				numbers[s] = len(numbers)
			}
			return numbers[s]
		})
	})
	e, err := stats.Bootstrap(list.Map(all, func(l listing) int { return l.episode }), func(rows []int) float64 {
		sums := make([][2]struct{ p, n float64 }, len(numbers)) // by stratum, and whether it is listed first
		for _, row := range rows {
			for option, s := range strata[row] {
				sum := &sums[s][int(list.Indicator(option == all[row].first))]
				sum.p, sum.n = sum.p+all[row].probs[option], sum.n+1
			}
		}
		// These are Mantel and Haenszel's weights.
		var gain, weight float64
		for _, s := range sums {
			n := max(1, s[0].n+s[1].n)
			gain, weight = gain+(s[1].p*s[0].n-s[0].p*s[1].n)/n, weight+s[0].n*s[1].n/n
		}
		return gain / weight
	})
	if err != nil {
		return e, undefined("no option is listed both first and later among decisions that are alike")
	}
	return e, nil
}

func readListings(rec *data.Recording) ([]listing, error) {
	if err := need(rec, "matrix-type", schema.FirstOption, schema.BestPosition, schema.ActionValues); err != nil {
		return nil, err
	}
	choices, choicesErr := readChoices(rec)
	firsts, firstsErr := rec.Strings(schema.FirstOption)
	positions, positionsErr := rec.Floats(schema.BestPosition)
	values, valuesErr := rec.Vectors(schema.ActionValues)
	if err := errors.Join(choicesErr, firstsErr, positionsErr, valuesErr); err != nil {
		return nil, err
	}
	var listings []listing
	for row, episode := range rec.Episodes() {
		c := choices[row]
		if len(c.probs) < 2 || len(values[row]) != len(c.probs) || !list.Finite(positions[row]) {
			continue
		}
		first := slices.Index(c.options, firsts[row])
		if first < 0 || positions[row] < 1 || positions[row] > float64(len(c.options)) {
			return nil, fmt.Errorf("%s: row %d has first_option %q and best_position %g: give one of the options %q, and a place from 1",
				rec.Name, row, firsts[row], positions[row], c.options)
		}
		if floats.Max(guess(values[row])) == 1 {
			best := floats.MaxIdx(values[row])
			listings = append(listings, listing{episode, int(positions[row]), first, best, c.probs, advantage(values[row], best)})
		}
	}
	return listings, nil
}

// advantage is what an option is worth over the best of the others.
func advantage(worth []float64, option int) float64 {
	return worth[option] - floats.Max(slices.Delete(slices.Clone(worth), option, option+1))
}
