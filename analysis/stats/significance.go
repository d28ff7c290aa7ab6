package stats

import (
	"cmp"
	"errors"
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
	return s.pValue(math.Abs(sum(sums)), func() float64 {
		total := 0.0
		for _, x := range sums {
			total += x * float64(2*random.IntN(2)-1)
		}
		return math.Abs(total)
	}), nil
}

// PermutationTest returns the one-sided p-value of a statistic that is large
// when two things are related. The function should pair row i of the first with
// row partner[i] of the second. It is called once with each row as its own
// partner, then with the results of [Shuffle].
func PermutationTest[E cmp.Ordered](episodes []E, statistic func(partner []int) float64, options ...Option) (float64, error) {
	s, groups, err := prepare(episodes, options)
	if err != nil {
		return 0, err
	}
	partner := make([]int, len(episodes))
	for i := range partner {
		partner[i] = i
	}
	observed := statistic(partner)
	if !list.Finite(observed) {
		return 0, fmt.Errorf("stats: the statistic is %v on the data itself", observed)
	}
	if len(groups) < 2 {
		return 0, errors.New("stats: one episode cannot be shuffled: a permutation test needs several")
	}
	random := s.random()
	return s.pValue(observed, func() float64 {
		pairEpisodes(partner, groups, random.Perm(len(groups)))
		return statistic(partner)
	}), nil
}

// Shuffle gives each episode another at random, and returns for each row the
// row that stands at the same relative place in that episode. Labels taken from
// those rows keep their structure within episodes and lose their tie to the data.
func Shuffle[E cmp.Ordered](episodes []E, seed uint64) []int {
	s, groups, _ := prepare(episodes, []Option{Seed(seed)}) // fails only on no rows
	partner := make([]int, len(episodes))
	pairEpisodes(partner, groups, s.random().Perm(len(groups)))
	return partner
}

func pairEpisodes(partner []int, groups [][]int, donors []int) {
	for g, rows := range groups {
		donor := groups[donors[g]]
		for i, row := range rows {
			partner[row] = donor[i*len(donor)/len(rows)]
		}
	}
}

// pValue counts the data as one of the draws, so it is never 0. Ties, and draws
// on which the statistic is undefined, count against significance.
func (s settings) pValue(observed float64, draw func() float64) float64 {
	extreme := 1
	for range s.resamples {
		if x := draw(); math.IsNaN(x) || x >= observed-1e-12*math.Abs(observed) {
			extreme++
		}
	}
	return float64(extreme) / float64(s.resamples+1)
}

// Holm adjusts p-values for being tested together. Rejecting those that stay
// under 0.05 keeps the chance of any false rejection under 0.05.
func Holm(p []float64) ([]float64, error) {
	order := make([]int, len(p))
	for i, x := range p {
		if !(x >= 0 && x <= 1) {
			return nil, fmt.Errorf("stats: p-value %d is %v, not between 0 and 1", i, x)
		}
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	adjusted := make([]float64, len(p))
	highest := 0.0
	for rank, i := range order {
		highest = max(highest, min(1, p[i]*float64(len(p)-rank)))
		adjusted[i] = highest
	}
	return adjusted, nil
}
