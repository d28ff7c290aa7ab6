package frame

import (
	"cmp"
	"maps"
	"slices"

	"beliefscope/internal/list"

	"github.com/go-gota/gota/series"
)

// A ranking replaces each value of a column by its place among the distinct
// values. Sorting, grouping and joining then need only small integers, and
// compare values exactly.
type ranking struct {
	of      []int // for each row
	missing int   // the rank of a missing value, after all others
}

// rank ranks the values of a column.
func rank(s series.Series) ranking { return number([]series.Series{s}, true) }

// number numbers the distinct values of columns laid end to end, of which
// either all hold text or none does. Unless sorted, it numbers them as they come.
func number(columns []series.Series, sorted bool) ranking {
	switch {
	case columns[0].Type() == series.String:
		return numberAs(columns, sorted, series.Element.String)
	case slices.ContainsFunc(columns, func(s series.Series) bool { return s.Type() == series.Float }):
		return numberAs(columns, sorted, series.Element.Float)
	}
	return numberAs(columns, sorted, whole)
}

// whole reads an integer or a boolean that is not missing.
func whole(e series.Element) int {
	v, _ := e.Int()
	return v
}

func numberAs[T cmp.Ordered](columns []series.Series, sorted bool, read func(series.Element) T) ranking {
	expected := 0
	if !sorted { // the keys of a join are mostly distinct
		expected = columns[0].Len()
	}
	ids := make(map[T]int, expected)
	var of []int
	for _, s := range columns {
		of = slices.Grow(of, s.Len())
		for i := range s.Len() {
			id := none
			if e := s.Elem(i); !e.IsNA() {
				v := read(e)
				var known bool
				if id, known = ids[v]; !known {
					id = len(ids)
					ids[v] = id
				}
			}
			of = append(of, id)
		}
	}
	var places []int
	if sorted {
		places = make([]int, len(ids))
		for place, v := range slices.Sorted(maps.Keys(ids)) {
			places[ids[v]] = place
		}
	}
	for i, id := range of {
		if id == none {
			of[i] = len(ids)
		} else if sorted {
			of[i] = places[id]
		}
	}
	return ranking{of, len(ids)}
}

// reverse turns the order round, and still leaves missing values last.
func (r ranking) reverse() {
	for i, place := range r.of {
		if place != r.missing {
			r.of[i] = r.missing - 1 - place
		}
	}
}

// order returns n rows sorted by keys, ties in their first order. It makes a
// counting sort for each key, from the last to the first.
func order(n int, keys []ranking) []int {
	rows, next := list.UpTo(n), make([]int, n)
	for _, key := range slices.Backward(keys) {
		starts := make([]int, key.missing+2)
		for _, place := range key.of {
			starts[place+1]++
		}
		for i := 1; i < len(starts); i++ {
			starts[i] += starts[i-1]
		}
		for _, row := range rows {
			next[starts[key.of[row]]] = row
			starts[key.of[row]]++
		}
		rows, next = next, rows
	}
	return rows
}

// partition returns the rows that share all keys, in the order of the keys.
func partition(n int, keys []ranking) [][]int {
	rows := order(n, keys)
	var groups [][]int
	if len(keys) > 0 {
		groups = make([][]int, 0, keys[0].missing+1)
	}
	start := 0
	for i := 1; i <= n; i++ {
		if i == n || slices.ContainsFunc(keys, func(k ranking) bool { return k.of[rows[i]] != k.of[rows[start]] }) {
			groups, start = append(groups, rows[start:i:i]), i
		}
	}
	return groups
}

func partitionBy(n int, columns []series.Series) [][]int {
	return partition(n, list.Map(columns, rank))
}

func firstRows(groups [][]int) []int {
	return list.Map(groups, func(rows []int) int { return rows[0] })
}
