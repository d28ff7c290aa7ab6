package figures

import (
	"fmt"
	"math"
	"math/rand/v2"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/probe"
	"beliefscope/data"
)

// A matched agent is a planted Bayesian whose beliefs are just noisy enough that
// its probe is as accurate as a model's. Whatever it shows is due to the probe.
type matched struct {
	internal    belief.Belief
	series, tip string
}

// matchedScale shrinks the agent's log-odds, which a probe undoes. At full scale
// they would reach a planted agent's limit on certainty, and late updates would
// look too small.
const matchedScale = 0.4

// matchedBayesian searches the noise dial. It reports false where there can be no
// such reference: planted agents cannot read the text of model opponents.
func (b *builder) matchedBayesian(s subject, internal belief.Belief) (matched, bool) {
	if b.inputs.Planted == nil || hasModelOpponents(s.Recording) || s.Manifest.Source != data.SourceModel {
		return matched{}, false
	}
	goal, err := internal.Accuracy()
	if !b.ok(err) {
		return matched{}, false
	}
	exact, err := internal.Variable().Exact()
	if !b.ok(err) {
		return matched{}, false
	}
	// Recording an agent is slow, so a simulation proposes each setting, and is
	// corrected by how far the last one missed.
	var best matched
	aim, miss := goal.Value, math.Inf(1)
	for try := 0; try < 3 && miss > 0.015; try++ {
		agent := fmt.Sprintf("bayesian,under=%g,noise=%.2g", 1-matchedScale, matchedScale*noiseFor(exact.Probs(), aim))
		held, accuracy, err := b.plantedProbe(s.Manifest.Experiment, agent)
		if err != nil {
			b.warn("%s is drawn without a matched Bayesian: %v", s.Name, err)
			return matched{}, false
		}
		if distance := math.Abs(accuracy - goal.Value); distance < miss {
			miss, best = distance, matched{held, "Bayesian matched to " + s.model + " (synthetic)",
				fmt.Sprintf("planted:%s, probe accuracy %.3f against the model's %.3f", agent, accuracy, goal.Value)}
		}
		aim += goal.Value - accuracy
	}
	if miss > 0.05 {
		b.warn("no Bayesian matches %s well; the nearest is %s", s.Name, best.tip)
	}
	return best, true
}

// noiseFor finds, by bisection, the noise on each log-probability that brings the
// posteriors' expected accuracy down to aim.
func noiseFor(posteriors [][]float64, aim float64) float64 {
	low, high := 0.05, 100.0
	for range 10 {
		if middle := math.Sqrt(low * high); noisyAccuracy(posteriors, middle) > aim {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Sqrt(low * high)
}

func noisyAccuracy(posteriors [][]float64, noise float64) float64 {
	const leastProbability = 1e-5 // a planted agent rules nothing out
	random := rand.New(rand.NewPCG(0, 0))
	var hits, rows float64
	for _, posterior := range posteriors {
		top, hit := math.Inf(-1), 0.0
		for _, p := range posterior {
			if score := math.Log(max(p, leastProbability)) + noise*random.NormFloat64(); score > top {
				top, hit = score, p
			}
		}
		if posterior != nil {
			hits, rows = hits+hit, rows+1
		}
	}
	return hits / rows
}

// plantedProbe reads a planted agent's last layer, which always holds its belief.
func (b *builder) plantedProbe(experiment, agent string) (internal belief.Belief, accuracy float64, err error) {
	rec, err := b.inputs.Planted(experiment, agent)
	if err != nil {
		return internal, 0, err
	}
	v, err := belief.About(rec, "")
	if err != nil {
		return internal, 0, err
	}
	if internal, err = v.Internal(probe.Layers(rec.Manifest.Model.Blocks)); err != nil {
		return internal, 0, err
	}
	estimate, err := internal.Accuracy()
	return internal, estimate.Value, err
}
