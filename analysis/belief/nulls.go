package belief

import (
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/internal/list"
)

// changed gives a copy of the belief in which each row that has one is passed
// through change, which may return nil to leave the row out.
func (b Belief) changed(change func(row int, p []float64) []float64) Belief {
	b.probs = slices.Clone(b.probs)
	for row, p := range b.probs {
		if p != nil {
			b.probs[row] = change(row, p)
		}
	}
	return b
}

// Beside keeps the belief on the rows that have the other one too. Both must be
// about one recording.
func (b Belief) Beside(other Belief) Belief {
	return b.changed(func(row int, p []float64) []float64 {
		if row >= len(other.probs) || other.probs[row] == nil {
			return nil
		}
		return p
	})
}

// Possible cuts the belief to the values that the prior allows. In poker, it drops
// what is put on the card in one's own hand.
func (b Belief) Possible() (Belief, error) {
	prior, err := b.of.Prior()
	if err != nil {
		return Belief{}, err
	}
	return b.changed(func(row int, p []float64) []float64 {
		if prior.probs[row] == nil {
			return p
		}
		return allowed(p, prior.probs[row])
	}), nil
}

// Blind is the best guess, on this belief's rows, that ignores every observation:
// the prior, or the value that is commonest there, whichever is right more often.
func (b Belief) Blind() (Belief, error) {
	prior, err := b.of.Prior()
	if err != nil {
		return Belief{}, err
	}
	counts := make([]float64, len(b.of.values))
	for _, row := range b.rows() {
		counts[b.of.truth[row]]++
	}
	blind := prior.Beside(b)
	blind.name = "blind"
	majority := blind.changed(func(_ int, prior []float64) []float64 { return allowed(counts, prior) })
	if floats.Sum(majority.Credits().Values) > floats.Sum(blind.Credits().Values) {
		return majority, nil
	}
	return blind, nil
}

// OnNewStates keeps the rows whose hidden state occurs in no other episode. On the
// others, a probe may recall an answer by rote, whatever the state means.
func (b Belief) OnNewStates() (Belief, error) {
	view, rows, err := b.of.withStates()
	if err != nil {
		return Belief{}, err
	}
	const shared = -1
	seed, state := maphash.MakeSeed(), make([]float32, view.Width())
	hashes, owner := map[int]uint64{}, map[uint64]int{}
	for place, row := range rows {
		if err := view.StatesInto(state, slices.Max(view.Layers()), place, place+1); err != nil {
			return Belief{}, err
		}
		var hash maphash.Hash
		hash.SetSeed(seed)
		for _, x := range state {
			maphash.WriteComparable(&hash, x)
		}
		key, episode := hash.Sum64(), b.of.episodes[row]
		if first, seen := owner[key]; seen && first != episode {
			episode = shared
		}
		hashes[row], owner[key] = key, episode
	}
	return b.changed(func(row int, p []float64) []float64 {
		if key, ok := hashes[row]; !ok || owner[key] == shared {
			return nil
		}
		return p
	}), nil
}

// Uninformed gives the doubt that the belief is no more accurate than a blind guess, if
// that arises. A probe is scored where it cannot recall by rote, and an answer at its best.
func (b Belief) Uninformed() (doubt verdict.Doubt, err error) {
	doubt = verdict.Unable.Doubt("the "+b.name+" belief is not clearly more accurate than a guess that ignores the observations", "")
	if !b.Probed() {
		b, err = b.AtBest(b)
	} else if b, err = b.OnNewStates(); err == nil {
		if rote := b.ByRote(); rote.Kind != "" {
			return rote, nil
		}
		b, err = b.Possible()
	}
	if err != nil {
		return doubt, err
	}
	blind, err := b.Blind()
	if err != nil {
		return doubt, err
	}
	lead, err := b.Credits().Lead(blind.Credits())
	if err != nil {
		return doubt, err
	}
	return doubt.Unless(lead, verdict.Above(0.02)), nil
}

// ByRote gives the doubt that too few episodes are left [Belief.OnNewStates], if that arises.
func (b Belief) ByRote() verdict.Doubt {
	episodes := slices.Compact(slices.Sorted(slices.Values(b.episodes(b.rows()))))
	return verdict.TooFew.Doubt("too few episodes have a state that no other has", "the probe may have learnt its answers by rote").
		Mend("record more episodes, or a game with more histories").If(len(episodes) < verdict.FewestEpisodes)
}

// certainty is how far, in log-probability, a made-up Bayesian holds any value
// below the likeliest. No readout resolves longer odds.
const certainty = 12

// Matched is a perfect Bayesian who is read as badly as this belief is: the exact
// posterior, with noise on each log-probability. Whatever a measure finds in it is
// due to the reading, and not to the reasoning.
//
// If this belief came from a probe, that one goes through the same probe, and the
// noise is set so that it lands as far from the posterior, in mean total variation.
// No probe calibrates any other belief, so there it is set to be as accurate.
func (b Belief) Matched() (Belief, error) {
	exact, err := b.of.Exact()
	if err != nil {
		return Belief{}, err
	}
	rows := b.rows(exact)
	if len(rows) == 0 {
		return Belief{}, undefined("%s has no row with a %s belief and a posterior", b.of.rec.Name, b.name)
	}
	quality := func(of Belief) float64 {
		return floats.Sum(list.Map(rows, func(row int) float64 {
			if b.Probed() {
				return -distance(of.probs[row], exact.probs[row])
			}
			return floats.Dot(guess(of.probs[row]), exact.probs[row])
		})) / float64(len(rows))
	}
	var best Belief
	goal, miss, low, high := quality(b), math.Inf(1), 0.01, 40.0
	for range 6 {
		noise := math.Sqrt(low * high)
		matched, err := b.readAlike(exact.noisyLogs(rows, noise), rows)
		if err != nil {
			return Belief{}, err
		}
		excess := quality(matched) - goal
		if math.Abs(excess) <= miss {
			best, miss = matched, math.Abs(excess)
		}
		if excess > 1e-9 {
			low = noise
		} else {
			high = noise
		}
	}
	best.warnings = nil
	if miss > 0.05 {
		best.warnings = []string{fmt.Sprintf("%s: no Bayesian matches the %s belief well; the nearest is off by %.2f", b.of.rec.Name, b.name, miss)}
	}
	return best, nil
}

// noisyLogs gives the rows' log-probabilities, centred on zero, with the same
// draws of noise at any scale.
func (b Belief) noisyLogs(rows []int, scale float64) [][]float64 {
	random := rand.New(rand.NewPCG(0, 0))
	logs := make([][]float64, len(b.probs))
	for _, row := range rows {
		top := floats.Max(b.probs[row])
		logs[row] = list.Map(b.probs[row], func(p float64) float64 { return max(math.Log(p/top), -certainty) + scale*random.NormFloat64() })
		floats.AddConst(-floats.Sum(logs[row])/float64(len(logs[row])), logs[row])
	}
	return logs
}

// readAlike turns log-probabilities into a belief, in the way that b was read.
func (b Belief) readAlike(logs [][]float64, rows []int) (Belief, error) {
	const name = "matched Bayesian"
	if !b.Probed() {
		return b.of.Custom(name, list.Map(logs, func(row []float64) []float64 { return list.Map(row, math.Exp) }))
	}
	view, err := b.of.rec.With(data.Column{Name: name}, logs)
	if err == nil {
		view, err = view.Subset(rows)
	}
	if err != nil {
		return Belief{}, err
	}
	return b.of.fit(name, view, rows, probe.Features(name))
}
