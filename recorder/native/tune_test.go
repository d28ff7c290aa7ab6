package native

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"beliefscope/internal/list"
	"beliefscope/internal/need"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/model"
	"beliefscope/recorder/transformers"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tiny(t *testing.T, name string, options Options) *engine {
	m := must(Open(t.Context(), conformance.Dir(name), options))
	t.Cleanup(func() { _ = m.Close() })
	return m.(*engine)
}

// lessons has prompts that share their beginnings, one twice, and an option of several tokens.
func lessons() backend.Tuning {
	t := backend.Tuning{Recipe: backend.Recipe{
		Rank: 3, Epochs: 8, LearningRate: 0.01, WarmUp: 0.3, PerStep: 5, Depth: 0.67, Modules: list.Map(linearNames[:], moduleName),
	}}
	for i, seen := range []string{"A A A", "B B B", "A A", "B B", "A A A"} {
		t.Queries = append(t.Queries, model.Query{
			Messages: []model.Message{{Role: "system", Content: "You play a game."}, {Role: "user", Content: "They played " + seen}},
			Lead:     "Answer:", Options: []string{" A", " B or not"},
		})
		t.Targets = append(t.Targets, [][]float64{{0.8, 0.2}, {0, 1}}[i%2])
	}
	t.Tests = t.Queries
	return t
}

// Every step takes all the examples, so their order does not count. The first weights are PEFT's: its first step leaves A as it was.
func TestTuningFollowsPEFTStepByStep(t *testing.T) {
	for _, name := range []string{"qwen3", "smollm3"} {
		m, tuning, dir := tiny(t, name, Options{}), lessons(), t.TempDir()
		worker := must(transformers.Open(t.Context(), conformance.Dir(name), transformers.Options{Python: need.Python(t), Device: "cpu"}))
		examples, training := transformers.Lessons(tuning, m.info.Blocks)
		want := must(worker.Train(t.Context(), examples, training, t.TempDir())).Losses
		training.Epochs = 1
		must(worker.Train(t.Context(), examples, training, dir))

		rng := rand.New(rand.NewPCG(0, 0))
		learner, first := must(newTuner(m.runner, tuning.Recipe, rng)), must(openAdapter(dir))
		for _, l := range learner.changes {
			copy(l.in.weights.Data, must(first.update(l.name, l.plain.Out, l.plain.In)).down.Data)
		}
		if err := first.checkAllUsed(); err != nil {
			t.Error(err)
		}
		first.close()
		jobs := list.Map(tuning.Queries, func(q model.Query) chat.Job { job, _, _ := m.chat.Prepare(m.info, q); return job })
		got := must(learner.train(t.Context(), jobs, tuning, rng, nil))
		for step := range want {
			if math.Abs(got[step]-want[step]) > 1e-3*want[step] || want[len(want)-1] > 0.9*want[0] {
				t.Fatalf("%s: the losses are %.4f, and PEFT's %.4f", name, got, want)
			}
		}

		answers := must(m.tune(t.Context(), tuning, dir, nil))
		if err := worker.UseAdapter(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
		for i, theirs := range must(worker.Ask(t.Context(), tuning.Tests)) {
			conformance.Compare(t, name+", tuned here and run by PEFT", answers[i], theirs, 5e-4)
		}
		_ = worker.Close()
	}
}

func TestEveryNumberTypeLearnsAndLeavesTheModelAsItWas(t *testing.T) {
	for dtype := range numberFormats {
		m, tuning := tiny(t, "llama", Options{DType: dtype}), lessons()
		tuning.Epochs, tuning.LearningRate, tuning.Depth = 60, 0.02, 1
		for _, q := range tuning.Queries {
			q.Options[1] = " B"
		}
		answers := must(m.tune(t.Context(), tuning, t.TempDir(), nil))
		for i, a := range answers {
			if p := 1 / (1 + math.Exp(a.LogProbs[1]-a.LogProbs[0])); math.Abs(p-tuning.Targets[i][0]) > 0.1 {
				t.Errorf("in %s example %d has probability %.2f, want %v", dtype, i, p, tuning.Targets[i][0])
			}
		}
		if !reflect.DeepEqual(must(m.Ask(t.Context(), tuning.Tests)), must(tiny(t, "llama", Options{DType: dtype}).Ask(t.Context(), tuning.Tests))) {
			t.Errorf("in %s tuning changed the model", dtype)
		}
	}
}

// A resumed recording has tuned no earlier adapter, and may run on other cores.
func TestAnAdapterDependsOnItsSeedAndOnNothingBefore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	tune := func(m *engine, seed uint64) []any {
		tuning, dir := lessons(), t.TempDir()
		tuning.Seed, tuning.PerStep, tuning.Epochs = seed, 2, 2
		return []any{must(m.tune(t.Context(), tuning, dir, nil)), must(os.ReadFile(filepath.Join(dir, "adapter_model.safetensors")))}
	}
	want := tune(tiny(t, "llama", Options{DType: "int8"}), 1)

	runtime.GOMAXPROCS(3)
	m, deeper := tiny(t, "llama", Options{DType: "int8"}), lessons()
	deeper.Depth = 0.1
	must(m.tune(t.Context(), deeper, t.TempDir(), nil))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := m.tune(stopped, lessons(), t.TempDir(), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted tuning gave %v", err)
	}
	if other := tune(m, 2); reflect.DeepEqual(other, want) || !reflect.DeepEqual(tune(m, 1), want) {
		t.Error("the adapter and its answers must depend on the seed, and on nothing else")
	}
}

func TestATuningThatCannotWorkIsRefused(t *testing.T) {
	m, wild, odd := tiny(t, "llama", Options{}), lessons(), lessons()
	wild.LearningRate, odd.Modules = 1e30, []string{"lm_head"}
	tune := func(m *engine, tuning backend.Tuning) error {
		dir := t.TempDir()
		_, err := m.tune(t.Context(), tuning, dir, nil)
		if len(must(os.ReadDir(dir))) > 0 {
			t.Error("an adapter was saved")
		}
		return err
	}
	for want, err := range map[string]error{
		"lower the learning rate":     tune(m, wild),
		`modules has "lm_head"`:       tune(m, odd),
		"no examples":                 tune(m, backend.Tuning{}),
		"holds an adapter of its own": tune(tiny(t, "llama", Options{Adapter: conformance.Dir("adapter")}), lessons()),
		"--set depth=0.34":            m.canTune(lessons().Recipe, 1e6, 1e9),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := m.canTune(lessons().Recipe, 100, 1e9); err != nil {
		t.Error(err)
	}
}
