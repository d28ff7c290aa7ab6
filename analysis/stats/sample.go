package stats

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"beliefscope/internal/list"
)

// ErrUndefined is matched by the error of a measure that the rows do not
// determine, such as the accuracy of answers of which none was readable.
var ErrUndefined = errors.New("the measure is undefined")

// Sample holds a measure's values, each with its episode.
type Sample struct {
	// Name says what was measured, for messages.
	Name     string
	Values   []float64
	Episodes []int
}

// Collect computes a measure for each row, given each row's episode. A row whose
// value is NaN does not determine the measure, and is left out.
func Collect(name string, episodes []int, value func(row int) float64) Sample {
	s := Sample{Name: name}
	for row, episode := range episodes {
		if v := value(row); !math.IsNaN(v) {
			s.Values, s.Episodes = append(s.Values, v), append(s.Episodes, episode)
		}
	}
	return s
}

// Mean gives the mean over rows, with an interval that resamples episodes. An
// empty sample gives an [ErrUndefined].
func (s Sample) Mean() (Estimate, error) {
	if len(s.Values) == 0 {
		return Estimate{}, fmt.Errorf("%s: no row has it, so %w", cmp.Or(s.Name, "stats"), ErrUndefined)
	}
	return Mean(s.Values, s.Episodes)
}

// Minus pairs two samples by episode. It has one value for each episode that
// both hold: the difference of their means there. Its mean therefore weighs
// episodes equally; [Sample.Lead] weighs rows.
func (s Sample) Minus(other Sample) Sample {
	ours, theirs := s.byEpisode(), other.byEpisode()
	difference := Sample{Name: s.Name}
	for _, episode := range s.Episodes {
		a, b := ours[episode], theirs[episode]
		if a.count > 0 && b.count > 0 {
			difference.Values = append(difference.Values, a.sum/a.count-b.sum/b.count)
			difference.Episodes = append(difference.Episodes, episode)
			delete(ours, episode)
		}
	}
	return difference
}

// Lead is this sample's [Sample.Mean] minus the other's: the difference that a
// chart of the two means shows. Its interval resamples the episodes of both at
// once, and so is paired wherever they share one.
func (s Sample) Lead(other Sample) (Estimate, error) {
	for _, side := range []Sample{s, other} {
		if len(side.Values) == 0 {
			return side.Mean()
		}
	}
	sides := [2]map[int]total{s.byEpisode(), other.byEpisode()}
	episodes := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Episodes, other.Episodes))))
	totals := list.Map(episodes, func(episode int) [2]total { return [2]total{sides[0][episode], sides[1][episode]} })
	return Bootstrap(episodes, func(rows []int) float64 {
		var ours, theirs total
		for _, row := range rows {
			ours, theirs = ours.plus(totals[row][0]), theirs.plus(totals[row][1])
		}
		return ours.sum/ours.count - theirs.sum/theirs.count
	})
}

type total struct{ sum, count float64 }

func (t total) plus(other total) total { return total{t.sum + other.sum, t.count + other.count} }

func (s Sample) byEpisode() map[int]total {
	totals := map[int]total{}
	for i, episode := range s.Episodes[:min(len(s.Episodes), len(s.Values))] {
		totals[episode] = totals[episode].plus(total{s.Values[i], 1})
	}
	return totals
}
