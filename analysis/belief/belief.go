package belief

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/stats"
)

// ErrUndefined is matched by the error of a measure that the rows do not
// determine, such as the accuracy of answers of which none was readable.
var ErrUndefined = stats.ErrUndefined

func undefined(format string, args ...any) error {
	return fmt.Errorf("%s, so %w", fmt.Sprintf(format, args...), ErrUndefined)
}

// A Belief gives each value of a [Variable] a probability, row by row.
type Belief struct {
	name  string
	probs [][]float64 // nil for a row without one
	of    *Variable
	// probed says that a probe read it, and doubts are that probe's warnings.
	probed bool
	doubts []string
}

// Warnings says what stands in the way of trusting the belief: those of its
// recording, and of the probe that read it.
func (b Belief) Warnings() []string {
	if b.of == nil {
		return nil
	}
	return slices.Concat(b.of.rec.Warnings(), b.doubts)
}

// Name says whose belief it is, such as "internal" or "verbal".
func (b Belief) Name() string { return b.name }

// Variable returns what the belief is about.
func (b Belief) Variable() *Variable { return b.of }

// Probs returns the probabilities of each row, or nil for a row without a belief.
func (b Belief) Probs() [][]float64 {
	probs := make([][]float64, len(b.probs))
	for row, p := range b.probs {
		probs[row] = slices.Clone(p)
	}
	return probs
}

// An origin says whose rows a chart shows.
type origin struct {
	// label starts the subtitle, and address leads from a point to its episode.
	label, address string
}

func (b Belief) origin() origin {
	return origin{b.of.rec.Label() + ", " + b.name + " belief: ", b.of.rec.Address()}
}

// rows lists the rows that have the truth, this belief and the others.
func (b Belief) rows(others ...Belief) []int {
	var rows []int
	for row, p := range b.probs {
		if p != nil && b.of.truth[row] >= 0 && !slices.ContainsFunc(others, func(o Belief) bool { return o.probs[row] == nil }) {
			rows = append(rows, row)
		}
	}
	return rows
}

// hit is the chance that the row's guess is right. Tied guesses share it.
func (b Belief) hit(row int) float64 { return guess(b.probs[row])[b.of.truth[row]] }

// guess spreads a probability of 1 evenly over the largest of the scores.
func guess(scores []float64) []float64 {
	top := floats.Max(scores)
	choice := make([]float64, len(scores))
	for i, score := range scores {
		if top-score <= 1e-9*max(1, top, -top) {
			choice[i] = 1
		}
	}
	floats.Scale(1/floats.Sum(choice), choice)
	return choice
}

// Accuracy is the share of rows in which the likeliest value is the true one.
func (b Belief) Accuracy() (stats.Estimate, error) { return b.mean(b.rows(), b.hit) }

// Hits is the sample that Accuracy averages, for a contrast between recordings.
func (b Belief) Hits() stats.Sample {
	rows := b.rows()
	return stats.Sample{Name: "the accuracy of the " + b.name + " belief", Values: each(rows, b.hit), Episodes: b.episodes(rows)}
}

// Credits is Hits with less noise: a guess is credited with its exact posterior
// probability, which has the mean of being right. Without a posterior it is Hits.
func (b Belief) Credits() stats.Sample {
	hits := b.Hits()
	if exact, err := b.of.Exact(); err == nil {
		for i, row := range b.rows() {
			if exact.probs[row] != nil {
				hits.Values[i] = floats.Dot(guess(b.probs[row]), exact.probs[row])
			}
		}
	}
	return hits
}

// Lead is this belief's accuracy minus the other's, on the rows that have both.
func (b Belief) Lead(other Belief) (stats.Estimate, error) {
	if other.of == nil || b.of == nil || !slices.Equal(b.of.truth, other.of.truth) {
		return stats.Estimate{}, fmt.Errorf("the %s and %s beliefs are about different variables or rows: take both from one Variable", b.name, other.name)
	}
	return b.mean(b.rows(other), func(row int) float64 { return b.hit(row) - other.hit(row) })
}

// Scaled is accuracy on a scale from 0, for the best guess that ignores the
// prompt, to 1, for Bayes. A guess is credited with its exact posterior
// probability, which has the same mean as being right and far less noise.
func (b Belief) Scaled() (stats.Estimate, error) {
	episodes, gained, possible, err := b.gains()
	if err != nil {
		return stats.Estimate{}, err
	}
	return stats.Ratio(gained, possible, episodes)
}

// ScaledLead is this belief's scaled accuracy minus the other's, paired by
// episode. The two may be about different variables of one recording.
func (b Belief) ScaledLead(other Belief) (stats.Estimate, error) {
	ours, gained, possible, err := b.gains()
	if err != nil {
		return stats.Estimate{}, err
	}
	theirs, theirGained, theirPossible, err := other.gains()
	if err != nil {
		return stats.Estimate{}, err
	}
	gained, possible = append(gained, theirGained...), append(possible, theirPossible...)
	return stats.Bootstrap(append(ours, theirs...), func(rows []int) float64 {
		var top, bottom [2]float64
		for _, row := range rows {
			side := min(1, row/len(ours))
			top[side] += gained[row]
			bottom[side] += possible[row]
		}
		return top[0]/bottom[0] - top[1]/bottom[1]
	})
}

// gains gives, row by row, what the belief's guess and Bayes's gain on the blind guess.
func (b Belief) gains() (episodes []int, gained, possible []float64, err error) {
	exact, err := b.of.Exact()
	if err != nil {
		return nil, nil, nil, err
	}
	rows := b.rows(exact)
	overall := make([]float64, len(b.of.values))
	for _, row := range rows {
		floats.Add(overall, exact.probs[row])
	}
	blind := floats.MaxIdx(overall)
	gained = each(rows, func(row int) float64 {
		return floats.Dot(guess(b.probs[row]), exact.probs[row]) - exact.probs[row][blind]
	})
	possible = each(rows, func(row int) float64 { return floats.Max(exact.probs[row]) - exact.probs[row][blind] })
	if floats.Sum(possible) < 1e-6 {
		return nil, nil, nil, undefined("%s: on the %d rows with a %s belief, Bayes guesses %s no better than chance", b.of.rec.Name, len(rows), b.name, b.of.name)
	}
	return b.episodes(rows), gained, possible, nil
}

func (b Belief) mean(rows []int, value func(row int) float64) (stats.Estimate, error) {
	if len(rows) == 0 {
		return stats.Estimate{}, undefined("no row has a %s belief", b.name)
	}
	return stats.Mean(each(rows, value), b.episodes(rows))
}

func (b Belief) episodes(rows []int) []int {
	return each(rows, func(row int) int { return b.of.episodes[row] })
}

func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func keep[S ~[]T, T any](items S, wanted func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
