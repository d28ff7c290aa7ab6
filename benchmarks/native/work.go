package main

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/recorder/model"
)

const (
	promptTokens = 512
	suffixes     = 8
	suffixTokens = 24
	generated    = 32
)

// work is what every contestant is given. The first Cached tokens of the prompts
// were the whole of the work before.
type work struct {
	Prompts          []string
	Option           string
	Cached, Generate int
	tokens           int
}

type reply struct {
	Seconds  float64
	Tokens   int
	LogProbs []float64
}

// words are each one token, after a space, in every common vocabulary.
var words = strings.Fields(`game round player card move left right high low win lose draw red blue green
	black first last next good bad take give keep call raise fold check turn point team plan one two three four
	five six seven eight nine ten time day year way man world life hand part place case week work`)

func text(rng *rand.Rand, first, n int) string {
	all := " " + words[first%len(words)]
	for range n - 1 {
		all += " " + words[rng.IntN(len(words))]
	}
	return all
}

// roundOfWork gives the long prompt, its suffixes, and a generation. A new first
// word keeps each round out of the native back end's cache.
func roundOfWork(round, length int) []work {
	rng := rand.New(rand.NewPCG(1, uint64(round)))
	prompt := text(rng, 2*round, length)
	var longer []string
	for i := range suffixes {
		longer = append(longer, prompt+text(rng, i, suffixTokens))
	}
	return []work{
		{Prompts: []string{prompt}, Option: " game", tokens: length},
		{Prompts: longer, Option: " game", Cached: length, tokens: suffixes * suffixTokens},
		// Counting goes on without an end-of-text token.
		{Prompts: []string{text(rng, 2*round+1, 1) + " 1, 2, 3,"}, Option: " game", Generate: generated, tokens: generated},
	}
}

// ours is the native back end as a contestant.
type ours struct{ model.Model }

func (m ours) run(w work) reply {
	var queries []model.Query
	for _, prompt := range w.Prompts {
		q := model.Query{
			Messages: []model.Message{{Role: "user", Content: prompt}}, Plain: true,
			Options: []string{w.Option}, Reads: []model.Read{{Site: model.Residual}},
		}
		if w.Generate > 0 {
			q.Generate = &model.Generation{MaxTokens: w.Generate}
		}
		queries = append(queries, q)
	}
	start := time.Now()
	answers := bench.Must(m.Ask(context.Background(), queries))
	r := reply{Seconds: time.Since(start).Seconds()}
	for _, a := range answers {
		r.Tokens, r.LogProbs = r.Tokens+a.Tokens-w.Cached, append(r.LogProbs, a.LogProbs[0])
		if w.Generate > 0 {
			r.Tokens = min(w.Generate, len(a.Text)) // a count is a token for each character
		}
	}
	return r
}
