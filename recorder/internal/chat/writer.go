package chat

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/recorder/model"
)

// One seed gives the reasoning and the answer separate random streams.
const (
	answerStream = iota + 1
	thoughtStream
)

// sampling is greedy at temperature 0. Otherwise it draws among the TopK likeliest
// tokens, and of those among the fewest that hold TopP of their probability. Zero
// turns either limit off.
type sampling struct {
	Temperature float64 `json:"temperature"`
	TopK        int     `json:"top_k"`
	TopP        float64 `json:"top_p"`
}

// writer picks the tokens of one generation and keeps its text. All back ends
// sample here, so a seed means the same in each.
type writer struct {
	sampling
	chat     *Chat
	settings model.Generation
	random   *rand.Rand
	ids      []int

	text    string
	stopped bool // at a stop string
	ended   bool // at the end of the turn
	err     error
}

func (c *Chat) newWriter(g model.Generation, stream uint64) *writer {
	return &writer{sampling: sampling{Temperature: g.Temperature}, chat: c, settings: g, random: rand.New(rand.NewPCG(g.Seed, stream))}
}

func (w *writer) next(logits []float32) (token int, more bool) {
	if token, w.err = w.pick(logits); w.err != nil {
		return 0, false
	}
	if w.ended = w.chat.stops[token]; !w.ended {
		w.ids = append(w.ids, token)
	}
	more = !w.ended && len(w.ids) < w.settings.MaxTokens
	if more && len(w.settings.Stop) == 0 {
		return token, true
	}
	if w.text, w.err = w.chat.text.Detokenize(w.ids); w.err != nil {
		return 0, false
	}
	end := len(w.text)
	for _, stop := range w.settings.Stop {
		if at := strings.Index(w.text, stop); at >= 0 {
			end, w.stopped = min(end, at), true
		}
	}
	w.text = w.text[:end]
	return token, more && !w.stopped
}

func (w *writer) pick(logits []float32) (int, error) {
	best := 0
	for id, logit := range logits {
		if math.IsNaN(float64(logit)) || math.IsInf(float64(logit), 1) {
			return 0, errors.New("the logits are not finite: weaken any edit, and use bf16 or f32 rather than f16")
		}
		if logit > logits[best] {
			best = id
		}
	}
	if w.Temperature == 0 {
		return best, nil
	}
	weights := make([]float64, len(logits))
	for id, logit := range logits {
		weights[id] = math.Exp(float64(logit-logits[best]) / w.Temperature)
	}
	least, total := w.leastKept(weights), 0.0
	for id, weight := range weights {
		if weight < least {
			weights[id] = 0
		}
		total += weights[id]
	}
	left := w.random.Float64() * total
	for id, weight := range weights {
		if left -= weight; left < 0 {
			return id, nil
		}
	}
	return best, nil
}

// leastKept gives the smallest weight that may be drawn, where the largest is 1.
func (s sampling) leastKept(weights []float64) float64 {
	nucleus := s.TopP > 0 && s.TopP < 1
	if s.TopK <= 0 && !nucleus {
		return 0
	}
	// Sorting a whole vocabulary for each token is slow, and these are never drawn in practice.
	kept := slices.DeleteFunc(slices.Clone(weights), func(weight float64) bool { return !(weight > 1e-9) })
	slices.Sort(kept)
	if s.TopK > 0 {
		kept = kept[max(0, len(kept)-s.TopK):]
	}
	spare := 0.0
	if nucleus {
		spare = (1 - s.TopP) * floats.Sum(kept)
	}
	for _, weight := range kept {
		if spare -= weight; spare < 0 {
			return weight
		}
	}
	return 1
}
