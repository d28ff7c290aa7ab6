package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"beliefscope/internal/list"
)

var (
	objectList = regexp.MustCompile(`^\s*\[\s*\{`)
	// The name of a list may say that its objects are whole episodes, or only steps of one.
	episodeList = regexp.MustCompile(`(?i)(^|[._])(samples|episodes|games|matches|hands|dialogues|trajectories|rollouts)$`)
	stepList    = regexp.MustCompile(`(?i)(^|[._])(rounds|turns|steps|moves|actions|decisions|messages|history)$`)
)

// unfoldAll unfolds each column in turn, and finds what the rows came from: the
// innermost thing that holds them and is not a mere step.
func (t *Table) unfoldAll(names []string) error {
	t.parents, t.parent = list.UpTo(len(t.Lines)), "row that was unfolded"
	for i, name := range names {
		ofEpisodes := episodeList.MatchString(name)
		if ofEpisodes || len(t.Lines) == 1 {
			t.dropLongLists(names[i:])
		}
		own, err := t.unfold(name)
		if err != nil {
			return err
		}
		if ofEpisodes || i < len(names)-1 && !stepList.MatchString(name) {
			t.parents, t.parent = list.UpTo(len(t.Lines)), "object in "+name
		}
		// An evaluation lists a sample once for each time that it was run.
		if id, ok := own.First("id", "sample_id"); ok && strings.HasSuffix(name, "samples") && !slices.Contains(id.Values, nil) {
			t.parents, t.parent = inTurn(id.Labels()), id.Name+" in "+name
			t.samples = id.Labels()
		}
	}
	return nil
}

// maxRepeatedList is the longest text of a list that a whole log lends to each of its rows.
const maxRepeatedList = 100

// dropLongLists leaves out what a log lists about all its rows at once, such as their scores.
func (t *Table) dropLongLists(except []string) {
	t.Columns = slices.DeleteFunc(t.Columns, func(c Column) bool {
		long := slices.ContainsFunc(c.Labels(), func(text string) bool {
			return len(text) > maxRepeatedList && (c.Type == Floats || c.Type == Strings || objectList.MatchString(text))
		})
		if !long || t.options.isText(c.Name) || hasName(except, c.Name) {
			return false
		}
		t.Warnf("the long lists in %q were left out, since each unfolded row would repeat them; Options.Text %[1]q keeps them", c.Name)
		return true
	})
}

// unfold makes a row of each object in a column's lists. It repeats the other
// columns beside it, and a key with the name of one becomes COLUMN.KEY. It
// returns the objects' own columns.
func (t *Table) unfold(name string) (*Table, error) {
	lists, err := t.Column(name)
	if err != nil {
		return nil, fmt.Errorf("Options.Unfold: %w", err)
	}
	var items []any
	var parents, skipped []int
	for row, text := range lists.Labels() {
		if text = strings.TrimSpace(text); IsMissing(text) || text == "[]" {
			skipped = append(skipped, t.Lines[row])
			continue
		}
		parsed, err := t.newJSONReader(AsJSON(text)).value(0)
		if err != nil || !isObjects(parsed) {
			return nil, fmt.Errorf("line %d: column %q holds %.40s, which is no list of objects, and so cannot be unfolded", t.Lines[row], lists.Name, text)
		}
		for _, item := range parsed.([]any) {
			item.(*object).line = t.Lines[row]
			items, parents = append(items, item), append(parents, row)
		}
	}
	if items == nil {
		return nil, fmt.Errorf("column %q holds no objects to unfold", lists.Name)
	}
	if skipped != nil {
		t.Warnf("%d of the rows, the first on line %d, have nothing in %q, and were skipped", len(skipped), skipped[0], lists.Name)
	}
	inner := &Table{options: t.options}
	if err := inner.addObjects(items); err != nil {
		return nil, err
	}
	t.Columns = slices.DeleteFunc(t.Columns, func(c Column) bool { return c.Name == lists.Name })
	if err := CheckSize(len(items), len(t.Columns)+len(inner.Columns)); err != nil {
		return nil, err
	}
	t.Keep(parents)
	for _, c := range inner.Columns {
		for slices.ContainsFunc(t.Columns, func(other Column) bool { return other.Name == c.Name }) {
			c.Name = lists.Name + "." + c.Name
		}
		t.Columns = append(t.Columns, c)
	}
	t.Warnings = append(t.Warnings, inner.Warnings...)
	return inner, nil
}
