package belief

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/data"
)

// An Intervention is a way to give the model a target belief that its history
// does not support.
type Intervention struct {
	// Condition is "steered" (an edit to the hidden state), "stated" (the belief
	// is written in the prompt) or "counterfactual" (a real history for it).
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

	source string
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
	if err := need(rec, "matrix-steering", "condition", "direction", "dose"); err != nil {
		return nil, err
	}
	conditions, conditionsErr := rec.Strings("condition")
	directions, directionsErr := rec.Strings("direction")
	doses, dosesErr := rec.Floats("dose")
	if err := errors.Join(conditionsErr, directionsErr, dosesErr); err != nil {
		return nil, err
	}
	byRow := make([]Intervention, len(conditions))
	for row, condition := range conditions {
		if byRow[row].Condition = condition; condition == "steered" && finite(doses[row]) {
			byRow[row].Direction, byRow[row].Dose = directions[row], doses[row]
		}
	}
	return byRow, nil
}

// outcome is one row of a steering recording.
type outcome struct {
	probs, values []float64
	offTarget     float64 // the distance from the decoded belief to the target; NaN if unknown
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
	source := fmt.Sprintf("%s, %v: ", rec.Label(), in)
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
		effects = append(effects, Effect{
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
	values, err := lists(rec, "action_values", "matrix-steering")
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(choices))
	for row, c := range choices {
		outcomes[row] = outcome{c.probs, values[row], math.NaN()}
	}
	name, _ := rec.Hidden() // the downstream check is optional
	if !rec.Has(name+"_decoded") || !rec.Has(name+"_target") {
		return outcomes, nil
	}
	decoded, decodedErr := rec.Vectors(name + "_decoded")
	targets, targetsErr := rec.Vectors(name + "_target")
	if err := errors.Join(decodedErr, targetsErr); err != nil {
		return nil, err
	}
	for row, target := range targets {
		if len(target) > 0 && len(decoded[row]) > 0 {
			if outcomes[row].offTarget, err = stats.TotalVariation(decoded[row], target); err != nil {
				return nil, fmt.Errorf("%s: row %d of %s_decoded and %s_target: %w", rec.Name, row, name, name, err)
			}
		}
	}
	return outcomes, nil
}

func distance(p, q []float64) float64 { return floats.Distance(p, q, 1) / 2 }

// Success is 1 if the action moved toward the one under the real history, 0 if
// it moved away, and ½ if it did neither.
func (e Effect) Success() float64 {
	switch {
	case math.Abs(e.Closer) < 1e-6:
		return 0.5
	case e.Closer > 0:
		return 1
	}
	return 0
}

// Mean averages a measure, such as [Effect.Success], over the episodes in which
// it is not NaN.
func (es Effects) Mean(measure func(Effect) float64) (stats.Estimate, error) {
	es = keep(es, func(e Effect) bool { return !math.IsNaN(measure(e)) })
	if len(es) == 0 {
		return stats.Estimate{}, undefined("no episode has the value")
	}
	return stats.Mean(each(es, measure), es.episodes())
}

// Lead is the mean of a measure less its mean under another intervention, paired
// by episode.
func (es Effects) Lead(other Effects, measure func(Effect) float64) (stats.Estimate, error) {
	theirs := map[int]float64{}
	for _, e := range other {
		theirs[e.Episode] = measure(e)
	}
	return es.Mean(func(e Effect) float64 {
		if x, paired := theirs[e.Episode]; paired {
			return measure(e) - x
		}
		return math.NaN()
	})
}

// Captured is the payoff gained, as a share of what the best response to the
// target belief would have gained.
func (es Effects) Captured() (stats.Estimate, error) {
	room := each(es, func(e Effect) float64 { return e.Room })
	if floats.Sum(room) < 1e-9 {
		return stats.Estimate{}, undefined("there is no payoff to gain")
	}
	return stats.Ratio(each(es, func(e Effect) float64 { return e.Gain }), room, es.episodes())
}

func (es Effects) episodes() []int { return each(es, func(e Effect) int { return e.Episode }) }

// Chart plots, episode by episode, how much of the real history's effect the
// intervention reproduces.
func (es Effects) Chart() chart.Chart {
	var source string
	points := each(es, func(e Effect) chart.Point {
		source = e.source
		return chart.Point{X: e.Gap, Y: e.Closer, Tip: map[string]string{"episode": strconv.Itoa(e.Episode)}}
	})
	return chart.Chart{
		Title: "The intervention beside the real history", Subtitle: fmt.Sprintf("%sn = %d episodes", source, len(es)),
		X: chart.Axis{Title: "how far the real history moves the action"}, Y: chart.Axis{Title: "how much of that way the intervention goes"},
		Layers: []chart.Layer{
			{Mark: chart.Diagonal, Name: "all the way"}, chart.Baseline("no effect", 0), {Mark: chart.Scatter, Name: "an episode", Points: points},
		},
	}
}
