// Package table reads CSV, TSV, JSON and JSON Lines as people save them, into
// typed columns. What is ambiguous is refused, and what is assumed is told.
package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/internal/delimited"
	"beliefscope/internal/list"
	"beliefscope/internal/suggest"
)

// Limits on a table, beside those of package delimited.
const (
	MaxBytes = 512 << 20
	maxCells = 50_000_000
)

// The errors for a table past MaxBytes and maxCells.
var (
	ErrTooLarge     = errors.New("the table is past the limit of 512 MiB of text; split it, or move vectors to an activations file")
	errTooManyCells = errors.New("the table is past the limit of 50 million cells; split it, or move vectors to an activations file")
)

// Options settle what a file leaves open. The zero value detects the
// separator and the decimal mark, and takes UTF-8 or UTF-16.
type Options struct {
	Separator string // one character, or "tab"
	Decimal   string // "." or ","
	Encoding  string // a name such as "windows-1251"
	// Text names columns to keep exactly as they are written.
	Text []string
	// Tokens keeps a single space before a word, in any column.
	Tokens bool
	// Unfold names a column of lists of objects, each of which becomes a row. For lists
	// within those, it names several, with commas.
	Unfold string
}

// Type is the type of a column, spelt as package data spells it.
type Type string

// The types of column.
const (
	Int     Type = "int"
	Float   Type = "float"
	Bool    Type = "bool"
	String  Type = "string"
	Floats  Type = "floats"
	Strings Type = "strings"
)

// Column holds one value per row: nil if it is missing, and otherwise the int,
// float64, bool, string, []float64 or []string that Type calls for. A number
// that a nested JSON object gives as null is NaN, which tells it from one that is left out.
type Column struct {
	Name   string
	Type   Type
	Values []any
}

// Table is a table of at least one row.
type Table struct {
	Columns []Column
	// Lines holds the line on which each row starts.
	Lines []int
	// Assumptions are guesses that may have changed a value. Warnings are the rest.
	Warnings, Assumptions []string

	options Options
	// files names each row's file, if there are several.
	files []string
	// After Options.Unfold, parents numbers what each row came from, and parent says what
	// that is. If it is a sample of an evaluation, samples holds its id.
	parents []int
	parent  string
	samples []string
	// delimited says that the file is CSV or its kin.
	delimited bool
}

// Place says where a row is, for a message.
func (t *Table) Place(row int) string {
	if t.files != nil {
		return fmt.Sprintf("line %d of %s", t.Lines[row], t.files[row])
	}
	return fmt.Sprintf("line %d", t.Lines[row])
}

// Warnf adds a warning.
func (t *Table) Warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(t.Warnings, warning) {
		t.Warnings = append(t.Warnings, warning)
	}
}

// Assumef adds an assumption.
func (t *Table) Assumef(format string, args ...any) {
	t.Assumptions = append(t.Assumptions, fmt.Sprintf(format, args...))
}

// Index finds a column by its exact name or else ignoring case, or gives -1.
func (t *Table) Index(name string) int {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// First returns the column with the first of the names that the table has.
func (t *Table) First(names ...string) (Column, bool) {
	for _, name := range names {
		if i := t.Index(name); i >= 0 {
			return t.Columns[i], true
		}
	}
	return Column{}, false
}

// Column returns the column at Index. The error for a misspelt name offers the nearest.
func (t *Table) Column(name string) (Column, error) {
	if i := t.Index(name); i >= 0 {
		return t.Columns[i], nil
	}
	names := list.Map(t.Columns, func(c Column) string { return c.Name })
	return Column{}, fmt.Errorf("no column %q; %s", name, suggest.Among(name, names))
}

// Keep leaves the given rows, in that order. A column that only the others filled
// goes, with its warnings.
func (t *Table) Keep(rows []int) {
	t.Lines, t.files, t.parents, t.samples = pick(t.Lines, rows), pick(t.files, rows), pick(t.parents, rows), pick(t.samples, rows)
	kept := t.Columns[:0]
	for _, c := range t.Columns {
		if values := list.Pick(c.Values, rows); filled(values) || !filled(c.Values) {
			kept = append(kept, Column{c.Name, c.Type, values})
		} else {
			t.Warnings = slices.DeleteFunc(t.Warnings, func(w string) bool { return strings.Contains(w, fmt.Sprintf("column %q", c.Name)) })
		}
	}
	t.Columns = kept
}

func pick[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	return list.Pick(values, rows)
}

func filled(values []any) bool {
	return slices.ContainsFunc(values, func(v any) bool { return v != nil })
}

// FromParquet turns Parquet into JSON Lines. Importing package parquet sets it.
var FromParquet = func([]byte) ([]byte, error) {
	return nil, errors.New("this is Parquet, which only the command line reads; use that, or save the table as JSON Lines")
}

// Read reads a table, gzipped or not. The file's name helps to tell its format.
func Read(name string, r io.Reader, options Options) (*Table, error) {
	t, err := read(name, r, options)
	if err == nil {
		t.tidyLabels()
	}
	return t, err
}

func read(name string, r io.Reader, options Options) (*Table, error) {
	raw, err := slurp(r, options.Separator)
	if bytes.HasPrefix(raw, []byte("PAR1\x15")) && err == nil {
		name = ".jsonl"
		raw, err = FromParquet(raw)
	}
	if err != nil {
		return nil, err
	}
	t := &Table{options: options}
	text, err := decode(raw, options.Encoding)
	if err != nil {
		return nil, err
	}
	start := strings.TrimSpace(text)
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	isLines := extension == ".jsonl" || extension == ".ndjson"
	switch {
	case start == "":
		err = errors.New("the file is empty")
	case isLines || extension == ".json" || start[0] == '{' || strings.HasPrefix(strings.TrimSpace(strings.TrimPrefix(start, "[")), "{"):
		err = t.readJSON(text, isLines)
	default:
		err = t.readDelimited(text)
	}
	if err != nil {
		return nil, err
	}
	if len(t.Lines) == 0 || len(t.Columns) == 0 {
		return nil, errors.New("the table has no rows of data")
	}
	if options.Unfold != "" {
		return t, t.unfoldAll(t.names(options.Unfold))
	}
	return t, nil
}

func slurp(r io.Reader, separator string) ([]byte, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("damaged gzip file: %w", err)
		}
	}
	g := &gauge{separators: ",;\t|"}
	if len(separator) == 1 {
		g.separators = separator
	}
	raw, err := io.ReadAll(io.TeeReader(r, g))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the gzip file is truncated; copy it again")
	}
	return raw, err
}

// A gauge refuses a file that is past a limit while it is still being read. It
// takes a cell to end at each line end, and at each of the commonest separator.
type gauge struct {
	separators string
	size       int
	counts     [256]int
}

func (g *gauge) Write(p []byte) (int, error) {
	g.size += len(p)
	for _, c := range p {
		g.counts[c]++
	}
	separators := 0
	for _, c := range []byte(g.separators) {
		separators = max(separators, g.counts[c])
	}
	switch {
	case g.size > MaxBytes:
		return 0, ErrTooLarge
	case separators+max(g.counts['\n'], g.counts['\r']) > maxCells:
		return 0, errTooManyCells
	}
	return len(p), nil
}

// CheckSize refuses a table of a shape that is past a limit.
func CheckSize(rows, columns int) error {
	switch {
	case columns > delimited.MaxColumns:
		return delimited.ErrTooWide
	case rows > delimited.MaxRows:
		return delimited.ErrTooLong
	case rows*columns > maxCells:
		return errTooManyCells
	}
	return nil
}

func (o Options) isText(column string) bool { return hasName(o.Text, column) }

func hasName(names []string, column string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
}
