package stats

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"beliefscope/internal/list"
)

// Estimate is a value with its 95% confidence interval. With a single episode
// there is no interval: Low and High are NaN.
type Estimate struct {
	Value, Low, High float64
	Episodes         int // how many episodes it rests on
}

// String gives the estimate as "0.812 [0.771, 0.850]".
func (e Estimate) String() string {
	if max(math.Abs(e.Value), math.Abs(e.Low), math.Abs(e.High)) < 0.0005 {
		e = Estimate{} // or rounding error would show as minus zero
	}
	return fmt.Sprintf("%.3f [%.3f, %.3f]", e.Value, e.Low, e.High)
}

// Contains reports whether x lies in the interval. Without an interval nothing
// is ruled out, and it reports true.
func (e Estimate) Contains(x float64) bool { return !(x < e.Low || x > e.High) }

// An Option changes how episodes are resampled.
type Option func(*settings)

type settings struct {
	seed      uint64
	resamples int
}

// level is the confidence of every interval.
const level = 0.95

// Seed picks the random resamples. The default is 0.
func Seed(seed uint64) Option { return func(s *settings) { s.seed = seed } }

// Resamples sets how many resamples or swaps are drawn. The default is 2,000.
func Resamples(n int) Option { return func(s *settings) { s.resamples = n } }

func configure(options []Option) (settings, error) {
	s := settings{resamples: 2000}
	for _, option := range options {
		option(&s)
	}
	if s.resamples < 1 || s.resamples > 10_000_000 {
		return s, fmt.Errorf("stats: %d resamples: ask for 1 to 10,000,000", s.resamples)
	}
	return s, nil
}

func (s settings) random() *rand.Rand { return rand.New(rand.NewPCG(s.seed, 0x5eed)) }

// Mean estimates the mean of values over rows.
func Mean[E cmp.Ordered](values []float64, episodes []E, options ...Option) (Estimate, error) {
	return Ratio(values, slices.Repeat([]float64{1}, len(values)), episodes, options...)
}

// Difference estimates the mean of a minus b, where a[i] and b[i] were measured
// on the same case.
func Difference[E cmp.Ordered](a, b []float64, episodes []E, options ...Option) (Estimate, error) {
	gaps, err := subtract(a, b)
	if err != nil {
		return Estimate{}, err
	}
	return Mean(gaps, episodes, options...)
}

// Proportion estimates the share of true values. Unlike [Mean], its interval
// stays honest near 0 and 1: it is never narrower than Wilson's.
func Proportion[E cmp.Ordered](hits []bool, episodes []E, options ...Option) (Estimate, error) {
	e, err := Mean(list.Map(hits, list.Indicator), episodes, options...)
	if err != nil || e.Episodes < 2 {
		return e, err
	}
	// When all rows agree, nothing shows how independent they are.
	n := float64(len(hits))
	if e.Value == 0 || e.Value == 1 {
		n = float64(e.Episodes)
	}
	z := math.Sqrt2 * math.Erfinv(level)
	centre := (e.Value + z*z/(2*n)) / (1 + z*z/n)
	half := z * math.Sqrt(e.Value*(1-e.Value)/n+z*z/(4*n*n)) / (1 + z*z/n)
	e.Low, e.High = max(0, min(e.Low, centre-half)), min(1, max(e.High, centre+half))
	return e, nil
}

// Ratio estimates the sum of numerators over the sum of denominators.
func Ratio[E cmp.Ordered](numerators, denominators []float64, episodes []E, options ...Option) (Estimate, error) {
	s, groups, err := prepare(episodes, options, numerators, denominators)
	if err != nil {
		return Estimate{}, err
	}
	tops, bottoms := groupSums(numerators, groups), groupSums(denominators, groups)
	if list.Sum(bottoms) == 0 {
		return Estimate{}, errors.New("stats: the denominators sum to 0, so the ratio is undefined")
	}
	return s.interval(list.Sum(tops)/list.Sum(bottoms), len(groups), func(drawn []int32) float64 {
		var top, bottom float64
		for _, g := range drawn {
			top += tops[g]
			bottom += bottoms[g]
		}
		return top / bottom
	}), nil
}

// Bootstrap estimates any statistic. The function receives row indices, with
// repeats, and must not keep them. It may return NaN for a resample on which it
// is undefined; those are left out.
func Bootstrap[E cmp.Ordered](episodes []E, statistic func(rows []int) float64, options ...Option) (Estimate, error) {
	s, groups, err := prepare(episodes, options)
	if err != nil {
		return Estimate{}, err
	}
	rows := slices.Concat(groups...)
	only := slices.Clone(rows) // the row of each episode, if each has one
	value := statistic(rows)
	if !list.Finite(value) {
		return Estimate{}, fmt.Errorf("stats: the statistic is %v on the data itself", value)
	}
	return s.interval(value, len(groups), func(drawn []int32) float64 {
		if len(only) == len(drawn) {
			for i, g := range drawn {
				rows[i] = only[g]
			}
			return statistic(rows)
		}
		rows = rows[:0]
		for _, g := range drawn {
			for _, row := range groups[g] { //nolint:staticcheck // groups are too short to repay a call to copy them
				rows = append(rows, row)
			}
		}
		return statistic(rows)
	}), nil
}

// interval is the expanded percentile interval: plain percentiles are too
// narrow for few episodes, so the tails are moved out to match Student's t.
func (s settings) interval(value float64, episodes int, statistic func(drawn []int32) float64) Estimate {
	e := Estimate{Value: value, Low: math.NaN(), High: math.NaN(), Episodes: episodes}
	if episodes < 2 {
		return e
	}
	draws := make([]float64, 0, s.resamples)
	for drawn := range s.draws(episodes) {
		if x := statistic(drawn); list.Finite(x) {
			draws = append(draws, x)
		}
	}
	if len(draws) == 0 {
		return e
	}
	slices.Sort(draws)
	n := float64(episodes)
	beta := mathext.InvRegIncBeta((n-1)/2, 0.5, 1-level)
	t := math.Sqrt((n - 1) * (1 - beta) / beta)
	tail := math.Erfc(t*math.Sqrt(n/(n-1))/math.Sqrt2) / 2
	skip := int(tail * float64(len(draws)))
	e.Low, e.High = min(value, draws[skip]), max(value, draws[len(draws)-1-skip])
	return e
}

// prepare checks the columns, and lists the rows of each episode in order of id.
func prepare[E cmp.Ordered](episodes []E, options []Option, columns ...[]float64) (settings, [][]int, error) {
	s, err := configure(options)
	if err != nil {
		return s, nil, err
	}
	for _, column := range columns {
		if len(column) != len(episodes) {
			return s, nil, fmt.Errorf("stats: %d values but %d episode ids: give one of each per row", len(column), len(episodes))
		}
		if err := checkFinite(column); err != nil {
			return s, nil, err
		}
	}
	if len(episodes) == 0 {
		return s, nil, errNoRows
	}
	return s, list.Groups(episodes), nil
}

// groupSums adds each group in order of value, so that rounding does not depend on row order.
func groupSums(values []float64, groups [][]int) []float64 {
	return list.Map(groups, func(rows []int) float64 {
		part := list.Pick(values, rows)
		slices.Sort(part)
		return list.Sum(part)
	})
}

var errNoRows = errors.New("stats: there are no rows")

func checkFinite(values []float64) error {
	for row, x := range values {
		if !list.Finite(x) {
			return fmt.Errorf("stats: row %d is %v: drop such rows first, and count them", row, x)
		}
	}
	return nil
}

func subtract(a, b []float64) ([]float64, error) {
	if len(a) != len(b) {
		return nil, fmt.Errorf("stats: cannot pair %d values with %d", len(a), len(b))
	}
	gaps := floats.SubTo(make([]float64, len(a)), a, b)
	return gaps, checkFinite(gaps)
}
