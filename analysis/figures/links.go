package figures

import (
	"slices"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/internal/verdict"
)

func init() {
	declare(brokenLinks, readoutFinding, layersFinding, hopsFinding, positionFinding, coherenceFinding,
		steeringFinding, conditioningFinding, payoffFinding, orderFinding)
}

// twin names the series of a subject's Bayesian twin.
func (s subject) twin() string { return s.panel("Bayesian twin (synthetic)") }

const twinCaption = "The Bayesian twin is the exact posterior, passed through the subject's own rising curve. "

// ofEachBelief measures each belief about the main variable that determines the measure.
func ofEachBelief[M any](measure func(subject, belief.Belief) (M, error)) func(subject) ([]M, error) {
	return func(s subject) (all []M, err error) {
		beliefs, err := s.beliefs("")
		for _, held := range beliefs {
			var m M
			if m, err = measure(s, held); s.ok(err) {
				all = append(all, m)
			}
		}
		if all != nil {
			return all, nil
		}
		return nil, err
	}
}

// flawIn lists the effects of each belief. A probe is fitted to the truth, and can undo a flaw
// that the subject's own answers have. So where only those show it, they decide.
func (s subject) flawIn(first belief.Belief, byBelief [][]verdict.Effect) []verdict.Effect {
	agrees := func(effects []verdict.Effect) bool { return effects[0].Judge(s.Manifest.Kind()).Verdict == Agrees }
	if first.Probed() && len(byBelief) == 2 && agrees(byBelief[1]) && !agrees(byBelief[0]) {
		slices.Reverse(byBelief)
	}
	return slices.Concat(byBelief...)
}
