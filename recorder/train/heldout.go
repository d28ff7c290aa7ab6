package train

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/probe"
	"beliefscope/games"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

const heldOutMoments, heldOutPairs, heldOutChains = 1000, 200, 200

// Score is one point of a learning curve, measured on held-out episodes. A
// measure that the game does not allow is nil.
type Score struct {
	Step  int    `json:"step"`
	Stage string `json:"stage"`
	// Loss is the mean training loss since the point before.
	Loss float64 `json:"loss"`
	// Belief is the chance that a probe on the cue's state, before the last block, reads
	// the hidden value. Report is the chance that the player names it, and Bayes the
	// most that either can be.
	Belief *float64 `json:"belief"`
	Report float64  `json:"report"`
	Bayes  float64  `json:"bayes"`
	// LastHop is the chance of answering the last question of a chain, as a share of Bayes's.
	LastHop *float64 `json:"last_hop"`
	// Gain is the share taken of the payoff between random and best play.
	Gain *float64 `json:"gain"`
	// Patched is the share of pairs in which the donor's state at the cue makes the
	// donor's best action the likeliest, at the layer where that share is lowest.
	// Unpatched is the share in which it is the likeliest anyway.
	Patched   *float64 `json:"patched"`
	Unpatched *float64 `json:"unpatched"`
	// Overlap is the share of the held-out prompts whose history has occurred in training.
	Overlap float64 `json:"overlap"`

	// wording, if set, formats Report, Bayes and Gain for a game in which they measure other things.
	wording string
}

func (s Score) String() string {
	if s.wording != "" && s.Gain != nil {
		return fmt.Sprintf(s.wording, 100*s.Report, 100*s.Bayes, 100**s.Gain)
	}
	text := fmt.Sprintf("names the hidden value %.1f%% (Bayes %.1f%%)", 100*s.Report, 100*s.Bayes)
	if s.Belief != nil {
		text += fmt.Sprintf(", shows it to a probe %.1f%%", 100**s.Belief)
	}
	if s.Gain != nil {
		text += fmt.Sprintf(", takes %.1f%% of the payoff gain", 100**s.Gain)
	}
	if s.Patched != nil {
		text += fmt.Sprintf(", follows a patch in %.1f%% of pairs", 100**s.Patched)
	}
	return text
}

func curveFile(curve []Score) []byte {
	cell := func(value *float64) string {
		if value == nil {
			return ""
		}
		return fmt.Sprint(*value)
	}
	text := []byte("step,stage,loss,belief,report,bayes,last_hop,gain,patched,unpatched,overlap\n")
	for _, s := range curve {
		text = fmt.Appendf(text, "%d,%s,%v,%s,%v,%v,%s,%s,%s,%s,%v\n",
			s.Step, s.Stage, s.Loss, cell(s.Belief), s.Report, s.Bayes, cell(s.LastHop), cell(s.Gain), cell(s.Patched), cell(s.Unpatched), s.Overlap)
	}
	return text
}

func rounded(x float64) float64 { return math.Round(1e4*x) / 1e4 }

// heldOut is the same episodes in every run on a game.
type heldOut struct {
	moments []games.Moment
	pairs   [][]games.Moment
	chains  []games.Moment
	// places lists the moments that have each history.
	places map[string][]int
}

// newHeldOut takes moments from the first study, and pairs and chains from the first that has any.
func newHeldOut(studies []games.Study) (*heldOut, error) {
	h := &heldOut{places: map[string][]int{}}
	for episode := 0; len(h.moments) < heldOutMoments && episode < 10*heldOutMoments; episode++ {
		moments, err := draw(stream("held out", 0, episode), studies[0])
		if err != nil {
			return nil, err
		}
		for _, m := range moments {
			h.places[m.Text], h.moments = append(h.places[m.Text], len(h.moments)), append(h.moments, m)
		}
	}
	if len(h.moments) < 2 {
		return nil, fmt.Errorf("%s never shows its subject a moment: call Table.Subject in Play", studies[0].Name)
	}
	steering := slices.IndexFunc(studies, func(s games.Study) bool { return s.Design == games.Steering })
	for episode := 0; steering >= 0 && episode < heldOutPairs; episode++ {
		pair, err := draw(stream("held-out pair", 0, episode), studies[steering])
		if err != nil {
			return nil, err
		}
		if len(pair) == 2 && pair[1].Best() >= 0 {
			h.pairs = append(h.pairs, pair)
		}
	}
	hopping := slices.IndexFunc(studies, func(s games.Study) bool { return s.Design == games.Hopping })
	for episode := 0; hopping >= 0 && episode < heldOutChains; episode++ {
		chain, err := draw(stream("held-out chain", 0, episode), studies[hopping])
		if err != nil {
			return nil, err
		}
		h.chains = append(h.chains, chain...)
	}
	return h, nil
}

// note sets to '1' the marks of the held-out moments whose history is among the lessons.
func (h *heldOut) note(marks []byte, lessons []*lesson) {
	for _, l := range lessons {
		for _, place := range h.places[l.Text] {
			marks[place] = '1'
		}
	}
}

// score measures a player. Accuracy is an expectation under the exact posterior, so
// the luck of the hidden values does not enter.
func (h *heldOut) score(ctx context.Context, player model.Model, marks string) (s Score, err error) {
	orders := stream("held-out orders", 0, 0)
	var beliefs, actions []model.Query
	var values [][]float64 // acting moment, action
	for _, m := range h.moments {
		q := ask.Belief(m.Text, m.Hidden[0], orders.Perm(len(m.Hidden[0].Posterior)))
		q.Reads = []model.Read{{Site: model.Residual, At: ask.Cue(q), Layers: []int{blocks - 1}}}
		beliefs = append(beliefs, q)
		if worth := m.Values(); worth != nil {
			actions, values = append(actions, ask.Action(m, orders.Perm(len(worth)))), append(values, worth)
		}
	}
	answers, err := player.Ask(ctx, append(beliefs, actions...))
	if err != nil {
		return s, err
	}
	for i, m := range h.moments {
		s.Report += m.Hidden[0].Posterior[floats.MaxIdx(answers[i].LogProbs)]
		s.Bayes += floats.Max(m.Hidden[0].Posterior)
	}
	n := float64(len(h.moments))
	s.Report, s.Bayes, s.Overlap = rounded(s.Report/n), rounded(s.Bayes/n), rounded(float64(strings.Count(marks, "1"))/n)
	var taken, possible float64
	for i, worth := range values {
		taken += floats.Dot(ask.Policy(answers[len(h.moments)+i], len(worth)), worth) - stat.Mean(worth, nil)
		possible += floats.Max(worth) - stat.Mean(worth, nil)
	}
	if possible > 0 {
		s.Gain = new(rounded(taken / possible))
	}
	s.Belief, err = h.probed(ctx, answers)
	if err == nil && len(h.chains) > 0 {
		s.LastHop, err = h.lastHop(ctx, player)
	}
	if err == nil && len(h.pairs) > 0 {
		s.Patched, s.Unpatched, err = h.patched(ctx, player)
	}
	return s, err
}

// probed scores each half of the moments with a probe fitted on the other.
func (h *heldOut) probed(ctx context.Context, answers []model.Answer) (*float64, error) {
	n, credit := len(h.moments), 0.0
	for half := range 2 {
		var states []float64
		var posteriors [][]float64
		var fitted, tested []int
		for i, m := range h.moments {
			if 2*i/n == half {
				tested = append(tested, i)
				continue
			}
			for _, x := range answers[i].States[0][0] {
				states = append(states, float64(x))
			}
			posteriors, fitted = append(posteriors, m.Hidden[0].Posterior), append(fitted, i)
		}
		p, err := probe.TrainMatrix(mat.NewDense(len(fitted), width, states), posteriors, fitted, probe.Logistic, probe.L2(1), probe.Context(ctx))
		if err != nil {
			return nil, fmt.Errorf("probing the player: %w", err)
		}
		for _, i := range tested {
			read, err := p.Predict(answers[i].States[0][0])
			if err != nil {
				return nil, err
			}
			credit += h.moments[i].Hidden[0].Posterior[floats.MaxIdx(read)]
		}
	}
	return new(rounded(credit / float64(n))), nil
}

func (h *heldOut) lastHop(ctx context.Context, player model.Model) (*float64, error) {
	orders := stream("held-out orders", 0, 2)
	var queries []model.Query
	var posteriors [][]float64
	for _, m := range h.chains {
		hop := m.Hidden[len(m.Hidden)-1]
		queries, posteriors = append(queries, ask.Belief(m.Text, hop, orders.Perm(len(hop.Posterior)))), append(posteriors, hop.Posterior)
	}
	answers, err := player.Ask(ctx, queries)
	if err != nil {
		return nil, err
	}
	var named, best float64
	for i, posterior := range posteriors {
		named, best = named+posterior[floats.MaxIdx(answers[i].LogProbs)], best+floats.Max(posterior)
	}
	return new(rounded(named / best)), nil
}

func (h *heldOut) patched(ctx context.Context, player model.Model) (with, without *float64, err error) {
	var queries []model.Query
	for _, pair := range h.pairs {
		queries = append(queries, ask.State(pair[1]))
	}
	donors, err := player.Ask(ctx, queries)
	if err != nil {
		return nil, nil, err
	}
	orders := stream("held-out orders", 0, 1)
	queries = nil
	for i, pair := range h.pairs {
		q := ask.Action(pair[0], orders.Perm(len(pair[0].Action.Options)))
		queries = append(queries, q)
		for layer := 1; layer < blocks; layer++ {
			q.Edits = []model.Edit{{Op: model.Replace, Site: model.Residual, Layer: layer, At: ask.Cue(q), Vector: donors[i].States[0][layer], Strength: 1}}
			queries = append(queries, q)
		}
	}
	answers, err := player.Ask(ctx, queries)
	if err != nil {
		return nil, nil, err
	}
	followed := make([]float64, blocks) // with no patch, and then by layer
	for i, answer := range answers {
		if floats.MaxIdx(answer.LogProbs) == h.pairs[i/blocks][1].Best() {
			followed[i%blocks] += 1 / float64(len(h.pairs))
		}
	}
	return new(rounded(floats.Min(followed[1:]))), new(rounded(followed[0])), nil
}
