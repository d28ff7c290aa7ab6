package frame

import (
	"cmp"
	"fmt"
	"math"
	"reflect"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/internal/column"
)

// A Condition is a test of one column. Make it with [Is].
type Condition struct {
	column, comparison string
	value              any
}

// Is compares a column with a value, by one of == != < <= > >=, or by "in"
// with a slice of values. A missing value passes none of these: test for one
// with Is(column, "==", nil), and for its absence with Is(column, "!=", nil).
func Is(column, comparison string, value any) Condition {
	return Condition{column, comparison, value}
}

// Filter returns the rows that pass every condition.
func Filter(df dataframe.DataFrame, conditions ...Condition) (dataframe.DataFrame, error) {
	rows := order(df.Nrow(), nil)
	for _, c := range conditions {
		s, err := column.Get(df, c.column)
		if err != nil {
			return fail(err)
		}
		passes, err := c.test(s.Type())
		if err != nil {
			return fail(fmt.Errorf("filter on %q: %w", c.column, err))
		}
		kept := rows[:0]
		for _, row := range rows {
			if passes(s.Elem(row)) {
				kept = append(kept, row)
			}
		}
		rows = kept
	}
	return takeRows(df, rows)
}

// outcomes says whether each comparison holds of a smaller, an equal and a larger value.
var outcomes = map[string][3]bool{
	"==": {false, true, false}, "!=": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
}

func (c Condition) test(holds series.Type) (func(series.Element) bool, error) {
	if c.comparison == "in" {
		return c.membership(holds)
	}
	outcome, known := outcomes[c.comparison]
	if !known {
		return nil, fmt.Errorf("there is no comparison %q: use ==, !=, <, <=, >, >= or in", c.comparison)
	}
	if c.value == nil && (c.comparison == "==" || c.comparison == "!=") {
		return func(e series.Element) bool { return e.IsNA() == (c.comparison == "==") }, nil
	}
	want, err := valueFor(holds, c.value)
	return func(e series.Element) bool { return !e.IsNA() && outcome[1+valueOf(e).compare(want)] }, err
}

func (c Condition) membership(holds series.Type) (func(series.Element) bool, error) {
	list := reflect.ValueOf(c.value)
	if list.Kind() != reflect.Slice {
		return nil, fmt.Errorf(`"in" needs a slice of values, not %#v`, c.value)
	}
	members := map[value]bool{}
	for i := range list.Len() {
		member, err := valueFor(holds, list.Index(i).Interface())
		if err != nil {
			return nil, err
		}
		members[member] = true
	}
	return func(e series.Element) bool { return !e.IsNA() && members[valueOf(e)] }, nil
}

// A value is text or a number. A whole number is kept as an int too, so that
// large ones such as seeds are told apart.
type value struct {
	text   string
	number float64
	whole  int
}

func (v value) compare(w value) int {
	return cmp.Or(cmp.Compare(v.text, w.text), cmp.Compare(v.number, w.number), cmp.Compare(v.whole, w.whole))
}

func intValue(n int) value { return value{number: float64(n), whole: n} }

func floatValue(x float64) value {
	if x == math.Trunc(x) && math.Abs(x) < math.MaxInt {
		return intValue(int(x))
	}
	return value{number: x}
}

func valueOf(e series.Element) value {
	switch e.Type() {
	case series.String:
		return value{text: e.String()}
	case series.Float:
		return floatValue(e.Float())
	}
	return intValue(whole(e))
}

// valueFor reads a Go value that is to be compared with a column.
func valueFor(holds series.Type, given any) (value, error) {
	v := reflect.ValueOf(given)
	numeric := holds == series.Int || holds == series.Float
	switch {
	case holds == series.String && v.Kind() == reflect.String:
		return value{text: v.String()}, nil
	case holds == series.Bool && v.Kind() == reflect.Bool:
		if v.Bool() {
			return intValue(1), nil
		}
		return intValue(0), nil
	case numeric && v.CanInt():
		return intValue(int(v.Int())), nil
	case numeric && v.CanUint() && v.Uint() <= math.MaxInt:
		return intValue(int(v.Uint())), nil
	case numeric && v.CanFloat() && !math.IsNaN(v.Float()):
		return floatValue(v.Float()), nil
	}
	return value{}, fmt.Errorf("its %s values cannot be compared with %#v: give a value of that type, or nil for a missing one", holds, given)
}
