package frame

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/internal/column"
	"beliefscope/internal/list"
)

const maxPivotColumns = 1000

// Pivot makes a long frame wide: a row for each value of the keys, a column
// for each value of names (at most 1,000), and cells from values. A cell with
// no row is missing, and one with two rows is an error.
func Pivot(df dataframe.DataFrame, by []string, names, values string) (dataframe.DataFrame, error) {
	columns, err := get(df, slices.Concat(by, []string{names, values}))
	if err != nil {
		return fail(err)
	}
	keys, headers, cells := columns[:len(by)], columns[len(by)], columns[len(by)+1:]
	groups := partitionBy(df.Nrow(), keys)
	wide := partitionBy(df.Nrow(), []series.Series{headers})
	if len(wide) > maxPivotColumns || len(wide)*len(groups) > maxCells {
		return fail(fmt.Errorf("pivot: %q would make %d columns of %d rows, past the limit of %d columns and %d cells", names, len(wide), len(groups), maxPivotColumns, maxCells))
	}
	groupOf := make([]int, df.Nrow())
	for g, rows := range groups {
		for _, row := range rows {
			groupOf[row] = g
		}
	}
	out := take(keys, firstRows(groups))
	for _, rows := range wide {
		header := cmp.Or(column.Text(headers.Elem(rows[0])), "(missing)")
		sources := slices.Repeat([]int{none}, len(groups))
		for _, row := range rows {
			if other := sources[groupOf[row]]; other != none {
				return fail(fmt.Errorf("pivot: rows %d and %d both belong in one cell of column %q: add a key, or use frame.Summarise first", other, row, header))
			}
			sources[groupOf[row]] = row
		}
		s := take(cells, sources)[0]
		s.Name = header
		out = append(out, s)
	}
	return New(out...)
}

// Melt makes a wide frame long, as a chart wants it. It keeps the keys, and
// stacks the numeric columns in "value", with their names in "name". If any
// has an interval in NAME_low and NAME_high, those go to "value_low" and "value_high".
func Melt(df dataframe.DataFrame, by []string, columns ...string) (dataframe.DataFrame, error) {
	keys, err := get(df, by)
	if err != nil {
		return fail(err)
	}
	if len(columns) == 0 {
		return fail(errors.New("melt: name at least one column to stack"))
	}
	var names []string
	for _, name := range columns {
		names = append(names, slices.Repeat([]string{name}, df.Nrow())...)
	}
	out := append(take(keys, slices.Repeat(list.UpTo(df.Nrow()), len(columns))), Column("name", names))
	for _, suffix := range []string{"", "_low", "_high"} {
		var stacked []float64
		found := false
		for _, name := range columns {
			values := series.New(make([]any, df.Nrow()), series.Float, "").Float() // all missing
			if suffix == "" || slices.Contains(df.Names(), name+suffix) {
				if values, err = column.Numbers(df, name+suffix); err != nil {
					return fail(err)
				}
				found = true
			}
			stacked = append(stacked, values...)
		}
		if found {
			out = append(out, Column("value"+suffix, stacked))
		}
	}
	return New(out...)
}
