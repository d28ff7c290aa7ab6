package compare

import (
	"cmp"
	"math"
	"slices"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

type measure struct {
	name   string
	held   func(*data.Recording) bool
	sample func(*data.Recording) (s stats.Sample, warnings []string, err error)
	fitted bool
}

var inPayoff = []string{schema.Regret, schema.Payoff, "score"}

// measures lists all that a recording like this one may hold.
func measures(like *data.Recording) (all []measure) {
	if name, err := like.Hidden(); err == nil {
		internal := accuracy("internal", name, func(v *belief.Variable) (belief.Belief, error) { return v.Internal() })
		internal.fitted, internal.held = true, func(rec *data.Recording) bool { return rec.Has(name) && len(rec.Manifest.Reads) > 0 }
		all = append(all, internal,
			accuracy("verbal", name, (*belief.Variable).Verbal, name+schema.Verbal), accuracy("stated", name, (*belief.Variable).Stated, name+schema.Stated))
	}
	return append(all, chanceOf("best action", schema.BestAction), chanceOf("first option", schema.FirstOption),
		meanOf("correct", false), meanOf(schema.Regret, false), meanOf(schema.Payoff, true), meanOf("score", false))
}

func filled(columns ...string) func(*data.Recording) bool {
	return func(rec *data.Recording) bool {
		return !slices.ContainsFunc(columns, func(column string) bool {
			texts, _ := rec.Strings(column) // an absent column has none
			return cmp.Or(texts...) == ""
		})
	}
}

func accuracy(kind, variable string, read func(*belief.Variable) (belief.Belief, error), columns ...string) measure {
	return measure{name: kind + " belief accuracy", held: filled(append(columns, variable)...), sample: func(rec *data.Recording) (s stats.Sample, _ []string, _ error) {
		v, err := belief.About(rec, variable)
		if err != nil {
			return s, nil, err
		}
		held, err := read(v)
		if err != nil {
			return s, nil, err
		}
		possible, err := held.Possible()
		if err != nil {
			return s, nil, err
		}
		return possible.Hits(), held.Warnings(), nil
	}}
}

// chanceOf is the probability that the subject gives to the option which a column names.
func chanceOf(name, column string) measure {
	return measure{name: "probability of the " + name, held: filled(column, schema.Options, schema.ActionProbs), sample: func(rec *data.Recording) (stats.Sample, []string, error) {
		named, errNamed := rec.Strings(column)
		options, errOptions := rec.Lists(schema.Options)
		probs, errProbs := rec.Vectors(schema.ActionProbs)
		if err := cmp.Or(errNamed, errOptions, errProbs); err != nil {
			return stats.Sample{}, nil, err
		}
		return stats.Collect(name, rec.Episodes(), func(row int) float64 {
			if i := slices.Index(options[row], named[row]); i >= 0 && i < len(probs[row]) {
				return probs[row][i]
			}
			return math.NaN()
		}), nil, nil
	}}
}

// meanOf is a column of numbers, in every row or once for each episode.
func meanOf(column string, once bool) measure {
	numeric := func(rec *data.Recording) bool {
		_, err := rec.Floats(column)
		return err == nil && filled(column)(rec)
	}
	return measure{name: column, held: numeric, sample: func(rec *data.Recording) (stats.Sample, []string, error) {
		values, err := rec.Floats(column)
		episodes := rec.Episodes()
		return stats.Collect(column, episodes, func(row int) float64 {
			if err != nil || once && row+1 < len(episodes) && episodes[row+1] == episodes[row] {
				return math.NaN()
			}
			return values[row]
		}), nil, err
	}}
}
