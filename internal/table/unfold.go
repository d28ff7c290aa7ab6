package table

import (
	"fmt"
	"slices"
)

// unfold makes a row of each object in a column's lists. It repeats the other
// columns beside it, and a key with the name of one becomes COLUMN.KEY.
func (t *Table) unfold(name string) error {
	lists, err := t.Column(name)
	if err != nil {
		return fmt.Errorf("Options.Unfold: %w", err)
	}
	var items []any
	var parents, skipped []int
	for row, value := range lists.Values {
		text, _ := value.(string)
		if value == nil || text == "[]" {
			skipped = append(skipped, t.Lines[row])
			continue
		}
		parsed, err := t.newJSONReader(text).value(0)
		if err != nil || !isObjects(parsed) {
			return fmt.Errorf("line %d: column %q holds %.40s, where Options.Unfold needs a JSON list of objects", t.Lines[row], lists.Name, fmt.Sprint(value))
		}
		for _, item := range parsed.([]any) {
			item.(*object).line = t.Lines[row]
			items, parents = append(items, item), append(parents, row)
		}
	}
	if items == nil {
		return fmt.Errorf("column %q holds no objects to unfold", lists.Name)
	}
	if skipped != nil {
		t.Warnf("%d of the rows, the first on line %d, have nothing in %q, and were skipped", len(skipped), skipped[0], lists.Name)
	}
	inner := &Table{options: t.options}
	if err := inner.addObjects(items); err != nil {
		return err
	}
	t.Columns = slices.DeleteFunc(t.Columns, func(c Column) bool { return c.Name == lists.Name })
	if err := CheckSize(len(items), len(t.Columns)+len(inner.Columns)); err != nil {
		return err
	}
	t.Keep(parents)
	for _, c := range inner.Columns {
		for slices.ContainsFunc(t.Columns, func(other Column) bool { return other.Name == c.Name }) {
			c.Name = lists.Name + "." + c.Name
		}
		t.Columns = append(t.Columns, c)
	}
	t.Parents, t.Warnings = parents, append(t.Warnings, inner.Warnings...)
	return nil
}
