package convention

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// KnowingBeyondCounts is how much more often a readout says that rank means play where
// it does than where it does not, among decisions that follow the same counts of hints.
// It is 0 for a subject that only counts them, and 1 for one that is always right.
func KnowingBeyondCounts(rec *data.Recording, readout Readout) (stats.Estimate, error) {
	right, err := knowing(rec, Intent, readout)
	if err != nil {
		return stats.Estimate{}, err
	}
	return beyondCounts(rec, "partner_intent", "rank", right)
}

// Following is the same for how much more often a receiver plays where play is meant.
// The column is above 0 where it chose the meant action, as intent_agrees and margin are.
func Following(rec *data.Recording, column string) (stats.Estimate, error) {
	right, err := rec.Floats(column)
	if err != nil {
		return stats.Estimate{}, err
	}
	return beyondCounts(rec, schema.BestAction, "play", func(row int) float64 { return math.Ceil(max(0, min(1, right[row]))) })
}

// The places in the column surface of the colour hints and the rank hints received.
const colourHints, rankHints = 5, 6

// beyondCounts regresses naming a level on its being true, within each group of rows
// that share this hint's kind and the counts of both kinds.
func beyondCounts(rec *data.Recording, column, level string, right func(row int) float64) (stats.Estimate, error) {
	truth, errTruth := rec.Strings(column)
	kinds, errKinds := rec.Strings("hint_kind")
	counts, errCounts := rec.Vectors(schema.Surface)
	if err := errors.Join(errTruth, errKinds, errCounts); err != nil {
		return stats.Estimate{}, fmt.Errorf("%w: %w", stats.ErrUndefined, err)
	}
	type alike struct {
		kind         string
		colour, rank float64
	}
	type sums struct{ rows, is, said float64 }
	groups, of, own := map[alike]sums{}, map[int]alike{}, make([]sums, len(truth))
	for row := range truth {
		if r, is := right(row), list.Indicator(truth[row] == level); !math.IsNaN(r) && len(counts[row]) > rankHints {
			of[row], own[row] = alike{kinds[row], counts[row][colourHints], counts[row][rankHints]}, sums{1, is, is*r + (1-is)*(1-r)}
			g := groups[of[row]]
			groups[of[row]] = sums{g.rows + 1, g.is + is, g.said + own[row].said}
		}
	}
	var products, squares []float64
	var boards []int
	for row, board := range rec.Episodes() {
		if g := groups[of[row]]; own[row].rows > 0 && g.is > 0 && g.is < g.rows {
			is, said := own[row].is-g.is/g.rows, own[row].said-g.said/g.rows
			products, squares, boards = append(products, is*said), append(squares, is*is), append(boards, board)
		}
	}
	if boards == nil {
		return stats.Estimate{}, fmt.Errorf("%s: the counts of hints settle %s in every row, so %w", rec.Name, column, stats.ErrUndefined)
	}
	return stats.Ratio(products, squares, boards)
}

// Sharper is a receiver's sensitivity under one condition minus that under another.
// Sensitivity is the d′ of signal detection: the sum, over play and discard, of the normal
// quantile of the share of agreement. A shift of its default trades one for the other.
func Sharper(rec *data.Recording, condition, than string) (stats.Estimate, error) {
	conditions, errConditions := rec.Strings(schema.Condition)
	meant, errMeant := rec.Strings(schema.BestAction)
	agrees, errAgrees := rec.Floats("intent_agrees")
	if err := errors.Join(errConditions, errMeant, errAgrees); err != nil {
		return stats.Estimate{}, err
	}
	cells := make([]int, len(meant)) // by condition, then action; negative for other rows
	for row := range cells {
		if cells[row] = 2*slices.Index([]string{condition, than}, conditions[row]) + slices.Index(verbs, meant[row]); math.IsNaN(agrees[row]) {
			cells[row] = -1
		}
	}
	return bootstrap(rec, "sensitivity", rec.Episodes(), func(rows []int) float64 {
		var right, all [4]float64
		for _, row := range rows {
			if cell := cells[row]; cell >= 0 {
				right[cell], all[cell] = right[cell]+agrees[row], all[cell]+1
			}
		}
		if slices.Contains(all[:], 0) {
			return math.NaN()
		}
		// Half a choice is added either way, which keeps a quantile finite.
		quantile := func(cell int) float64 { return math.Sqrt2 * math.Erfinv((2*right[cell]-all[cell])/(all[cell]+1)) }
		return quantile(0) + quantile(1) - quantile(2) - quantile(3)
	})
}

var verbs = []string{"play", "discard"}

// Separation is how much better the log-odds in a column of patched rows tell play from
// discard than the margins of the same states unpatched. It is the gain in the area under the
// ROC curve, and so is 0 for a patch that only favours an action, or only makes the model surer.
func Separation(patched *data.Recording, column string, unpatched Sample) (stats.Estimate, error) {
	after, errAfter := patched.Floats(column)
	meant, errMeant := patched.Strings(schema.BestAction)
	if err := errors.Join(errAfter, errMeant); err != nil {
		return stats.Estimate{}, err
	}
	var boards, classes []int
	var margins [][2]float64 // of each state, after and before
	for row, board := range patched.Episodes() {
		if i, class := slices.Index(unpatched.Episodes, board), slices.Index(verbs, meant[row]); i >= 0 && class >= 0 && !math.IsNaN(after[row]) {
			boards, classes, margins = append(boards, board), append(classes, class), append(margins, [2]float64{after[row], unpatched.Values[i]})
		}
	}
	return bootstrap(patched, "separation of play from discard", boards, func(rows []int) (gain float64) {
		var drawn [2][][2]float64 // by action
		for _, row := range rows {
			drawn[classes[row]] = append(drawn[classes[row]], margins[row])
		}
		// Two states of opposite meaning are in the right order if their margins sum to over 0.
		for _, play := range drawn[0] {
			for _, discard := range drawn[1] {
				gain += credit(play[0]+discard[0]) - credit(play[1]+discard[1])
			}
		}
		return gain / float64(len(drawn[0])*len(drawn[1]))
	})
}

// bootstrap is stats.Bootstrap for a statistic that needs both actions.
func bootstrap(rec *data.Recording, name string, boards []int, statistic func(rows []int) float64) (stats.Estimate, error) {
	e, err := stats.Bootstrap(boards, statistic)
	if err != nil {
		return e, fmt.Errorf("%s: the %s needs answers to hints of both meanings, so %w", rec.Name, name, stats.ErrUndefined)
	}
	return e, nil
}
