package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/internal/table"
)

// spellings gives each value of the hidden variable one spelling. A model that is
// asked for JSON may write "Red" for red.
type spellings struct {
	exact  map[string]bool
	folded map[string]string
}

func fold(text string) string {
	if n, ok := table.Number(text); ok {
		return table.Label(n)
	}
	return strings.ToLower(strings.TrimSpace(text))
}

// spellingsOf starts with those of the hidden variable itself.
func spellingsOf(values []string) spellings {
	s := spellings{map[string]bool{}, map[string]string{}}
	for _, value := range values {
		s.of(value)
		s.exact[value] = true
	}
	return s
}

// of returns the first spelling that differs from text only in case or spaces, unless text is a value itself.
func (s spellings) of(text string) string {
	if s.exact[text] {
		return text
	}
	s.folded[fold(text)] = cmp.Or(s.folded[fold(text)], text)
	return s.folded[fold(text)]
}

// objects is a column of beliefs keyed by level.
type objects struct {
	spellings
	keys []string             // in the order that they first appear
	rows []map[string]float64 // nil where there is no belief
	gaps map[int]bool         // the rows in which a key is there without a number
}

func (o *objects) set(row int, spelt, text string) error {
	if table.IsMissing(text) {
		o.gaps[row] = true
		return nil
	}
	p, ok := table.Number(text)
	if !ok {
		return fmt.Errorf("holds %.40q under %.40q, where a probability is needed", text, spelt)
	}
	key := o.of(spelt)
	if _, twice := o.rows[row][key]; twice {
		return fmt.Errorf("has two keys for %.40q, which differ only in case or spaces; add them up or, if they are different values, list them with Options.Levels", key)
	} else if o.rows[row] == nil {
		o.rows[row] = map[string]float64{}
	}
	if o.rows[row][key] = p; len(o.keys) <= maxLevels && !slices.Contains(o.keys, key) {
		o.keys = append(o.keys, key)
	}
	return nil
}

// objects reads the entries of an option as objects, or returns nil if they name
// something else. A JSON file gives a column NAME.KEY for each key, and CSV gives text.
func (s *sheet) objects(entries []string, known spellings) (*objects, error) {
	if len(entries) != 1 {
		return nil, nil
	}
	o := &objects{spellings: known, gaps: map[int]bool{}, rows: make([]map[string]float64, len(s.Lines))}
	for _, c := range s.Columns {
		key, nested := strings.CutPrefix(c.Name, entries[0]+".")
		for row := 0; nested && row < len(c.Values); row++ {
			if c.Values[row] == nil {
				continue
			}
			if err := o.set(row, key, table.Label(c.Values[row])); err != nil {
				return nil, fmt.Errorf("%s: %s %w", s.Place(row), entries[0], err)
			}
		}
	}
	if c, found := s.First(entries[0]); found && c.Type == table.String && o.keys == nil {
		for row, text := range c.Labels() {
			if table.IsMissing(text) {
				continue
			}
			keys, values, ok := table.Object(text)
			if !ok {
				return nil, fmt.Errorf("%s: %s is %.40q, where a list or an object of probabilities is needed", s.Place(row), c.Name, text)
			}
			for i, key := range keys {
				if err := o.set(row, key, values[i]); err != nil {
					return nil, fmt.Errorf("%s: %s %w", s.Place(row), c.Name, err)
				}
			}
		}
	}
	if o.keys == nil {
		return nil, nil
	}
	return o, nil
}

// lists puts each object's probabilities in the order of the levels. A level that it leaves
// out gets 0. So does one that it gives no number for, unless probability is left over: then the belief is missing.
func (s *sheet) lists(o *objects, name string, levels []string) ([]any, error) {
	for _, key := range o.keys {
		if !slices.Contains(levels, key) {
			return nil, noLevel(key, levels)
		}
	}
	lists, sparse := make([]any, len(o.rows)), []int(nil)
	for row, object := range o.rows {
		if object == nil {
			continue
		}
		list := make([]float64, len(levels))
		for i, level := range levels {
			list[i] = object[level]
		}
		if o.gaps[row] && floats.Sum(list) < 1-sumTolerance {
			continue
		}
		if lists[row] = list; len(object) < len(levels) {
			sparse = append(sparse, row)
		}
	}
	if sparse != nil {
		s.Assumef("%d of the objects in %s, the first on %s, leave out a value, which was given probability 0", len(sparse), name, s.Place(sparse[0]))
	}
	return lists, nil
}
