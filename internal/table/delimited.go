package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

func (t *Table) readDelimited(text string, options Options) error {
	s, err := newScanner(text, options.Separator)
	if err != nil {
		return err
	}
	records, err := s.records(math.MaxInt)
	if err != nil || len(records) == 0 {
		return err
	}
	header, rows, err := t.findHeader(records)
	if err != nil {
		return err
	}
	if rows, err = t.dataRows(header, rows); err != nil || len(rows) == 0 {
		return err
	}
	columns, err := cutColumns(header, rows)
	if err != nil {
		return err
	}
	if len(columns) == 1 && strings.Contains(columns[0].name, " ") {
		t.warnf("the table has the one column %.60q; if it should have more, give --separator", columns[0].name)
	}
	for _, r := range rows {
		t.Lines = append(t.Lines, r.line)
	}
	return t.typeColumns(columns, s.separator, options)
}

func tidy(text string) string { return norm.NFC.String(strings.TrimSpace(text)) }

const maxTitleRows = 50

// findHeader passes over title rows: those too sparse to name the columns.
func (t *Table) findHeader(records []record) (header record, rows []record, err error) {
	width, _ := commonWidth(records)
	used := map[int]bool{} // the columns that hold anything
	for _, r := range records {
		for i, field := range r.fields {
			if len(r.fields) == width && strings.TrimSpace(field) != "" {
				used[i] = true
			}
		}
	}
	at := slices.IndexFunc(records, func(r record) bool {
		count, _ := r.filled()
		if strings.TrimSpace(r.fields[0]) == "" && count == len(used)-1 {
			return true // pandas and R leave the name of the index blank
		}
		isComment := strings.HasPrefix(r.fields[0], "#") && len(r.fields) != width
		return !isComment && (count >= len(used) || count > 2 && 2*count > len(used)+1)
	})
	if at < 0 || at > maxTitleRows {
		return header, nil, errors.New("no row near the top names every column; add a header row")
	}
	header = records[at]
	if number := numberAmongNames(header.fields); number != "" {
		if at > 0 || !slices.ContainsFunc(header.fields, func(f string) bool { return tidy(f) != "" && !isNumber(tidy(f)) }) {
			return header, nil, fmt.Errorf("line %d should name the columns but holds the number %.40s; add a header row with a name for every column, or give --separator", header.line, number)
		}
		t.warnf("line %d was taken as the header, though it holds the number %.40s; if it is data, add a header row", header.line, number)
	}
	if at > 0 {
		t.warnf("line %d was taken as the header, and the title above it (%.60q) was skipped", header.line, strings.TrimSpace(strings.Join(records[0].fields, " ")))
	}
	return header, records[at+1:], nil
}

// numberAmongNames returns a field that is a number. It lets pass the names
// 0, 1, 2 and so on, which pandas gives to unnamed columns.
func numberAmongNames(fields []string) string {
	next, found := 0, ""
	for _, field := range fields {
		if field = tidy(field); field == strconv.Itoa(next) {
			next++
		} else if isNumber(field) {
			found = field
		}
	}
	if found == "" && next == 1 {
		return "0"
	}
	return found
}

// dataRows checks each row's width, and drops repeats of the header.
func (t *Table) dataRows(header record, records []record) ([]record, error) {
	_, named := header.filled()
	var rows []record
	for _, r := range records {
		if _, width := r.filled(); len(r.fields) < named || width > len(header.fields) {
			return nil, fmt.Errorf("line %d (%.40q) has %d fields, but the header on line %d has %d; the file may be truncated, hold a note, or lack quotes around a separator",
				r.line, r.fields[0], len(r.fields), header.line, len(header.fields))
		}
		if named > 1 && slices.Equal(r.fields, header.fields) {
			t.warnf("line %d repeats the header, and was skipped", r.line)
			continue
		}
		rows = append(rows, r)
	}
	if len(rows) > 2 && isTotal(rows[len(rows)-1], rows[:len(rows)-1]) {
		return nil, fmt.Errorf("line %d is a row of totals, not a decision; delete it", rows[len(rows)-1].line)
	}
	return rows, nil
}

// isTotal reports whether last holds only a label such as "Total" and numbers,
// one of which sums its column.
func isTotal(last record, above []record) bool {
	labelled, sums, others := false, false, false
	for i, field := range last.fields {
		field = strings.ToLower(strings.TrimRight(tidy(field), ":"))
		sum := 0.0
		for _, r := range above {
			if i < len(r.fields) {
				sum += anyNumber(tidy(r.fields[i]))
			}
		}
		switch {
		case slices.Contains([]string{"total", "totals", "grand total", "sum", "summe", "gesamt"}, field):
			labelled = true
		case isNumber(field):
			sums = sums || sum != 0 && math.Abs(anyNumber(field)-sum) <= 1e-3*math.Abs(sum)
		case field != "":
			others = true
		}
	}
	return labelled && sums && !others
}

func cutColumns(header record, rows []record) ([]textColumn, error) {
	var columns []textColumn
	seen := map[string]int{}
	for i, name := range header.fields {
		c := textColumn{name: strings.ReplaceAll(tidy(name), "\u00a0", " "), cells: make([]string, len(rows))}
		empty := true
		for row, r := range rows {
			if i < len(r.fields) {
				c.cells[row] = r.fields[i]
				empty = empty && strings.TrimSpace(r.fields[i]) == ""
			}
		}
		if c.name == "" && empty {
			continue
		}
		c.name = cmp.Or(c.name, fmt.Sprintf("column_%d", i+1))
		if seen[c.name] != 0 {
			return nil, fmt.Errorf("line %d: columns %d and %d are both named %.60q; rename one", header.line, seen[c.name], i+1, c.name)
		}
		seen[c.name] = i + 1
		columns = append(columns, c)
	}
	return columns, nil
}
