package data

import (
	"strconv"
	"strings"

	"beliefscope/internal/list"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

// maxSpread is the longest list that Frame spreads over columns.
const maxSpread = 16

var seriesTypes = map[Type]series.Type{Int: series.Int, Float: series.Float, Bool: series.Bool, String: series.String}

// Frame returns the rows as a typed gota frame, with missing values as NA.
//
// A list of numbers that has the same length, at most 16, in every row becomes
// a float column per element: type_posterior_A and type_posterior_B if the
// column type has levels A and B, and otherwise NAME_0, NAME_1 and so on. Any
// other list becomes a string column of JSON. A failure is in the frame's Err.
func (r *Recording) Frame() dataframe.DataFrame {
	var all []series.Series
	for _, c := range r.Columns() {
		values, err := gather(r, c.Name, "", nil, as[any])
		if err != nil {
			return dataframe.DataFrame{Err: err}
		}
		if typ, scalar := seriesTypes[c.Type]; scalar {
			all = append(all, series.New(values, typ, c.Name))
		} else if spread := r.spread(c, values); spread != nil {
			all = append(all, spread...)
		} else {
			for i, value := range values {
				if value != nil {
					values[i] = asText(value)
				}
			}
			all = append(all, series.New(values, series.String, c.Name))
		}
	}
	return dataframe.New(all...)
}

// spread returns a series per element of a list column, or nil if it does not suit.
func (r *Recording) spread(c Column, lists []any) []series.Series {
	length := 0
	for _, value := range lists {
		n := len(as[[]float64](value))
		if value != nil && (n == 0 || n > maxSpread || length != 0 && n != length) {
			return nil
		}
		length = max(length, n)
	}
	var spread []series.Series
	for i, label := range r.elementLabels(c, length) {
		name := c.Name + "_" + label
		if r.Has(name) {
			return nil
		}
		values := make([]any, len(lists))
		for row, list := range lists {
			if list != nil {
				values[row] = as[[]float64](list)[i]
			}
		}
		spread = append(spread, series.New(values, series.Float, name))
	}
	return spread
}

// elementLabels names a list's elements by its own levels, by those of the
// column that its name extends, or by number.
func (r *Recording) elementLabels(column Column, length int) []string {
	if len(column.Levels) == length {
		return column.Levels
	}
	var owner Column
	for _, c := range r.Columns() {
		if strings.HasPrefix(column.Name, c.Name+"_") && len(c.Levels) == length && len(c.Name) > len(owner.Name) {
			owner = c
		}
	}
	if owner.Name != "" {
		return owner.Levels
	}
	return list.Map(list.UpTo(length), strconv.Itoa)
}
