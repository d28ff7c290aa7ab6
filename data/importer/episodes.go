package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"beliefscope/data"
	"beliefscope/internal/table"
)

var counterNames = []string{"round", "step", "turn", "round_number", "timestep"}

// maxKeptEpisode is the largest value of an episode column that stays its number.
const maxKeptEpisode = 1_000_000_000

// findEpisodes gives each row's episode and, if the table counts them, its step.
func (s *sheet) findEpisodes(o Options) (episodes, steps []int, err error) {
	counter, counted := s.first(counterNames...)
	if o.Round != "" {
		if counter, err = s.column(o.Round); err != nil {
			return nil, nil, err
		}
		counted = true
	}
	var problem error // why the counter cannot give episodes
	if counted {
		if steps, problem = s.wholeNumbers(counter); problem != nil && o.Round != "" {
			return nil, nil, problem
		}
	}

	keys, err := s.episodeColumns(o)
	if err != nil {
		return nil, nil, err
	}
	if keys != nil {
		if counted && len(keys) == 1 && keys[0].Name == counter.Name {
			s.warnf("%s looks like a round counter, and --episode groups rows with equal values; to start an episode wherever it restarts, give --round %[1]s", counter.Name)
			steps = nil
		}
		episodes, err = s.episodesByKey(keys)
		return episodes, steps, err
	}

	if steps != nil {
		episodes, problem = s.episodesByRestart(counter.Name, steps)
		if problem == nil && episodes[len(episodes)-1] == 0 && o.Round == "" {
			problem = fmt.Errorf("%s never restarts", counter.Name)
		}
		if problem == nil {
			s.notes = append(s.notes, fmt.Sprintf("An episode starts wherever %s restarts", counter.Name))
			return episodes, steps, nil
		}
		if o.Round != "" {
			return nil, nil, fmt.Errorf("%w; put the rows in the order of play, or give --episode COLUMN", problem)
		}
	}
	why := "no round counter"
	if problem != nil {
		why = fmt.Sprintf("no usable round counter (%v)", problem)
	}
	s.warnf("there is no episode column and %s, so each row is its own episode. If rows share a game, prompt or subject, "+
		"they will leak between folds: scores will be too high and intervals too narrow. Group them with --episode COLUMN", why)
	return count(len(s.Lines)), steps, nil
}

func count(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func (s *sheet) wholeNumbers(c table.Column) ([]int, error) {
	numbers := make([]int, len(c.Values))
	for row, text := range labels(c) {
		var err error
		if numbers[row], err = strconv.Atoi(text); err != nil {
			return nil, fmt.Errorf("line %d, column %q: %.40q is not a whole number", s.Lines[row], c.Name, text)
		}
	}
	return numbers, nil
}

func (s *sheet) episodeColumns(o Options) ([]table.Column, error) {
	if o.Episode == "" {
		if c, ok := s.first("episode", "episode_id"); ok {
			return []table.Column{c}, nil
		}
		return nil, nil
	}
	if c, ok := s.first(o.Episode); ok {
		return []table.Column{c}, nil
	}
	var keys []table.Column
	for name := range strings.SplitSeq(o.Episode, ",") {
		c, err := s.column(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		keys = append(keys, c)
	}
	return keys, nil
}

// episodesByKey keeps a column's own numbers if it has them, and otherwise
// numbers episodes in the order that they first appear.
func (s *sheet) episodesByKey(keys []table.Column) ([]int, error) {
	episodes, numbers := make([]int, len(s.Lines)), map[string]int{}
	for row := range episodes {
		key := ""
		for _, c := range keys {
			text := label(c.Values[row])
			if text == "" {
				return nil, fmt.Errorf("line %d: the episode column %q is empty; fill it in, or delete the row", s.Lines[row], c.Name)
			}
			key += strconv.Quote(text)
		}
		if _, seen := numbers[key]; !seen {
			numbers[key] = len(numbers)
		}
		episodes[row] = numbers[key]
	}
	var names []string
	for _, c := range keys {
		names = append(names, c.Name)
	}
	s.notes = append(s.notes, "Episodes come from "+strings.Join(names, " and "))
	if len(keys) == 1 && keys[0].Type != data.String {
		if own, err := s.wholeNumbers(keys[0]); err == nil && slices.Min(own) >= 0 && slices.Max(own) <= maxKeptEpisode {
			return own, nil
		}
	}
	return episodes, nil
}

// episodesByRestart starts an episode wherever the counter is back at its least value.
func (s *sheet) episodesByRestart(name string, steps []int) ([]int, error) {
	start := slices.Min(steps)
	// If later rounds have several rows, a repeat of the first is no restart.
	severalPerRound := false
	for row := 1; row < len(steps); row++ {
		severalPerRound = severalPerRound || steps[row] == steps[row-1] && steps[row] != start
	}
	if slices.Max(steps) == start {
		return nil, fmt.Errorf("%s is always %d", name, start)
	}
	episodes := make([]int, len(steps))
	for row := 1; row < len(steps); row++ {
		episodes[row] = episodes[row-1]
		switch previous, step := steps[row-1], steps[row]; {
		case step == start && (previous > start || !severalPerRound):
			episodes[row]++
		case step < previous:
			return nil, fmt.Errorf("line %d: %s falls from %d to %d, which is not its start, %d", s.Lines[row], name, previous, step, start)
		}
	}
	return episodes, nil
}

// number adds the standard columns and settles the order of rows: by episode,
// then by step if no episode repeats one, and otherwise as in the table.
func (s *sheet) number(episodes, steps []int) {
	seen := map[[2]int]bool{}
	for row, step := range steps {
		seen[[2]int{episodes[row], step}] = true
	}
	s.order = count(len(episodes))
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
	s.put(intColumn("step", steps), "The step within the episode")
	if !slices.IsSorted(s.order) {
		s.put(intColumn("source_row", count(len(episodes))), "The row's place in the imported table, from 0")
	}
}

func intColumn(name string, numbers []int) table.Column {
	c := table.Column{Name: name, Type: data.Int, Values: make([]any, len(numbers))}
	for row, n := range numbers {
		c.Values[row] = n
	}
	return c
}
