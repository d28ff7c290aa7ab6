package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"beliefscope/internal/table"
)

// objects is a column of beliefs keyed by level.
type objects struct {
	keys []string             // in the order that they first appear
	rows []map[string]float64 // nil where there is no belief
}

func (o *objects) set(row int, key string, p float64) {
	if o.rows[row] == nil {
		o.rows[row] = map[string]float64{}
	}
	if o.rows[row][key] = p; len(o.keys) <= maxLevels && !slices.Contains(o.keys, key) {
		o.keys = append(o.keys, key)
	}
}

// pair matches an entry of an object as JSON or Python prints it.
var pair = regexp.MustCompile(`^\s*(?:"([^"]*)"|'([^']*)'|([\w.+-]+))\s*:\s*((?:[^,(]|\([^)]*\))+)(?:,|$)`)

// objects reads the entries of an option as objects, or returns nil if they name
// something else. A JSON file gives a column NAME.KEY for each key, and CSV gives text.
func (s *sheet) objects(entries []string) (*objects, error) {
	if len(entries) != 1 {
		return nil, nil
	}
	o := &objects{rows: make([]map[string]float64, len(s.Lines))}
	for _, c := range s.Columns {
		key, nested := strings.CutPrefix(c.Name, entries[0]+".")
		for row := 0; nested && row < len(c.Values); row++ {
			if p, ok := table.Number(label(c.Values[row])); ok {
				o.set(row, key, p)
			} else if c.Values[row] != nil {
				return nil, fmt.Errorf("line %d: %s is %.40q, where a probability is needed", s.Lines[row], c.Name, label(c.Values[row]))
			}
		}
	}
	if c, found := s.first(entries[0]); found && c.Type == table.String && o.keys == nil {
		for row, text := range labels(c) {
			inside, opens := strings.CutPrefix(text, "{")
			for inside = strings.TrimSuffix(inside, "}"); !table.IsMissing(text) && strings.TrimSpace(inside) != ""; {
				m := pair.FindStringSubmatch(inside)
				if !opens || m == nil {
					return nil, fmt.Errorf("line %d: %s is %.40q, where a list or an object of probabilities is needed", s.Lines[row], c.Name, text)
				}
				if p, ok := table.Number(m[4]); ok {
					o.set(row, m[1]+m[2]+m[3], p)
				} else if !table.IsMissing(strings.TrimSpace(m[4])) {
					return nil, fmt.Errorf("line %d: %s holds %.40q, where a probability is needed", s.Lines[row], c.Name, m[4])
				}
				inside = inside[len(m[0]):]
			}
		}
	}
	if o.keys == nil {
		return nil, nil
	}
	return o, nil
}

// lists puts each object's probabilities in the order of the levels. A level that it leaves out gets 0.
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
		if lists[row] = list; len(object) < len(levels) {
			sparse = append(sparse, s.Lines[row])
		}
	}
	if sparse != nil {
		s.Assumef("%d of the objects in %s, the first on line %d, leave out a value, which was given probability 0", len(sparse), name, sparse[0])
	}
	return lists, nil
}
