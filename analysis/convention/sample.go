package convention

import (
	"math"

	"beliefscope/analysis/stats"
	"beliefscope/data"
)

// Sample holds a measure's values, each with its episode.
type Sample = stats.Sample

// sample computes a measure for each row; NaN leaves the row out.
func sample(rec *data.Recording, name string, value func(row int) float64) Sample {
	return stats.Collect(rec.Name+": "+name, rec.Episodes(), value)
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
