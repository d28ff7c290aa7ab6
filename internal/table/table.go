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

	"beliefscope/data"
)

// Limits on a table.
const (
	MaxBytes   = 512 << 20
	MaxCells   = 50_000_000
	maxColumns = 10_000
)

// ErrTooLarge is the error for a table past MaxBytes or MaxCells.
var ErrTooLarge = errors.New("the table is past the limit of 512 MiB of text or 50 million cells; split it, or move vectors to an activations file")

// Options settle what a delimited file leaves open. The zero value detects all.
type Options struct {
	Separator string // one character, or "tab"
	Decimal   string // "." or ","
	Encoding  string // a name such as "windows-1251"
	// Text names columns to keep exactly as they are written.
	Text []string
}

// Column holds one value per row: nil if it is missing, and otherwise the int,
// float64, bool, string, []float64 or []string that Type calls for.
type Column struct {
	Name   string
	Type   data.Type
	Values []any
}

// Table is a table of at least one row.
type Table struct {
	Columns []Column
	// Lines holds the line on which each row starts.
	Lines    []int
	Warnings []string
}

func (t *Table) warnf(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}

// Read reads a table, gzipped or not. The file's name helps to tell its format.
func Read(name string, r io.Reader, options Options) (*Table, error) {
	raw, err := slurp(r)
	if err != nil {
		return nil, err
	}
	t := &Table{}
	text, err := t.decode(raw, options.Encoding)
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
		err = t.readDelimited(text, options)
	}
	if err != nil {
		return nil, err
	}
	if len(t.Lines) == 0 || len(t.Columns) == 0 {
		return nil, errors.New("the table has no rows of data")
	}
	return t, nil
}

func slurp(r io.Reader) ([]byte, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("damaged gzip file: %w", err)
		}
	}
	raw, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the gzip file is truncated; copy it again")
	case len(raw) > MaxBytes:
		return nil, ErrTooLarge
	}
	return raw, err
}

func checkSize(rows, columns int) error {
	if columns > maxColumns {
		return fmt.Errorf("the table has more than the limit of %d columns; move vectors to an activations file", maxColumns)
	}
	if rows*columns > MaxCells {
		return ErrTooLarge
	}
	return nil
}

func (o Options) isText(column string) bool {
	return slices.ContainsFunc(o.Text, func(name string) bool { return strings.EqualFold(name, column) })
}
