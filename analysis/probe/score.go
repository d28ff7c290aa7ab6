package probe

import (
	"math"
	"slices"

	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
)

// squares returns each row's squared error, and its squared distance from the mean.
func squares(truth, predictions [][]float64) (errors, spreads []float64) {
	mean := columnMeans(truth)
	errors, spreads = make([]float64, len(truth)), make([]float64, len(truth))
	for i, row := range truth {
		for k, y := range row {
			errors[i] += (y - predictions[i][k]) * (y - predictions[i][k])
			spreads[i] += (y - mean[k]) * (y - mean[k])
		}
	}
	return errors, spreads
}

func columnMeans(rows [][]float64) []float64 {
	mean := make([]float64, len(rows[0]))
	for _, row := range rows {
		for k, y := range row {
			mean[k] += y / float64(len(rows))
		}
	}
	return mean
}

// merits returns a number for each row whose mean is the score.
func merits(t target, predictions [][]float64) []float64 {
	out := make([]float64, len(predictions))
	if t.hard() {
		for i, p := range predictions {
			out[i] = t.values[i][stats.ArgMax(p)]
		}
		return out
	}
	errors, spreads := squares(t.values, predictions)
	variance := list.Sum(spreads) / float64(len(out))
	for i := range out {
		out[i] = (spreads[i] - errors[i]) / variance
	}
	return out
}

// scorer gives scores their intervals.
type scorer struct {
	episodes []int
	seed     uint64
}

// undefined stands for a score that the rows cannot give, such as R² of a constant.
var undefined = stats.Estimate{Value: math.NaN(), Low: math.NaN(), High: math.NaN()}

func orUndefined(e stats.Estimate, err error) stats.Estimate {
	if err != nil {
		return undefined
	}
	return e
}

// fixed scores predictions that were not fitted on any of these rows.
func (s scorer) fixed(t target, predictions [][]float64) stats.Estimate {
	if t.hard() {
		hits := list.Map(merits(t, predictions), func(merit float64) bool { return merit == 1 })
		return orUndefined(stats.Proportion(hits, s.episodes, stats.Seed(s.seed)))
	}
	if t.constant() {
		return undefined
	}
	errors, spreads := squares(t.values, predictions)
	e := orUndefined(stats.Ratio(errors, spreads, s.episodes, stats.Seed(s.seed)))
	e.Value, e.Low, e.High = 1-e.Value, 1-e.High, 1-e.Low
	return e
}

// crossValidated scores held-out predictions. Each row also trains the probes
// that predict the others, so errors go together, and resampling alone gives
// too narrow an interval. For a linear classifier on noise the variance is
// 1 + 2/π times the resampled one; the excess fades as the probe finds signal.
func (s scorer) crossValidated(t target, predictions [][]float64) stats.Estimate {
	e := s.fixed(t, predictions)
	skill, floor := e.Value, math.Inf(-1)
	if t.hard() {
		majority := slices.Max(columnMeans(t.values))
		skill, floor = (e.Value-majority)/max(1-majority, 1e-9), 0
	}
	factor := math.Sqrt(1 + 2/math.Pi*(1-min(1, max(0, skill))))
	e.Low = max(floor, e.Value-factor*(e.Value-e.Low))
	e.High = min(1, e.Value+factor*(e.High-e.Value))
	return e
}

// metrics computes every measure that suits the target.
func metrics(t target, predictions [][]float64) map[string]float64 {
	if t.hard() {
		out, _ := stats.Scores(t.labels(), predictions) // it refuses only what Calibration does
		if _, gap, err := stats.Calibration(t.labels(), predictions, 10); err == nil {
			out["calibration_error"] = gap
		}
		return out
	}
	out, n := map[string]float64{}, float64(len(predictions))
	errors, spreads := squares(t.values, predictions)
	out["rmse"] = math.Sqrt(list.Sum(errors) / n / float64(len(t.values[0])))
	if !t.constant() {
		out["r2"] = 1 - list.Sum(errors)/list.Sum(spreads)
	}
	for i := 0; t.soft && i < len(predictions); i++ {
		distance, _ := stats.TotalVariation(t.values[i], predictions[i]) // of equal length, and finite
		out["total_variation"] += distance / n
		for k, share := range t.values[i] {
			out["log_loss"] -= share * math.Log(max(predictions[i][k], 0x1p-52)) / n
		}
	}
	return out
}
