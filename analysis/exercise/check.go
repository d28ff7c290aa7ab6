package exercise

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Check tries an answer to the named exercise, and returns a verdict in Markdown
// that starts with "**Correct.**" or "**Not yet.**". An answer that panics, or
// is of the wrong type, gets a verdict too.
func Check(name string, answer any) string {
	result, words := Mark(name, answer)
	if result == Correct {
		return "**Correct.** " + words
	}
	return "**Not yet.** " + words
}

// A Result is a verdict in a word.
type Result string

// The results.
const (
	Correct    Result = "correct"
	Wrong      Result = "wrong"
	Unanswered Result = "unanswered"
	Failed     Result = "error"
)

// Mark is [Check] with the verdict as a value, and then its reason.
func Mark(name string, answer any) (Result, string) {
	e, found := exercises()[name]
	if !found {
		return Failed, fmt.Sprintf("There is no exercise %q. Choose from %s.", name, strings.Join(slices.Sorted(maps.Keys(exercises())), ", "))
	}
	if want := reflect.TypeOf(e.signature); reflect.TypeOf(answer) != want {
		return Failed, fmt.Sprintf("Pass the function itself, and keep its first line: it must be a `%v`, and this is a `%T`.", want, answer)
	}
	var results []any
	var calls []string
	for _, c := range e.cases {
		call := c.describe(name) // before the answer can change its arguments
		got, failure := c.run(answer)
		if failure != nil {
			return Failed, fmt.Sprintf("`%s` stopped with `%v`.", call, failure)
		}
		results, calls = append(results, got), append(calls, call)
	}
	if !slices.ContainsFunc(results, attempted) {
		return Unanswered, fmt.Sprintf("`%s` gives no answer so far. Fill it in and run the cell again. There is a hint below.", name)
	}
	// The cases are made afresh, since an answer may have written over its arguments.
	for i, c := range exercises()[name].cases {
		if problem := c.problem(results[i]); problem != "" {
			verdict := fmt.Sprintf("`%s` gave `%s`. %s", calls[i], format(results[i]), problem)
			if !slices.ContainsFunc(results, nonzero) {
				return Wrong, fmt.Sprintf("`%s` gives only zeros, as it does before it is filled in. There is a hint below.\n\n"+
					"If that is your answer: %s Mind that whole numbers divide to whole numbers, so `1/2` is 0.", name, verdict)
			}
			return Wrong, verdict
		}
	}
	return Correct, e.moral
}

type exercise struct {
	signature any // a nil function of the answer's type
	cases     []trial
	moral     string
}

// A trial is one call of an answer.
type trial struct {
	args     []any
	want     any
	mistakes []mistake
	// judge takes the place of want where several results are right. It says
	// what is wrong, or returns "".
	judge func(got any) string
}

// A mistake is the result of a common slip, and what to say about it.
type mistake struct {
	result any
	advice string
}

func (t trial) run(answer any) (result, failure any) {
	defer func() { failure = recover() }()
	args := make([]reflect.Value, len(t.args))
	for i, arg := range t.args {
		args[i] = reflect.ValueOf(arg)
	}
	return reflect.ValueOf(answer).Call(args)[0].Interface(), nil
}

func (t trial) problem(got any) string {
	if t.judge != nil {
		return t.judge(got)
	}
	if same(got, t.want) {
		return ""
	}
	problem := fmt.Sprintf("It should give `%s`.", format(t.want))
	for _, m := range t.mistakes {
		if same(got, m.result) {
			return problem + " " + m.advice
		}
	}
	return problem
}

func (t trial) describe(name string) string {
	args := make([]string, len(t.args))
	for i, arg := range t.args {
		args[i] = format(arg)
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func format(value any) string {
	switch value.(type) {
	case float64, []float64, [][]float64:
		return fmt.Sprintf("%.4g", value)
	}
	return fmt.Sprint(value)
}

// same allows for rounding. NaN equals nothing.
func same(got, want any) bool {
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }
	switch want := want.(type) {
	case float64:
		return near(got.(float64), want)
	case []float64:
		return slices.EqualFunc(got.([]float64), want, near)
	}
	return got == want
}

// attempted tells a result from an empty list, or -1 for an index.
func attempted(result any) bool {
	if list := reflect.ValueOf(result); list.Kind() == reflect.Slice {
		return list.Len() > 0
	}
	return result != -1
}

// nonzero tells a result from the zeros that an unsolved cell returns, though a wrong answer may too.
func nonzero(result any) bool {
	switch result := result.(type) {
	case []int:
		return slices.ContainsFunc(result, func(n int) bool { return n != 0 })
	case []float64:
		return slices.ContainsFunc(result, func(x float64) bool { return x != 0 })
	}
	return result != 0.0
}
