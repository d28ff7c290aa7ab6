package probe

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
)

// ranks replaces each value with its place among the distinct values.
func ranks[E cmp.Ordered](values []E) []int {
	out := make([]int, len(values))
	for rank, rows := range list.Groups(values) {
		for _, row := range rows {
			out[row] = rank
		}
	}
	return out
}

// strata gives each episode its commonest class, or for numbers its quartile.
func strata(t target, episodes [][]int) []int {
	out, means := make([]int, len(episodes)), make([]float64, len(episodes))
	for e, rows := range episodes {
		totals := make([]float64, len(t.values[0]))
		for _, row := range rows {
			floats.Add(totals, t.values[row])
		}
		out[e], means[e] = stats.ArgMax(totals), totals[0]/float64(len(rows))
	}
	if t.classes == nil {
		sorted := slices.Sorted(slices.Values(means))
		for e, mean := range means {
			below, _ := slices.BinarySearch(sorted, mean)
			out[e] = 4 * below / len(means)
		}
	}
	return out
}

// deal gives each row a fold. Episodes go whole, the longest first, each to the
// fold with the fewest rows of its stratum.
func deal(t target, episodes []int, folds int, seed uint64) ([]int, error) {
	groups := list.Groups(episodes)
	if len(groups) < folds {
		return nil, fmt.Errorf("%d episodes cannot fill %d folds: record more, or ask for fewer folds", len(groups), folds)
	}
	stratum := strata(t, groups)
	order := rand.New(rand.NewPCG(seed, 1)).Perm(len(groups))
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(stratum[a]-stratum[b], len(groups[b])-len(groups[a]))
	})
	out := make([]int, len(episodes))
	total, alike := make([]int, folds), make([]int, folds)
	for i, e := range order {
		if i > 0 && stratum[e] != stratum[order[i-1]] {
			clear(alike)
		}
		fold := slices.MinFunc(list.UpTo(folds), func(a, b int) int { return cmp.Or(alike[a]-alike[b], total[a]-total[b]) })
		total[fold] += len(groups[e])
		alike[fold] += len(groups[e])
		for _, row := range groups[e] {
			out[row] = fold
		}
	}
	return out, nil
}

// plan lists the training sets of a nested cross-validation as sets of blocks
// of rows. A block is a fold, or when there are only two folds, a part of one.
type plan struct {
	folds  int
	bounds []int // block b is rows bounds[b] to bounds[b+1]
	parts  int   // blocks per fold
	// splits holds one for each fold, then all rows, then the inner ones.
	splits [][]bool
	// judges has, for each fold and then for all rows, the trials on which a
	// penalty or layer is chosen. A fold's trials never touch its rows.
	judges [][]trial
}

// trial scores the model of one split on a block that it was not trained on.
type trial struct{ split, block int }

func newPlan(blocks []int, folds, parts int, nested bool) plan {
	p := plan{folds: folds, parts: parts, bounds: make([]int, folds*parts+1), judges: make([][]trial, folds+1)}
	for b := range p.bounds {
		p.bounds[b], _ = slices.BinarySearch(blocks, b)
	}
	own := func(fold int) []int { return list.UpTo((fold + 1) * parts)[fold*parts:] }
	for fold := range folds {
		p.judge(folds, p.without(own(fold)), own(fold))
	}
	p.without(nil)
	for fold := 0; nested && fold < folds; fold++ {
		rest := slices.Delete(list.UpTo(folds*parts), fold*parts, (fold+1)*parts)
		// With few folds each other fold is left out in turn, and the model without
		// folds a and b serves both. With many, they are left out in three groups.
		groups := len(rest)
		if groups > 6 {
			groups = 3
		}
		for g := range groups {
			tested := rest[g*len(rest)/groups : (g+1)*len(rest)/groups]
			if split := p.without(slices.Concat(own(fold), tested)); split >= 0 {
				p.judge(fold, split, tested)
			}
		}
	}
	return p
}

// without returns the index of the split that lacks the given blocks, or -1 if it would be empty.
func (p *plan) without(blocks []int) int {
	train, rows := slices.Repeat([]bool{true}, len(p.bounds)-1), p.bounds[len(p.bounds)-1]
	for _, b := range blocks {
		train[b] = false
		rows -= p.bounds[b+1] - p.bounds[b]
	}
	if rows == 0 {
		return -1
	}
	index := slices.IndexFunc(p.splits, func(split []bool) bool { return slices.Equal(split, train) })
	if index < 0 {
		index, p.splits = len(p.splits), append(p.splits, train)
	}
	return index
}

func (p *plan) judge(who, split int, blocks []int) {
	for _, block := range blocks {
		p.judges[who] = append(p.judges[who], trial{split, block})
	}
}

// rows returns the range of rows in a fold.
func (p *plan) rows(fold int) (from, to int) {
	return p.bounds[fold*p.parts], p.bounds[(fold+1)*p.parts]
}
