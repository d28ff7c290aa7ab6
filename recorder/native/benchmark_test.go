package native

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"beliefscope/internal/need"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

var (
	dtype    = flag.String("dtype", "f32", "the number type of BenchmarkRun")
	profiled = flag.String("model", "HuggingFaceTB/SmolLM2-135M-Instruct", "the model of BenchmarkRun")
)

// BenchmarkRun is for profiling. benchmarks/native compares with PyTorch.
func BenchmarkRun(b *testing.B) {
	m, err := Open(b.Context(), need.Model(b, *profiled), Options{DType: *dtype})
	if err != nil {
		b.Fatal(err)
	}
	defer m.Close()
	r, rng := m.(*engine).runner, rand.New(rand.NewPCG(1, 2))
	fresh := func(n int) []int { return randomTokens(rng, n, r.net.Vocabulary) }
	questions := func(history []int, count, length, steps int) (tasks []task) {
		for range count {
			tokens := slices.Concat(history, fresh(length))
			read := chat.Read{Site: model.Residual, Token: len(tokens) - 1, Layers: []int{10, 20, r.net.Blocks}}
			tasks = append(tasks, task{chat.Job{Tokens: tokens, Options: [][]int{{1}}, Reads: []chat.Read{read}}, steps})
		}
		return tasks
	}
	prefix := fresh(512)
	measure := func(name string, work func(b *testing.B)) {
		b.Run(name, func(b *testing.B) {
			mustRun(b, r, questions(prefix, 3, 1, 0)...)
			before := r.cache.clock
			for b.Loop() {
				work(b)
			}
			b.ReportMetric(float64(r.cache.clock-before)/b.Elapsed().Seconds(), "tokens/s")
		})
	}
	measure("prompt", func(b *testing.B) { mustRun(b, r, questions(nil, 1, 512, 0)...) })
	measure("suffixes", func(b *testing.B) { mustRun(b, r, questions(prefix, 8, 24, 0)...) })
	measure("few", func(b *testing.B) { mustRun(b, r, questions(prefix, 3, 16, 0)...) })
	measure("branches", func(b *testing.B) { mustRun(b, r, questions(prefix, 15, 1, 0)...) })
	measure("text", func(b *testing.B) { mustRun(b, r, questions(prefix, 1, 1, 10)...) })
	batch := questions(nil, 24, 250, 48)
	b.Run("texts", func(b *testing.B) {
		for i := range batch {
			batch[i].steps, batch[i].Most = 1, 48
		}
		mustRun(b, r, batch...)
		for i := range batch {
			batch[i].steps = 48
		}
		for b.Loop() {
			mustRun(b, r, batch...)
		}
		b.ReportMetric(float64(24*48*b.N)/b.Elapsed().Seconds(), "tokens/s")
	})
	measure("episode", func(b *testing.B) {
		history := fresh(200)
		for range 16 {
			history = append(history, fresh(30)...)
			mustRun(b, r, questions(history, 4, 16, 0)...)
		}
	})
}
