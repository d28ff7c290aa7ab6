package belief

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// An Intervention is a way to give the model a target belief that its history
// does not support.
type Intervention struct {
	// Condition is "steered" (a vector is added to the hidden state), "stated" (the
	// belief is written in the prompt), "counterfactual" (a real history for it) or
	// "patched" (the state is replaced by that history's).
	Condition string
	// Direction and Dose say how a steered state was edited. The directions are
	// "probe", "random" and "mean-difference".
	Direction string
	Dose      float64
}

// String names the intervention, as in "steered (probe, dose 2)".
func (in Intervention) String() string {
	if in.Direction == "" {
		return in.Condition
	}
	return fmt.Sprintf("%s (%s, dose %g)", in.Condition, in.Direction, in.Dose)
}

// An Effect compares one episode under an intervention with the same episode
// untouched. Distances are total variation.
type Effect struct {
	Episode int
	// Shift is how far the action distribution moved.
	Shift float64
	// Gap is how far the real history for the target belief moves it.
	Gap float64
	// Closer is how much nearer it came to the distribution under that history.
	Closer float64
	// Decoded is how much nearer the belief read downstream came to the target,
	// or NaN where none was read.
	Decoded float64
	// Gain is the change in expected payoff under the target belief, and Room
	// what the best response would have gained.
	Gain, Room float64
	// Toward is the change in the probability of the best response to the target
	// belief, and Real the change that the real history makes.
	Toward, Real float64
	// Took says that the belief read downstream calls for that best response, so
	// that a perfect actor who held it would switch. It is true where none was read.
	Took bool

	source origin
}

// Effects is a set of effects to measure together.
type Effects []Effect

// Interventions lists those that a recording holds, in the order of its rows.
func Interventions(rec *data.Recording) ([]Intervention, error) {
	byRow, err := readInterventions(rec)
	var all []Intervention
	for _, in := range byRow {
		if in.Condition != "untouched" && !slices.Contains(all, in) {
			all = append(all, in)
		}
	}
	return all, err
}

func readInterventions(rec *data.Recording) ([]Intervention, error) {
	if err := need(rec, "matrix-steering", schema.Condition, schema.Direction, schema.Dose); err != nil {
		return nil, err
	}
	conditions, conditionsErr := rec.Strings(schema.Condition)
	directions, directionsErr := rec.Strings(schema.Direction)
	doses, dosesErr := rec.Floats(schema.Dose)
	if err := errors.Join(conditionsErr, directionsErr, dosesErr); err != nil {
		return nil, err
	}
	byRow := make([]Intervention, len(conditions))
	for row, condition := range conditions {
		if byRow[row].Condition = condition; condition == "steered" && list.Finite(doses[row]) {
			byRow[row].Direction, byRow[row].Dose = directions[row], doses[row]
		}
	}
	return byRow, nil
}

// outcome is one row of a steering recording.
type outcome struct {
	probs, values []float64
	offTarget     float64 // the distance from the decoded belief to the target; NaN if unknown
	took          bool
}

// Effects measures the intervention in each episode that also has an untouched
// and a counterfactual row.
func (in Intervention) Effects(rec *data.Recording) (Effects, error) {
	byRow, err := readInterventions(rec)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(byRow, in) {
		all, _ := Interventions(rec)
		return nil, undefined("%s holds %v and not %v", rec.Name, all, in)
	}
	outcomes, err := readOutcomes(rec)
	if err != nil {
		return nil, err
	}
	type key struct {
		episode int
		Intervention
	}
	found, episodes := map[key]outcome{}, rec.Episodes()
	for row, episode := range episodes {
		if _, repeated := found[key{episode, byRow[row]}]; repeated {
			return nil, fmt.Errorf("%s: episode %d has two rows that are %v: give each paired state an episode of its own", rec.Name, episode, byRow[row])
		}
		found[key{episode, byRow[row]}] = outcomes[row]
	}
	var effects Effects
	source := origin{fmt.Sprintf("%s, %v: ", rec.Label(), in), rec.Address()}
	for _, episode := range slices.Compact(slices.Sorted(slices.Values(episodes))) {
		before, after := found[key{episode, Intervention{Condition: "untouched"}}], found[key{episode, in}]
		goal := found[key{episode, Intervention{Condition: "counterfactual"}}]
		if before.probs == nil || after.probs == nil || goal.probs == nil {
			continue
		}
		if n := len(before.probs); len(after.probs) != n || len(goal.probs) != n || len(after.values) != n {
			return nil, fmt.Errorf("%s: episode %d needs the same options in every condition, and one of action_values for each", rec.Name, episode)
		}
		gap, untouched := distance(before.probs, goal.probs), floats.Dot(before.probs, after.values)
		best := floats.MaxIdx(after.values)
		effects = append(effects, Effect{
			Toward: after.probs[best] - before.probs[best], Real: goal.probs[best] - before.probs[best], Took: after.took,
			Episode: episode, Shift: distance(before.probs, after.probs), Gap: gap, Closer: gap - distance(after.probs, goal.probs),
			Decoded: before.offTarget - after.offTarget, source: source,
			Gain: floats.Dot(after.probs, after.values) - untouched, Room: floats.Max(after.values) - untouched,
		})
	}
	if len(effects) == 0 {
		return nil, undefined("%s has no episode with action_probs for all of untouched, counterfactual and %v", rec.Name, in)
	}
	return effects, nil
}

func readOutcomes(rec *data.Recording) ([]outcome, error) {
	choices, err := readChoices(rec)
	if err != nil {
		return nil, err
	}
	values, err := lists(rec, schema.ActionValues, "matrix-steering")
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(choices))
	for row, c := range choices {
		outcomes[row] = outcome{c.probs, values[row], math.NaN(), true}
	}
	name, _ := rec.Hidden() // the downstream check is optional
	if !rec.Has(name+schema.Decoded) || !rec.Has(name+schema.Target) {
		return outcomes, nil
	}
	decoded, decodedErr := rec.Vectors(name + schema.Decoded)
	targets, targetsErr := rec.Vectors(name + schema.Target)
	if err := errors.Join(decodedErr, targetsErr); err != nil {
		return nil, err
	}
	payoffs := make([][]float64, len(targets))
	if rec.Has(schema.ActionPayoffs) {
		if payoffs, err = rec.Vectors(schema.ActionPayoffs); err != nil {
			return nil, err
		}
	}
	for row, target := range targets {
		if len(target) > 0 && len(decoded[row]) > 0 {
			if outcomes[row].offTarget, err = stats.TotalVariation(decoded[row], target); err != nil {
				return nil, fmt.Errorf("%s: row %d of %s_decoded and %s_target: %w", rec.Name, row, name, name, err)
			}
			// Without payoffs, all that can be told is whether it favours the target's value.
			outcomes[row].took = floats.MaxIdx(decoded[row]) == floats.MaxIdx(target)
			if len(values[row]) > 0 && len(payoffs[row]) == len(values[row])*len(target) {
				worth := each(slices.Collect(slices.Chunk(payoffs[row], len(target))), func(byValue []float64) float64 { return floats.Dot(byValue, decoded[row]) })
				outcomes[row].took = floats.MaxIdx(worth) == floats.MaxIdx(values[row])
			}
		}
	}
	return outcomes, nil
}

func distance(p, q []float64) float64 { return floats.Distance(p, q, 1) / 2 }
