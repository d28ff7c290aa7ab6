package table

import (
	"errors"
	"fmt"
	"slices"

	"beliefscope/internal/list"
)

// unwrap finds the rows in a JSON file that is a single object: a list of rows
// under one key, pandas' "split", "columns" or "index" layout, or a list per column.
func (t *Table) unwrap(o *object) ([]any, error) {
	var holders []string
	lists, objects := 0, 0
	for _, key := range o.keys {
		switch v := o.values[key].(type) {
		case []any:
			lists++
			if isObjects(v) {
				holders = append(holders, key)
			}
		case *object:
			objects++
		}
	}
	names, hasNames := o.values["columns"].([]any)
	rows, hasRows := o.values["data"].([]any)
	switch {
	case hasNames && hasRows && len(holders) == 0:
		return splitRows(o.line, names, rows)
	case lists == len(o.keys) && (len(holders) == 0 || len(holders) < lists && o.evenLists()):
		return o.listColumns()
	case len(holders) == 1:
		if len(o.keys) > 1 {
			t.Warnf("the rows were taken from %.60q, and the keys beside it were skipped", holders[0])
		}
		return o.values[holders[0]].([]any), nil
	case len(holders) > 1:
		return nil, fmt.Errorf("both %.60q and %.60q hold lists of rows; choose one with Options.Unfold", holders[0], holders[1])
	case objects == len(o.keys):
		return o.indexedRows()
	}
	return []any{o}, nil
}

// isObjects reports whether value is a list of one or more objects.
func isObjects(value any) bool {
	items, _ := value.([]any)
	return len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool { _, ok := item.(*object); return !ok })
}

func (o *object) evenLists() bool {
	return !slices.ContainsFunc(o.keys, func(key string) bool {
		return len(o.values[key].([]any)) != len(o.values[o.keys[0]].([]any))
	})
}

func splitRows(line int, names, rows []any) ([]any, error) {
	keys := list.Map(names, jsonText)
	for i, row := range rows {
		values, _ := row.([]any)
		if len(values) != len(keys) {
			return nil, fmt.Errorf(`row %d of "data" has %d values, but there are %d "columns"`, i+1, len(values), len(keys))
		}
		o := &object{keys, map[string]any{}, line}
		for j, key := range keys {
			o.values[key] = values[j]
		}
		rows[i] = o
	}
	return rows, nil
}

func (o *object) listColumns() ([]any, error) {
	var rows []any
	for j, key := range o.keys {
		list := o.values[key].([]any)
		if j > 0 && len(list) != len(rows) {
			return nil, fmt.Errorf("column %.60q has %d values, but column %.60q has %d", key, len(list), o.keys[0], len(rows))
		}
		for i, value := range list {
			if j == 0 {
				rows = append(rows, &object{o.keys, map[string]any{}, o.line})
			}
			rows[i].(*object).values[key] = value
		}
	}
	return rows, nil
}

// indexedRows reads an object of objects, in which one level's keys number the rows.
func (o *object) indexedRows() ([]any, error) {
	numbered := func(o *object) bool {
		return !slices.ContainsFunc(o.keys, func(key string) bool { return !isCode(key) })
	}
	first := o.values[o.keys[0]].(*object)
	if numbered(o) == numbered(first) {
		return nil, errors.New(`in an object of objects it cannot be told which keys are columns; save a list of rows, as to_json(orient="records") does`)
	}
	var rows []any
	for _, key := range o.keys {
		inner := o.values[key].(*object)
		if numbered(o) {
			rows = append(rows, inner)
			continue
		}
		if !slices.Equal(inner.keys, first.keys) {
			return nil, fmt.Errorf("line %d: columns %.60q and %.60q number different rows", inner.line, key, o.keys[0])
		}
		o.values[key] = list.Map(inner.keys, func(index string) any { return inner.values[index] })
	}
	if rows != nil {
		return rows, nil
	}
	return o.listColumns()
}
