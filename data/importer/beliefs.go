package importer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"beliefscope/data"
	"beliefscope/internal/suggest"
	"beliefscope/internal/table"
)

const maxLevels = 1000

// mapBeliefs turns the named columns into NAME, NAME_posterior and NAME_verbal,
// and returns the name and levels of the hidden variable.
func (s *sheet) mapBeliefs(o Options) (data.Column, error) {
	if o.Hidden == "" {
		if o.Posterior != nil || o.Belief != nil || o.Levels != nil {
			return data.Column{}, errors.New("--posterior, --belief and --levels need --hidden, the column that they are about")
		}
		return data.Column{}, nil
	}
	truth, err := s.column(o.Hidden)
	if err != nil {
		return data.Column{}, err
	}
	levels, err := s.levels(truth, o)
	if err != nil {
		return data.Column{}, err
	}
	for _, role := range []struct {
		flag, suffix, description string
		entries                   []string
	}{
		{"--posterior", "_posterior", "The exact posterior", o.Posterior},
		{"--belief", "_verbal", "The belief that the model gave", o.Belief},
	} {
		if len(role.entries) == 0 {
			continue
		}
		lists, err := s.probabilities(role.entries, levels)
		if err == nil {
			err = s.checkProbabilities(lists, len(levels), role.suffix == "_posterior")
		}
		if err != nil {
			return data.Column{}, fmt.Errorf("%s %s: %w", role.flag, strings.Join(role.entries, ","), err)
		}
		if o.Levels == nil && !strings.Contains(role.entries[0], "=") {
			s.warnf("the lists of %s are taken to be in the order %s; if they are not, give --levels", role.entries[0], suggest.Quoted(levels))
		}
		s.put(table.Column{Name: truth.Name + role.suffix, Type: data.Floats, Values: lists},
			fmt.Sprintf("%s, in the order of the levels of %s", role.description, truth.Name))
	}
	s.put(asText(truth, truth.Name), "The hidden variable's true value")
	return data.Column{Name: truth.Name, Levels: levels}, nil
}

// levels returns those given, or else the values that occur: numbers by size,
// and the rest as text.
func (s *sheet) levels(truth table.Column, o Options) ([]string, error) {
	values := labels(truth)
	if o.Levels != nil {
		if len(slices.Compact(slices.Sorted(slices.Values(o.Levels)))) != len(o.Levels) {
			return nil, errors.New("--levels repeats a value")
		}
		for row, value := range values {
			if value != "" && !slices.Contains(o.Levels, value) {
				return nil, fmt.Errorf("line %d: %s is %.40q, which is not among --levels %s", s.Lines[row], truth.Name, value, suggest.Quoted(o.Levels))
			}
		}
		return o.Levels, nil
	}
	slices.Sort(values)
	values = slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
	if len(values) < 2 || len(values) > maxLevels {
		return nil, fmt.Errorf("the hidden variable %s takes %d values, and needs 2 to %d; list them with --levels, or bin a continuous one", truth.Name, len(values), maxLevels)
	}
	if truth.Type == data.Int || truth.Type == data.Float {
		number := func(text string) float64 { f, _ := strconv.ParseFloat(text, 64); return f }
		slices.SortFunc(values, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	}
	return values, nil
}

// probabilities returns each row's list, or nil where it is missing.
func (s *sheet) probabilities(entries, levels []string) ([]any, error) {
	if c, ok := s.first(entries[0]); ok && len(entries) == 1 && c.Type == data.Floats {
		return slices.Clone(c.Values), nil
	}
	columns := make([][]any, len(levels))
	for _, entry := range entries {
		level, name, paired := strings.Cut(entry, "=")
		if !paired {
			name = entry
		}
		c, err := s.column(name)
		i := slices.Index(levels, level)
		switch {
		case err != nil:
			return nil, err
		case c.Type != data.Int && c.Type != data.Float:
			return nil, fmt.Errorf("column %q has type %s, where numbers are needed", c.Name, c.Type)
		case !paired:
			return nil, fmt.Errorf("say which value %s is the probability of, as in %s=%[1]s; the values are %[3]s", name, levels[0], suggest.Quoted(levels))
		case i < 0:
			return nil, fmt.Errorf("the hidden variable has no value %q; %s", level, suggest.Among(level, levels))
		case columns[i] != nil:
			return nil, fmt.Errorf("the value %q is given twice", level)
		}
		columns[i] = c.Values
	}
	if len(entries) < len(levels)-1 {
		return nil, fmt.Errorf("give a column for all of %s, or all but one", suggest.Quoted(levels))
	}
	rest := slices.IndexFunc(columns, func(c []any) bool { return c == nil })
	lists := make([]any, len(s.Lines))
	for row := range lists {
		list, sum := make([]float64, len(levels)), 0.0
		for i, c := range columns {
			if c != nil {
				list[i] = number(c[row])
				sum += list[i]
			}
		}
		if rest >= 0 {
			if sum > 1+sumTolerance {
				return nil, fmt.Errorf("line %d: %v is more than 1; give probabilities, not percentages or scores", s.Lines[row], sum)
			}
			list[rest] = max(0, 1-sum)
		}
		lists[row] = list
	}
	return lists, nil
}

func number(value any) float64 {
	switch v := value.(type) {
	case int:
		return float64(v)
	case float64:
		return v
	}
	return math.NaN()
}

// sumTolerance allows for probabilities that were rounded.
const sumTolerance = 0.02

// checkProbabilities refuses lists that are no distributions, and drops those
// with a missing element. What a model says need not sum to 1.
func (s *sheet) checkProbabilities(lists []any, length int, exact bool) error {
	warned := false
	for row, value := range lists {
		list, _ := value.([]float64)
		sum := 0.0
		for _, p := range list {
			sum += p
		}
		unscaled := math.Abs(sum-1) > sumTolerance
		switch {
		case len(list) == 0 || math.IsNaN(sum):
			lists[row] = nil
		case len(list) != length:
			return fmt.Errorf("line %d has %d probabilities, but the hidden variable has %d values; list them all with --levels", s.Lines[row], len(list), length)
		case slices.Min(list) < 0 || sum == 0 || exact && unscaled:
			return fmt.Errorf("line %d: %v are not probabilities that sum to 1; convert logits or percentages first, and leave unknown beliefs empty", s.Lines[row], list)
		case unscaled && !warned:
			s.warnf("line %d: the belief sums to %.4g; measures scale each belief to sum to 1", s.Lines[row], sum)
			warned = true
		}
	}
	return nil
}
