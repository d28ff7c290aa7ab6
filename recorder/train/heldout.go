package train

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/games"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

const heldOutMoments, heldOutPairs = 1000, 200

// Score is one point of a learning curve, measured on held-out episodes. A
// measure that the game does not allow is nil.
type Score struct {
	Step  int    `json:"step"`
	Stage string `json:"stage"`
	// Loss is the mean training loss since the point before.
	Loss float64 `json:"loss"`
	// Accuracy is the chance that the value named is the hidden one, and Bayes the most that it can be.
	Accuracy float64 `json:"accuracy"`
	Bayes    float64 `json:"bayes"`
	// Gain is the share taken of the payoff between random and best play.
	Gain *float64 `json:"gain"`
	// Patched is the share of pairs in which the donor's state at the cue makes the
	// donor's best action the likeliest, at the layer where that share is lowest.
	Patched *float64 `json:"patched"`
	// Overlap is the share of the held-out prompts whose history has occurred in training.
	Overlap float64 `json:"overlap"`
}

func (s Score) String() string {
	text := fmt.Sprintf("names the hidden value %.1f%% (Bayes %.1f%%)", 100*s.Accuracy, 100*s.Bayes)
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
	text := []byte("step,stage,loss,accuracy,bayes,gain,patched,overlap\n")
	for _, s := range curve {
		text = fmt.Appendf(text, "%d,%s,%v,%v,%v,%s,%s,%v\n", s.Step, s.Stage, s.Loss, s.Accuracy, s.Bayes, cell(s.Gain), cell(s.Patched), s.Overlap)
	}
	return text
}

func rounded(x float64) float64 { return math.Round(1e4*x) / 1e4 }

// heldOut is the same episodes in every run on a game.
type heldOut struct {
	moments []games.Moment
	pairs   [][]games.Moment
	// places lists the moments that have each history.
	places map[string][]int
}

// newHeldOut takes moments from the first study, and pairs from the first that has any.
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
	if len(h.moments) == 0 {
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
		beliefs = append(beliefs, ask.Belief(m.Text, m.Hidden[0], orders.Perm(len(m.Hidden[0].Posterior))))
		if worth := m.Values(); worth != nil {
			actions, values = append(actions, ask.Action(m, orders.Perm(len(worth)))), append(values, worth)
		}
	}
	answers, err := player.Ask(ctx, append(beliefs, actions...))
	if err != nil {
		return s, err
	}
	for i, m := range h.moments {
		s.Accuracy += m.Hidden[0].Posterior[floats.MaxIdx(answers[i].LogProbs)]
		s.Bayes += floats.Max(m.Hidden[0].Posterior)
	}
	n := float64(len(h.moments))
	s.Accuracy, s.Bayes, s.Overlap = rounded(s.Accuracy/n), rounded(s.Bayes/n), rounded(float64(strings.Count(marks, "1"))/n)
	var taken, possible float64
	for i, worth := range values {
		taken += floats.Dot(ask.Policy(answers[len(h.moments)+i], len(worth)), worth) - stat.Mean(worth, nil)
		possible += floats.Max(worth) - stat.Mean(worth, nil)
	}
	if possible > 0 {
		s.Gain = new(rounded(taken / possible))
	}
	if len(h.pairs) > 0 {
		s.Patched, err = h.patched(ctx, player)
	}
	return s, err
}

func (h *heldOut) patched(ctx context.Context, player model.Model) (*float64, error) {
	var queries []model.Query
	for _, pair := range h.pairs {
		queries = append(queries, ask.State(pair[1]))
	}
	donors, err := player.Ask(ctx, queries)
	if err != nil {
		return nil, err
	}
	orders, least := stream("held-out orders", 0, 1), 1.0
	for layer := 1; layer < blocks; layer++ {
		for i, pair := range h.pairs {
			q := ask.Action(pair[0], orders.Perm(len(pair[0].Action.Options)))
			q.Edits = []model.Edit{{Op: model.Replace, Site: model.Residual, Layer: layer, At: ask.Cue(q), Vector: donors[i].States[0][layer], Strength: 1}}
			queries[i] = q
		}
		answers, err := player.Ask(ctx, queries)
		if err != nil {
			return nil, err
		}
		followed := 0.0
		for i, pair := range h.pairs {
			if floats.MaxIdx(answers[i].LogProbs) == pair[1].Best() {
				followed++
			}
		}
		least = min(least, followed/float64(len(h.pairs)))
	}
	return new(rounded(least)), nil
}
