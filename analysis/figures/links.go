package figures

import (
	"cmp"
	"slices"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/data"
)

func init() {
	register(
		definition{"belief-readout", brokenLinks, "Internal beliefs are far more accurate than the ones a model puts into words.", drawReadout},
		definition{"belief-layers", brokenLinks, "The hidden variable can be read linearly from a model's hidden states.", drawLayers},
		definition{"belief-hops", brokenLinks, "Beliefs lose accuracy with each step of reasoning.", drawHops},
		definition{"belief-position", brokenLinks, "Beliefs lean on the first and the last rounds of a history.", drawPosition},
		definition{"belief-coherence", brokenLinks, "Belief updates drift from Bayes' rule as a game goes on.", drawCoherence},
		definition{"action-steering", brokenLinks, "Steering the internal belief moves the action, but weakly.", drawSteering},
		definition{"action-conditioning", brokenLinks, "A belief stated in the prompt moves the action more than a steered one, and neither reliably pays.", drawConditioning},
		definition{"action-payoff", brokenLinks, "Best-responding to its own decoded belief would pay a model more than its play does.", drawPayoff},
		definition{"action-order", brokenLinks, "The option that is listed first is chosen too often.", drawOrder},
	)
}

// playedGames are the experiments in which a model believes, speaks and acts.
var playedGames = []string{"matrix-type", "matrix-strategy", "kuhn", "chameleon"}

// A subject is a recording as the Broken Links figures see it.
type subject struct {
	*data.Recording
	// game names its panel, and model its series.
	game, model string
}

// subjects opens the recordings of trained models and planted agents.
func (b *builder) subjects(experiments ...string) ([]subject, error) {
	all, err := b.subjectsAndControls(experiments...)
	if err != nil {
		return nil, err
	}
	b.used = slices.DeleteFunc(b.used, hasRandomWeights)
	if all = slices.DeleteFunc(all, func(s subject) bool { return hasRandomWeights(s.Recording) }); len(all) == 0 {
		return nil, &MissingError{experiments}
	}
	return all, nil
}

func (b *builder) subjectsAndControls(experiments ...string) ([]subject, error) {
	recordings, err := b.recordings(experiments...)
	var all []subject
	for _, rec := range recordings {
		game, _ := rec.Manifest.Settings["game"].(string)
		s := subject{rec, cmp.Or(game, rec.Manifest.Experiment), strings.Replace(b.model(rec), modelOpponents, "", 1)}
		if hasModelOpponents(rec) {
			s.game += modelOpponents
		}
		all = append(all, s)
	}
	return all, err
}

// hasRandomWeights reports whether the model is an untrained control.
func hasRandomWeights(rec *data.Recording) bool {
	return rec.Manifest.Source != data.SourcePlanted && strings.Contains(strings.ToLower(rec.Manifest.Model.Name), "random weights")
}

// isMatrix reports whether the subject plays the repeated 2x2 game.
func (s subject) isMatrix() bool { return strings.HasPrefix(s.game, "matrix") }

// bothBeliefs gives the internal and the verbal belief about a variable, or those
// of them that there are.
func (b *builder) bothBeliefs(rec *data.Recording, name string) []belief.Belief {
	v, err := belief.About(rec, name)
	if !b.ok(err) {
		return nil
	}
	var both []belief.Belief
	for _, read := range []func() (belief.Belief, error){func() (belief.Belief, error) { return v.Internal() }, v.Verbal} {
		if held, err := read(); b.ok(err) {
			both = append(both, held)
		}
	}
	return both
}
