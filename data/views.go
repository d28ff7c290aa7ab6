package data

import (
	"fmt"
	"reflect"
	"slices"

	"beliefscope/internal/list"
	"beliefscope/internal/suggest"
	"beliefscope/internal/where"
)

// ErrNoRows matches, by errors.Is, the error of a selection that no row passes.
var ErrNoRows = where.ErrNoRows

// Subset returns a view of the given rows, in the order given. A row may be
// named more than once.
func (r *Recording) Subset(rows []int) (*Recording, error) {
	for _, row := range rows {
		if err := r.checkRow(row); err != nil {
			return nil, err
		}
	}
	view := *r
	view.rows = list.Pick(r.rows, rows)
	view.derived = nil
	for _, d := range r.derived {
		view.derived = append(view.derived, derivedColumn{d.Column, list.Pick(d.cells, rows)})
	}
	return &view, nil
}

// Where returns a view of the rows in which the column has one of the values.
// Values are compared as Strings spells them, so 3, 3.0 and "3" are the same,
// and nil matches a missing value. If no row matches, the error matches [ErrNoRows].
// frame.Where takes any comparison.
func (r *Recording) Where(column string, values ...any) (*Recording, error) {
	have, err := r.Strings(column)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for _, value := range values {
		wanted[asText(value)] = true
	}
	var rows []int
	seen := map[string]bool{}
	for row, text := range have {
		seen[text] = true
		if wanted[text] {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		names := sortedKeys(wanted)
		if len(names) == 0 {
			return nil, fmt.Errorf("%s: Where(%q) needs a value to look for", r.Name, column)
		}
		return nil, fmt.Errorf("%s: %w has %s %s; %s", r.Name, ErrNoRows, column, suggest.Quoted(names), suggest.Among(names[0], sortedKeys(seen)))
	}
	return r.Subset(rows)
}

// With returns a view with one more column. values is a slice with an element
// per row, such as a []float64 for a column of type Float. If the column has no
// Type, that of the slice is used. Nothing is written to disk.
func (r *Recording) With(column Column, values any) (*Recording, error) {
	if column.Name == "" || r.Has(column.Name) {
		return nil, fmt.Errorf("%s: the new column needs a name that is not taken, and has %q", r.Name, column.Name)
	}
	slice := reflect.ValueOf(values)
	if slice.Kind() != reflect.Slice {
		return nil, fmt.Errorf("%s: column %q needs a slice of values, not a %T", r.Name, column.Name, values)
	}
	if slice.Len() != r.Len() {
		return nil, fmt.Errorf("%s has %d rows, but column %q has %d values", r.Name, r.Len(), column.Name, slice.Len())
	}
	if column.Type == "" {
		column.Type = typeOfSlice(values)
	}
	cells := make([]cell, r.Len())
	for row := range cells {
		var err error
		if cells[row], err = appendValue(nil, column.Type, slice.Index(row).Interface()); err != nil {
			return nil, fmt.Errorf("%s: column %q, row %d: %w", r.Name, column.Name, row, err)
		}
	}
	view := *r
	view.derived = append(slices.Clip(r.derived), derivedColumn{column, cells})
	return &view, nil
}

func typeOfSlice(values any) Type {
	switch values.(type) {
	case []int:
		return Int
	case []bool:
		return Bool
	case []string:
		return String
	case [][]float64:
		return Floats
	case [][]string:
		return Strings
	}
	return Float
}

// Read returns a view on the named family of states that holds only the rows
// which have it. The name "" means the view's present read.
func (r *Recording) Read(name string) (*Recording, error) {
	if err := r.needStates(); err != nil {
		return nil, err
	}
	view := *r
	if name != "" {
		var err error
		if view.read, err = r.store.catalog.read(name); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Name, err)
		}
	}
	var rows []int
	for i, row := range r.rows {
		file, _, err := r.store.locateStates(view.read.Name, row)
		if err != nil {
			return nil, err
		}
		if file != nil {
			rows = append(rows, i)
		}
	}
	return view.Subset(rows)
}

func (m *Manifest) read(name string) (Read, error) {
	var names []string
	for _, read := range m.Reads {
		if read.Name == name {
			return read, nil
		}
		names = append(names, read.Name)
	}
	return Read{}, fmt.Errorf("no read %q; %s", name, suggest.Among(name, names))
}
