// Package where is the one language that selects rows: of a frame, of a
// recording and of a table being imported, from Go and from --where.
package where

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/internal/column"
	"beliefscope/internal/list"
	"beliefscope/internal/suggest"
)

// ErrNoRows starts the message of a selection that leaves nothing.
var ErrNoRows = errors.New("no row")

// A Condition compares a column with a value; see frame.Is.
type Condition struct {
	Column, Comparison string
	Value              any
}

var syntax = regexp.MustCompile(`(?s)^\s*(.+?)\s*(==|!=|<=|>=|=|<|>)\s*(.*?)\s*$`)

// Parse reads conditions such as "step>=18". Each value takes the type of its
// column, and no value at all, as in "belief!=", stands for a missing one.
func Parse(texts []string) ([]Condition, error) {
	conditions := make([]Condition, len(texts))
	for i, text := range texts {
		parts := syntax.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("%q is not a condition: write COLUMN=VALUE, or use !=, <, <=, > or >=, in quotes for a shell", text)
		}
		conditions[i] = Condition{Column: parts[1], Comparison: parts[2]}
		if parts[2] == "=" {
			conditions[i].Comparison = "=="
		}
		if parts[3] != "" {
			conditions[i].Value = written(parts[3])
		}
	}
	return conditions, nil
}

// written is a value whose type is not known until it meets its column.
type written string

func (w written) as(holds series.Type) any {
	text := string(w)
	if b, err := strconv.ParseBool(text); err == nil && holds == series.Bool {
		return b
	}
	if holds == series.String {
		return text
	}
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return x
	}
	return text
}

// Rows returns the rows that pass every condition, which may be none.
func Rows(df dataframe.DataFrame, conditions []Condition) ([]int, error) {
	rows := list.UpTo(df.Nrow())
	for _, c := range conditions {
		s, err := column.Get(df, c.Column)
		if err != nil {
			return nil, err
		}
		passes, err := c.test(s.Type())
		if err != nil {
			return nil, fmt.Errorf("filter on %q: %w", c.Column, err)
		}
		rows = slices.DeleteFunc(rows, func(row int) bool { return !passes(s.Elem(row)) })
	}
	return rows, df.Err
}

// Some is Rows for a caller that needs at least one. If there is none, the error
// matches ErrNoRows, and lists what the rows held when the last of them went.
func Some(df dataframe.DataFrame, conditions []Condition) ([]int, error) {
	rows, err := Rows(df, conditions)
	if err != nil || len(rows) > 0 {
		return rows, err
	}
	last := len(conditions)
	for len(rows) == 0 && last > 0 {
		last--
		rows, _ = Rows(df, conditions[:last]) // they have all been applied once
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%w is there to select", ErrNoRows)
	}
	var asked, held []string
	for _, c := range conditions[:last+1] {
		asked = append(asked, fmt.Sprintf("%s %s %v", c.Column, c.Comparison, c.Value))
	}
	s, seen := df.Col(conditions[last].Column), map[string]bool{}
	for _, row := range rows {
		if text := column.Text(s.Elem(row)); !seen[text] {
			seen[text], held = true, append(held, text)
		}
	}
	return nil, fmt.Errorf("%w has %s; %s", ErrNoRows, strings.Join(asked, " and "), suggest.Among(fmt.Sprint(conditions[last].Value), held))
}

// outcomes says whether each comparison holds of a smaller, an equal and a larger value.
var outcomes = map[string][3]bool{
	"==": {false, true, false}, "!=": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
}

func (c Condition) test(holds series.Type) (func(series.Element) bool, error) {
	if c.Comparison == "in" {
		return c.membership(holds)
	}
	outcome, known := outcomes[c.Comparison]
	if !known {
		return nil, fmt.Errorf("there is no comparison %q: use ==, !=, <, <=, >, >= or in", c.Comparison)
	}
	if c.Value == nil && (c.Comparison == "==" || c.Comparison == "!=") {
		return func(e series.Element) bool { return e.IsNA() == (c.Comparison == "==") }, nil
	}
	want, err := valueFor(holds, c.Value)
	return func(e series.Element) bool { return !e.IsNA() && outcome[1+valueOf(e).compare(want)] }, err
}

func (c Condition) membership(holds series.Type) (func(series.Element) bool, error) {
	slice := reflect.ValueOf(c.Value)
	if slice.Kind() != reflect.Slice {
		return nil, fmt.Errorf(`"in" needs a slice of values, not %#v`, c.Value)
	}
	members := map[value]bool{}
	for i := range slice.Len() {
		member, err := valueFor(holds, slice.Index(i).Interface())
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
	n, _ := e.Int()
	return intValue(n)
}

// valueFor reads a Go value that is to be compared with a column.
func valueFor(holds series.Type, given any) (value, error) {
	if text, ok := given.(written); ok {
		given = text.as(holds)
	}
	v := reflect.ValueOf(given)
	numeric := holds == series.Int || holds == series.Float
	switch {
	case holds == series.String && v.Kind() == reflect.String:
		return value{text: v.String()}, nil
	case holds == series.Bool && v.Kind() == reflect.Bool:
		return floatValue(list.Indicator(v.Bool())), nil
	case numeric && v.CanInt():
		return intValue(int(v.Int())), nil
	case numeric && v.CanUint() && v.Uint() <= math.MaxInt:
		return intValue(int(v.Uint())), nil
	case numeric && v.CanFloat() && !math.IsNaN(v.Float()):
		return floatValue(v.Float()), nil
	}
	return value{}, fmt.Errorf("its %s values cannot be compared with %#v: give a value of that type, or nil for a missing one", holds, given)
}
