package belief

import (
	"errors"
	"fmt"
	"maps"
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
	// belief is written in the prompt), "counterfactual" (a real history for it),
	// "patched" (the state is replaced by that history's) or "placebo" (the belief that
	// the actual history warrants is written in the prompt).
	Condition string
	// Direction and Dose say how a steered state was edited. The directions are
	// "probe", "random", "mean-difference" and "learned".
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
	// Misread is how far the belief read under the real history lies from the target, or NaN.
	Misread float64
	// Gain is the change in expected payoff under the target belief, and Room
	// what the best response would have gained.
	Gain, Room float64
	// Toward is the change in the probability of the best response to the target
	// belief, and Real the change that the real history makes.
	Toward, Real float64
	// Due is the Toward of a subject that acts on the belief read downstream just as
	// this one does where nothing is edited. Where none was read, it is Real.
	Due float64
	// Took says that the belief read downstream calls for that best response, so
	// that a perfect actor who held it would switch. It is true where none was read.
	Took bool

	source origin
}

// Effects is a set of effects to measure together.
type Effects []Effect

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
	// leads holds what each option is worth over the others to the decoded belief,
	// as a share of the stake. It is nil if that is unknown.
	leads []float64
}

// Effects measures the intervention in each episode that also has an untouched
// and a counterfactual row.
func (in Intervention) Effects(rec *data.Recording) (Effects, error) {
	all, err := AllEffects(rec)
	if err == nil && all[in] == nil {
		held := slices.Sorted(slices.Values(list.Map(slices.Collect(maps.Keys(all)), Intervention.String)))
		err = undefined("%s has no episode with action_probs for all of untouched, counterfactual and %v (it has them for %q)", rec.Name, in, held)
	}
	return all[in], err
}

// AllEffects is [Intervention.Effects] for every intervention that a recording holds.
func AllEffects(rec *data.Recording) (map[Intervention]Effects, error) {
	byRow, err := readInterventions(rec)
	if err != nil {
		return nil, err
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
	var unedited []outcome
	for row, o := range outcomes {
		if c := byRow[row].Condition; (c == "untouched" || c == "counterfactual") && o.probs != nil && o.leads != nil {
			unedited = append(unedited, o)
		}
	}
	respond := response(unedited)
	effects, source := map[Intervention]Effects{}, origins(rec, "")
	for row, episode := range episodes {
		in := byRow[row]
		before, after := found[key{episode, Intervention{Condition: "untouched"}}], outcomes[row]
		goal := found[key{episode, Intervention{Condition: "counterfactual"}}]
		if in.Condition == "untouched" || before.probs == nil || after.probs == nil || goal.probs == nil {
			continue
		}
		if n := len(before.probs); len(after.probs) != n || len(goal.probs) != n || len(after.values) != n {
			return nil, fmt.Errorf("%s: episode %d needs the same options in every condition, and one of action_values for each", rec.Name, episode)
		}
		gap, untouched := distance(before.probs, goal.probs), floats.Dot(before.probs, after.values)
		best := floats.MaxIdx(after.values)
		due, took := goal.probs[best]-before.probs[best], true
		if before.leads != nil && after.leads != nil {
			due, took = respond(after.leads[best])-respond(before.leads[best]), after.leads[best] > 0
		}
		effects[in] = append(effects[in], Effect{
			Toward: after.probs[best] - before.probs[best], Real: goal.probs[best] - before.probs[best], Due: due, Took: took,
			Episode: episode, Shift: distance(before.probs, after.probs), Gap: gap, Closer: gap - distance(after.probs, goal.probs),
			Decoded: before.offTarget - after.offTarget, Misread: goal.offTarget, source: origin{fmt.Sprintf("%s, %v: ", rec.Label(), in), source[row].address, source[row].id},
			Gain: floats.Dot(after.probs, after.values) - untouched, Room: floats.Max(after.values) - untouched,
		})
	}
	return effects, nil
}

// response fits the rising curve from an option's lead to the probability that it is
// taken. It leaves out the curve's intercept, as only its differences are used.
func response(outcomes []outcome) func(lead float64) float64 {
	if len(outcomes) == 0 {
		return nil
	}
	knots := quantiles(slices.Concat(list.Map(outcomes, func(o outcome) []float64 { return o.leads })...), 16)
	var lines [][]float64
	for _, o := range outcomes {
		for option, lead := range o.leads {
			lines = append(lines, append(ramps(knots, lead), o.probs[option]))
		}
	}
	weights := make([]float64, len(knots)-1)
	fitRising(gram(centred(lines)), weights, len(weights), mostSweeps)
	return func(lead float64) float64 { return floats.Dot(ramps(knots, lead), weights) }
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
		outcomes[row] = outcome{c.probs, values[row], math.NaN(), nil}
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
		o := &outcomes[row]
		if isMissing(target) || isMissing(decoded[row]) {
			continue
		}
		if o.offTarget, err = stats.TotalVariation(decoded[row], target); err != nil {
			return nil, fmt.Errorf("%s: row %d of %s_decoded and %s_target: %w", rec.Name, row, name, name, err)
		}
		if len(o.values) > 1 && len(o.values) == len(o.probs) {
			o.leads = leads(payoffs[row], o.values, decoded[row], target)
		}
	}
	return outcomes, nil
}

// leads gives [outcome.leads]. Without payoffs, the best response to the target is
// taken to pay under the target's likeliest value, and the others under the next.
func leads(payoffs, values, decoded, target []float64) []float64 {
	var worth []float64
	if len(payoffs) == len(values)*len(target) {
		table := slices.Collect(slices.Chunk(payoffs, len(target)))
		worth = list.Map(table, func(byValue []float64) float64 { return floats.Dot(byValue, decoded) / max(stake(table), negligible) })
	} else {
		worth = make([]float64, len(values))
		worth[floats.MaxIdx(values)] = advantage(decoded, floats.MaxIdx(target))
	}
	return list.Map(list.UpTo(len(worth)), func(option int) float64 { return advantage(worth, option) })
}

func distance(p, q []float64) float64 { return floats.Distance(p, q, 1) / 2 }
