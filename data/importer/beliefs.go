package importer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/suggest"
	"beliefscope/internal/table"
)

const maxLevels = 1000

// mapBeliefs turns the named columns into NAME, NAME_posterior and NAME_verbal,
// and returns the name and levels of the hidden variable.
func (s *sheet) mapBeliefs(o Options) (data.Column, error) {
	if o.Hidden == "" {
		if o.Posterior != nil || o.Belief != nil || o.Levels != nil {
			return data.Column{}, errors.New("Options.Posterior, Options.Belief and Options.Levels need Options.Hidden, the column that they are about")
		}
		return data.Column{}, nil
	}
	truth, err := s.Column(o.Hidden)
	if err != nil {
		return data.Column{}, err
	}
	roles := []struct {
		option, suffix, description string
		entries                     []string
		objects                     *objects
	}{
		{"Options.Posterior", schema.Posterior, "The exact posterior", o.Posterior, nil},
		{"Options.Belief", schema.Verbal, "The belief that the model gave", o.Belief, nil},
	}
	var keys []string
	known := spellingsOf(append(slices.Clip(o.Levels), truth.Labels()...))
	for i, role := range roles {
		if roles[i].objects, err = s.objects(role.entries, known); err != nil {
			return data.Column{}, fmt.Errorf("%s: %w", role.option, err)
		} else if roles[i].objects != nil {
			keys = append(keys, slices.DeleteFunc(slices.Clone(roles[i].objects.keys), func(key string) bool { return slices.Contains(keys, key) })...)
		}
	}
	levels, err := s.levels(truth, o.Levels, keys)
	if err != nil {
		return data.Column{}, err
	}
	for i, level := range levels {
		twin := slices.IndexFunc(levels[:i], func(other string) bool { return strings.EqualFold(other, level) })
		if twin >= 0 && o.Levels == nil {
			return data.Column{}, fmt.Errorf("%s holds both %.40q and %.40q; if they are one value, spell them alike; if they are two, list every value with Options.Levels", truth.Name, levels[twin], level)
		}
	}
	if err := table.CheckSize(len(s.Lines), len(levels)); err != nil && (o.Posterior != nil || o.Belief != nil) {
		return data.Column{}, fmt.Errorf("with a probability for each of %d values, %w", len(levels), err)
	}
	assumeOrder := func(column string) {
		if o.Levels == nil {
			s.Assumef("the lists of %s were taken to be in the order %s; import it with the levels given, to confirm or change that", column, suggest.Quoted(levels))
		}
	}
	for _, role := range roles {
		if len(role.entries) == 0 {
			if i := s.index(truth.Name + role.suffix); i >= 0 && s.Columns[i].Type == table.Floats {
				assumeOrder(s.Columns[i].Name)
			}
			continue
		}
		var lists []any
		if role.objects != nil {
			lists, err = s.lists(role.objects, role.entries[0], levels)
		} else if lists, err = s.probabilities(role.entries, levels); !strings.Contains(role.entries[0], "=") {
			assumeOrder(role.entries[0])
		}
		if err == nil {
			err = s.checkProbabilities(lists, len(levels), role.suffix == schema.Posterior)
		}
		if err != nil {
			return data.Column{}, fmt.Errorf("%s %s: %w", role.option, strings.Join(role.entries, ","), err)
		}
		s.put(table.Column{Name: truth.Name + role.suffix, Type: table.Floats, Values: lists},
			fmt.Sprintf("%s, in the order of the levels of %s", role.description, truth.Name))
	}
	s.put(truth.AsText(truth.Name), "The hidden variable's true value")
	return data.Column{Name: truth.Name, Levels: levels}, nil
}

// levels returns those given, or else the keys of beliefs, or else the values that
// occur: numbers by size, and the rest as text.
func (s *sheet) levels(truth table.Column, given, keys []string) ([]string, error) {
	values, source := truth.Labels(), "Options.Levels"
	if given == nil && keys != nil {
		given, source = keys, "the beliefs' keys"
	}
	if given != nil {
		if table.Distinct(given) != len(given) || len(given) > maxLevels {
			return nil, fmt.Errorf("%s must hold each value once, up to the limit of %d", source, maxLevels)
		}
		for row, value := range values {
			if value != "" && !slices.Contains(given, value) {
				return nil, fmt.Errorf("%s: %s is %.40q, which is not among %s, %s; spell them alike, or list every value with Options.Levels",
					s.Place(row), truth.Name, value, source, suggest.Quoted(given))
			}
		}
		return given, nil
	}
	slices.Sort(values)
	values = slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
	if len(values) < 2 || len(values) > maxLevels {
		return nil, fmt.Errorf("the hidden variable %s takes %d values, and needs 2 to %d; list them with Options.Levels, or bin a continuous one", truth.Name, len(values), maxLevels)
	}
	if truth.Type == table.Int || truth.Type == table.Float {
		number := func(text string) float64 { f, _ := strconv.ParseFloat(text, 64); return f }
		slices.SortFunc(values, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	}
	return values, nil
}

// probabilities returns each row's list, or nil where it is missing.
func (s *sheet) probabilities(entries, levels []string) ([]any, error) {
	if c, ok := s.First(entries[0]); ok && len(entries) == 1 && c.Type == table.Floats {
		return slices.Clone(c.Values), nil
	}
	columns := make([][]any, len(levels))
	for _, entry := range entries {
		level, name, paired := strings.Cut(entry, "=")
		if !paired {
			name = entry
		}
		c, err := s.Column(name)
		i := slices.Index(levels, level)
		switch {
		case err != nil:
			return nil, err
		case c.Type != table.Int && c.Type != table.Float:
			return nil, fmt.Errorf("column %q has type %s, where numbers are needed", c.Name, c.Type)
		case !paired:
			return nil, fmt.Errorf("say which value %s is the probability of, as in %s=%[1]s; the values are %[3]s", name, levels[0], suggest.Quoted(levels))
		case i < 0:
			return nil, noLevel(level, levels)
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
				return nil, fmt.Errorf("%s: %v is more than 1; give probabilities, not percentages or scores", s.Place(row), sum)
			}
			list[rest] = max(0, 1-sum)
		}
		lists[row] = list
	}
	return lists, nil
}

func noLevel(level string, levels []string) error {
	return fmt.Errorf("the hidden variable has no value %.80q; %s", level, suggest.Among(level, levels))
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

// checkProbabilities refuses lists that are no distributions, and drops those with
// a missing element. What a model says is scaled to sum to 1, or dropped if all zeros.
func (s *sheet) checkProbabilities(lists []any, length int, exact bool) error {
	var scaled, zeros []int // rows
	for row, value := range lists {
		list, _ := value.([]float64)
		sum := floats.Sum(list)
		switch off := math.Abs(sum - 1); {
		case len(list) == 0 || math.IsNaN(sum):
			lists[row] = nil
		case len(list) != length:
			return fmt.Errorf("%s has %d probabilities, but the hidden variable has %d values; list them all with Options.Levels", s.Place(row), len(list), length)
		case slices.Min(list) < 0 || math.IsInf(sum, 0) || exact && off > sumTolerance:
			return fmt.Errorf("%s: %v are not probabilities that sum to 1; convert logits or percentages first, and leave unknown beliefs empty", s.Place(row), list)
		case sum == 0:
			lists[row], zeros = nil, append(zeros, row)
		case !exact && off > 1e-6:
			lists[row], scaled = floats.ScaleTo(make([]float64, length), 1/sum, list), append(scaled, row)
		}
	}
	if scaled != nil {
		s.Assumef("%d of the model's beliefs, the first on %s, did not sum to 1, and were divided by their sums", len(scaled), s.Place(scaled[0]))
	}
	if zeros != nil {
		s.Assumef("%d of the model's beliefs, the first on %s, held only zeros, and were taken as missing", len(zeros), s.Place(zeros[0]))
	}
	return nil
}
