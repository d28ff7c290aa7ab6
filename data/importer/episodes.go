package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"beliefscope/data/schema"
	"beliefscope/internal/list"
	"beliefscope/internal/table"
)

var counterNames = []string{"round", "step", "turn", "round_number", "timestep"}

// maxKeptEpisode is the largest value of an episode column that stays its number.
const maxKeptEpisode = 1_000_000_000

// findEpisodes gives each row's episode and, if the table counts them, its step.
func (s *sheet) findEpisodes(o Options) (episodes, steps []int, err error) {
	counter, counted := s.first(counterNames...)
	if o.Round != "" {
		if counter, err = s.Column(o.Round); err != nil {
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
			s.Assumef("%s looks like a round counter, but rows with equal values were taken for one episode; to start one wherever it restarts, import it as the round column", counter.Name)
			steps = nil
		}
		episodes, err = s.episodesByKey(keys)
		return episodes, steps, err
	}

	if s.Parents != nil && o.Round == "" {
		s.note("Each row that was unfolded is an episode")
		return s.Parents, steps, nil
	}
	if steps != nil {
		episodes, problem = s.episodesByRestart(counter.Name, steps)
		if problem == nil && episodes[len(episodes)-1] == 0 && o.Round == "" {
			problem = fmt.Errorf("%s never restarts", counter.Name)
		}
		if problem == nil && o.Round == "" {
			s.Assumef("episodes were guessed: %d start where %s restarts. If several belong to one game, scores will be too high. %s, or with %[2]s as the round column if the guess is right",
				episodes[len(episodes)-1]+1, counter.Name, s.largerGroups(episodes, counter.Name))
		}
		if problem == nil {
			s.note(fmt.Sprintf("An episode starts wherever %s restarts", counter.Name))
			return episodes, steps, nil
		}
		if o.Round != "" {
			return nil, nil, fmt.Errorf("%w; put the rows in the order of play, or give Options.Episode COLUMN", problem)
		}
	}
	why := "no round counter"
	if problem != nil {
		why = fmt.Sprintf("no usable round counter (%v)", problem)
	}
	episodes = list.UpTo(len(s.Lines))
	s.Assumef("there is no episode column and %s, so each row is its own episode. If rows share a game, prompt or subject, "+
		"they will leak between folds: scores will be too high and intervals too narrow. %s", why, s.largerGroups(episodes, counter.Name))
	return episodes, steps, nil
}

var groupLike = regexp.MustCompile(`(?i)(^|[^a-z])(id|game|match|hand|session|subject|participant|trial|run|conversation|dialogue|seed)($|[^a-z])`)

// largerGroups ends a warning about guessed episodes. It names the columns that could
// be the real ones: those that group whole guesses, by many values or under a telling name.
func (s *sheet) largerGroups(episodes []int, counter string) string {
	var found []string
	for _, c := range s.Columns {
		if c.Name == counter || c.Type != table.Int && c.Type != table.String || slices.Contains(c.Values, nil) {
			continue
		}
		values, whole := map[any]bool{}, true
		for row, value := range c.Values {
			values[value] = true
			if whole = row == 0 || episodes[row] != episodes[row-1] || value == c.Values[row-1]; !whole {
				break
			}
		}
		if n := len(values); !whole || n < 2 || n > episodes[len(episodes)-1] {
			continue
		} else if described := fmt.Sprintf("%s (%d values)", c.Name, n); groupLike.MatchString(c.Name) {
			found = slices.Insert(found, 0, described)
		} else if n >= 10 {
			found = append(found, described)
		}
	}
	if found == nil {
		return "Import it with the episode column named"
	}
	return "Import it with the episode column named, perhaps " + strings.Join(found[:min(len(found), 3)], " or ")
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
		c, err := s.Column(strings.TrimSpace(name))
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
	s.note("Episodes come from " + strings.Join(names, " and "))
	if len(keys) == 1 && keys[0].Type != table.String {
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
	c := table.Column{Name: name, Type: table.Int, Values: make([]any, len(numbers))}
	for row, n := range numbers {
		c.Values[row] = n
	}
	return c
}
