package figures

import (
	"fmt"
	"math"

	"beliefscope/analysis/belief"
	"beliefscope/data"
)

// A matched agent is a planted Bayesian whose beliefs are just noisy enough that
// its probe is as accurate as a model's. Whatever it shows is due to the probe.
type matched struct {
	internal belief.Belief
	series   string
	tip      string
}

// noiseSteps is the length of the ladder of noise levels, from 0 to 100, that is searched.
const noiseSteps = 32

func noiseLevel(step int) float64 {
	if step == 0 {
		return 0
	}
	return 0.2 * math.Pow(500, float64(step-1)/(noiseSteps-2))
}

// matchedBayesian bisects the noise dial. It reports false where there can be no
// such reference: planted agents cannot read the text of model opponents.
func (b *builder) matchedBayesian(s subject, internal belief.Belief) (matched, bool) {
	if b.inputs.Planted == nil || hasModelOpponents(s.Recording) || s.Manifest.Source != data.SourceModel {
		return matched{}, false
	}
	goal, err := internal.Accuracy()
	if !b.ok(err) {
		return matched{}, false
	}
	var best matched
	miss := math.Inf(1)
	for low, high := 0, noiseSteps-1; low <= high; {
		step := (low + high) / 2
		agent := fmt.Sprintf("bayesian,noise=%.3g", noiseLevel(step))
		m, accuracy, err := b.plantedProbe(s.Manifest.Experiment, agent)
		if err != nil {
			b.warn("%s is drawn without a matched Bayesian: %v", s.Name, err)
			return matched{}, false
		}
		if distance := math.Abs(accuracy - goal.Value); distance < miss {
			best, miss = m, distance
			best.tip = fmt.Sprintf("planted:%s, probe accuracy %.3f against the model's %.3f", agent, accuracy, goal.Value)
		}
		switch {
		case miss < 0.01:
			low = high + 1
		case accuracy > goal.Value:
			low = step + 1
		default:
			high = step - 1
		}
	}
	if miss > 0.05 {
		b.warn("no Bayesian matches %s well; the nearest is %s", s.Name, best.tip)
	}
	best.series = "Bayesian matched to " + s.model + " (synthetic)"
	return best, true
}

func (b *builder) plantedProbe(experiment, agent string) (m matched, accuracy float64, err error) {
	rec, err := b.inputs.Planted(experiment, agent)
	if err != nil {
		return m, 0, err
	}
	v, err := belief.About(rec, "")
	if err != nil {
		return m, 0, err
	}
	if m.internal, err = v.Internal(); err != nil {
		return m, 0, err
	}
	estimate, err := m.internal.Accuracy()
	return m, estimate.Value, err
}
