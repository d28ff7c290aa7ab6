package data

import (
	"bufio"
	"encoding/csv"
	"io"

	"beliefscope/internal/list"
	"beliefscope/internal/sheet"
)

// WriteCSV writes the rows as CSV with a header. Numbers have full precision,
// lists are JSON, and missing values are empty. Unless raw is set, text that a
// spreadsheet would run as a formula gets a leading apostrophe.
func (r *Recording) WriteCSV(w io.Writer, raw bool) error {
	guard := sheet.Text
	if raw {
		guard = func(text string) string { return text }
	}
	columns := r.Columns()
	record := list.Map(columnNames(columns), guard)
	out := csv.NewWriter(w)
	if err := out.Write(record); err != nil {
		return err
	}
	for row := range r.Len() {
		for i, c := range columns {
			value, err := r.value(row, i, c)
			if err != nil {
				return err
			}
			if record[i] = asText(value); c.Type == String {
				record[i] = guard(record[i])
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// WriteJSONL writes the rows as JSON Lines, with null for a missing value.
func (r *Recording) WriteJSONL(w io.Writer) error {
	columns := r.Columns()
	splitter, cells := newSplitter(columns), make([]cell, len(columns))
	out := bufio.NewWriter(w)
	for row := range r.Len() {
		for i := range cells {
			cells[i] = r.cell(row, i)
		}
		if _, err := out.Write(splitter.join(out.AvailableBuffer(), cells)); err != nil {
			return err
		}
	}
	return out.Flush()
}
