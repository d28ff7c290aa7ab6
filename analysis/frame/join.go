package frame

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

// maxCells bounds what a join or a pivot may make, so that a wrong key is an
// error and not an exhausted machine.
const maxCells = 50_000_000

// Join pairs each row of left with each row of right that has the same keys,
// in the order of left. A column of right whose name is taken gets "_right"
// added. The result may hold 50 million cells.
func Join(left, right dataframe.DataFrame, keys ...string) (dataframe.DataFrame, error) {
	return join(left, right, keys, false)
}

// LeftJoin is [Join], but keeps the rows of left that match nothing, with
// missing values in the columns of right.
func LeftJoin(left, right dataframe.DataFrame, keys ...string) (dataframe.DataFrame, error) {
	return join(left, right, keys, true)
}

func join(left, right dataframe.DataFrame, keys []string, keepAll bool) (dataframe.DataFrame, error) {
	matches, err := match(left, right, keys)
	if err != nil {
		return fail(fmt.Errorf("join: %w", err))
	}
	size := 0
	for row := range matches {
		if keepAll && len(matches[row]) == 0 {
			matches[row] = []int{none}
		}
		size += len(matches[row])
	}
	if size > maxCells/(left.Ncol()+right.Ncol()-len(keys)) && size > left.Nrow() {
		return fail(fmt.Errorf("join: the keys %q repeat so often that it would make %d rows, past the limit of %d cells: add a key, or summarise one side", keys, size, maxCells))
	}
	leftRows, rightRows := make([]int, 0, size), make([]int, 0, size)
	for row, partners := range matches {
		for _, partner := range partners {
			leftRows, rightRows = append(leftRows, row), append(rightRows, partner)
		}
	}
	leftColumns, _ := get(left, left.Names()) // match has checked both frames
	rightColumns, _ := get(right, without(right.Names(), keys))
	for i := range rightColumns {
		if slices.Contains(left.Names(), rightColumns[i].Name) {
			rightColumns[i].Name += "_right"
		}
	}
	return New(append(take(leftColumns, leftRows), take(rightColumns, rightRows)...)...)
}

// match returns the rows of right that go with each row of left.
func match(left, right dataframe.DataFrame, keys []string) ([][]int, error) {
	if len(keys) == 0 {
		return nil, errors.New("name at least one key column")
	}
	leftKeys, err := get(left, keys)
	if err != nil {
		return nil, fmt.Errorf("left frame: %w", err)
	}
	rightKeys, err := get(right, keys)
	if err != nil {
		return nil, fmt.Errorf("right frame: %w", err)
	}
	ranks := make([]ranking, len(keys))
	for i := range keys {
		if err := checkKeyTypes(leftKeys[i], rightKeys[i]); err != nil {
			return nil, err
		}
		ranks[i] = number([]series.Series{leftKeys[i], rightKeys[i]}, false)
	}
	n := left.Nrow() // rows of right are numbered from here
	matches := make([][]int, n)
	for _, rows := range partition(n+right.Nrow(), ranks) {
		if slices.ContainsFunc(ranks, func(r ranking) bool { return r.of[rows[0]] == r.missing }) {
			continue
		}
		split, _ := slices.BinarySearch(rows, n)
		for i := split; i < len(rows); i++ {
			rows[i] -= n
		}
		for _, row := range rows[:split] {
			matches[row] = rows[split:]
		}
	}
	return matches, nil
}

// checkKeyTypes allows ints against floats, as long as a float can hold each int.
func checkKeyTypes(left, right series.Series) error {
	if left.Type() == right.Type() {
		return nil
	}
	err := fmt.Errorf("the key %q holds %s values on the left and %s values on the right: give both one type", left.Name, left.Type(), right.Type())
	for _, s := range []series.Series{left, right} {
		if s.Type() == series.String || s.Type() == series.Bool {
			return err
		}
		for i := 0; s.Type() == series.Int && i < s.Len(); i++ {
			if v := whole(s.Elem(i)); v > 1<<53 || v < -1<<53 {
				return err
			}
		}
	}
	return nil
}
