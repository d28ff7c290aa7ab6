package table

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// fileColumn says which of several files a row is from, counting from 0.
const fileColumn = "source_table"

// Open reads the files as one table, each below the last.
func Open(options Options, paths ...string) (*Table, error) {
	var parts []*Table
	var seen []os.FileInfo
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		var part *Table
		if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			return nil, fmt.Errorf("%s is given twice; give each table once", path)
		} else if info.Size() > MaxBytes {
			err = ErrTooLarge
		} else {
			part, err = readFile(path, options)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		parts, seen = append(parts, part), append(seen, info)
	}
	t := parts[0]
	if len(parts) > 1 {
		t = &Table{options: options}
		for i, part := range parts {
			if err := t.extend(part, i, filepath.Base(paths[i])); err != nil {
				return nil, fmt.Errorf("%s, with the tables before it: %w", paths[i], err)
			}
		}
	}
	t.tidyLabels()
	return t, nil
}

func readFile(path string, options Options) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(path, file, options)
}

// extend adds the rows of another file. A column that a file lacks is missing in its rows.
func (t *Table) extend(part *Table, number int, name string) error {
	before, rows := len(t.Lines), len(part.Lines)
	if i := part.Index(fileColumn); i >= 0 {
		part.Columns[i].Name = "source_" + fileColumn
	}
	for _, c := range append(part.Columns, Column{fileColumn, Int, slices.Repeat([]any{number}, rows)}) {
		i := slices.IndexFunc(t.Columns, func(other Column) bool { return other.Name == c.Name })
		if i < 0 {
			i, t.Columns = len(t.Columns), append(t.Columns, Column{c.Name, c.Type, make([]any, before)})
		}
		if err := CheckSize(before+rows, len(t.Columns)); err != nil {
			return err
		}
		whole, isNumber := &t.Columns[i], func(typ Type) bool { return typ == Int || typ == Float }
		switch {
		case !filled(whole.Values):
			whole.Type = c.Type
		case filled(c.Values) && whole.Type != c.Type && (!isNumber(whole.Type) || !isNumber(c.Type)):
			t.Warnf("column %q was read as text, because it has type %s in %s and %s before", c.Name, c.Type, name, whole.Type)
			*whole, c = whole.AsText(c.Name), c.AsText(c.Name)
		}
		whole.Values = append(whole.Values, c.Values...)
		whole.widen()
	}
	for i, c := range t.Columns {
		if lacked, fresh := len(c.Values) == before, before > 0 && !filled(c.Values[:before]) && filled(c.Values); lacked || fresh {
			t.Warnf("column %q is filled in only some of the tables, and is missing in the others' rows", c.Name)
		}
		t.Columns[i].Values = append(c.Values, make([]any, before+rows-len(c.Values))...)
	}
	offset := 0
	if t.parents != nil {
		offset = slices.Max(t.parents) + 1
	}
	for _, parent := range part.parents {
		t.parents = append(t.parents, offset+parent)
	}
	if t.samples = append(t.samples, part.samples...); len(t.samples) == before+rows {
		t.parents = inTurn(t.samples)
	}
	for _, warning := range part.Warnings {
		t.Warnf("%s: %s", name, warning)
	}
	for _, assumption := range part.Assumptions {
		t.Assumef("%s: %s", name, assumption)
	}
	t.Lines, t.files = append(t.Lines, part.Lines...), append(t.files, slices.Repeat([]string{name}, rows)...)
	t.parent, t.delimited = part.parent, t.delimited || part.delimited
	return nil
}
