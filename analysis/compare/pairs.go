package compare

import (
	"fmt"
	"slices"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// sameEpisodes gives the episodes that both recordings hold or, unless each of those is the same in both, the
// reason. Text is not compared, so wordings pair. Nor is what follows a difference in the subjects' own actions.
func sameEpisodes(a, b *data.Recording) (shared []int, unlike string) {
	hidden, _ := a.Hidden() // without one, the other columns tell
	columns := slices.DeleteFunc([]string{
		hidden, hidden + schema.Posterior, hidden + schema.Evidence, schema.ActionValues, schema.BestAction, schema.Surface,
	}, func(column string) bool { return !filled(column)(a) || !filled(column)(b) })
	if len(columns) == 0 && (a.Manifest.Source == data.SourceImported || !samePrompts(a, b)) {
		return nil, "they share neither a hidden variable, nor payoffs, nor their prompts"
	}
	ours, theirs := moments(a, columns), moments(b, columns)
	differing := 0
	for _, episode := range episodesOf(a) {
		if theirs[episode] != nil {
			shared = append(shared, episode)
			differing += int(list.Indicator(!samePlay(ours[episode], theirs[episode])))
		}
	}
	switch {
	case shared == nil:
		return nil, "they have no episode in common"
	case differing > 0:
		return nil, fmt.Sprintf("%d of the %d with the same number differ in what was hidden, seen or at stake (record both with the same seed and game)", differing, len(shared))
	}
	return shared, ""
}

func samePrompts(a, b *data.Recording) bool {
	return a.Len() == b.Len() && !slices.ContainsFunc(list.UpTo(a.Len()), func(row int) bool {
		ours, _ := a.Prompt(row) // one that cannot be read is empty
		theirs, _ := b.Prompt(row)
		return ours == "" || ours != theirs
	})
}

// A moment is what a row's subject faced, and what it did. A missing answer, after which play went on at random, lapsed.
type moment struct {
	faced, action string
	lapsed        bool
}

func moments(rec *data.Recording, columns []string) map[int][]moment {
	rows := make([]moment, rec.Len())
	for _, column := range columns {
		texts, _ := rec.Strings(column) // it is filled
		numbers, err := rec.Vectors(column)
		for row := range rows {
			if err == nil { // processors round the last digits differently
				texts[row] = fmt.Sprintf("%.6f", numbers[row])
			}
			rows[row].faced += texts[row] + "\n"
		}
	}
	actions, _ := rec.Strings(schema.Action)
	options, _ := rec.Strings(schema.Options)
	byEpisode := map[int][]moment{}
	for row, episode := range rec.Episodes() {
		if actions != nil {
			rows[row].action, rows[row].lapsed = actions[row], actions[row] == "" && options != nil && options[row] != ""
		}
		byEpisode[episode] = append(byEpisode[episode], rows[row])
	}
	return byEpisode
}

func samePlay(a, b []moment) bool {
	for i := range min(len(a), len(b)) {
		if a[i].faced != b[i].faced || a[i].action != b[i].action || a[i].lapsed {
			return a[i].faced == b[i].faced
		}
	}
	return len(a) == len(b)
}

func episodesOf(rec *data.Recording) []int {
	return slices.Compact(slices.Sorted(slices.Values(rec.Episodes())))
}

// within gives the rows of some episodes, which are in order.
func within(rec *data.Recording, episodes []int) *data.Recording {
	all := rec.Episodes()
	view, _ := rec.Subset(slices.DeleteFunc(list.UpTo(rec.Len()), func(row int) bool { // they are its own rows
		_, found := slices.BinarySearch(episodes, all[row])
		return !found
	}))
	return view
}
