package belief

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"beliefscope/internal/list"
)

// Calibrated corrects the belief for a preference among the values, and for too much
// or too little confidence. A probe is fitted to the truth and an answer is not, so
// compare a probe with this. Each row is corrected without its own fold, and the folds
// are those of the probe behind the belief like, if there is one.
//
// The correction is one temperature and a bias for each value. It cannot reverse a
// belief, so a subject that names the wrong value gains no credit for that.
func (b Belief) Calibrated(like Belief) (Belief, error) {
	b, err := b.Possible()
	if err != nil {
		return Belief{}, err
	}
	prior, err := b.of.Prior()
	if err != nil {
		return Belief{}, err
	}
	logs := b.logs(prior, 40)
	foldOf := func(row int) int {
		if fold, ok := like.folds[b.of.episodes[row]]; ok {
			return fold
		}
		return b.of.episodes[row] % 5
	}
	corrections := map[int]func([]float64) []float64{}
	b.name = "calibrated " + b.name
	return b.changed(func(row int, _ []float64) []float64 {
		fold := foldOf(row)
		if corrections[fold] == nil {
			rows := keep(b.rows(), func(other int) bool { return foldOf(other) != fold && !math.IsInf(logs[other][b.of.truth[other]], 0) })
			corrections[fold] = calibrate(len(b.of.values), logs, b.of.truth, rows)
		}
		return corrections[fold](logs[row])
	}), nil
}

// AtBest is the belief, cut to the possible values, or its [Belief.Calibrated] form if that is more accurate.
func (b Belief) AtBest(like Belief) (Belief, error) {
	calibrated, err := b.Calibrated(like)
	if err != nil {
		return Belief{}, err
	}
	if b, err = b.Possible(); floats.Sum(calibrated.Hits().Values) > floats.Sum(b.Hits().Values) {
		return calibrated, nil
	}
	return b, err
}

// logs gives each row's log-probabilities, none more than depth under the largest,
// and centred on zero. A value that the prior rules out has minus infinity.
func (b Belief) logs(prior Belief, depth float64) [][]float64 {
	return b.changed(func(row int, p []float64) []float64 {
		var total, count float64
		logs, top := make([]float64, len(p)), floats.Max(p)
		for z := range p {
			if logs[z] = math.Inf(-1); prior.probs[row] == nil || prior.probs[row][z] > 0 {
				logs[z] = max(math.Log(p[z]/top), -depth)
				total, count = total+logs[z], count+1
			}
		}
		floats.AddConst(-total/count, logs)
		return logs
	}).probs
}

// valueMeans gives each of k values' mean over the rows in which it is finite, and
// the standard deviation about those means.
func valueMeans(k int, logs [][]float64, rows []int) (means []float64, spread float64) {
	means = make([]float64, k)
	var squares, count float64
	for z := range means {
		column := keep(list.Map(rows, func(row int) float64 { return logs[row][z] }), func(x float64) bool { return !math.IsInf(x, 0) && !math.IsNaN(x) })
		means[z] = floats.Sum(column) / max(1, float64(len(column)))
		floats.AddConst(-means[z], column)
		squares, count = squares+floats.Dot(column, column), count+float64(len(column))
	}
	return means, math.Sqrt(squares / max(1, count))
}

// calibrate fits the correction to the rows, by maximum likelihood with a slight penalty.
func calibrate(k int, logs [][]float64, truth, rows []int) func(logs []float64) []float64 {
	means, spread := valueMeans(k, logs, rows)
	standard := func(logs []float64, z int) float64 { return (logs[z] - means[z]) / max(spread, 1e-9) }
	// The parameters are the k biases, and then the inverse temperature.
	correct := func(x, logs []float64) []float64 {
		scores := make([]float64, k)
		for z := range scores {
			if scores[z] = logs[z]; !math.IsInf(logs[z], 0) {
				scores[z] = x[z] + x[k]*standard(logs, z)
			}
		}
		return softmax(scores)
	}
	const penalty = 0.01
	x := make([]float64, k+1)
	// A line search that stalls has come as near as rounding allows, so its error is of no account.
	if best, _ := optimize.Minimize(optimize.Problem{
		Func: func(x []float64) float64 {
			return penalty*floats.Dot(x, x)/2 - floats.Sum(list.Map(rows, func(row int) float64 { return math.Log(correct(x, logs[row])[truth[row]] + 1e-300) }))
		},
		Grad: func(slope, x []float64) {
			floats.ScaleTo(slope, penalty, x)
			for _, row := range rows {
				miss := correct(x, logs[row])
				miss[truth[row]]--
				for z, m := range miss {
					if m != 0 {
						slope[z], slope[k] = slope[z]+m, slope[k]+m*standard(logs[row], z)
					}
				}
			}
		},
	}, x, &optimize.Settings{GradientThreshold: 0.01, MajorIterations: 50}, &optimize.BFGS{}); best != nil {
		x = best.X
	}
	x[k] = max(0, x[k])
	return func(logs []float64) []float64 { return correct(x, logs) }
}
