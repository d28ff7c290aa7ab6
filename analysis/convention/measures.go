package convention

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// Axis is one half of a convention.
type Axis string

const (
	// Target is which marked card a hint means: the leftmost or the rightmost.
	Target Axis = "target"
	// Intent is which kind of hint means play: colour or rank.
	Intent Axis = "intent"
)

// Readout is a way to tell the partner's convention.
type Readout string

const (
	// LastToken is the probe on the last token before the question.
	LastToken Readout = "last_token"
	// Event sums a probe's log-odds over received hints and the seat's own moves.
	Event Readout = "event"
	// Exact is the Bayesian posterior: the ceiling for both.
	Exact Readout = "posterior"
	// Counts is a held-out probe on counts of the hints and moves so far, fitted
	// on the rows given. It needs no model, and so is the floor for both.
	Counts Readout = schema.Surface
)

// Knowing is 1 where a readout favours the partner's true value on an axis.
func Knowing(rec *data.Recording, axis Axis, readout Readout) (Sample, error) {
	right, err := knowing(rec, axis, readout)
	if err != nil {
		return Sample{}, err
	}
	return sample(rec, string(readout)+" accuracy", right), nil
}

func knowing(rec *data.Recording, axis Axis, readout Readout) (right func(row int) float64, _ error) {
	name := "partner_" + string(axis)
	column, errColumn := rec.Column(name)
	truth, errTruth := rec.Strings(name)
	probs, errProbs := readout.probabilities(rec, name)
	if err := errors.Join(errColumn, errTruth, errProbs); err != nil {
		return nil, err
	}
	return func(row int) float64 {
		z := slices.Index(column.Levels, truth[row])
		if z < 0 || z > 1 || len(probs[row]) != 2 {
			return math.NaN()
		}
		return credit(probs[row][z] - probs[row][1-z])
	}, nil
}

func (r Readout) probabilities(rec *data.Recording, variable string) ([][]float64, error) {
	if r != Counts {
		return rec.Vectors(variable + "_" + string(r))
	}
	fit, err := fitEveryRow(rec, variable, probe.Features(schema.Surface))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", stats.ErrUndefined, err)
	}
	return fit.Predictions, nil
}

// Doing is 1 where the receiver's choice on an axis is what the sender meant. A
// hint that marks one card leaves no choice of target.
func Doing(rec *data.Recording, axis Axis) (Sample, error) {
	return ofColumn(rec, string(axis)+"_agrees", unchanged)
}

// Scores holds the final score of each game.
func Scores(rec *data.Recording) (Sample, error) {
	return ofColumn(rec, "score", unchanged)
}

// Correct is 1 where a patched or unpatched model favours the meant action.
func Correct(rec *data.Recording) (Sample, error) { return ofColumn(rec, "margin", credit) }

// DonorCorrect is Correct in the donor's own run.
func DonorCorrect(rec *data.Recording) (Sample, error) { return ofColumn(rec, "donor_margin", credit) }

// Margin is the log-odds of the meant action, which a patch can move without
// changing the choice.
func Margin(rec *data.Recording) (Sample, error) {
	return ofColumn(rec, "margin", unchanged)
}

func unchanged(v float64) float64 { return v }

func ofColumn(rec *data.Recording, name string, f func(float64) float64) (Sample, error) {
	values, err := rec.Floats(name)
	if err != nil {
		return Sample{}, err
	}
	return sample(rec, name, func(row int) float64 { return f(values[row]) }), nil
}

// Reversal gives how far reversing a note moves the log-odds away from the meant
// answer, and whether it changes the choice.
func Reversal(rec *data.Recording) (shift, flips Sample, err error) {
	shift, err = reversed(rec, "shift", unchanged)
	flips, _ = NetFlips(rec)
	for i, flip := range flips.Values {
		flips.Values[i] = math.Abs(flip)
	}
	return shift, flips, err
}

// NetFlips is 1 where reversing a note turns the choice the note's way, and -1 where it
// turns it the other way. Its mean is 0 for a subject that new words only unsettle.
func NetFlips(rec *data.Recording) (Sample, error) { return reversed(rec, "flips", credit) }

// reversed is a function of the margin under the true note, minus the same under the reversed one.
func reversed(rec *data.Recording, name string, f func(margin float64) float64) (Sample, error) {
	margin, errTrue := rec.Floats("margin")
	other, errReversed := rec.Floats("margin_reversed")
	if err := errors.Join(errTrue, errReversed); err != nil {
		return Sample{}, err
	}
	return sample(rec, name, func(row int) float64 { return f(margin[row]) - f(other[row]) }), nil
}
