package chat

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"

	"beliefscope/recorder/model"
)

// One seed gives the reasoning and the answer separate random streams.
const (
	answerStream = iota + 1
	thoughtStream
)

// writer picks the tokens of one generation and keeps its text. All back ends
// sample here, so a seed means the same in each.
type writer struct {
	chat     *Chat
	settings model.Generation
	random   *rand.Rand
	ids      []int

	text    string
	stopped bool // at a stop string
	err     error
}

func (c *Chat) newWriter(g model.Generation, stream uint64) *writer {
	return &writer{chat: c, settings: g, random: rand.New(rand.NewPCG(g.Seed, stream))}
}

func (w *writer) next(logits []float32) (token int, more bool) {
	if token, w.err = w.pick(logits); w.err != nil {
		return 0, false
	}
	ended := w.chat.stops[token]
	if !ended {
		w.ids = append(w.ids, token)
	}
	more = !ended && len(w.ids) < w.settings.MaxTokens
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
	if w.settings.Temperature == 0 {
		return best, nil
	}
	weight := func(id int) float64 { return math.Exp(float64(logits[id]-logits[best]) / w.settings.Temperature) }
	total := 0.0
	for id := range logits {
		total += weight(id)
	}
	left := w.random.Float64() * total
	for id := range logits {
		if left -= weight(id); left < 0 {
			return id, nil
		}
	}
	return best, nil
}
