package native

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// oddShape has sizes that fill no vector, panel or tile evenly.
func oddShape() *config {
	return &config{
		architecture: architectures["qwen3"], format: numberFormats["f32"],
		Blocks: 3, Width: 44, Inner: 75, Heads: 10, KeyHeads: 2, HeadWidth: 38, Vocabulary: 70,
		Epsilon: 1e-6, InitScale: 0.2, Rope: &rope{Theta: 1e4},
	}
}

func randomNetwork(t testing.TB, c *config) *network {
	net, err := loadNetwork(t.Context(), "", "", c, new(uint64(1)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = net.memory.release() })
	return net
}

func runnerWithBudget(t testing.TB, net *network, slots int) *runner {
	r := newRunner(net)
	r.cache.budget = slots
	t.Cleanup(func() { _ = r.cache.store.memory.release() })
	return r
}

func randomTokens(rng *rand.Rand, n, vocabulary int) []int {
	tokens := make([]int, n)
	for i := range tokens {
		tokens[i] = rng.IntN(vocabulary)
	}
	return tokens
}

// task is a job that can be run again: it generates greedily for some steps.
type task struct {
	chat.Job
	steps int
}

// outcome holds every number that a task produced.
type outcome struct {
	chat.Result
	bestLogits []float32
}

func runTasks(ctx context.Context, r *runner, tasks ...task) ([]outcome, error) {
	outcomes, jobs := make([]outcome, len(tasks)), make([]chat.Job, len(tasks))
	for i, task := range tasks {
		jobs[i] = task.Job
		if task.steps > 0 {
			jobs[i].Next = func(logits []float32) (int, bool) {
				best := slices.Max(logits)
				outcomes[i].bestLogits = append(outcomes[i].bestLogits, best)
				return max(slices.Index(logits, best), 0), len(outcomes[i].bestLogits) < task.steps
			}
		}
	}
	results, err := r.Run(ctx, jobs)
	for i, result := range results {
		outcomes[i].Result = result
	}
	return outcomes, err
}

func mustRun(t testing.TB, r *runner, tasks ...task) []outcome {
	t.Helper()
	outcomes, err := runTasks(t.Context(), r, tasks...)
	if err != nil {
		t.Fatal(err)
	}
	return outcomes
}

// randomTasks branch from a few histories, and often repeat each other's tokens
// and edits.
func randomTasks(rng *rand.Rand, c *config, n int) []task {
	histories := [][]int{randomTokens(rng, 40, c.Vocabulary), randomTokens(rng, 130, c.Vocabulary), randomTokens(rng, 260, c.Vocabulary)}
	sites := []model.Site{model.Residual, model.Residual, model.Heads, model.AttentionOutput, model.MLP, model.Attention, model.Lens}
	tasks := make([]task, n)
	for i := range tasks {
		history := histories[rng.IntN(len(histories))]
		job := chat.Job{Tokens: slices.Concat(history[:len(history)-rng.IntN(3)*9], randomTokens(rng, rng.IntN(9), 3))}
		if i > 0 && rng.IntN(2) == 0 {
			job.Tokens = tasks[rng.IntN(i)].Tokens
		}
		for range rng.IntN(4) * rng.IntN(2) {
			job.Options = append(job.Options, randomTokens(rng, 1+rng.IntN(3), 3))
		}
		for range rng.IntN(3) {
			read := chat.Read{Site: sites[rng.IntN(len(sites))], Token: rng.IntN(len(job.Tokens)), Layers: []int{1 + rng.IntN(c.Blocks), 1 + rng.IntN(c.Blocks)}}
			if read.Site == model.Lens {
				read.Of, read.Top, read.Layers[1] = []int{3, 1}, 2, rng.IntN(2)
			}
			job.Reads = append(job.Reads, read)
		}
		for range rng.IntN(3) {
			e := chat.Edit{
				Op: []model.Op{model.Add, model.Replace, model.ProjectOut}[rng.IntN(3)], Site: sites[rng.IntN(len(sites)-1)],
				Layer: 1 + rng.IntN(c.Blocks), Token: len(job.Tokens) - 1 - rng.IntN(2)*12, Onward: rng.IntN(2) == 0, Strength: float64(1+rng.IntN(2)) / 4,
			}
			size := chat.Read{Site: e.Site, Token: 6}.Size(model.Info{Width: c.Width, Heads: c.Heads, HeadWidth: c.HeadWidth})
			e.Vector = slices.Repeat([]float32{float32(1 + rng.IntN(2))}, size)
			switch e.Site {
			case model.Residual:
				e.Layer = rng.IntN(c.Blocks + 1)
			case model.Attention:
				e.Op, e.Heads = model.Boost, rng.Perm(3)[:2]
			}
			job.Edits = append(job.Edits, e)
		}
		tasks[i] = task{job, []int{0, 0, 0, 0, 6, 45}[rng.IntN(6)]}
	}
	return tasks
}

func TestAnswersRepeatToTheBit(t *testing.T) {
	repeatToTheBit(t, "f32", 60)
	repeatToTheBit(t, "bf16", 12)
	repeatToTheBit(t, "int8", 24)
}

func repeatToTheBit(t *testing.T, format string, count int) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	rng := rand.New(rand.NewPCG(1, 2))
	shape := oddShape()
	shape.format = numberFormats[format]
	net := randomNetwork(t, shape)
	tasks := randomTasks(rng, net.config, count)
	var alone []outcome
	for _, task := range tasks {
		// With an option more, and in a cache of its own, no block of any token is skipped.
		// A text skips none as it is, and an option would change how its prompt's end is rounded.
		options := len(task.Options)
		if task.steps == 0 {
			task.Options = append(slices.Clone(task.Options), []int{0})
		}
		whole := mustRun(t, runnerWithBudget(t, net, 512), task)[0]
		whole.LogProbs = append([]float64(nil), whole.LogProbs[:options]...)
		alone = append(alone, whole)
	}
	// The smallest budget forces evictions, waves, and growth in mid-text.
	for cores, budget := range map[int]int{1: 64, 2: budgetSlots, 3: 640} {
		runtime.GOMAXPROCS(cores)
		r := runnerWithBudget(t, net, budget)
		for _, size := range []int{60, 7, 1} {
			for picks := range slices.Chunk(rng.Perm(len(tasks)), size) {
				var batch []task
				for _, i := range picks {
					batch = append(batch, tasks[i])
				}
				for j, got := range mustRun(t, r, batch...) {
					if !reflect.DeepEqual(got, alone[picks[j]]) {
						t.Fatalf("%s: task %d differs in a batch of %d, on %d cores, with %d slots", format, picks[j], size, cores, budget)
					}
				}
			}
		}
	}
}

func TestInInt8AReadIsAsFineAsALastTokenAndChangesNoAnswer(t *testing.T) {
	shape := oddShape()
	shape.format = numberFormats["int8"]
	r := runnerWithBudget(t, randomNetwork(t, shape), budgetSlots)
	tokens := randomTokens(rand.New(rand.NewPCG(1, 2)), 30, shape.Vocabulary)
	reads, options := []chat.Read{{Site: model.Residual, Token: 19, Layers: []int{1, 3}}}, [][]int{{1, 2}}
	got := mustRun(t, r, task{Job: chat.Job{Tokens: tokens, Reads: reads, Options: options}},
		task{Job: chat.Job{Tokens: tokens, Options: options}}, task{Job: chat.Job{Tokens: tokens[:20], Reads: reads}})
	if !slices.Equal(got[0].LogProbs, got[1].LogProbs) || !reflect.DeepEqual(got[0].States, got[2].States) {
		t.Errorf("with a read, without one, and ending at the read: %v", got)
	}
}

func TestSharedTokensAreComputedOnce(t *testing.T) {
	net := randomNetwork(t, oddShape())
	r := runnerWithBudget(t, net, budgetSlots)
	history := randomTokens(rand.New(rand.NewPCG(1, 2)), 100, net.Vocabulary)
	var edited []task
	for i := range 15 {
		e := chat.Edit{Op: model.Add, Site: model.Residual, Token: 79, Vector: make([]float32, net.Width), Strength: float64(i + 1)}
		edited = append(edited, task{Job: chat.Job{Tokens: history[:80], Edits: []chat.Edit{e}}})
	}
	for _, step := range []struct {
		name  string
		tasks []task
		want  int
	}{
		{"edits of the last token", edited, 79 + 15},
		{"a longer history", []task{{Job: chat.Job{Tokens: history}}}, 21},
		{"options", []task{{Job: chat.Job{Tokens: history, Options: [][]int{{1}, {2, 3}, {2, 4}, {2, 4, 5}}}}}, 2},
	} {
		before := r.cache.clock
		mustRun(t, r, step.tasks...)
		if got := r.cache.clock - before; got != step.want {
			t.Errorf("%s took %d new tokens, want %d", step.name, got, step.want)
		}
	}
}

func TestOnlyTheLayersThatAreNeededRun(t *testing.T) {
	net := randomNetwork(t, oddShape())
	r := runnerWithBudget(t, net, budgetSlots)
	tokens := randomTokens(rand.New(rand.NewPCG(1, 2)), 20, net.Vocabulary)
	// blocks counts those that the jobs' rows go through, and then runs them.
	blocks := func(jobs ...chat.Job) (count int) {
		for i, job := range jobs {
			changes := newEdits(job.Edits)
			path := r.addPrompt(job, changes, repeatedPrompts(jobs)[i])
			r.addReads(make([][][]float32, len(job.Reads)), path, job.Reads, changes)
			r.addOptions(path[len(path)-1], job.Options, changes)
		}
		rows := r.rows
		if err := r.flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, at := range rows {
			count += at.last() - at.start.layer
		}
		return count
	}
	if got := blocks(chat.Job{Tokens: tokens, Reads: []chat.Read{{Site: model.Residual, Token: 9, Layers: []int{2}}}}); got != 9*1+2 {
		t.Errorf("a read of token 9 at layer 2 ran %d blocks", got)
	}
	plain := chat.Job{Tokens: tokens, Options: [][]int{{1}}}
	if got := blocks(plain); got != 9*1+0+9*2+3 {
		t.Errorf("going on from there to the logits ran %d blocks", got)
	}
	patched := plain
	patched.Edits = []chat.Edit{{Op: model.Replace, Site: model.Residual, Layer: 2, Token: 15, Vector: make([]float32, net.Width), Strength: 1}}
	if got := blocks(patched, patched); got != 1 {
		t.Errorf("beside their twins, the tokens from a patch at layer 2 on ran %d blocks", got)
	}
}

func countNodes(n *node) int {
	count := len(n.children)
	for _, child := range n.children {
		count += countNodes(child)
	}
	return count
}

func TestCacheKeepsHistoriesWithinItsBudget(t *testing.T) {
	const budget, episodes, questions = 1280, 3, 8
	rng := rand.New(rand.NewPCG(1, 2))
	net := randomNetwork(t, oddShape())
	r := runnerWithBudget(t, net, budget)
	var histories [episodes][]int
	for round := range 24 {
		var tasks []task
		want := 0
		for i := range histories {
			if round%8 == 0 {
				histories[i] = []int{round + i}
				want++
			}
			histories[i] = append(histories[i], randomTokens(rng, 16, net.Vocabulary/2)...)
			want += 16 + questions*10
			for q := range questions {
				question := slices.Repeat([]int{net.Vocabulary/2 + q}, 10)
				tasks = append(tasks, task{Job: chat.Job{Tokens: slices.Concat(histories[i], question)}})
			}
		}
		before := r.cache.clock
		mustRun(t, r, tasks...)
		if got := r.cache.clock - before; got != want {
			t.Fatalf("round %d computed %d tokens, want %d", round, got, want)
		}
	}
	mustRun(t, r, slices.Collect(func(yield func(task) bool) {
		for i := 0; i < 30 && yield(task{chat.Job{Tokens: []int{i}}, 100}); i++ {
		}
	})...)
	if slots, nodes := r.cache.store.slots, countNodes(&r.cache.root); slots > budget*3/2 || nodes > slots {
		t.Errorf("a budget of %d grew to %d slots and %d nodes", budget, slots, nodes)
	}
}

// fuse is a context that is cancelled once it has been consulted some times.
type fuse struct {
	context.Context
	left *int
}

func (f fuse) Err() error {
	if *f.left--; *f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptedCallLeavesTheCacheSound(t *testing.T) {
	net := randomNetwork(t, oddShape())
	tasks := randomTasks(rand.New(rand.NewPCG(3, 4)), net.config, 12)
	want := mustRun(t, runnerWithBudget(t, net, 2048), tasks...)
	for checks := range 9 {
		r := runnerWithBudget(t, net, 2048)
		if _, err := runTasks(fuse{t.Context(), new(checks)}, r, tasks...); !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelling at check %d gave %v", checks, err)
		}
		if !reflect.DeepEqual(mustRun(t, r, tasks...), want) {
			t.Errorf("answers differ after cancelling at check %d", checks)
		}
	}
}

func TestAnOverflowDoesNotReachEarlierTokens(t *testing.T) {
	net := randomNetwork(t, oddShape())
	plain := task{Job: chat.Job{Tokens: []int{1, 2, 3}, Options: [][]int{{4}}}}
	spoilt := task{Job: chat.Job{Tokens: []int{1, 2, 3, 4}, Edits: []chat.Edit{{
		Op: model.Add, Site: model.Residual, Token: 3, Vector: slices.Repeat([]float32{math.MaxFloat32}, net.Width), Strength: 9,
	}}}}
	want := mustRun(t, runnerWithBudget(t, net, 64), plain)[0]
	if got := mustRun(t, runnerWithBudget(t, net, 64), spoilt, plain)[1]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v beside an overflow, want %v", got, want)
	}
}

func TestAPromptThatQuotesAGeneratedTextFindsItInTheCache(t *testing.T) {
	c := oddShape()
	c.format = numberFormats["int8"]
	r, tokens := runnerWithBudget(t, randomNetwork(t, c), 1024), []int{1, 2, 3}
	mustRun(t, r, task{Job: chat.Job{Tokens: tokens, Next: func([]float32) (int, bool) {
		tokens = append(tokens, 4)
		return 4, len(tokens) < 50
	}}})
	before := r.cache.clock
	if mustRun(t, r, task{Job: chat.Job{Tokens: append(tokens, 5), Options: [][]int{{1}}}}); r.cache.clock-before != 2 {
		t.Errorf("%d tokens were computed, and only 2 are new", r.cache.clock-before)
	}
}
