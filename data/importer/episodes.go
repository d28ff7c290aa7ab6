package importer

import (
	"cmp"
	"slices"

	"beliefscope/data/schema"
	"beliefscope/internal/list"
	"beliefscope/internal/table"
)

// number adds the standard columns and settles the order of rows: by episode,
// then by step if no episode repeats one, and otherwise as in the table.
func (s *sheet) number(episodes, steps []int) {
	seen := map[[2]int]bool{}
	for row, step := range steps {
		seen[[2]int{episodes[row], step}] = true
	}
	s.order = list.UpTo(len(episodes))
	slices.SortStableFunc(s.order, func(a, b int) int {
		if len(seen) == len(episodes) && episodes[a] == episodes[b] {
			return cmp.Compare(steps[a], steps[b])
		}
		return cmp.Compare(episodes[a], episodes[b])
	})
	if steps == nil {
		steps = make([]int, len(episodes))
		places := map[int]int{}
		for row, episode := range episodes {
			steps[row] = places[episode]
			places[episode]++
		}
	}
	s.moveAside("id")
	s.put(intColumn("episode", episodes), "The episode; folds and intervals never split one")
	s.put(intColumn(schema.Step, steps), "The step within the episode")
	if !slices.IsSorted(s.order) || len(s.origin) < s.total {
		s.put(intColumn("source_row", s.origin), "The row's place in the imported table, from 0")
	}
}

func intColumn(name string, numbers []int) table.Column {
	return table.Column{Name: name, Type: table.Int, Values: list.Map(numbers, func(n int) any { return n })}
}
