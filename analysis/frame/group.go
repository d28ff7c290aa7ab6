package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/stats"
	"beliefscope/internal/column"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

// A Part is the rows of a frame that share their keys.
type Part struct {
	Key   []string // the value of each key column, as text; "" if missing
	Frame dataframe.DataFrame
}

// Group splits a frame by the values of keys, and returns the parts in the order of those values.
func Group(df dataframe.DataFrame, keys ...string) ([]Part, error) {
	keyColumns, err := get(df, keys)
	if err != nil {
		return nil, err
	}
	columns, err := get(df, df.Names())
	if err != nil {
		return nil, err
	}
	groups := partitionBy(df.Nrow(), keyColumns)
	parts := make([]Part, len(groups))
	for i, rows := range groups {
		for _, s := range keyColumns {
			parts[i].Key = append(parts[i].Key, column.Text(s.Elem(rows[0])))
		}
		parts[i].Frame = dataframe.New(take(columns, rows)...)
	}
	return parts, nil
}

// By names the key columns of [Summarise], [Pivot] and [Melt].
func By(keys ...string) []string { return keys }

// A Summary reduces one column to a number for each group.
type Summary struct {
	column, name string
	reduce       func([]float64) float64
	episodes     string // the column to resample by, for a mean with an interval
}

// Mean is the mean of a column, or the share of a boolean one that is true,
// with a 95% interval that resamples the frame's "episode" column. It makes
// the columns NAME, NAME_low and NAME_high. One episode gives no interval.
func Mean(column string) Summary { return MeanBy(column, "episode") }

// MeanBy is [Mean] for a frame whose episodes are in another column.
func MeanBy(column, episodes string) Summary {
	return Summary{column: column, name: column, episodes: episodes}
}

// Average is the mean with no interval, for a frame without episodes. It makes NAME_average.
func Average(column string) Summary {
	return Reduce(column, "average", func(v []float64) float64 { return stat.Mean(v, nil) })
}

// Sum makes NAME_sum.
func Sum(column string) Summary { return Reduce(column, "sum", floats.Sum) }

// Min makes NAME_min.
func Min(column string) Summary { return Reduce(column, "min", floats.Min) }

// Max makes NAME_max.
func Max(column string) Summary { return Reduce(column, "max", floats.Max) }

// SD is the sample standard deviation. It makes NAME_sd.
func SD(column string) Summary {
	return Reduce(column, "sd", func(v []float64) float64 { return stat.StdDev(v, nil) })
}

// Median makes NAME_median.
func Median(column string) Summary {
	return Reduce(column, "median", func(v []float64) float64 {
		slices.Sort(v)
		return v[(len(v)-1)/2]/2 + v[len(v)/2]/2
	})
}

// Reduce makes NAME_suffix with a function of your own. The function gets at
// least one value and no missing ones. It may reorder them but not keep them.
func Reduce(column, suffix string, reduce func(values []float64) float64) Summary {
	return Summary{column: column, name: column + "_" + suffix, reduce: reduce}
}

// Summarise returns a row for each group, in the order of the keys, with the
// count "rows" and the summaries. With no keys the whole frame is one group.
// A [Mean] adds the count "episodes". If a summarised column has missing
// values, NAME_missing says how many each group left out.
func Summarise(df dataframe.DataFrame, by []string, summaries ...Summary) (dataframe.DataFrame, error) {
	keys, err := get(df, by)
	if err != nil {
		return fail(err)
	}
	groups := partitionBy(df.Nrow(), keys)
	out := append(take(keys, firstRows(groups)), perGroup("rows", groups, func(rows []int) int { return len(rows) }))
	once := func(count series.Series) {
		if !slices.ContainsFunc(out, func(s series.Series) bool { return s.Name == count.Name }) {
			out = append(out, count)
		}
	}
	for _, s := range summaries {
		values, err := column.Numbers(df, s.column)
		if err != nil {
			return fail(err)
		}
		if s.reduce != nil {
			out = append(out, s.reduced(values, groups))
		} else {
			episodes, means, err := s.means(df, values, groups)
			if err != nil {
				return fail(fmt.Errorf("mean of %q: %w", s.column, err))
			}
			once(episodes)
			out = append(out, means...)
		}
		if slices.ContainsFunc(values, math.IsNaN) {
			once(perGroup(s.column+"_missing", groups, func(rows []int) int { return len(rows) - len(present(values, rows)) }))
		}
	}
	return New(out...)
}

func perGroup[T scalar](name string, groups [][]int, f func(rows []int) T) series.Series {
	return Column(name, list.Map(groups, f))
}

// present returns the rows whose value is not missing.
func present(values []float64, rows []int) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return math.IsNaN(values[row]) })
}

func (s Summary) reduced(values []float64, groups [][]int) series.Series {
	return perGroup(s.name, groups, func(rows []int) float64 {
		if rows = present(values, rows); len(rows) == 0 {
			return math.NaN()
		}
		return s.reduce(list.Pick(values, rows))
	})
}

// means returns the count of episodes, and the columns of the mean and its interval.
func (s Summary) means(df dataframe.DataFrame, values []float64, groups [][]int) (count series.Series, columns []series.Series, err error) {
	ids, err := column.Get(df, s.episodes)
	if err != nil {
		return count, nil, fmt.Errorf("its interval needs episodes (name them with frame.MeanBy, or do without by frame.Average): %w", err)
	}
	episodes := rank(ids)
	if row := slices.Index(episodes.of, episodes.missing); row >= 0 {
		return count, nil, fmt.Errorf("row %d has no %q: filter such rows out", row, s.episodes)
	}
	if slices.ContainsFunc(values, func(v float64) bool { return math.IsInf(v, 0) }) {
		return count, nil, errors.New("it holds an infinite value: filter such rows out")
	}
	isShare := df.Col(s.column).Type() == series.Bool
	n := len(groups)
	mean, low, high, failures := make([]float64, n), make([]float64, n), make([]float64, n), make([]error, n)
	simd.Parallel(n, func(g int) {
		e := stats.Estimate{Value: math.NaN(), Low: math.NaN(), High: math.NaN()}
		if rows := present(values, groups[g]); len(rows) > 0 {
			e, failures[g] = estimate(list.Pick(values, rows), list.Pick(episodes.of, rows), isShare)
		}
		mean[g], low[g], high[g] = e.Value, e.Low, e.High
	})
	count = perGroup("episodes", groups, func(rows []int) int {
		return len(slices.Compact(slices.Sorted(slices.Values(list.Pick(episodes.of, rows)))))
	})
	return count, []series.Series{Column(s.name, mean), Column(s.name+"_low", low), Column(s.name+"_high", high)}, cmp.Or(failures...)
}

func estimate(values []float64, episodes []int, isShare bool) (stats.Estimate, error) {
	if !isShare {
		return stats.Mean(values, episodes)
	}
	return stats.Proportion(list.Map(values, func(v float64) bool { return v == 1 }), episodes)
}
