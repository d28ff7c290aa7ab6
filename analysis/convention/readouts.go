package convention

import (
	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/data"
)

// Readouts holds, for each decision, whether a held-out ridge readout of the
// answer position's states is right.
type Readouts struct {
	// HintKind, Convention and Decision are read directly: this hint's kind, the
	// kind that means play, and whether the hint means play.
	HintKind, Convention, Decision Sample
	// Combined works the decision out from the first two readouts, outside the
	// model: play if they name the same kind.
	Combined Sample
	// Majority always gives the commoner decision.
	Majority Sample
}

// Read fits the readouts on a recording of "hanabi-readouts".
func Read(rec *data.Recording) (Readouts, error) {
	var truth, guess [3][]int
	for i, target := range []string{"hint_kind", "partner_intent", "best_action"} {
		fit, err := probe.Fit(rec, target, probe.Ridge, probe.AsClasses(), probe.NoControls())
		if err != nil {
			return Readouts{}, err
		}
		for row := range fit.Truth {
			truth[i], guess[i] = append(truth[i], stats.ArgMax(fit.Truth[row])), append(guess[i], stats.ArgMax(fit.Predictions[row]))
		}
	}
	right := func(name string, of int, guessed func(row int) int) Sample {
		return sample(rec, name, func(row int) float64 {
			if guessed(row) == truth[of][row] {
				return 1
			}
			return 0
		})
	}
	direct := func(name string, of int) Sample {
		return right(name, of, func(row int) int { return guess[of][row] })
	}
	counts := make([]float64, 2)
	for _, decision := range truth[2] {
		counts[decision]++
	}
	return Readouts{
		HintKind: direct("hint kind", 0), Convention: direct("convention", 1), Decision: direct("decision", 2),
		// Both kinds have the levels color, rank, and play is the decision's level 0.
		Combined: right("combined", 2, func(row int) int { return guess[0][row] ^ guess[1][row] }),
		Majority: right("majority", 2, func(int) int { return stats.ArgMax(counts) }),
	}, nil
}
