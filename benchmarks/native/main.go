// Command native times the native back end beside Transformers on PyTorch, with
// the same model, number type, threads and prompts, reading every layer.
//
//	go run ./benchmarks/native -python PATH
//
// PATH defaults to BELIEFSCOPE_PYTHON. The two take turns, so both meet the same
// noise, and their answers are compared. It also times a fresh process to its
// first answer.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"beliefscope/internal/hub"
	"beliefscope/internal/simd"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

const (
	promptTokens = 512
	suffixes     = 8
	suffixTokens = 24
)

var (
	name   = flag.String("model", "HuggingFaceTB/SmolLM2-135M-Instruct", "hub name or folder")
	python = flag.String("python", os.Getenv("BELIEFSCOPE_PYTHON"), "a Python with torch and transformers")
	rounds = flag.Int("rounds", 9, "timed rounds")
	once   = flag.Bool("once", false, "answer one query and exit")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if *once {
		return answerOnce(ctx)
	}
	if *python == "" || *rounds < 1 {
		return errors.New("give -python, a Python with torch and transformers, and at least one round")
	}
	snapshot, err := hub.Fetch(ctx, *name, hub.Options{Progress: os.Stderr})
	if err != nil {
		return err
	}
	fmt.Printf("%s, float32, %d threads, %s kernels\n", *name, runtime.GOMAXPROCS(0), simd.Name())
	if err := timeFirstAnswer(ctx, snapshot.Dir); err != nil {
		return err
	}
	m, err := native.Open(ctx, snapshot.Dir, native.Options{})
	if err != nil {
		return err
	}
	defer m.Close()
	torch, err := startPeer(ctx, snapshot.Dir)
	if err != nil {
		return err
	}
	defer torch.close()
	return compare(ctx, m, torch)
}

// words are each one token, after a space, in every common vocabulary.
var words = strings.Fields(`game round player card move left right high low win lose draw red blue green
	black first last next good bad take give keep call raise fold check turn point team plan one two three four
	five six seven eight nine ten time day year way man world life hand part place case week work`)

func text(rng *rand.Rand, first string, n int) string {
	all := " " + first
	for range n - 1 {
		all += " " + words[rng.IntN(len(words))]
	}
	return all
}

func query(system, lead string) model.Query {
	return model.Query{
		Messages: []model.Message{{Role: "system", Content: "Say" + system}, {Role: "user", Content: "Go on"}},
		Lead:     lead, Options: []string{option}, Reads: []model.Read{{Site: model.Residual}},
	}
}

const option = " A"

// race collects the timings of one workload.
type race struct {
	title        string
	tokens       int
	ours, theirs []float64
	gap          float64
}

func compare(ctx context.Context, m model.Model, torch *peer) error {
	bare, err := m.Ask(ctx, []model.Query{query("", "")})
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 2))
	long := race{title: fmt.Sprintf("one %d-token prompt", promptTokens), tokens: promptTokens}
	short := race{title: fmt.Sprintf("%d suffixes of %d tokens", suffixes, suffixTokens), tokens: suffixes * suffixTokens}
	for round := range *rounds + 1 {
		// A new first word leaves only the template's opening in the native cache.
		system := text(rng, words[round%len(words)], promptTokens-bare[0].Tokens)
		var batch []model.Query
		for i := range suffixes {
			batch = append(batch, query(system, text(rng, words[i], suffixTokens)))
		}
		if err := long.lap(ctx, m, torch, []model.Query{query(system, "")}, 0); err != nil {
			return err
		}
		if err := short.lap(ctx, m, torch, batch, promptTokens); err != nil {
			return err
		}
	}
	fmt.Printf("\nTokens a second, median of %d rounds after one to warm up:\n", *rounds)
	fmt.Printf("%-26s %8s %8s %6s %14s %18s\n", "", "native", "PyTorch", "ratio", "ratio's range", "log-prob differs")
	long.print()
	short.print()
	return nil
}

func (r *race) lap(ctx context.Context, m model.Model, torch *peer, queries []model.Query, cached int) error {
	start := time.Now()
	answers, err := m.Ask(ctx, queries)
	if err != nil {
		return err
	}
	r.ours = append(r.ours, time.Since(start).Seconds())
	reply, err := torch.ask(answers, cached)
	if err != nil {
		return err
	}
	if reply.Tokens != r.tokens {
		return fmt.Errorf("%s came to %d tokens: this tokenizer splits the benchmark's words", r.title, reply.Tokens)
	}
	r.theirs = append(r.theirs, reply.Seconds)
	for i, answer := range answers {
		r.gap = max(r.gap, math.Abs(answer.LogProbs[0]-reply.LogProbs[i]))
	}
	return nil
}

func (r *race) print() {
	ours, theirs := r.ours[1:], r.theirs[1:]
	var ratios []float64
	for i := range ours {
		ratios = append(ratios, theirs[i]/ours[i])
	}
	fmt.Printf("%-26s %8.0f %8.0f %6.2f %6.2f to %4.2f %18.1e\n", r.title,
		float64(r.tokens)/median(ours), float64(r.tokens)/median(theirs), median(theirs)/median(ours),
		slices.Min(ratios), slices.Max(ratios), r.gap)
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }
