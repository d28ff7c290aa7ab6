// Package prompts makes an experiment of a table of prompts and their labels.
package prompts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"beliefscope/data"
	"beliefscope/internal/simd"
	"beliefscope/internal/table"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

// Column is the one that holds the prompts.
const Column = "prompt"

// Settings say what is read of each prompt.
type Settings struct {
	// Read is a key of positions.
	Read string     `json:"read"`
	Site model.Site `json:"site"`
	// Plain uses no chat template.
	Plain bool `json:"plain"`
	// Episode names the column whose equal values make an episode. The default is one
	// called episode. Without it, rows with equal prompts do.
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

const spanOpens, spanCloses = "[[", "]]"

// prompt is a row of the table.
type prompt struct {
	// place says where the row is, for errors.
	place string
	query model.Query
	// first and last are the ends of what is read.
	first, last model.Position
	values      map[string]any
}

// Experiment records the table. An error names a row by place, and its number in t.Lines.
func Experiment(t *table.Table, place string, s Settings) (recorder.Experiment, error) {
	if err := s.Check(); err != nil {
		return recorder.Experiment{}, err
	}
	source, _, _ := strings.Cut(place, ", ")
	texts, err := t.Column(Column)
	keys := texts
	if name := cmp.Or(s.Episode, "episode"); err == nil && (s.Episode != "" || t.Index(name) >= 0) {
		keys, err = t.Column(name)
	}
	if err != nil {
		return recorder.Experiment{}, fmt.Errorf("%s: %w", source, err)
	}
	kept, columns := otherColumns(t, texts.Name)
	var episodes [][]prompt
	numbers, digest, marked := map[string]int{}, sha256.New(), 0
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
		key := fmt.Sprint(keys.Values[row])
		if keys.Values[row] == nil || key == "" {
			return recorder.Experiment{}, fmt.Errorf("%s: the episode column %q is empty: fill it in, or delete the row", p.place, keys.Name)
		}
		if _, seen := numbers[key]; !seen {
			numbers[key], episodes = len(episodes), append(episodes, nil)
		}
		episodes[numbers[key]] = append(episodes[numbers[key]], p)
		fmt.Fprintf(digest, "%q %#v\n", text, p.values)
	}
	assumed := t.Assumptions
	if keys.Name == texts.Name {
		assumed = append(assumed, "there is no column episode, so each distinct prompt is an episode. If prompts share a game or a source, "+
			"they will leak between folds: give them equal values in such a column")
	}
	if s.Read != "span" && marked == len(t.Lines) {
		assumed = append(assumed, "every prompt has "+spanOpens+" and "+spanCloses+", which were kept as text: to read what they mark, set read to span")
	}
	return recorder.Experiment{
		Name: "prompts", Episodes: len(episodes), NeedsStates: true, Columns: columns, Assumptions: assumed,
		// The digest keeps a changed table from resuming another's recording.
		Settings: map[string]any{"read": s.Read, "site": string(s.Site), "plain": s.Plain, "episode": s.Episode, "table": fmt.Sprintf("%x", digest.Sum(nil)[:8])},
		Reads:    []data.Read{{Name: s.Read, Site: string(s.Site), Position: positions[s.Read]}},
		// Only tokenises, so that a prompt that is too long is refused before the first is run.
		Prepare: func(ctx context.Context, run *recorder.Run) error {
			for _, p := range slices.Concat(episodes...) {
				if _, err := p.locate(ctx, run.Model); err != nil {
					return err
				}
			}
			return nil
		},
		Play: func(ctx context.Context, episode recorder.Episode) (rows []data.Row, err error) {
			if episode.Index >= len(episodes) {
				return nil, fmt.Errorf("%s has only %d episodes", source, len(episodes))
			}
			for _, p := range episodes[episode.Index] {
				row, err := p.read(ctx, episode.Model, s)
				if err != nil {
					return nil, err
				}
				rows = append(rows, row)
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

func (p *prompt) parse(text string, s Settings) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("the column %s holds no text: fill it in, or delete the row", Column)
	}
	switch s.Read {
	case "mean":
		p.first.End, p.last.End = 1, len(text)
	case "span":
		before, rest, _ := strings.Cut(text, spanOpens)
		span, after, closed := strings.Cut(rest, spanCloses)
		if !closed || strings.TrimSpace(span) == "" || strings.Contains(rest, spanOpens) {
			return fmt.Errorf("the prompt %.40q does not mark exactly one span: mark the words to read %slike this%s", text, spanOpens, spanCloses)
		}
		text, p.first.End, p.last.End = before+span+after, len(before)+1, len(before)+len(span)
	}
	p.query = model.Query{Messages: []model.Message{{Role: "user", Content: text}}, Plain: s.Plain}
	return nil
}

func (p prompt) ask(ctx context.Context, m model.Model, reads ...model.Read) (model.Answer, error) {
	p.query.Reads = reads
	answers, err := m.Ask(ctx, []model.Query{p.query})
	if err != nil {
		return model.Answer{}, fmt.Errorf("%s: %w", p.place, err)
	}
	return answers[0], nil
}

func (p prompt) locate(ctx context.Context, m model.Model) (model.Answer, error) {
	return p.ask(ctx, m, model.Read{Site: model.Residual, At: p.first, Layers: []int{}}, model.Read{Site: model.Residual, At: p.last, Layers: []int{}})
}

// heldFloats bounds the states of one prompt that are held at once.
const heldFloats = 16 << 20

// read gives the prompt's row, with the mean of its tokens' states.
func (p prompt) read(ctx context.Context, m model.Model, s Settings) (data.Row, error) {
	found, err := p.locate(ctx, m)
	if err != nil {
		return data.Row{}, err
	}
	var reads []model.Read
	for token := found.ReadAt[0]; token <= found.ReadAt[1]; token++ {
		reads = append(reads, model.Read{Site: s.Site, At: model.Token(token)})
	}
	var mean [][]float32 // by layer
	for some := range slices.Chunk(reads, max(heldFloats/((m.Info().Blocks+1)*m.Info().Width), 1)) {
		a, err := p.ask(ctx, m, some...)
		if err != nil {
			return data.Row{}, err
		}
		for _, layers := range a.States {
			for layer, state := range layers {
				if layer == len(mean) {
					mean = append(mean, make([]float32, len(state)))
				}
				simd.Axpy(1/float32(len(reads)), state, mean[layer])
			}
		}
	}
	return data.Row{Values: p.values, Prompt: found.Prompt, States: map[string][][]float32{s.Read: mean}}, nil
}
