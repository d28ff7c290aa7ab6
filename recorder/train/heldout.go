package train

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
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

// A trial is a held-out moment. Its beliefs give a score's Report and its actions the Gain.
// A target says what each answer is worth.
type trial struct {
	text             string
	beliefs, actions []question
}

// heldOut is the same episodes in every run on a game.
type heldOut struct {
	trials []trial
	// places lists the trials that have each history.
	places map[string][]int
	// pairs and chains, the last question of each, are a game's with such studies.
	pairs  [][]games.Moment
	chains []question
}

func (h *heldOut) add(t trial) {
	h.places[t.text], h.trials = append(h.places[t.text], len(h.trials)), append(h.trials, t)
}

func beliefQuestion(orders *rand.Rand, m games.Moment, h games.Hidden) question {
	return question{query: ask.Belief(m.Text, h, orders.Perm(len(h.Posterior))), target: h.Posterior}
}

// newHeldOut takes moments from the first study, and pairs and chains from the first that has any.
func newHeldOut(studies []games.Study) (*heldOut, error) {
	h, orders := &heldOut{places: map[string][]int{}}, stream("held-out orders", 0, 0)
	for episode := 0; len(h.trials) < heldOutMoments && episode < 10*heldOutMoments; episode++ {
		moments, err := draw(stream("held out", 0, episode), studies[0])
		if err != nil {
			return nil, err
		}
		for _, m := range moments {
			t := trial{text: m.Text, beliefs: []question{beliefQuestion(orders, m, m.Hidden[0])}}
			q := &t.beliefs[0].query
			q.Reads = []model.Read{{Site: model.Residual, At: ask.Cue(*q), Layers: []int{blocks - 1}}}
			if worth := m.Values(); worth != nil {
				t.actions = []question{{query: ask.Action(m, orders.Perm(len(worth))), target: worth}}
			}
			h.add(t)
		}
	}
	if len(h.trials) < 2 {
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
	orders = stream("held-out orders", 0, 2)
	hopping := slices.IndexFunc(studies, func(s games.Study) bool { return s.Design == games.Hopping })
	for episode := 0; hopping >= 0 && episode < heldOutChains; episode++ {
		chain, err := draw(stream("held-out chain", 0, episode), studies[hopping])
		if err != nil {
			return nil, err
		}
		for _, m := range chain {
			h.chains = append(h.chains, beliefQuestion(orders, m, m.Hidden[len(m.Hidden)-1]))
		}
	}
	return h, nil
}

// note sets to '1' the marks of the trials whose history is among the lessons.
func (h *heldOut) note(marks []byte, lessons []*lesson) {
	for _, l := range lessons {
		for _, place := range h.places[l.Text] {
			marks[place] = '1'
		}
	}
}

// put asks questions, and gives the mean worth of the player's likeliest answers, and of the best.
func put(ctx context.Context, player model.Model, questions []question) (answers []model.Answer, named, best float64, err error) {
	var queries []model.Query
	for _, q := range questions {
		queries = append(queries, q.query)
	}
	answers, err = player.Ask(ctx, queries)
	for i, answer := range answers {
		named, best = named+questions[i].target[floats.MaxIdx(answer.LogProbs)], best+floats.Max(questions[i].target)
	}
	return answers, named / float64(len(questions)), best / float64(len(questions)), err
}

// score measures a player. Accuracy is an expectation under the exact posterior, so
// the luck of the hidden values does not enter.
func (h *heldOut) score(ctx context.Context, player model.Model, marks string) (s Score, err error) {
	var beliefs, actions []question
	for _, t := range h.trials {
		beliefs, actions = append(beliefs, t.beliefs...), append(actions, t.actions...)
	}
	believed, named, best, err := put(ctx, player, beliefs)
	if err != nil {
		return s, err
	}
	s.Report, s.Bayes, s.Overlap = rounded(named), rounded(best), rounded(float64(strings.Count(marks, "1"))/float64(len(marks)))
	acted, _, _, err := put(ctx, player, actions)
	var taken, possible float64
	for i, answer := range acted {
		worth := actions[i].target
		taken += floats.Dot(ask.Policy(answer, len(worth)), worth) - stat.Mean(worth, nil)
		possible += floats.Max(worth) - stat.Mean(worth, nil)
	}
	if possible > 0 {
		s.Gain = new(rounded(taken / possible))
	}
	if err == nil && beliefs[0].query.Reads != nil {
		s.Belief, err = probed(ctx, beliefs, believed)
	}
	if err == nil && len(h.chains) > 0 {
		_, named, best, err = put(ctx, player, h.chains)
		s.LastHop = new(rounded(named / best))
	}
	if err == nil && len(h.pairs) > 0 {
		s.Patched, s.Unpatched, err = h.patched(ctx, player)
	}
	return s, err
}

// probed scores each half of the moments with a probe fitted on the other.
func probed(ctx context.Context, beliefs []question, answers []model.Answer) (*float64, error) {
	n, credit := len(beliefs), 0.0
	for half := range 2 {
		var states []float64
		var posteriors [][]float64
		var fitted, tested []int
		for i, q := range beliefs {
			if 2*i/n == half {
				tested = append(tested, i)
				continue
			}
			for _, x := range answers[i].States[0][0] {
				states = append(states, float64(x))
			}
			posteriors, fitted = append(posteriors, q.target), append(fitted, i)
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
			credit += beliefs[i].target[floats.MaxIdx(read)]
		}
	}
	return new(rounded(credit / float64(n))), nil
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
