// Package prompts makes an experiment of a table of prompts and their labels.
package prompts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"beliefscope/data"
	"beliefscope/internal/table"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

// Columns are the names that the column of prompts may have. The first that a table has is taken.
var Columns = []string{"prompt", "messages"}

// Settings say what is read of each prompt.
type Settings struct {
	// Read is a key of positions.
	Read string     `json:"read"`
	Site model.Site `json:"site"`
	// Plain uses no chat template.
	Plain bool `json:"plain"`
	// Episode names the column whose equal values make an episode. The default is one
	// that plainly does. Where the table tells nothing, rows with equal prompts do.
	Episode string `json:"episode"`
}

var positions = map[string]string{
	"last": "the last token, from which the answer is predicted",
	"span": "the mean over the tokens of the marked span",
	"mean": "the mean over the prompt's own tokens, without the template's",
}

// Check refuses settings that no table could be recorded with.
func (s Settings) Check() error {
	if positions[s.Read] == "" {
		return fmt.Errorf("read is %q: choose last, span or mean", s.Read)
	}
	if sites := []model.Site{model.Residual, model.Heads, model.AttentionOutput, model.MLP}; !slices.Contains(sites, s.Site) {
		return fmt.Errorf("the site is %q: a recording holds one of %q", s.Site, sites)
	}
	return nil
}

// together is how many prompts go to the model at once where episodes are that long. They are then
// played one at a time, since the recorder can save none of those that it plays together until all have ended.
const together = 8

// Experiment records the table. An error names a row by place, and its number in t.Lines.
func Experiment(t *table.Table, place string, s Settings) (recorder.Experiment, error) {
	if err := s.Check(); err != nil {
		return recorder.Experiment{}, err
	}
	source, _, _ := strings.Cut(place, ", ")
	texts, found := t.First(Columns...)
	grouping, err := t.Episodes(s.Episode, "", texts.Name)
	if !found {
		_, err = t.Column(Columns[0])
	}
	if err != nil {
		return recorder.Experiment{}, fmt.Errorf("%s: %w", source, err)
	}
	kept, columns := otherColumns(t, texts.Name)
	var episodes [][]prompt
	numbers, digest, marked := map[int]int{}, sha256.New(), 0
	for row, line := range t.Lines {
		p := prompt{place: fmt.Sprintf("%s %d", place, line), values: map[string]any{columns[0].Name: row}}
		text, _ := texts.Values[row].(string)
		if err := p.parse(text, s); err != nil {
			return recorder.Experiment{}, fmt.Errorf("%s: %w", p.place, err)
		}
		if strings.Contains(text, spanOpens) && strings.Contains(text, spanCloses) {
			marked++
		}
		for i, c := range kept {
			p.values[columns[i+1].Name] = c.Values[row]
		}
		key := grouping.Of[row]
		if _, seen := numbers[key]; !seen {
			numbers[key], episodes = len(episodes), append(episodes, nil)
		}
		episodes[numbers[key]] = append(episodes[numbers[key]], p)
		fmt.Fprintf(digest, "%q %#v\n", text, p.values)
		if chat.MatchString(text) {
			fmt.Fprintf(digest, "%q\n", p.query.Messages)
		}
	}
	assumed, batch := t.Assumptions, 1
	if len(t.Lines) >= together*len(episodes) {
		batch = together
	}
	if s.Read != "span" && marked == len(t.Lines) {
		assumed = append(assumed, "every prompt has "+spanOpens+" and "+spanCloses+", which were kept as text: to read what they mark, set read to span")
	}
	return recorder.Experiment{
		Name: "prompts", Episodes: len(episodes), NeedsStates: true, Columns: columns, Assumptions: assumed, Alone: batch > 1,
		// The digest keeps a changed table from resuming another's recording.
		Settings: map[string]any{"read": s.Read, "site": string(s.Site), "plain": s.Plain, "episode": s.Episode, "table": fmt.Sprintf("%x", digest.Sum(nil)[:8])},
		Reads:    []data.Read{{Name: s.Read, Site: string(s.Site), Position: positions[s.Read]}},
		// Only tokenises, so that a prompt that is too long is refused before the first is run.
		Prepare: func(ctx context.Context, run *recorder.Run) error {
			for _, p := range slices.Concat(episodes...) {
				if _, err := run.Model.Ask(ctx, []model.Query{p.locating()}); err != nil {
					return fmt.Errorf("%s: %w", p.place, err)
				}
			}
			return nil
		},
		Play: func(ctx context.Context, episode recorder.Episode) (rows []data.Row, err error) {
			if episode.Index >= len(episodes) {
				return nil, fmt.Errorf("%s has only %d episodes", source, len(episodes))
			}
			for some := range slices.Chunk(episodes[episode.Index], batch) {
				more, err := read(ctx, episode.Model, some, s)
				if err != nil {
					return nil, fmt.Errorf("from %s on: %w", some[0].place, err)
				}
				rows = append(rows, more...)
			}
			return rows, nil
		},
	}, nil
}

// otherColumns describes a column for the row's number, and then those that are kept.
// One with a name that a recording uses becomes source_NAME.
func otherColumns(t *table.Table, prompts string) (kept []table.Column, columns []data.Column) {
	columns = []data.Column{{Name: "source_row", Type: data.Int, Description: "the row's place in the table, from 0"}}
	for _, c := range t.Columns {
		if c.Name == prompts {
			continue
		}
		name := c.Name
		for name == "id" || name == "episode" || name != c.Name && t.Index(name) >= 0 || slices.ContainsFunc(columns, func(d data.Column) bool { return d.Name == name }) {
			name = "source_" + name
		}
		kept, columns = append(kept, c), append(columns, data.Column{Name: name, Type: data.Type(c.Type), Description: "from the table"})
	}
	return kept, columns
}
