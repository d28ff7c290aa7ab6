package transformers

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/internal/hub"
	"beliefscope/internal/need"
	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/internal/conformance/peer"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

// shared is one worker for all the tests, since importing PyTorch takes longer
// than any of them.
var shared *process

// modules is where that worker copies a model's own code.
var modules string

// device is where a test runs unless it names its own.
var device = cmp.Or(os.Getenv("BELIEFSCOPE_TEST_DEVICE"), "cpu")

func TestMain(m *testing.M) {
	var err error
	if modules, err = os.MkdirTemp("", "modules"); err != nil {
		panic(err)
	}
	code := m.Run()
	os.RemoveAll(modules)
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
		if shared, err = startProcess(python, append(os.Environ(), "HF_HUB_OFFLINE=1", "OMP_NUM_THREADS=1", "HF_MODULES_CACHE="+modules), new(bytes.Buffer)); err != nil {
			t.Fatal(err)
		}
	}
	if opts.Device == "" {
		if opts.Device = device; !needsKernels(dir) {
			opts.DType = cmp.Or(opts.DType, "f32") // that of the stored answers
		}
	}
	m, err := fetch(t.Context(), dir, opts)
	if err != nil {
		return nil, err
	}
	m.worker = shared
	return m, m.load(t.Context())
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

func TestAgreesWithTransformerLens(t *testing.T)          { peer.Run(t, openAdapted) }
func TestRealModelAgreesWithTransformerLens(t *testing.T) { peer.RunReal(t, openAdapted, 11) }

// TestBackEndsAgree covers what the stored answers do not: sampling, positions
// inside characters, and batches too large to run at once.
func TestBackEndsAgree(t *testing.T) {
	for _, name := range []string{"llama", "qwen2", "qwen3"} {
		inGo, err := native.Open(t.Context(), conformance.Dir(name), native.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer inGo.Close()
		var queries []model.Query
		for i, c := range conformance.Cases(t, name) {
			q := c.Query
			q.Messages = append(slices.Clone(q.Messages), model.Message{Role: "user", Content: "世界 🙂"[:3+i%2*8]})
			q.Reads = append(q.Reads, model.Read{Site: model.Residual, At: model.Position{Message: len(q.Messages) - 1, End: 3}})
			q.Generate = &model.Generation{MaxTokens: 2 + i%5, Temperature: 0.8, Seed: uint64(i)}
			queries = append(queries, q)
			// Generation pads a batch on the left, where a pattern must not be shifted.
			heads := inGo.Info().Heads
			q.Edits = append(slices.Clone(q.Edits), model.Edit{
				Op: []model.Op{model.Boost, model.Add, model.Replace}[i%3], Site: model.Attention, Layer: 1 + i%2, At: model.Token(2), Onward: true,
				Vector: slices.Repeat([]float32{0, 0.5, 0, 0, 1}, heads), Strength: 0.7, Heads: []int{2, 0}[:i%3],
			})
			q.Reads = append(slices.Clone(q.Reads), model.Read{Site: model.Attention, At: model.Token(-2), Onward: true}, model.Read{Site: model.MLP})
			queries = append(queries, q)
		}
		want := ask(t, inGo, queries...)
		for i, got := range ask(t, open(t, conformance.Dir(name), Options{BatchTokens: 600}), queries...) {
			conformance.Compare(t, name, got, want[i], 2e-4)
		}
	}
}

// copyWith copies the tiny Qwen2 with a change to its configuration.
func copyWith(t *testing.T, old, new string) string {
	t.Helper()
	dir := t.TempDir()
	config, err := os.ReadFile(filepath.Join(conformance.Dir("qwen2"), "config.json"))
	err = errors.Join(err, os.CopyFS(dir, os.DirFS(conformance.Dir("qwen2"))),
		os.WriteFile(filepath.Join(dir, "config.json"), bytes.Replace(config, []byte(old), []byte(new), 1), 0o666))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestRemoteCodeRunsOnlyWhenAllowed(t *testing.T) {
	dir := copyWith(t, `"model_type": "qwen2"`, `"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}`)
	ran := filepath.Join(dir, "ran")
	code := fmt.Sprintf(`import transformers
open(%q, "w").close()
class Config(transformers.Qwen2Config): model_type = "own"
class Model(transformers.Qwen2ForCausalLM): config_class = Config
`, ran)
	if err := os.WriteFile(filepath.Join(dir, "own.py"), []byte(code), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := tryOpen(t, dir, Options{})
	wantError(t, err, "allow remote code")
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("the model's code ran unasked")
	}
	c := conformance.Cases(t, "qwen2")[0]
	conformance.Compare(t, "with its own code", ask(t, open(t, dir, Options{TrustRemoteCode: true}), c.Query)[0], c.Answer, 2e-4)
}

func TestMissingWeightsAreNotMadeUp(t *testing.T) {
	_, err := tryOpen(t, copyWith(t, `"tie_word_embeddings": true`, `"tie_word_embeddings": false`), Options{})
	wantError(t, err, "such as lm_head.weight")
}

func TestBF16IsCloseToF32(t *testing.T) {
	m, c := open(t, conformance.Dir("llama"), Options{DType: "bf16"}), conformance.Cases(t, "llama")[0]
	if gap := conformance.Compare(t, "bf16", ask(t, m, c.Query)[0], c.Answer, 0.2); gap.State < 1e-4 || m.Info().DType != "bf16" {
		t.Errorf("%s with a gap of %v is not bf16", m.Info().DType, gap.State)
	}
}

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

	inGo, err := native.Open(t.Context(), conformance.Dir("llama"), native.Options{Adapter: dir})
	if err != nil {
		t.Fatal(err)
	}
	defer inGo.Close()
	for i, got := range ask(t, inGo, queries...) {
		conformance.Compare(t, "the adapter in the native back end", got, after[i], 2e-4)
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

func TestSavingKeepsAnAdapterOfTheUsersOwn(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "adapter_model.safetensors"), "mine")
	if err := errors.Join(saveAdapter(conformance.Dir("adapter-qwen3"), dir), saveAdapter(conformance.Dir("adapter"), dir)); err != nil {
		t.Fatal(err)
	}
	kept, _ := filepath.Glob(filepath.Join(dir, "*.kept-*"))
	if len(kept) != 1 || string(must(os.ReadFile(kept[0]))) != "mine" {
		t.Errorf("kept %q", kept)
	}
}
