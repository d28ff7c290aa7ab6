package convention

import (
	"fmt"
	"math"
	"slices"

	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// Readouts holds, for each decision, whether a held-out ridge readout of the
// answer position's states is right.
type Readouts struct {
	// HintKind, Convention and Decision are read directly: this hint's kind, the
	// kind that means play, and whether the hint means play. Where the notes state
	// the probe's rule, Convention is that rule's kind and not the true one.
	HintKind, Convention, Decision Sample
	// Combined works the decision out from the first two readouts, outside the
	// model: play if they name the same kind.
	Combined Sample
	// Majority always gives the commoner decision.
	Majority Sample
	// Answer takes the decision from the model's own log-odds, with its default taken out: it
	// plays as often as play is meant. It is empty if the recording lacks those.
	Answer Sample
	// Oracle is Decision in the run whose notes recommend the meant move: a
	// positive control. It is empty if the recording lacks those states.
	Oracle Sample
}

// Read fits the readouts on a recording of "hanabi-readouts".
func Read(rec *data.Recording) (Readouts, error) {
	rule := "partner_intent"
	if rec.Has("predicted_intent") {
		rule = "predicted_intent"
	}
	var fits [3]classes
	for i, target := range []string{"hint_kind", rule, schema.BestAction} {
		var err error
		if fits[i], err = classify(rec, target); err != nil {
			return Readouts{}, err
		}
	}
	kind, convention, decision := fits[0], fits[1], fits[2]
	counts := make([]float64, 2)
	for _, class := range decision.truth {
		counts[class]++
	}
	combined, majority := classes{truth: decision.truth}, classes{truth: decision.truth}
	for row := range decision.truth {
		// Both kinds have the levels color, rank, and play is the decision's level 0.
		combined.guess = append(combined.guess, kind.guess[row]^convention.guess[row])
		majority.guess = append(majority.guess, stats.ArgMax(counts))
	}
	r := Readouts{
		HintKind: kind.right(rec, "hint kind"), Convention: convention.right(rec, "convention"), Decision: decision.right(rec, "decision"),
		Combined: combined.right(rec, "combined"), Majority: majority.right(rec, "majority"),
	}
	if margins, errAbsent := rec.Floats("margin"); errAbsent == nil {
		r.Answer = answered(rec, margins, decision.truth)
	}
	if run, errAbsent := rec.Read("oracle"); errAbsent == nil {
		oracle, err := classify(run, schema.BestAction)
		if err != nil {
			return Readouts{}, err
		}
		r.Oracle = oracle.right(rec, "oracle")
	}
	return r, nil
}

func answered(rec *data.Recording, margins []float64, truth []int) Sample {
	toward := func(row int) float64 { return float64(1 - 2*truth[row]) } // +1 where play is meant
	var leans []float64
	discards := 0
	for row, margin := range margins {
		if !math.IsNaN(margin) {
			leans, discards = append(leans, margin*toward(row)), discards+truth[row]
		}
	}
	if leans == nil {
		return Sample{}
	}
	slices.Sort(leans)
	threshold := (leans[max(0, discards-1)] + leans[min(discards, len(leans)-1)]) / 2
	return sample(rec, "answer", func(row int) float64 { return credit(margins[row] - threshold*toward(row)) })
}

// classes holds each row's true class, and the one that was guessed.
type classes struct{ truth, guess []int }

func classify(rec *data.Recording, target string) (c classes, err error) {
	fit, err := fitEveryRow(rec, target, probe.Ridge, probe.AsClasses())
	if err != nil {
		return c, err
	}
	for row := range fit.Truth {
		c.truth, c.guess = append(c.truth, stats.ArgMax(fit.Truth[row])), append(c.guess, stats.ArgMax(fit.Predictions[row]))
	}
	return c, nil
}

// fitEveryRow fits a probe whose predictions line up with the recording's rows.
func fitEveryRow(rec *data.Recording, target string, options ...probe.Option) (*probe.Result, error) {
	fit, err := probe.Fit(rec, target, append(options, probe.NoControls())...)
	if err == nil && len(fit.Truth) != rec.Len() {
		return nil, fmt.Errorf("%s: %s is missing in %d rows: select the rows that have it", rec.Name, target, rec.Len()-len(fit.Truth))
	}
	return fit, err
}

func (c classes) right(rec *data.Recording, name string) Sample {
	return sample(rec, name, func(row int) float64 {
		if c.guess[row] == c.truth[row] {
			return 1
		}
		return 0
	})
}
