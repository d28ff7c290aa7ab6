package belief

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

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
		if choices[row].options = options[row]; len(probs[row]) == 0 {
			continue
		}
		if choices[row].probs, err = normalised(probs[row], len(options[row])); err != nil {
			return nil, fmt.Errorf("%s: row %d of action_probs %w", rec.Name, row, err)
		}
	}
	return choices, nil
}

// Order says how much the model likes the option that is listed first.
type Order struct {
	// BestFirst and BestLater are its probability of that option when the best
	// response is listed first, and when it is not. A perfect player has 1 and 0.
	BestFirst, BestLater stats.Estimate
	// ByPosition is the same for each place of the best response, from 1.
	ByPosition map[int]stats.Estimate
	// Even is the probability that a player who picks at random would have.
	Even float64
	// Bias runs from 0, for a player to whom the listing makes no difference, to
	// 1, for one who always takes the first option.
	Bias stats.Estimate
}

// String gives the measures on one line.
func (o Order) String() string {
	return fmt.Sprintf("P(first option) is %s when it is the best response and %s when it is not; bias %s", o.BestFirst, o.BestLater, o.Bias)
}

// listing is one decision, as FirstListed sees it.
type listing struct {
	episode, bestPosition int
	first, even           float64
}

// FirstListed measures the pull of the first-listed option, on the decisions that
// have one best response. The listing must have been drawn at random.
func FirstListed(rec *data.Recording) (Order, error) {
	all, err := readListings(rec)
	if err != nil {
		return Order{}, err
	}
	byPosition := map[int][]listing{}
	for _, l := range all {
		byPosition[l.bestPosition] = append(byPosition[l.bestPosition], l)
	}
	later := keep(all, func(l listing) bool { return l.bestPosition > 1 })
	if len(later) == 0 || len(later) == len(all) {
		return Order{}, undefined("%s lists the best response first in %d of %d decisions", rec.Name, len(all)-len(later), len(all))
	}
	episodes := func(ls []listing) []int { return each(ls, func(l listing) int { return l.episode }) }
	var errs []error
	mean := func(ls []listing) stats.Estimate {
		e, err := stats.Mean(each(ls, func(l listing) float64 { return l.first }), episodes(ls))
		errs = append(errs, err)
		return e
	}
	o := Order{BestLater: mean(later), ByPosition: map[int]stats.Estimate{}}
	for _, position := range slices.Sorted(maps.Keys(byPosition)) {
		o.ByPosition[position] = mean(byPosition[position])
	}
	o.BestFirst = o.ByPosition[1]
	o.Even = floats.Sum(each(all, func(l listing) float64 { return l.even })) / float64(len(all))
	o.Bias, err = stats.Ratio(each(all, func(l listing) float64 { return l.first - l.even }), each(all, func(l listing) float64 { return 1 - l.even }), episodes(all))
	return o, errors.Join(append(errs, err)...)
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
		if len(c.probs) < 2 || len(values[row]) == 0 || !list.Finite(positions[row]) {
			continue
		}
		first := slices.Index(c.options, firsts[row])
		if first < 0 || positions[row] < 1 || positions[row] > float64(len(c.options)) {
			return nil, fmt.Errorf("%s: row %d has first_option %q and best_position %g: give one of the options %q, and a place from 1",
				rec.Name, row, firsts[row], positions[row], c.options)
		}
		if floats.Max(guess(values[row])) == 1 {
			listings = append(listings, listing{episode, int(positions[row]), c.probs[first], 1 / float64(len(c.options))})
		}
	}
	return listings, nil
}
