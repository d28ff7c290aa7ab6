package belief

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// A Variable is something that a recording's player could not see.
type Variable struct {
	rec      *data.Recording
	name     string
	column   string // holds the true value: name, or name_bin for a number
	values   []string
	truth    []int // by row; -1 where missing
	episodes []int
}

// About returns the hidden variable in the named column. The name "" means the
// recording's main one. A number, such as a mixed strategy, is taken in the bins
// of the column NAME_bin.
func About(rec *data.Recording, name string) (*Variable, error) {
	if name == "" {
		var err error
		if name, err = rec.Hidden(); err != nil {
			return nil, err
		}
	}
	v := &Variable{rec: rec, name: name, column: name, episodes: rec.Episodes()}
	if rec.Has(name + schema.Bin) {
		v.column = name + schema.Bin
	}
	column, err := rec.Column(v.column)
	if err != nil {
		return nil, err
	}
	labels, err := rec.Strings(v.column)
	if err != nil {
		return nil, err
	}
	if v.values = column.Levels; len(v.values) == 0 {
		v.values = distinct(labels)
	}
	if len(v.values) < 2 || len(v.values) > maxValues {
		return nil, fmt.Errorf("%s: %s has %d values, and a belief is about 2 to %d; to bin a number, add the column %s_bin",
			rec.Name, v.column, len(v.values), maxValues, name)
	}
	for row, label := range labels {
		z := slices.Index(v.values, label)
		if z < 0 && label != "" {
			return nil, fmt.Errorf("%s: row %d has %s %q, which is not among the column's levels %q", rec.Name, row, v.column, label, v.values)
		}
		v.truth = append(v.truth, z)
	}
	return v, nil
}

const maxValues = 64

// distinct sorts the labels that occur: numbers by size, and the rest as text.
func distinct(labels []string) []string {
	number := func(label string) float64 {
		if x, err := strconv.ParseFloat(label, 64); err == nil {
			return x
		}
		return math.Inf(1)
	}
	values := slices.Compact(slices.Sorted(slices.Values(labels)))
	values = slices.DeleteFunc(values, func(label string) bool { return label == "" })
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	return values
}

// Name is the variable's name, with which the names of its columns start.
func (v *Variable) Name() string { return v.name }

// Column names the column that holds the true value.
func (v *Variable) Column() string { return v.column }

// Values lists what the variable can be, in the order that beliefs use.
func (v *Variable) Values() []string { return slices.Clone(v.values) }

// Exact is the posterior of a perfect Bayesian: the ceiling for any belief.
func (v *Variable) Exact() (Belief, error) {
	b, err := v.recorded("Bayes", schema.Posterior)
	if err != nil {
		return b, err
	}
	// A true posterior gives the truth at least 1/K on average. Well under that,
	// its values are in another order.
	var onTruth, rows float64
	for _, row := range b.rows() {
		onTruth, rows = onTruth+b.probs[row][v.truth[row]], rows+1
	}
	if onTruth < (rows-2*math.Sqrt(rows))/float64(len(v.values)) {
		return Belief{}, fmt.Errorf("%s: %s_posterior gives the truth less than chance: list its probabilities in the order %q", v.rec.Name, v.name, v.values)
	}
	return b, nil
}

// Prior is the belief of a player who ignores every observation. Without the
// column NAME_prior it is uniform.
func (v *Variable) Prior() (Belief, error) {
	if v.rec.Has(v.name + schema.Prior) {
		return v.recorded("prior", schema.Prior)
	}
	return v.Custom("prior", slices.Repeat([][]float64{slices.Repeat([]float64{1}, len(v.values))}, len(v.truth)))
}

// Verbal is what the model says in a forced choice: its probability of naming
// each value.
func (v *Variable) Verbal() (Belief, error) { return v.recorded("verbal", schema.Verbal) }

// Stated is the distribution that the model writes out when asked for one.
func (v *Variable) Stated() (Belief, error) { return v.recorded("stated", schema.Stated) }

// Majority always names the value that is most common in the recording.
func (v *Variable) Majority() Belief {
	shares := make([]float64, len(v.values))
	for _, z := range v.truth {
		if z >= 0 {
			shares[z]++
		}
	}
	floats.Scale(1/max(1, floats.Sum(shares)), shares)
	return Belief{name: "majority", probs: slices.Repeat([][]float64{shares}, len(v.truth)), of: v}
}

// Custom makes a belief from probabilities of your own: for each row of the
// recording one per value, or nil or NaN for none. Each row is scaled to sum to 1.
func (v *Variable) Custom(name string, probs [][]float64) (Belief, error) {
	if len(probs) != len(v.truth) {
		return Belief{}, fmt.Errorf("%s has %d rows, but the %s belief has %d", v.rec.Name, len(v.truth), name, len(probs))
	}
	b := Belief{name: name, probs: make([][]float64, len(probs)), of: v}
	for row, p := range probs {
		if isMissing(p) {
			continue
		}
		var err error
		if b.probs[row], err = normalised(p, len(v.values)); err != nil {
			return Belief{}, fmt.Errorf("%s: row %d of the %s belief about %s %w", v.rec.Name, row, name, v.name, err)
		}
	}
	return b, nil
}

func (v *Variable) recorded(name, suffix string) (Belief, error) {
	probs, err := lists(v.rec, v.name+suffix, "matrix-type")
	if err != nil {
		return Belief{}, err
	}
	b, err := v.Custom(name, probs)
	b.column = v.name + suffix
	return b, err
}

// isMissing reports whether an answer was not asked for, or not given.
func isMissing(p []float64) bool { return len(p) == 0 || floats.HasNaN(p) }

// normalised checks n probabilities and scales a copy to sum to 1.
func normalised(p []float64, n int) ([]float64, error) {
	if len(p) != n {
		return nil, fmt.Errorf("has %d probabilities, and needs %d", len(p), n)
	}
	const rounding = 1e-9 // how far under 0 a subtraction can leave a probability
	total := floats.Sum(p)
	if !list.Finite(total) || total <= 0 || floats.Min(p) < -rounding {
		return nil, fmt.Errorf("is %v: give probabilities, which are finite, not negative and not all zero", p)
	}
	scaled := make([]float64, n)
	for i := range p {
		scaled[i] = max(0, p[i]) / total
	}
	return scaled, nil
}

// need says which experiment records the columns, if one of them is absent.
func need(rec *data.Recording, experiment string, columns ...string) error {
	for _, column := range columns {
		if !rec.Has(column) {
			return fmt.Errorf("%s has no column %q; add it to your own data, or record the experiment %s, which has it",
				rec.Name, column, experiment)
		}
	}
	return nil
}

func lists(rec *data.Recording, column, experiment string) ([][]float64, error) {
	if err := need(rec, experiment, column); err != nil {
		return nil, err
	}
	return rec.Vectors(column)
}

// steps gives the column "step" or, where that is missing, a row's place in its episode.
func steps(rec *data.Recording) []int {
	recorded, _ := rec.Floats(schema.Step)
	steps, seen := make([]int, rec.Len()), map[int]int{}
	for row, episode := range rec.Episodes() {
		if steps[row] = seen[episode]; recorded != nil && list.Finite(recorded[row]) {
			steps[row] = int(recorded[row])
		}
		seen[episode]++
	}
	return steps
}
