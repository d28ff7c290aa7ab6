package importer

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
	"beliefscope/internal/table"
	"beliefscope/internal/where"
)

// sheet is the table on its way to becoming a recording's rows.
type sheet struct {
	*table.Table
	name         string
	notes        []string
	descriptions map[string]string // of the columns that the import made
	prompts      []string
	total        int   // the rows before Options.Where
	origin       []int // each row's place among those
	order        []int // the table's rows in the recording's order
}

func readSheet(o Options) (*sheet, error) {
	t, err := table.Open(table.Options{
		Separator: o.Separator, Decimal: o.Decimal, Encoding: o.Encoding, Unfold: o.Unfold,
		Text: append(slices.Clip(o.Text), cmp.Or(o.Prompt, "prompt")),
	}, o.tables()...)
	if err != nil {
		return nil, err
	}
	s := &sheet{Table: t, name: strings.Join(o.tables(), " and "), descriptions: map[string]string{}, total: len(t.Lines), origin: list.UpTo(len(t.Lines))}
	for _, name := range o.Text {
		if _, err := s.Column(name); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if o.Where != nil {
		if err := s.keepWhere(o.Where); err != nil {
			return nil, fmt.Errorf("%s: Options.Where: %w", s.name, err)
		}
	}
	return s, nil
}

// keepWhere drops the rows that fail a condition.
func (s *sheet) keepWhere(texts []string) error {
	conditions, err := where.Parse(texts)
	if err != nil {
		return err
	}
	tested := map[string]series.Series{}
	for i, condition := range conditions {
		c, err := s.Column(condition.Column)
		if err != nil {
			return err
		}
		if c.Type == table.Floats || c.Type == table.Strings {
			c = c.AsText(c.Name)
		}
		conditions[i].Column, tested[c.Name] = c.Name, series.New(c.Values, series.Type(c.Type), c.Name)
	}
	if s.origin, err = where.Some(dataframe.New(slices.Collect(maps.Values(tested))...), conditions); err != nil {
		return err
	}
	s.Keep(s.origin)
	s.note(fmt.Sprintf("%d of the table's %d rows are kept", len(s.origin), s.total))
	return nil
}

// fits reports whether so many activations can be paired in order with the table,
// either before Options.Where or after it.
func (s *sheet) fits(rows int) bool { return rows == s.total || rows == len(s.Lines) }

func (s *sheet) note(text string) {
	if text != "" && !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

// index finds a column by its exact name.
func (s *sheet) index(name string) int {
	return slices.IndexFunc(s.Columns, func(c table.Column) bool { return c.Name == name })
}

// put adds a column. One of the table's that has the same name and says
// something else is kept, as source_NAME.
func (s *sheet) put(c table.Column, description string) {
	s.descriptions[c.Name] = description
	if i := s.index(c.Name); i >= 0 && slices.Equal(s.Columns[i].Labels(), c.Labels()) {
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
	s.note(fmt.Sprintf("The table's column %s is named %s", name, renamed))
}

// arrange adds the columns that a recording has by convention, and describes
// them all in m.
func (s *sheet) arrange(o Options, m *data.Manifest) error {
	episodes, err := s.Episodes(o.Episode, o.Round, "")
	if err != nil {
		return err
	}
	s.note(episodes.Note)
	hidden, err := s.mapBeliefs(o)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.mapActions(o), s.takePrompts(o.Prompt)); err != nil {
		return err
	}
	s.number(episodes.Of, episodes.Steps)
	for _, c := range s.Columns {
		column := data.Column{Name: c.Name, Type: data.Type(c.Type), Description: cmp.Or(s.descriptions[c.Name], "From the imported table")}
		if c.Name == hidden.Name {
			column.Levels, m.Settings = hidden.Levels, map[string]any{schema.HiddenSetting: c.Name}
		}
		m.Columns = append(m.Columns, column)
	}
	return nil
}

func (s *sheet) mapActions(o Options) error {
	var mapped []table.Column
	var sources []string
	for _, pair := range [][2]string{{schema.Action, o.Action}, {schema.BestAction, o.BestAction}} {
		if pair[1] == "" {
			continue
		}
		c, err := s.Column(pair[1])
		if err != nil {
			return err
		}
		mapped, sources = append(mapped, c.AsText(pair[0])), append(sources, c.Name)
	}
	for i, c := range mapped {
		s.put(c, "The table's column "+sources[i])
	}
	return nil
}

// takePrompts moves the named column out of the rows. A column that is merely
// called prompt is copied, since it may be a condition's label.
func (s *sheet) takePrompts(name string) error {
	c, err := s.Column(cmp.Or(name, "prompt"))
	if err != nil && name != "" {
		return err
	}
	if err == nil {
		s.prompts = c.Labels()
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
