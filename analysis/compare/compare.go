// Package compare measures how two recordings differ: two models, wordings,
// adapters or number types. docs/study.md defines the measures.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// A Result holds the differences between two recordings.
type Result struct {
	A, B string // their names, with their subjects'
	// Paired says that they played the same episodes, and were compared within each.
	Paired      bool
	Differences []Difference

	warnings []string
}

// A Difference is one measure in A minus the same in B.
type Difference struct {
	Measure string
	A, B    float64
	stats.Estimate
	// Needed is how many episodes of each would give an interval without zero four times in five, if
	// the true difference were the measured one. It is 0 if that is zero, or has no interval.
	Needed int
}

// Recordings compares a with b on each measure that both hold.
func Recordings(a, b *data.Recording) (Result, error) {
	r := Result{A: a.Name + ": " + a.Label(), B: b.Name + ": " + b.Label(), warnings: slices.Concat(a.Warnings(), b.Warnings())}
	both := [2]*data.Recording{a, b}
	shared, unlike := sameEpisodes(a, b)
	if r.Paired = unlike == ""; !r.Paired {
		r.warn("the episodes cannot be paired, as %s; they are compared as independent samples", unlike)
	} else if most := max(len(episodesOf(a)), len(episodesOf(b))); len(shared) < most {
		r.warn("only the %d episodes that both hold are compared, of %d", len(shared), most)
		both = [2]*data.Recording{within(a, shared), within(b, shared)}
	}
	if a.Manifest.Experiment != b.Manifest.Experiment {
		r.warn("%s is of %s and %s of %s, so a difference may come from the task", a.Name, a.Manifest.Experiment, b.Name, b.Manifest.Experiment)
	}
	if conditions, _ := a.Strings(schema.Condition); len(list.Groups(conditions)) > 1 {
		r.warn("each measure is a mean over all conditions; to compare one, choose its rows in a cell")
	}
	for _, m := range measures(a) {
		if !m.held(a) || !m.held(b) {
			continue
		}
		d, err := r.difference(m, both)
		switch {
		case errors.Is(err, stats.ErrUndefined):
			r.warn("%s is left out: %v", m.name, err)
		case err != nil:
			return r, fmt.Errorf("%s: %w", m.name, err)
		default:
			r.Differences = append(r.Differences, d)
		}
	}
	if r.Differences == nil {
		return r, fmt.Errorf("%s and %s share no measure: both need, in %d episodes or more, a belief about one hidden variable, or actions", a.Name, b.Name, verdict.FewestEpisodes)
	}
	return r, nil
}

func (r *Result) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

func (r *Result) difference(m measure, both [2]*data.Recording) (d Difference, err error) {
	var sides [2]stats.Sample
	fewer := min(len(episodesOf(both[0])), len(episodesOf(both[1])))
	if fewer < verdict.FewestEpisodes {
		return d, stats.ErrUndefined
	}
	for i, rec := range both {
		if m.fitted { // a probe gains from more episodes, whatever the subject
			rec = within(rec, episodesOf(rec)[:fewer])
		}
		var warnings []string
		if sides[i], warnings, err = m.sample(rec); err != nil {
			return d, err
		}
		r.warnings = append(r.warnings, warnings...)
	}
	if r.Paired { // or a subject would gain by not answering in the hard episodes
		sides = [2]stats.Sample{beside(sides[0], sides[1]), beside(sides[1], sides[0])}
	} else {
		sides[1].Episodes = list.Map(sides[1].Episodes, func(episode int) int { return -1 - episode })
	}
	counts := [2]int{len(list.Groups(sides[0].Episodes)), len(list.Groups(sides[1].Episodes))}
	if n := min(counts[0], counts[1]); n < verdict.FewestEpisodes {
		return d, fmt.Errorf("only %d episodes have it, so %w", n, stats.ErrUndefined)
	}
	mean := func(s stats.Sample) float64 { return list.Sum(s.Values) / float64(len(s.Values)) }
	d = Difference{Measure: m.name, A: mean(sides[0]), B: mean(sides[1])}
	if d.Estimate, err = sides[0].Lead(sides[1]); err != nil {
		return d, err
	}
	// Where only a few episodes differ, a bootstrap is too sure of the sign. Swapping the pairs is exact.
	if gaps := sides[0].Minus(sides[1]); r.Paired && !d.Contains(0) {
		p, err := stats.PairedTest(gaps.Values, make([]float64, len(gaps.Values)), gaps.Episodes)
		if err != nil {
			return d, err
		}
		if p > 0.05 {
			d.Low, d.High = min(d.Low, 0), max(d.High, 0)
		}
	}
	// The harmonic mean is the equal size that would give the same interval.
	size := 2 / (1/float64(counts[0]) + 1/float64(counts[1]))
	d.Episodes = min(counts[0], counts[1])
	const z, power = 1.96, 0.84 // the normal quantiles of 97.5% and 80%
	ratio := (z + power) * (d.High - d.Low) / (2 * z) / d.Value
	if needed := size * ratio * ratio; math.Abs(d.Value) > 1e-12 && needed < 1e15 {
		d.Needed = max(verdict.FewestEpisodes, int(math.Ceil(needed)))
	}
	return d, nil
}

// beside keeps the episodes that the other sample has too.
func beside(s, other stats.Sample) stats.Sample {
	theirs := slices.Sorted(slices.Values(other.Episodes))
	return stats.Collect(s.Name, s.Episodes, func(i int) float64 {
		if _, found := slices.BinarySearch(theirs, s.Episodes[i]); !found {
			return math.NaN()
		}
		return s.Values[i]
	})
}

// Warnings says why the episodes are not paired, what was left out, and which answers are missing.
func (r Result) Warnings() []string { return slices.Compact(slices.Sorted(slices.Values(r.warnings))) }

// String says what is compared.
func (r Result) String() string {
	how := "not paired"
	if r.Paired {
		how = "paired by episode"
	}
	return fmt.Sprintf("A is %s, and B is %s; %s", r.A, r.B, how)
}

// Frame gives a row for each measure.
func (r Result) Frame() dataframe.DataFrame {
	column := func(name string, kind series.Type, field func(Difference) any) series.Series {
		return series.New(list.Map(r.Differences, field), kind, name)
	}
	return dataframe.New(
		column("measure", series.String, func(d Difference) any { return d.Measure }),
		column("a", series.Float, func(d Difference) any { return d.A }),
		column("b", series.Float, func(d Difference) any { return d.B }),
		column("difference", series.Float, func(d Difference) any { return d.Value }),
		column("low", series.Float, func(d Difference) any { return d.Low }),
		column("high", series.Float, func(d Difference) any { return d.High }),
		column("episodes", series.Int, func(d Difference) any { return d.Episodes }),
		column("episodes_needed", series.Int, func(d Difference) any { return cmp.Or[any](known(d.Needed), "NaN") }),
	)
}

func known(n int) any {
	if n == 0 {
		return nil
	}
	return n
}

// Chart draws each difference with its interval.
func (r Result) Chart() chart.Chart {
	points := list.Map(r.Differences, func(d Difference) chart.Point {
		facet := "shares and probabilities"
		if slices.Contains(inPayoff, d.Measure) {
			facet = "in units of payoff"
		}
		return chart.Point{Category: d.Measure, Facet: facet, Y: d.Value, Low: d.Low, High: d.High, Tip: map[string]string{"episodes": fmt.Sprint(d.Episodes)}}
	})
	return chart.Chart{
		Title: "A minus B", Subtitle: r.String(), Caption: "Whiskers are 95% intervals over episodes, and are not adjusted for the number of measures.",
		Y: chart.Axis{Title: "difference"}, Horizontal: true, Facets: chart.Facets{Columns: 1, FreeX: true, FreeY: true},
		Layers: []chart.Layer{{Mark: chart.Dots, Points: points}, chart.Baseline("no difference", 0)},
	}
}
