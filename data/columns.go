package data

import (
	"fmt"
	"math"
	"slices"

	"beliefscope/internal/list"
	"beliefscope/internal/suggest"
)

// derivedColumn is a column added by With. It has a cell per row of the view.
type derivedColumn struct {
	Column
	cells []cell
}

// Columns describes the view's columns, those added by With last.
func (r *Recording) Columns() []Column {
	columns := slices.Clone(r.store.catalog.Columns)
	for _, d := range r.derived {
		columns = append(columns, d.Column)
	}
	return columns
}

func columnNames(columns []Column) []string {
	return list.Map(columns, func(c Column) string { return c.Name })
}

// Has reports whether there is a column of that name.
func (r *Recording) Has(column string) bool { return columnIndex(r.Columns(), column) >= 0 }

// Column describes a column. The error for a misspelt name offers the nearest.
func (r *Recording) Column(name string) (Column, error) {
	c, _, err := r.find(name)
	return c, err
}

func (r *Recording) find(name string) (Column, int, error) {
	columns := r.Columns()
	i := columnIndex(columns, name)
	if i < 0 {
		return Column{}, 0, fmt.Errorf("%s has no column %q; %s", r.Name, name, suggest.Among(name, columnNames(columns)))
	}
	return columns[i], i, nil
}

func (r *Recording) cell(row, column int) cell {
	stored := r.store.rows[r.rows[row]].cells
	if column < len(stored) {
		return stored[column]
	}
	return r.derived[column-len(stored)].cells[row]
}

// value decodes one cell; see cell.decode.
func (r *Recording) value(row, index int, c Column) (any, error) {
	text := r.cell(row, index)
	value, err := text.decode(c.Type)
	if err != nil {
		stored := r.store.rows[r.rows[row]]
		return nil, r.store.catalog.Pieces[stored.piece].Rows.damaged(r.store.dir,
			"id %d, column %q: %s is not of type %s", stored.id, c.Name, clip(string(text)), c.Type)
	}
	return value, nil
}

// gather decodes a column whose type is among those accepted, and converts
// each value, nil for a missing one included.
func gather[T any](r *Recording, name, wanted string, accepted []Type, convert func(any) T) ([]T, error) {
	c, index, err := r.find(name)
	if err != nil {
		return nil, err
	}
	if accepted != nil && !slices.Contains(accepted, c.Type) {
		return nil, fmt.Errorf("%s: column %q has type %s, where %s are needed", r.Name, name, c.Type, wanted)
	}
	values := make([]T, r.Len())
	for row := range values {
		value, err := r.value(row, index, c)
		if err != nil {
			return nil, err
		}
		values[row] = convert(value)
	}
	return values, nil
}

// as returns value as a T, or the zero T if it is missing.
func as[T any](value any) T {
	v, _ := value.(T)
	return v
}

// Floats returns an int, float or bool column as numbers. Missing values are NaN.
func (r *Recording) Floats(column string) ([]float64, error) {
	return gather(r, column, "numbers", []Type{Int, Float, Bool}, func(value any) float64 {
		switch v := value.(type) {
		case float64:
			return v
		case int:
			return float64(v)
		case bool:
			return list.Indicator(v)
		}
		return math.NaN()
	})
}

// Strings returns any column as text, with numbers at full precision and lists
// as JSON. Missing values are "".
func (r *Recording) Strings(column string) ([]string, error) {
	return gather(r, column, "", nil, asText)
}

func asText(value any) string {
	var text []byte
	switch v := value.(type) {
	case nil:
	case string:
		return v
	case float64:
		text = appendFloat(nil, v, 64)
	case []float64:
		text, _ = appendValue(nil, Floats, v) // a decoded value has its type
	case []string:
		text, _ = appendValue(nil, Strings, v)
	default:
		return fmt.Sprint(v)
	}
	return string(text)
}

// Vectors returns a column of type Floats. A missing list is nil, and a missing
// element NaN.
func (r *Recording) Vectors(column string) ([][]float64, error) {
	return gather(r, column, "lists of numbers", []Type{Floats}, as[[]float64])
}

// Lists returns a column of type Strings. A missing list is nil.
func (r *Recording) Lists(column string) ([][]string, error) {
	return gather(r, column, "lists of strings", []Type{Strings}, as[[]string])
}

// Values returns one row by column name. Each value is an int, float64, bool,
// string, []float64 or []string, or nil if it is missing.
func (r *Recording) Values(row int) (map[string]any, error) {
	if err := r.checkRow(row); err != nil {
		return nil, err
	}
	values := map[string]any{}
	for i, c := range r.Columns() {
		var err error
		if values[c.Name], err = r.value(row, i, c); err != nil {
			return nil, err
		}
	}
	return values, nil
}
