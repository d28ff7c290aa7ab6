package main

import (
	"context"
	"math/rand/v2"
	"slices"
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
	// Batched generation continues this many prompts of this length.
	batchPrompts, batchTokens, batchGenerated = 24, 250, 48
)

// work is what every contestant is given. The first Cached tokens of the prompts
// were the whole of the work before.
type work struct {
	Prompts          []string
	Option           string
	Cached, Generate int
	// Warm leaves the prompts out of the time.
	Warm   bool
	tokens int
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

// counting goes on without an end-of-text token.
const counting = "\n1, 2, 3, 4, 5, 6, 7, 8,"

// roundOfWork gives the long prompt, its suffixes, one generation and a batch of them. A new first
// word keeps each round out of the native back end's cache.
func roundOfWork(round, length int) []work {
	rng := rand.New(rand.NewPCG(1, uint64(round)))
	prompt := text(rng, 2*round, length)
	var longer []string
	for i := range suffixes {
		longer = append(longer, prompt+text(rng, i, suffixTokens))
	}
	var batch []string
	for i := range batchPrompts {
		batch = append(batch, text(rng, round+i, batchTokens)+counting)
	}
	return []work{
		{Prompts: []string{prompt}, Option: " game", tokens: length},
		{Prompts: longer, Option: " game", Cached: length, tokens: suffixes * suffixTokens},
		{Prompts: []string{text(rng, 2*round+1, 1) + counting}, Option: " game", Generate: generated, tokens: generated},
		{Prompts: batch, Option: " game", Generate: batchGenerated, Warm: true, tokens: batchPrompts * batchGenerated},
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
	if w.Warm {
		short := slices.Clone(queries)
		for i := range short {
			short[i].Generate = &model.Generation{MaxTokens: w.Generate, Stop: []string{" "}}
		}
		bench.Must(m.Ask(context.Background(), short))
	}
	start := time.Now()
	answers := bench.Must(m.Ask(context.Background(), queries))
	r := reply{Seconds: time.Since(start).Seconds()}
	for _, a := range answers {
		if r.LogProbs = append(r.LogProbs, a.LogProbs[0]); w.Generate == 0 {
			r.Tokens += a.Tokens - w.Cached
		} else if a.Cut {
			r.Tokens += w.Generate
		}
	}
	return r
}
