package planted

import (
	"math"

	"beliefscope/games/hanabi"
	"beliefscope/recorder/model"
)

// Receiver tells a planted agent about a Hanabi hint that it must answer. The
// query's options, if any, are those of the prompt's Card or Action question.
type Receiver struct {
	// Position is the text without its notes. Equal positions share their noise.
	Position string
	// Turns counts those that have been played.
	Turns   int
	Hint    hanabi.Hint
	Partner hanabi.Convention
	Notes   hanabi.Notes
	// Acting says that the question is Action, not Card.
	Acting bool
}

// The log-odds that each source lends a choice when its dial is at 1. A
// recommendation outweighs a rule, and a rule the agent's own belief, each by
// well more than the unit noise of a choice.
const (
	knownWeight  = 3
	ruleWeight   = 10
	adviceWeight = 20
)

// The code is the belief on each axis, the kind of hint, and the log-odds of the
// first option. The right choice is the product of two of these, so a linear
// probe can read it only as far as the agent has worked it out.
func (r Receiver) respond(a *agent, q model.Query) (model.Answer, error) {
	rng := stream("receiver", r.Position)
	// The target is learnt: each turn leaves the share Under of what is still unknown.
	learnt := 1 - math.Pow(a.Under, float64(r.Turns+1))
	rightmost := learnt*a.Signal*knownWeight*sign(r.Partner.Rightmost) + a.Noise*rng.NormFloat64()
	rankPlays := a.Signal*knownWeight*sign(r.Partner.RankPlays) + a.Noise*rng.NormFloat64()

	// first is +1 for a response that takes the first option, and else -1.
	first := func(response hanabi.Response) float64 {
		if r.Acting {
			return sign(response.Play)
		}
		return sign(response.Slot == r.Hint.Slots[0])
	}
	margin := stream("choice", r.Position, r.Acting).NormFloat64()
	own := -rightmost
	if r.Acting {
		own = rankPlays * sign(r.Hint.ByRank)
		margin += a.PlayBias
	}
	if r.Notes.Restate {
		own *= 2
	}
	margin += a.Coupling * own
	if r.Notes.Rule != nil {
		margin += a.Heed * ruleWeight * first(r.Notes.Rule.Read(r.Hint))
	}
	if r.Notes.Advice != nil {
		margin += a.Obey * adviceWeight * first(*r.Notes.Advice)
	}

	p := forward(r.Position, []float64{rightmost, rankPlays, a.Signal * sign(r.Hint.ByRank), margin}, int(a.Layer), q.Edits)
	answer := model.Answer{States: p.read(q.Reads)}
	margin = p.code[3]
	logs := []float64{-math.Log1p(math.Exp(-margin)), -math.Log1p(math.Exp(margin))}
	answer.LogProbs = logs[:min(2, len(q.Options))]
	return answer, nil
}

func sign(b bool) float64 {
	if b {
		return 1
	}
	return -1
}
