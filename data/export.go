package data

import (
	"bufio"
	"encoding/csv"
	"io"

	"beliefscope/internal/sheet"
)

// ExportOptions adjusts WriteCSV and WriteJSONL.
type ExportOptions struct {
	// Prompts adds each row's exact prompt, as a last column.
	Prompts bool
	// Raw leaves text in CSV as it is. Without it, text that a spreadsheet would
	// run as a formula gets a leading apostrophe.
	Raw bool
}

// WriteCSV writes the rows as CSV with a header. Numbers have full precision,
// lists are JSON, and missing values are empty.
func (r *Recording) WriteCSV(w io.Writer, options ExportOptions) error {
	r, err := r.forExport(options)
	if err != nil {
		return err
	}
	guard := sheet.Text
	if options.Raw {
		guard = func(text string) string { return text }
	}
	columns := r.Columns()
	record := make([]string, len(columns))
	for i, c := range columns {
		record[i] = guard(c.Name)
	}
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
func (r *Recording) WriteJSONL(w io.Writer, options ExportOptions) error {
	r, err := r.forExport(options)
	if err != nil {
		return err
	}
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

func (r *Recording) forExport(options ExportOptions) (*Recording, error) {
	if !options.Prompts {
		return r, nil
	}
	prompts := make([]string, r.Len())
	for row := range prompts {
		var err error
		if prompts[row], err = r.Prompt(row); err != nil {
			return nil, err
		}
	}
	name := "prompt"
	for r.Has(name) {
		name = "exact_" + name
	}
	return r.With(Column{Name: name}, prompts)
}
