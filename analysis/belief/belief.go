package belief

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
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
	// column holds it, if it was recorded.
	column string
	// If a probe read it, folds holds each episode's fold, and warnings are that probe's.
	folds    map[int]int
	warnings []string
}

// Probed reports whether a probe read the belief.
func (b Belief) Probed() bool { return b.folds != nil }

// Answers counts the answers behind a verbal or a stated belief. Any other has none.
func (b Belief) Answers() verdict.Answers {
	if b.column == b.of.name+schema.Stated {
		return verdict.Count(b.of.rec, b.column, schema.Said, "")
	}
	return verdict.Count(b.of.rec, b.column, "", b.column+"_mass")
}

// Named gives the same belief under another name.
func (b Belief) Named(name string) Belief {
	b.name = name
	return b
}

// Warnings says what stands in the way of trusting the belief: those of its
// recording, and of the probe that read it.
func (b Belief) Warnings() []string {
	if b.of == nil {
		return nil
	}
	return slices.Concat(b.of.rec.Warnings(), b.warnings)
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
	// label starts the subtitle. The address and the id lead from a point to its row.
	label, address, id string
}

// origins gives that of each row.
func origins(rec *data.Recording, label string) []origin {
	ids, _ := rec.Strings("id") // every recording has the column
	address := rec.Address()
	return list.Map(ids, func(id string) origin { return origin{label, address, id} })
}

func (b Belief) origins() []origin {
	return origins(b.of.rec, b.of.rec.Label()+", "+b.name+" belief: ")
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
	return stats.Sample{Name: "the accuracy of the " + b.name + " belief", Values: list.Map(rows, b.hit), Episodes: b.episodes(rows)}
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

// bootstrapEach estimates several statistics from the same resamples of episodes.
func bootstrapEach(episodes []int, statistics func(rows []int) []float64) ([]stats.Estimate, error) {
	// Equal seeds draw equal resamples, so what is computed for the first interval serves the others.
	var computed [][]float64
	var estimates []stats.Estimate
	for j := 0; j == 0 || j < len(computed[0]); j++ {
		call := 0
		e, err := stats.Bootstrap(episodes, func(rows []int) float64 {
			if call == len(computed) {
				computed = append(computed, statistics(rows))
			}
			call++
			return computed[call-1][j]
		}, stats.Resamples(1000))
		if err != nil {
			return nil, undefined("%v", err)
		}
		estimates = append(estimates, e)
	}
	return estimates, nil
}

// contrasted lists the three statistics of a contrast, and asContrast takes their estimates.
func contrasted(own, null float64) []float64 { return []float64{own, null, own - null} }

func asContrast(e []stats.Estimate) verdict.Contrast {
	return verdict.Contrast{Own: e[0], Null: e[1], Lead: e[2]}
}

func (b Belief) mean(rows []int, value func(row int) float64) (stats.Estimate, error) {
	if len(rows) == 0 {
		return stats.Estimate{}, undefined("no row has a %s belief", b.name)
	}
	return stats.Mean(list.Map(rows, value), b.episodes(rows))
}

func (b Belief) episodes(rows []int) []int {
	return list.Map(rows, func(row int) int { return b.of.episodes[row] })
}

func keep[S ~[]T, T any](items S, wanted func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
