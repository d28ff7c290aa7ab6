package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"beliefscope/internal/list"
)

// PairedTest returns the two-sided p-value of "a and b do not differ", by
// swapping a with b in whole episodes at random.
func PairedTest[E cmp.Ordered](a, b []float64, episodes []E, options ...Option) (float64, error) {
	gaps, err := subtract(a, b)
	if err != nil {
		return 0, err
	}
	s, groups, err := prepare(episodes, options, gaps)
	if err != nil {
		return 0, err
	}
	sums, random := groupSums(gaps, groups), s.random()
	// The data count as one of the draws, so p is never 0. Ties count against significance.
	observed, extreme := math.Abs(list.Sum(sums)), 1.0
	for range s.resamples {
		total := 0.0
		for _, x := range sums {
			total += x * float64(2*random.IntN(2)-1)
		}
		extreme += list.Indicator(math.Abs(total) >= observed-1e-12*observed)
	}
	return extreme / float64(s.resamples+1), nil
}

// Holm adjusts p-values for being tested together. Rejecting those that stay
// under 0.05 keeps the chance of any false rejection under 0.05.
func Holm(p []float64) ([]float64, error) {
	for i, x := range p {
		if !(x >= 0 && x <= 1) {
			return nil, fmt.Errorf("stats: p-value %d is %v, not between 0 and 1", i, x)
		}
	}
	order := list.UpTo(len(p))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	adjusted := make([]float64, len(p))
	highest := 0.0
	for rank, i := range order {
		highest = max(highest, min(1, p[i]*float64(len(p)-rank)))
		adjusted[i] = highest
	}
	return adjusted, nil
}
