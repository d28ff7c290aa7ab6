package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"beliefscope/internal/list"
)

// Episodes says which rows belong together, and so must stay in one fold.
type Episodes struct {
	// Of is each row's episode, and Steps its step if the table counts them.
	Of, Steps []int
	// Note says how they were found.
	Note string
	// doubt says why they may be wrong, and is empty if the table or the user says so.
	// perhaps names a column that could mend it.
	doubt, perhaps string
}

// noColumn, as the name of the episode column, says that there is none.
const noColumn = "none"

const numbered = `[ _.-]?(id|uu?id|idx|index|key|no|nr|num|number)`

var (
	counterNames = []string{"round", "step", "turn", "round_number", "timestep"}
	// A plain name can only mean episodes. A bare "hand" may hold cards, and "match" a score.
	plainName = regexp.MustCompile(`(?i)(^|\.)((episode|game|conversation|dialog(ue)?|trajectory|rollout)(` + numbered + `)?|(ep|conv|match|hand|deal)` + numbered + `)$`)
	// A telling name may mean them.
	tellingName = regexp.MustCompile(`(?i:(^|[^a-z])(u?u?id|episode|game|match|hand|deal|session|subject|participant|trial|run|seed|group|pair|story)(` + numbered + `)?)$|[a-z]I[dD]$`)
	// Episodes may be numbered anew in each run.
	runName = regexp.MustCompile(`(?i)^(run|session)(` + numbered + `)?$`)
)

// manyValues is the fewest that make a column more likely to name episodes than conditions.
const manyValues = 5

// Episodes finds the episodes by the rules of docs/own-data.md. name is their column, or
// several with commas, and round a column that counts steps. Where the table tells
// nothing, rows with equal values in the column alike are one episode. All may be empty.
//
// The wording of a doubt is stored with an import, and a change makes that a different one.
func (t *Table) Episodes(name, round, alike string) (Episodes, error) {
	counter, counted := t.First(counterNames...)
	var steps []int
	var err error
	if round != "" {
		if counter, err = t.Column(round); err == nil {
			steps, err = t.wholeNumbers(counter)
		}
		if err != nil {
			return Episodes{}, err
		}
	} else if counted {
		steps, _ = t.wholeNumbers(counter) // "turn" may say whose it is
	}
	var e Episodes
	switch _, isColumn := t.First(name); {
	case name == "":
		e, err = t.findEpisodes(counter.Name, steps, round != "", alike)
	case name == noColumn && !isColumn:
		e, err = t.guessEpisodes(counter.Name, steps, round != "", alike)
		e.doubt = ""
	default:
		if strings.EqualFold(name, counter.Name) {
			t.Assumef("%s looks like a round counter, but rows with equal values were taken for one episode; to start one wherever it restarts, import it as the round column", counter.Name)
			steps = nil
		}
		e, err = t.episodesBy(t.names(name)...)
	}
	if e.Steps = steps; e.doubt != "" {
		t.Assumef("%s%s", e.doubt, e.perhaps)
	}
	return e, err
}

// names cuts a list of columns at its commas, unless it is the name of one.
func (t *Table) names(text string) []string {
	if t.Index(text) >= 0 {
		return []string{text}
	}
	return strings.FieldsFunc(strings.ReplaceAll(text, ", ", ","), func(r rune) bool { return r == ',' })
}

// findEpisodes uses the column that plainly names the episodes, or else a guess. It
// refuses a guess that would split what another column holds together.
func (t *Table) findEpisodes(counter string, steps []int, isRound bool, alike string) (Episodes, error) {
	if c, ok := t.First("episode", "episode_id"); ok {
		return t.episodesInRuns(c, false)
	}
	guess, err := t.guessEpisodes(counter, steps, isRound, alike)
	var plain, kinds []Column
	for _, c := range t.Columns {
		if plainName.MatchString(c.Name) && c.Type != Bool && Distinct(c.Labels()) > 1 {
			// Words such as "kuhn" and "leduc" may say which game is played.
			if strings.EqualFold(c.Name, "game") && !strings.ContainsAny(strings.Join(c.Labels(), ""), "0123456789") {
				kinds = append(kinds, c)
			} else {
				plain = append(plain, c)
			}
		}
	}
	if plain == nil && guess.Note == "" {
		plain = kinds
	}
	if unfolded := !isRound && Distinct(t.parents) > 1; plain != nil && !unfolded {
		for _, other := range plain[1:] {
			if a, b := plain[0].Labels(), other.Labels(); !constantIn(a, b) || !constantIn(b, a) {
				return guess, fmt.Errorf("both %s and %s could name the episodes, and they differ; give Options.Episode %[1]s, Options.Episode %[2]s or Options.Episode %[1]s,%[2]s", plain[0].Name, other.Name)
			}
		}
		return t.episodesInRuns(plain[0], true)
	} else if err != nil {
		return guess, err
	}
	for _, c := range t.Columns {
		isPlain := slices.ContainsFunc(plain, func(p Column) bool { return p.Name == c.Name })
		if !isPlain && (guess.doubt == "" || c.Type != Int && c.Type != String || c.Name == counter || !constantIn(c.Labels(), guess.Of)) {
			continue
		}
		switch n := Distinct(c.Labels()); {
		case n >= Distinct(guess.Of):
		case isPlain && constantIn(c.Labels(), guess.Of), !isPlain && n >= manyValues && tellingName.MatchString(c.Name):
			return guess, fmt.Errorf("the column %s (%d values) may name the episodes, and its rows would leak between folds; give Options.Episode %[1]s or, if it does not, Options.Episode %[3]s", c.Name, n, noColumn)
		case !isPlain && n >= 2*manyValues && guess.perhaps == "":
			guess.perhaps = fmt.Sprintf(". It may be %s (%d values)", c.Name, n)
		}
	}
	return guess, nil
}

// episodesInRuns is episodesBy for a column that nobody named. Its values must not
// recur in another table or, if that is asked, in another run.
func (t *Table) episodesInRuns(key Column, runs bool) (Episodes, error) {
	e, err := t.episodesBy(key.Name)
	for _, c := range t.Columns {
		if err == nil && (t.files != nil && c.Name == fileColumn || runs && runName.MatchString(c.Name)) && !constantIn(c.Labels(), e.Of) {
			err = fmt.Errorf("values of %s recur under several of %s; give Options.Episode %[2]s,%[1]s if those are different episodes, or Options.Episode %[1]s if they are the same", key.Name, c.Name)
		}
	}
	return e, err
}

// constantIn reports whether the rows of each group have one value.
func constantIn[G comparable](values []string, groups []G) bool {
	first := map[G]string{}
	for row, group := range groups {
		if value, seen := first[group]; seen && value != values[row] {
			return false
		}
		first[group] = values[row]
	}
	return true
}

// guessEpisodes does without an episode column. The note is empty if it has nothing to go by.
func (t *Table) guessEpisodes(counter string, steps []int, isRound bool, alike string) (Episodes, error) {
	if t.parents != nil && !isRound {
		return Episodes{Of: t.parents, Note: "Each " + t.parent + " is an episode"}, nil
	}
	why, remedy := "no round counter", "Import it with the episode column named"
	if alike != "" {
		remedy = "Record it with a column episode"
	}
	if steps != nil {
		of, err := t.restarts(counter, steps)
		e := Episodes{Of: of, Note: fmt.Sprintf("An episode starts wherever %s restarts", counter)}
		switch {
		case isRound && err != nil:
			return e, fmt.Errorf("%w; put the rows in the order of play, or give Options.Episode COLUMN", err)
		case isRound:
			return e, nil
		case err == nil && slices.Max(of) > 0:
			e.doubt = fmt.Sprintf("episodes were guessed: %d start where %s restarts. If several belong to one game, scores will be too high. %s", slices.Max(of)+1, counter, remedy)
			if alike == "" {
				e.doubt += fmt.Sprintf(", or with %s as the round column if the guess is right", counter)
			}
			return e, nil
		}
		why = fmt.Sprintf("no usable round counter (%v)", cmp.Or(err, fmt.Errorf("%s never restarts", counter)))
	}
	e, unit := Episodes{Of: list.UpTo(len(t.Lines))}, "row"
	if c, ok := t.First(alike); ok {
		e.Of, unit = inTurn(c.Labels()), "distinct "+c.Name
	}
	e.doubt = fmt.Sprintf("there is no episode column and %s, so each %s is its own episode. If rows share a game, prompt or subject, "+
		"they will leak between folds: scores will be too high and intervals too narrow. %s", why, unit, remedy)
	return e, nil
}

// inTurn numbers values in the order that they first appear.
func inTurn(values []string) []int {
	numbers, of := map[string]int{}, make([]int, len(values))
	for row, value := range values {
		if _, seen := numbers[value]; !seen {
			numbers[value] = len(numbers)
		}
		of[row] = numbers[value]
	}
	return of
}

// maxKeptEpisode is the largest value of an episode column that stays its number.
const maxKeptEpisode = 1_000_000_000

// episodesBy makes an episode of the rows that agree in the columns. It keeps a
// column's own numbers if it has them.
func (t *Table) episodesBy(names ...string) (Episodes, error) {
	e, keys := Episodes{Note: "Episodes come from " + strings.Join(names, " and ")}, make([]string, len(t.Lines))
	for _, name := range names {
		c, err := t.Column(name)
		if err != nil {
			return e, err
		}
		for row, label := range c.Labels() {
			if label == "" {
				return e, fmt.Errorf("%s: the episode column %q is empty; fill it in, leave out the row, or name another with Options.Episode", t.Place(row), c.Name)
			}
			keys[row] += strconv.Quote(label)
		}
		if own, err := t.wholeNumbers(c); len(names) == 1 && c.Type != String && err == nil && slices.Min(own) >= 0 && slices.Max(own) <= maxKeptEpisode {
			e.Of = own
			return e, nil
		}
	}
	e.Of = inTurn(keys)
	return e, nil
}

func (t *Table) wholeNumbers(c Column) ([]int, error) {
	numbers := make([]int, len(c.Values))
	for row, text := range c.Labels() {
		var err error
		if numbers[row], err = strconv.Atoi(text); err != nil {
			return nil, fmt.Errorf("%s, column %q: %.40q is not a whole number", t.Place(row), c.Name, text)
		}
	}
	return numbers, nil
}

// restarts starts an episode wherever the counter is back at its least value.
func (t *Table) restarts(name string, steps []int) ([]int, error) {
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
			return nil, fmt.Errorf("%s: %s falls from %d to %d, which is not its start, %d", t.Place(row), name, previous, step, start)
		}
	}
	return episodes, nil
}
