package figures_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/transfer"
	"beliefscope/data"
	"beliefscope/games/matrix"
)

// A tuned subject gives, for a source and a target, the chance that its adapter finds
// the best action; below zero, the chance that it takes the worst. Otherwise it takes a
// letter that the adapter favours, or any. The untuned model and the control are sources too.
type tuned struct {
	skill    func(source, target family) float64
	lettered bool
	// sure makes an adapter as sure of its action as its own game's equilibrium is.
	sure bool
	// again gives the first four sources a second adapter.
	again bool
}

// A family is a game, or one of the two baselines, which have no point.
type family struct {
	name    string
	actions int
	point   []float64 // in ENT-SW
	// quirk is from -1 to 1, and has nothing to do with the point.
	quirk float64
	// luck is from -1 to 1, and is drawn for each adapter and target.
	luck       float64
	equilibria [][]float64
}

func (f family) isGame() bool { return f.point != nil }

var familyPoints = sync.OnceValue(func() [][]float64 { return must(transfer.ENTSW.Points(transfer.Families())) })

// record has every adapter play the same instances of the real games.
func (s tuned) record(t *testing.T, instances int, seed uint64) *data.Recording {
	rng, sources := rand.New(rand.NewPCG(seed, 1)), []family{{name: transfer.Untuned}, {name: transfer.Control}}
	for i, kind := range matrix.Families() {
		f := family{name: kind.Name, point: familyPoints()[i], quirk: 2*rng.Float64() - 1}
		for range instances {
			f.equilibria = append(f.equilibria, must(kind.Sample(rng).Shuffle(rng).Selected()))
		}
		f.actions = len(f.equilibria[0])
		sources = append(sources, f)
	}
	var rows []data.Row
	episodes := sources
	if s.again {
		episodes = slices.Concat(sources, sources[1:5])
	}
	for episode, source := range episodes {
		letter, top := rng.IntN(2), 0.6
		if s.sure && source.isGame() {
			top = max(0.51, slices.Max(source.equilibria[0]))
		}
		for _, target := range sources[2:] {
			if s.again {
				source.luck = 2*rng.Float64() - 1
			}
			skill := s.skill(source, target)
			for instance, equilibrium := range target.equilibria {
				chosen := rng.IntN(target.actions)
				if s.lettered {
					chosen = letter
				}
				if rng.Float64() < math.Abs(skill) {
					chosen = floats.MaxIdx(floats.ScaleTo(make([]float64, target.actions), skill, equilibrium))
				}
				probs := slices.Repeat([]float64{(1 - top) / float64(target.actions-1)}, target.actions)
				probs[chosen] = top
				rows = append(rows, data.Row{Values: map[string]any{
					"episode": episode, "source": source.name, "target": target.name, "instance": instance, "seed": episode / len(sources),
					"equilibrium": equilibrium, "action_probs": probs, "performance": 1 - floats.Distance(probs, equilibrium, 1)/2,
				}})
			}
		}
	}
	return built(t, data.Manifest{Experiment: "transfer", Episodes: len(episodes), Settings: map[string]any{"instances": instances}}, rows)
}

// elsewhere is the skill of adapters that learn their own game, and have this one in the others.
func elsewhere(skill func(source, target family) float64) func(source, target family) float64 {
	return func(source, target family) float64 {
		switch {
		case !source.isGame():
			return 0
		case source.name == target.name:
			return 1
		}
		return skill(source, target)
	}
}

func none(_, _ family) float64 { return 0 }

func nearness(source, target family) float64 {
	return 0.8 - floats.Distance(source.point, target.point, 1)
}

var adapters = map[string]tuned{
	// letters learn only a letter, and confident ones only how sure to be.
	"letters":   {skill: none, lettered: true},
	"confident": {skill: none, sure: true},
	"perfect":   {skill: func(_, _ family) float64 { return 1 }},
	// narrow ones learn their own game, and a letter for the rest.
	"narrow": {skill: elsewhere(none), lettered: true},
	// All general adapters learn the same, which helps in some games more than in others.
	"general": {skill: elsewhere(func(_, target family) float64 { return 1 - target.point[1] })},
	// All pure ones learn the games whose equilibrium is one action, and unlearn the others.
	"pure": {skill: elsewhere(func(_, target family) float64 { return signed(target.point[0] == 0) })},
	// sized ones play any game of their own size well, and others badly.
	"sized": {skill: elsewhere(func(source, target family) float64 { return signed(source.actions == target.actions) })},
	// Narrow adapters change nothing elsewhere, but look worse beside a control that gains.
	"outdone": {skill: func(source, target family) float64 {
		if source.name == transfer.Control {
			return 0.6
		}
		return elsewhere(none)(source, target)
	}},
	// mutual transfer falls with distance, alike both ways. In lopsided transfer, sources differ too.
	"repeated": {skill: elsewhere(func(source, target family) float64 { return 0.3*nearness(source, target) + source.quirk }), again: true},
	"mutual":   {skill: elsewhere(nearness)},
	"lopsided": {skill: elsewhere(func(source, target family) float64 { return 0.3*nearness(source, target) + source.quirk })},
	// What a lucky adapter does elsewhere is chance, and another seed does otherwise. The control is as lucky.
	"lucky": {again: true, skill: func(source, target family) float64 {
		if source.name == transfer.Control {
			return source.luck
		}
		return elsewhere(func(source, _ family) float64 { return source.luck })(source, target)
	}},
}
