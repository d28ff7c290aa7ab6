package transformers

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/internal/hub"
	"beliefscope/internal/need"
	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/model"
)

// shared is one worker for all the tests, since importing PyTorch takes longer
// than any of them.
var shared *process

func TestMain(m *testing.M) {
	code := m.Run()
	if shared != nil {
		shared.close()
	}
	os.Exit(code)
}

// borrowed is a model whose worker outlives it.
type borrowed struct{ *Model }

func (borrowed) Close() error { return nil }

// tryOpen loads a checkpoint into the shared worker, in place of the last.
func tryOpen(t *testing.T, dir string, opts Options) (*Model, error) {
	t.Helper()
	python := need.Python(t)
	if shared == nil || shared.ended != nil {
		var err error
		if shared, err = startProcess(python, append(os.Environ(), "OMP_NUM_THREADS=1"), new(bytes.Buffer)); err != nil {
			t.Fatal(err)
		}
	}
	opts.Device = "cpu"
	m, snapshot, err := fetch(t.Context(), dir, opts)
	if err != nil {
		return nil, err
	}
	m.worker = shared
	return m, m.load(t.Context(), snapshot.Dir)
}

func open(t *testing.T, dir string, opts Options) *Model {
	t.Helper()
	m, err := tryOpen(t, dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func openAdapted(t *testing.T, dir, adapterDir string) model.Model {
	return borrowed{open(t, dir, Options{Adapter: adapterDir})}
}

func ask(t *testing.T, m model.Model, queries ...model.Query) []model.Answer {
	t.Helper()
	answers, err := m.Ask(t.Context(), queries)
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestConformance(t *testing.T) { conformance.Run(t, openAdapted) }
func TestGPTOSS(t *testing.T)      { conformance.RunFamily(t, openAdapted, "gpt-oss") }
func TestRealModel(t *testing.T)   { conformance.RunReal(t, openAdapted) }

func lessons() (examples []Example, queries []model.Query) {
	for i, seen := range []string{"A A A", "B B B", "A A", "B B"} {
		e := Example{
			Messages: []model.Message{{Role: "system", Content: "You play a game."}, {Role: "user", Content: "They played " + seen}},
			Lead:     "Answer:",
			Options:  []string{" A", " B"},
			Target:   [][]float64{{0.8, 0.2}, {0, 1}}[i%2],
		}
		examples = append(examples, e)
		queries = append(queries, model.Query{Messages: e.Messages, Lead: e.Lead, Options: e.Options})
	}
	return examples, queries
}

func TestTrain(t *testing.T) {
	m := open(t, conformance.Dir("llama"), Options{})
	examples, queries := lessons()
	before := ask(t, m, queries...)
	train := func(settings Training) (string, Trained, []byte) {
		dir := filepath.Join(t.TempDir(), "new", "adapter")
		trained, err := m.Train(t.Context(), examples, settings, dir)
		if err != nil {
			t.Fatal(err)
		}
		weights, err := os.ReadFile(filepath.Join(dir, "adapter_model.safetensors"))
		if err != nil {
			t.Fatal(err)
		}
		return dir, trained, weights
	}
	dir, trained, _ := train(Training{Epochs: 60, LearningRate: 0.02, Modules: []string{"q_proj", "v_proj", "o_proj", "down_proj"}})

	// A new adapter changes nothing, so the first loss is the bare model's.
	first := 0.0
	for i, answer := range before {
		first -= (examples[i].Target[0]*answer.LogProbs[0] + examples[i].Target[1]*answer.LogProbs[1]) / 4
	}
	if len(trained.Losses) != 60 || math.Abs(trained.Losses[0]-first) > 1e-4 {
		t.Errorf("%d losses starting at %v, want 60 starting at %v", len(trained.Losses), trained.Losses[0], first)
	}
	conformance.Compare(t, "the model after training", ask(t, m, queries[0])[0], before[0], 1e-4)

	if err := m.UseAdapter(t.Context(), dir); err != nil || m.Info().Adapter != dir {
		t.Fatalf("adapter %q: %v", m.Info().Adapter, err)
	}
	after := ask(t, m, queries...)
	for i, answer := range after {
		if p := 1 / (1 + math.Exp(answer.LogProbs[1]-answer.LogProbs[0])); math.Abs(p-examples[i].Target[0]) > 0.1 {
			t.Errorf("example %d has probability %.2f, want %v", i, p, examples[i].Target[0])
		}
	}

	short := Training{Epochs: 2, Batch: 3, Seed: 1, Layers: []int{3}}
	_, one, weights := train(short)
	_, again, sameWeights := train(short)
	short.Seed = math.MaxUint64
	_, _, otherWeights := train(short)
	if !slices.Equal(one.Losses, again.Losses) || !bytes.Equal(weights, sameWeights) || bytes.Equal(weights, otherWeights) {
		t.Error("the weights must depend on the seed and on nothing else")
	}
	if !bytes.Contains(weights, []byte("layers.2.")) || bytes.Contains(weights, []byte("layers.1.")) {
		t.Error("block 3 alone should be adapted")
	}
	conformance.Compare(t, "the adapter in use after training", ask(t, m, queries[0])[0], after[0], 1e-4)

	if err := m.UseAdapter(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	conformance.Compare(t, "the adapter removed", ask(t, m, queries[0])[0], before[0], 1e-4)
}

func TestBadTraining(t *testing.T) {
	m := open(t, conformance.Dir("llama"), Options{})
	examples, queries := lessons()
	before, dir := ask(t, m, queries[0])[0], t.TempDir()
	for want, settings := range map[string]Training{
		"no block 4":   {Layers: []int{4}},
		"not negative": {LearningRate: math.NaN()},
		"no_proj":      {Modules: []string{"no_proj"}},
	} {
		_, err := m.Train(t.Context(), examples, settings, dir)
		wantError(t, err, want)
	}
	for want, target := range map[string][]float64{"one for each": {1}, "sum to 1": {0.5, 0.6}, "no negative": {2, -1}} {
		examples[2].Target = target
		_, err := m.Train(t.Context(), examples, Training{}, dir)
		wantError(t, err, "example 2")
		wantError(t, err, want)
	}
	if _, err := hub.Fetch(t.Context(), dir, hub.Options{Adapter: true}); err == nil {
		t.Error("failed training left an adapter")
	}
	wantError(t, m.UseAdapter(t.Context(), conformance.Dir("adapter-qwen3")), "adapter-qwen3")
	conformance.Compare(t, "after failures", ask(t, m, queries[0])[0], before, 1e-4)
}
