// Package list has the few operations on slices that package slices lacks.
package list

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Pick returns the elements at the given indices, in their order.
func Pick[T any](from []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = from[index]
	}
	return picked
}

// UpTo returns the numbers from 0 to n-1.
func UpTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// Finite reports whether none of the numbers is NaN or infinite.
func Finite(numbers ...float64) bool {
	return !slices.ContainsFunc(numbers, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

// Indicator is 1 for true and 0 for false.
func Indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// Map returns what f gives for each value.
func Map[T, U any](values []T, f func(T) U) []U {
	out := make([]U, len(values))
	for i, value := range values {
		out[i] = f(value)
	}
	return out
}

// Groups lists the indices that share each value, in order of value.
func Groups[E cmp.Ordered](values []E) [][]int {
	indices := map[E][]int{}
	for i, value := range values {
		indices[value] = append(indices[value], i)
	}
	return slices.SortedFunc(maps.Values(indices), func(a, b []int) int { return cmp.Compare(values[a[0]], values[b[0]]) })
}

// Sum adds the numbers in their order, and so gives the same bits on every processor.
func Sum(numbers []float64) (total float64) {
	for _, x := range numbers {
		total += x
	}
	return total
}
