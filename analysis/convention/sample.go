package convention

import (
	"fmt"
	"math"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/stats"
	"beliefscope/data"
)

// Sample holds a measure's values, each with its episode. Rows that do not
// determine the measure are left out.
type Sample struct {
	Values   []float64
	Episodes []int

	name string
}

// sample computes a measure for each row; NaN leaves the row out.
func sample(rec *data.Recording, name string, value func(row int) float64) Sample {
	s := Sample{name: rec.Name + ": " + name}
	for row, episode := range rec.Episodes() {
		if v := value(row); !math.IsNaN(v) {
			s.Values, s.Episodes = append(s.Values, v), append(s.Episodes, episode)
		}
	}
	return s
}

// Mean gives the mean, with an interval that resamples episodes. An empty
// sample gives a belief.ErrUndefined.
func (s Sample) Mean() (stats.Estimate, error) {
	if len(s.Values) == 0 {
		return stats.Estimate{}, fmt.Errorf("%s: no row has it, so %w", s.name, belief.ErrUndefined)
	}
	return stats.Mean(s.Values, s.Episodes)
}

// Minus pairs two samples by episode. It has one value for each episode that
// both hold: the difference of their means there.
func (s Sample) Minus(other Sample) Sample {
	ours, theirs := s.byEpisode(), other.byEpisode()
	difference := Sample{name: s.name}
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

type total struct{ sum, count float64 }

func (s Sample) byEpisode() map[int]total {
	totals := map[int]total{}
	for i, episode := range s.Episodes {
		totals[episode] = total{totals[episode].sum + s.Values[i], totals[episode].count + 1}
	}
	return totals
}

// credit is 1 for a positive margin, 0 for a negative one, and ½ for a tie.
func credit(margin float64) float64 {
	switch {
	case margin > 0:
		return 1
	case margin < 0:
		return 0
	case margin == 0:
		return 0.5
	}
	return math.NaN()
}
