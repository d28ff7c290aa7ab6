package importer

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"

	"beliefscope/data"
	"beliefscope/internal/suggest"
	"beliefscope/internal/table"
)

// sheet is the table on its way to becoming a recording's rows.
type sheet struct {
	*table.Table
	name         string
	notes        []string
	descriptions map[string]string // of the columns that the import made
	prompts      []string
	order        []int // the table's rows in the recording's order
}

func readSheet(o Options) (*sheet, error) {
	content := o.Content
	if content == nil {
		file, err := os.Open(o.Table)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > table.MaxBytes {
			return nil, fmt.Errorf("%s: %w", o.Table, table.ErrTooLarge)
		}
		content = file
	}
	t, err := table.Read(o.Table, content, table.Options{
		Separator: o.Separator, Decimal: o.Decimal, Encoding: o.Encoding,
		Text: append(slices.Clip(o.Text), cmp.Or(o.Prompt, "prompt")),
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Table, err)
	}
	s := &sheet{Table: t, name: o.Table, descriptions: map[string]string{}}
	for _, name := range o.Text {
		if _, err := s.column(name); err != nil {
			return nil, fmt.Errorf("%s: %w", o.Table, err)
		}
	}
	return s, nil
}

func (s *sheet) warnf(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// index finds a column by its exact name.
func (s *sheet) index(name string) int {
	return slices.IndexFunc(s.Columns, func(c table.Column) bool { return c.Name == name })
}

// first returns the column with the first of the names that the table has.
func (s *sheet) first(names ...string) (table.Column, bool) {
	for _, name := range names {
		i := s.index(name)
		if i < 0 {
			i = slices.IndexFunc(s.Columns, func(c table.Column) bool { return strings.EqualFold(c.Name, name) })
		}
		if i >= 0 {
			return s.Columns[i], true
		}
	}
	return table.Column{}, false
}

func (s *sheet) column(name string) (table.Column, error) {
	if c, ok := s.first(name); ok {
		return c, nil
	}
	var names []string
	for _, c := range s.Columns {
		names = append(names, c.Name)
	}
	return table.Column{}, fmt.Errorf("no column %q; %s", name, suggest.Among(name, names))
}

// label spells a value so that 3 and 3.0 are the same, and a missing one is "".
func label(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

func labels(c table.Column) []string {
	texts := make([]string, len(c.Values))
	for row, value := range c.Values {
		texts[row] = label(value)
	}
	return texts
}

// asText returns the column's values as strings, under a new name.
func asText(c table.Column, name string) table.Column {
	text := table.Column{Name: name, Type: data.String, Values: make([]any, len(c.Values))}
	for row, value := range c.Values {
		if value != nil {
			text.Values[row] = label(value)
		}
	}
	return text
}

// put adds a column. One of the table's that has the same name and says
// something else is kept, as source_NAME.
func (s *sheet) put(c table.Column, description string) {
	s.descriptions[c.Name] = description
	if i := s.index(c.Name); i >= 0 && slices.Equal(labels(s.Columns[i]), labels(c)) {
		s.Columns[i] = c
		return
	}
	s.moveAside(c.Name)
	s.Columns = append(s.Columns, c)
}

func (s *sheet) moveAside(name string) {
	i := s.index(name)
	if i < 0 {
		return
	}
	renamed := "source_" + name
	for s.index(renamed) >= 0 {
		renamed = "source_" + renamed
	}
	s.Columns[i].Name = renamed
	s.notes = append(s.notes, fmt.Sprintf("The table's column %s is named %s", name, renamed))
}

// arrange adds the columns that a recording has by convention, and describes
// them all in m.
func (s *sheet) arrange(o Options, m *data.Manifest) error {
	episodes, steps, err := s.findEpisodes(o)
	if err != nil {
		return err
	}
	hidden, err := s.mapBeliefs(o)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.mapActions(o), s.takePrompts(o.Prompt)); err != nil {
		return err
	}
	s.number(episodes, steps)
	for _, c := range s.Columns {
		column := data.Column{Name: c.Name, Type: c.Type, Description: cmp.Or(s.descriptions[c.Name], "From the imported table")}
		if c.Name == hidden.Name {
			column.Levels, m.Settings = hidden.Levels, map[string]any{"hidden": c.Name}
		}
		m.Columns = append(m.Columns, column)
	}
	return nil
}

func (s *sheet) mapActions(o Options) error {
	var mapped []table.Column
	var sources []string
	for _, pair := range [][2]string{{"action", o.Action}, {"best_action", o.BestAction}} {
		if pair[1] == "" {
			continue
		}
		c, err := s.column(pair[1])
		if err != nil {
			return err
		}
		mapped, sources = append(mapped, asText(c, pair[0])), append(sources, c.Name)
	}
	for i, c := range mapped {
		s.put(c, "The table's column "+sources[i])
	}
	return nil
}

// takePrompts moves the named column out of the rows. A column that is merely
// called prompt is copied, since it may be a condition's label.
func (s *sheet) takePrompts(name string) error {
	c, err := s.column(cmp.Or(name, "prompt"))
	if err != nil && name != "" {
		return err
	}
	if err == nil {
		s.prompts = labels(c)
	}
	if i := s.index(c.Name); name != "" {
		s.Columns = slices.Delete(s.Columns, i, i+1)
	}
	return nil
}

// rows yields the recording's rows. It reuses one data.Row.
func (s *sheet) rows(ctx context.Context, states *activations) iter.Seq2[data.Row, error] {
	return func(yield func(data.Row, error) bool) {
		out := data.Row{Values: map[string]any{}, States: map[string][][]float32{}}
		for _, row := range s.order {
			for _, c := range s.Columns {
				out.Values[c.Name] = c.Values[row]
			}
			if s.prompts != nil {
				out.Prompt = s.prompts[row]
			}
			var err error
			if states != nil {
				out.States[readName], err = states.vectors(row)
			}
			if !yield(out, cmp.Or(err, ctx.Err())) {
				return
			}
		}
	}
}
