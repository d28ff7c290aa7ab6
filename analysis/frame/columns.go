package frame

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/internal/column"
	"beliefscope/internal/list"
)

// scalar is what a column can be made of.
type scalar interface {
	~string | ~bool | ~float32 | ~float64 | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Column returns a typed series. Text stays text, whatever it looks like.
// Unsigned numbers too large for an int become text, so that no digit is lost.
func Column[T scalar](name string, values []T) series.Series {
	switch v := reflect.ValueOf(values); reflect.TypeFor[T]().Kind() {
	case reflect.String:
		s := series.New(convert(v, reflect.Value.String), series.String, name)
		for i := range values {
			if e := s.Elem(i); e.IsNA() { // gota takes the word "NaN" for a missing value, unless it is copied
				e.Set(e)
			}
		}
		return s
	case reflect.Bool:
		return series.New(convert(v, reflect.Value.Bool), series.Bool, name)
	case reflect.Float32, reflect.Float64:
		return series.New(convert(v, reflect.Value.Float), series.Float, name)
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return series.New(convert(v, func(e reflect.Value) int { return int(e.Int()) }), series.Int, name)
	default:
		if slices.ContainsFunc(convert(v, reflect.Value.Uint), func(u uint64) bool { return u > math.MaxInt }) {
			return series.New(convert(v, func(e reflect.Value) string { return strconv.FormatUint(e.Uint(), 10) }), series.String, name)
		}
		return series.New(convert(v, func(e reflect.Value) int { return int(e.Uint()) }), series.Int, name)
	}
}

func convert[T any](slice reflect.Value, read func(reflect.Value) T) []T {
	values := make([]T, slice.Len())
	for i := range values {
		values[i] = read(slice.Index(i))
	}
	return values
}

// New returns a frame of columns, which must have one length and distinct names.
func New(columns ...series.Series) (dataframe.DataFrame, error) {
	if len(columns) == 0 {
		return fail(errors.New("a frame needs at least one column"))
	}
	seen := map[string]bool{}
	for i, c := range columns {
		switch {
		case c.Err != nil:
			return fail(fmt.Errorf("column %d: %w", i+1, c.Err))
		case c.Name == "" || c.Type() == "":
			return fail(fmt.Errorf("column %d has no name: make it with frame.Column", i+1))
		case seen[c.Name]:
			return fail(fmt.Errorf("two columns would be named %q: rename one", c.Name))
		case c.Len() != columns[0].Len():
			return fail(fmt.Errorf("column %q has %d values, but %q has %d", c.Name, c.Len(), columns[0].Name, columns[0].Len()))
		}
		seen[c.Name] = true
	}
	return dataframe.New(columns...), nil
}

// fail also puts the error in the frame, where gota's methods look for it.
func fail(err error) (dataframe.DataFrame, error) {
	return dataframe.DataFrame{Err: err}, err
}

// With returns the frame with more columns. One that has the name of an
// existing column takes its place.
func With(df dataframe.DataFrame, columns ...series.Series) (dataframe.DataFrame, error) {
	all, err := get(df, df.Names())
	if err != nil {
		return fail(err)
	}
	for _, c := range columns {
		if i := slices.Index(df.Names(), c.Name); i >= 0 {
			all[i] = c
		} else {
			all = append(all, c)
		}
	}
	return New(all...)
}

// Select returns the named columns, in that order.
func Select(df dataframe.DataFrame, names ...string) (dataframe.DataFrame, error) {
	columns, err := get(df, names)
	if err != nil {
		return fail(err)
	}
	return New(columns...)
}

// Floats returns a column of numbers or booleans, with NaN for a missing value.
func Floats(df dataframe.DataFrame, name string) ([]float64, error) {
	return column.Numbers(df, name)
}

func get(df dataframe.DataFrame, names []string) ([]series.Series, error) {
	columns := make([]series.Series, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = column.Get(df, name); err != nil {
			return nil, err
		}
	}
	return columns, df.Err
}

// none stands for no row at all, and is taken as a missing value.
const none = -1

// take returns the given rows of each column.
func take(columns []series.Series, rows []int) []series.Series {
	present := list.Map(rows, func(row int) int { return max(row, 0) })
	taken := make([]series.Series, len(columns))
	for c, s := range columns {
		if s.Len() == 0 {
			s = series.New(nil, s.Type(), s.Name) // one missing value
		}
		taken[c] = s.Subset(present)
		for i, row := range rows {
			if row == none {
				taken[c].Elem(i).Set(nil)
			}
		}
	}
	return taken
}

func takeRows(df dataframe.DataFrame, rows []int) (dataframe.DataFrame, error) {
	columns, err := get(df, df.Names())
	if err != nil {
		return fail(err)
	}
	return New(take(columns, rows)...)
}

// without returns the names that are not among others.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
