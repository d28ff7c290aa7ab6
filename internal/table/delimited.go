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

	"beliefscope/internal/delimited"
)

type record = delimited.Record

func (t *Table) readDelimited(text string) error {
	file, err := delimited.Read(text, t.options.Separator)
	if err != nil || len(file.Records) == 0 {
		return err
	}
	if err := checkOneHeader(file.Records); err != nil {
		return err
	}
	header, rows, err := t.findHeader(withRowNames(file))
	if err != nil {
		return err
	}
	if rows, err = t.dataRows(header, rows); err != nil || len(rows) == 0 {
		return err
	}
	if err := CheckSize(len(rows), len(header.Fields)); err != nil {
		return err
	}
	columns, err := cutColumns(header, rows)
	if err != nil {
		return err
	}
	if len(columns) == 1 && strings.Contains(columns[0].name, " ") {
		t.Warnf("the table has the one column %.60q; if it should have more, give Options.Separator", columns[0].name)
	}
	for _, r := range rows {
		t.Lines = append(t.Lines, r.Line)
	}
	t.delimited = true
	return t.typeColumns(columns, file.Separator)
}

// checkOneHeader refuses the levels of names that pandas saves after groupby and agg, or
// unstack. The first two rows then reach the last column, and one leaves the first blank.
func checkOneHeader(records []record) error {
	if len(records) < 3 {
		return nil
	}
	top, second, last := records[0].Fields, records[1].Fields, records[len(records)-1].Fields
	end := len(top) - 1
	if len(second) != len(top) || len(last) != len(top) || top[end] == "" || second[end] == "" || last[0] == "" {
		return nil
	}
	repeats := end > 1 && top[0] == "" && top[end] == top[end-1]
	if repeats || second[0] == "" && (top[0] == "" || !slices.ContainsFunc(second, isNumber) && !IsMissing(second[end]) && isNumber(last[end])) {
		return fmt.Errorf(`lines %d and %d are a header of several rows, as pandas saves columns with several levels, or have a row of units; give each column one name, as df.columns = df.columns.map("_".join) does`,
			records[0].Line, records[1].Line)
	}
	return nil
}

// withRowNames evens out what R's write.table saves: a header with no place for
// the name that starts each row. Names that only count the rows are dropped.
func withRowNames(file delimited.File) []record {
	header, rows := &file.Records[0], file.Records[1:]
	counting, full, names := true, false, map[string]bool{}
	for i, r := range rows {
		if len(r.Fields) != len(header.Fields)+1 || names[r.Fields[0]] {
			return file.Records
		}
		counting, names[r.Fields[0]] = counting && r.Fields[0] == strconv.Itoa(i+1), true
		full = full || r.Fields[len(header.Fields)] != ""
	}
	switch {
	case !full: // each row merely ends in a separator
	case counting && (file.QuotesText || file.Separator != ','): // a bare comma may be a decimal one
		for i := range rows {
			rows[i].Fields = rows[i].Fields[1:]
		}
	case file.QuotesText:
		header.Fields = slices.Insert(header.Fields, 0, "")
	}
	return file.Records
}

func tidy(text string) string { return norm.NFC.String(strings.TrimSpace(text)) }

const maxTitleRows = 50

// findHeader passes over title rows: those too sparse to name the columns.
func (t *Table) findHeader(records []record) (header record, rows []record, err error) {
	width, _ := delimited.CommonWidth(records)
	used := map[int]bool{} // the columns that hold anything
	for _, r := range records {
		for i, field := range r.Fields {
			if len(r.Fields) == width && strings.TrimSpace(field) != "" {
				used[i] = true
			}
		}
	}
	at := slices.IndexFunc(records, func(r record) bool {
		count, _ := r.Filled()
		if strings.TrimSpace(r.Fields[0]) == "" && count == len(used)-1 {
			return true // pandas and R leave the name of the index blank
		}
		isComment := strings.HasPrefix(r.Fields[0], "#") && len(r.Fields) != width
		return !isComment && (count >= len(used) || count > 2 && 2*count > len(used)+1)
	})
	if at < 0 || at > maxTitleRows {
		return header, nil, errors.New("no row near the top names every column; add a header row")
	}
	header = records[at]
	if number := numberAmongNames(header.Fields); number != "" {
		if at > 0 || !slices.ContainsFunc(header.Fields, func(f string) bool { return tidy(f) != "" && !isNumber(tidy(f)) }) {
			return header, nil, fmt.Errorf("line %d should name the columns but holds the number %.40s; add a header row with a name for every column, or give Options.Separator", header.Line, number)
		}
		t.Assumef("line %d was taken as the header, though it holds the number %.40s; if it is data, add a header row", header.Line, number)
	}
	if at > 0 {
		t.Warnf("line %d was taken as the header, and the title above it (%.60q) was skipped", header.Line, strings.TrimSpace(strings.Join(records[0].Fields, " ")))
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
	_, named := header.Filled()
	rows := records[:0]
	for _, r := range records {
		if _, width := r.Filled(); len(r.Fields) < named || width > len(header.Fields) {
			return nil, fmt.Errorf("line %d (%.40q) has %d fields, but the header on line %d has %d; the file may be truncated, hold a note, or lack quotes around a separator",
				r.Line, r.Fields[0], len(r.Fields), header.Line, len(header.Fields))
		}
		if named > 1 && slices.Equal(r.Fields, header.Fields) {
			t.Warnf("line %d repeats the header, and was skipped", r.Line)
			continue
		}
		rows = append(rows, r)
	}
	if len(rows) > 2 && isTotal(rows[len(rows)-1], rows[:len(rows)-1]) {
		return nil, fmt.Errorf("line %d is a row of totals, not a decision; delete it", rows[len(rows)-1].Line)
	}
	return rows, nil
}

// isTotal reports whether last holds only a label such as "Total" and numbers,
// one of which sums its column.
func isTotal(last record, above []record) bool {
	labelled, sums, others := false, false, false
	for i, field := range last.Fields {
		field = strings.ToLower(strings.TrimRight(tidy(field), ":"))
		sum := 0.0
		for _, r := range above {
			if i < len(r.Fields) {
				sum += anyNumber(tidy(r.Fields[i]))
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
	for i, name := range header.Fields {
		c := textColumn{name: strings.ReplaceAll(tidy(name), "\u00a0", " "), cells: make([]string, len(rows))}
		empty := true
		for row, r := range rows {
			if i < len(r.Fields) {
				c.cells[row] = r.Fields[i]
				empty = empty && strings.TrimSpace(r.Fields[i]) == ""
			}
		}
		if c.name == "" && empty {
			continue
		}
		c.name = cmp.Or(c.name, fmt.Sprintf("column_%d", i+1))
		if seen[c.name] != 0 {
			return nil, fmt.Errorf("line %d: columns %d and %d are both named %.60q; rename one", header.Line, seen[c.name], i+1, c.name)
		}
		seen[c.name] = i + 1
		columns = append(columns, c)
	}
	return columns, nil
}
