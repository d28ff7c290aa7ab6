package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/internal/list"
)

// Scores measures predicted probabilities against the true classes:
//
//   - accuracy is the share of rows whose most probable class is the true one. Of tied classes the first counts.
//   - balanced_accuracy is the mean, over the classes that occur, of the accuracy on that class.
//   - log_loss is the mean of minus the natural log of the true class's probability, which is floored at 2⁻⁵².
//   - brier is the mean squared distance between the probabilities and the truth. For two
//     classes it is halved, as is usual, and so runs from 0 to 1.
//   - auc is the area under the ROC curve, averaged over each class that occurs against
//     the rest. Ties count half. It is absent unless two classes occur.
func Scores(truth []int, probabilities [][]float64) (map[string]float64, error) {
	counts, err := countClasses(truth, probabilities)
	if err != nil {
		return nil, err
	}
	var hits, balanced, loss, brier float64
	for row, class := range truth {
		p, distance := probabilities[row], 0.0
		for c, x := range p {
			miss := x - list.Indicator(c == class)
			distance += miss * miss
		}
		hit := list.Indicator(ArgMax(p) == class)
		hits += hit
		balanced += hit / counts[class]
		loss -= math.Log(max(p[class], 0x1p-52))
		brier += distance
	}
	if len(counts) == 2 {
		brier /= 2
	}
	n, present := float64(len(truth)), floats.Count(func(count float64) bool { return count > 0 }, counts)
	scores := map[string]float64{"accuracy": hits / n, "balanced_accuracy": balanced / float64(present), "log_loss": loss / n, "brier": brier / n}
	if present > 1 {
		scores["auc"] = auc(truth, probabilities, counts)
	}
	return scores, nil
}

func auc(truth []int, probabilities [][]float64, counts []float64) float64 {
	order := list.UpTo(len(truth))
	var areas []float64
	for class, positives := range counts {
		if positives == 0 {
			continue
		}
		score := func(row int) float64 { return probabilities[row][class] }
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(score(a), score(b)) })
		var wins, negatives float64
		for i := 0; i < len(order); {
			var tiedPositives, tiedNegatives float64
			for tie := score(order[i]); i < len(order) && score(order[i]) == tie; i++ {
				tiedPositives += list.Indicator(truth[order[i]] == class)
				tiedNegatives += list.Indicator(truth[order[i]] != class)
			}
			wins += tiedPositives * (negatives + tiedNegatives/2)
			negatives += tiedNegatives
		}
		areas = append(areas, wins/(positives*negatives))
	}
	return list.Sum(areas) / float64(len(areas))
}

// Bin is one point of a calibration curve.
type Bin struct {
	Predicted float64 // mean predicted probability
	Observed  float64 // how often the class was true
	Rows      int
}

// Calibration sorts predictions into bins of equal width and leaves out the
// empty ones. It looks at the second of two classes, or else at the most
// probable class. The gap is the expected calibration error: the distance
// between Predicted and Observed, averaged over rows.
func Calibration(truth []int, probabilities [][]float64, bins int) (curve []Bin, gap float64, err error) {
	if _, err := countClasses(truth, probabilities); err != nil {
		return nil, 0, err
	}
	if bins < 1 || bins > 10_000 {
		return nil, 0, fmt.Errorf("stats: %d bins: ask for 1 to 10,000", bins)
	}
	sums := make([]Bin, bins)
	for row, p := range probabilities {
		class := 1
		if len(p) != 2 {
			class = ArgMax(p)
		}
		bin := &sums[min(bins-1, max(0, int(math.Ceil(p[class]*float64(bins)))-1))]
		bin.Predicted += p[class]
		bin.Observed += list.Indicator(truth[row] == class)
		bin.Rows++
	}
	for _, bin := range sums {
		if n := float64(bin.Rows); n > 0 {
			curve = append(curve, Bin{bin.Predicted / n, bin.Observed / n, bin.Rows})
			gap += math.Abs(bin.Predicted-bin.Observed) / float64(len(truth))
		}
	}
	return curve, gap, nil
}

// TotalVariation is the distance between two distributions: 0 when they are
// equal, 1 when they share nothing.
func TotalVariation(p, q []float64) (float64, error) {
	gaps, err := subtract(p, q)
	total := 0.0
	for _, gap := range gaps {
		total += math.Abs(gap) / 2
	}
	return total, err
}

// ArgMax returns the index of the first largest value, or -1 if there is none.
func ArgMax(values []float64) int {
	best := -1
	for i, x := range values {
		if best < 0 || x > values[best] {
			best = i
		}
	}
	return best
}

// countClasses checks labels against probabilities, and counts the rows of each class.
func countClasses(truth []int, probabilities [][]float64) ([]float64, error) {
	if len(truth) != len(probabilities) {
		return nil, fmt.Errorf("stats: %d labels but %d rows of probabilities", len(truth), len(probabilities))
	}
	if len(truth) == 0 {
		return nil, errNoRows
	}
	counts := make([]float64, len(probabilities[0]))
	for row, class := range truth {
		if len(probabilities[row]) != len(counts) {
			return nil, fmt.Errorf("stats: row %d has %d probabilities, but row 0 has %d", row, len(probabilities[row]), len(counts))
		}
		if class < 0 || class >= len(counts) {
			return nil, fmt.Errorf("stats: row %d has class %d, but the probabilities cover classes 0 to %d", row, class, len(counts)-1)
		}
		for _, p := range probabilities[row] {
			if !(p >= -1e-6 && p <= 1+1e-6) {
				return nil, fmt.Errorf("stats: row %d holds %v, which is not a probability", row, p)
			}
		}
		counts[class]++
	}
	return counts, nil
}
