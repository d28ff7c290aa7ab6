package native_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

func Example() {
	ctx := context.Background()
	// A tiny checkpoint stands in for "HuggingFaceTB/SmolLM2-135M-Instruct".
	m, err := native.Open(ctx, "../internal/conformance/testdata/llama", native.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()
	answers, err := m.Ask(ctx, []model.Query{{
		Messages: []model.Message{{Role: "user", Content: "Do you play A or B?"}},
		Lead:     "I play",
		Options:  []string{" A", " B"},
		Reads:    []model.Read{{Site: model.Residual}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	layers := answers[0].States[0]
	fmt.Println(len(answers[0].LogProbs), "options,", len(layers), "layers of width", len(layers[0]))
	// Output: 2 options, 4 layers of width 48
}

func mustOpen(t *testing.T, dir string, options native.Options) model.Model {
	t.Helper()
	m, err := native.Open(t.Context(), dir, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func open(t *testing.T, dir, adapter string) model.Model {
	return mustOpen(t, dir, native.Options{Adapter: adapter})
}

func TestConformance(t *testing.T) { conformance.Run(t, open) }

func TestRealModel(t *testing.T) { conformance.RunReal(t, open) }

func TestRoundedArithmeticStaysNearTransformers(t *testing.T) {
	for dtype, tolerance := range map[string]float64{"bf16": 0.1, "int8": 0.5} {
		for _, family := range []string{"llama", "qwen2", "qwen3"} {
			m, c := mustOpen(t, conformance.Dir(family), native.Options{DType: dtype}), conformance.Cases(t, family)[0]
			answers, err := m.Ask(t.Context(), []model.Query{c.Query})
			if err != nil {
				t.Fatal(err)
			}
			gap := conformance.Compare(t, family+" in "+dtype, answers[0], c.Answer, tolerance)
			if t.Log(family, dtype, gap); gap.State < 1e-3 || m.Info().DType != dtype {
				t.Errorf("%s with a gap of %v is not %s", m.Info().DType, gap.State, dtype)
			}
		}
	}
	if _, err := native.Open(t.Context(), "nobody/nothing", native.Options{DType: "f16"}); err == nil || !strings.Contains(err.Error(), "bf16, f32, int8") {
		t.Errorf("an unknown type gave %v", err)
	}
}

func firstAnswer(t *testing.T, m model.Model) model.Answer {
	t.Helper()
	answers, err := m.Ask(t.Context(), []model.Query{conformance.Cases(t, "llama")[0].Query})
	if err != nil {
		t.Fatal(err)
	}
	return answers[0]
}

func TestRandomWeightsFollowTheirSeed(t *testing.T) {
	seeded := func(seed uint64) model.Answer {
		m := mustOpen(t, conformance.Dir("llama"), native.Options{RandomSeed: &seed})
		if name := m.Info().Name; !strings.Contains(name, fmt.Sprint("random weights, seed ", seed)) {
			t.Errorf("the name %q hides that the weights are random", name)
		}
		return firstAnswer(t, m)
	}
	if !reflect.DeepEqual(seeded(1), seeded(1)) || reflect.DeepEqual(seeded(1), seeded(2)) {
		t.Error("the answer does not follow the seed")
	}
}

func TestClosedAndCancelled(t *testing.T) {
	m := open(t, conformance.Dir("llama"), "")
	if err := m.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Ask(t.Context(), nil); err == nil {
		t.Error("a closed model answered")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := native.Open(ctx, conformance.Dir("llama"), native.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Open gave %v", err)
	}
}

// altered copies a folder of the conformance suite, and rewrites one of its files.
func altered(t *testing.T, name, pattern string, change func([]byte) []byte) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(conformance.Dir(name))); err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	content, err := os.ReadFile(paths[0])
	if err == nil {
		err = os.Remove(paths[0])
	}
	if content = change(content); content != nil && err == nil {
		err = os.WriteFile(paths[0], content, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// setting overwrites some keys of a JSON object.
func setting(t *testing.T, keys string) func([]byte) []byte {
	return func(content []byte) []byte {
		var old, changes map[string]any
		if err := errors.Join(json.Unmarshal(content, &old), json.Unmarshal([]byte(keys), &changes)); err != nil {
			t.Fatal(err)
		}
		maps.Copy(old, changes)
		content, _ = json.Marshal(old)
		return content
	}
}

func mustRefuse(t *testing.T, dir, adapter string, wants ...string) {
	t.Helper()
	_, err := native.Open(t.Context(), dir, native.Options{Adapter: adapter})
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

const otherBackend = "--backend transformers"

func TestBadConfigurationsAreExplained(t *testing.T) {
	mustRefuse(t, conformance.Dir("gpt-oss"), "", "gpt_oss", otherBackend)
	for keys, wants := range map[string][]string{
		`{"quantization_config": {"bits": 4}}`:      {"quantised", otherBackend},
		`{"use_sliding_window": true}`:              {"sliding", otherBackend},
		`{"hidden_act": "gelu"}`:                    {"gelu", otherBackend},
		`{"rope_scaling": {"type": "yarn"}}`:        {"yarn", otherBackend},
		`{"rope_scaling": {"rope_type": "llama3"}}`: {"config.json", "RoPE"},
		`{"num_attention_heads": 0}`:                {"config.json", "num_attention_heads is 0"},
		`{"num_key_value_heads": 5}`:                {"config.json", "no multiple"},
		`{"vocab_size": 1000000000000}`:             {"config.json", "vocab_size"},
		`{"hidden_size": "wide"}`:                   {"config.json", "hidden_size"},
		`{"intermediate_size": 7}`:                  {".safetensors", "gate_proj", "[7 48]"},
		`{"num_hidden_layers": 9}`:                  {"lacks the tensor model.layers."},
		`{"attention_bias": true}`:                  {"lacks the tensor", "q_proj.bias"},
	} {
		mustRefuse(t, altered(t, "llama", "config.json", setting(t, keys)), "", wants...)
	}
}

func TestTheIntervalSaysWhichBlocksRotateWhereTheListIsMissing(t *testing.T) {
	with := func(keys string) string { return altered(t, "smollm3", "config.json", setting(t, keys)) }
	listed := firstAnswer(t, open(t, conformance.Dir("smollm3"), ""))
	for interval, same := range map[string]bool{"2": true, "3": false} {
		got := firstAnswer(t, open(t, with(`{"no_rope_layers": null, "no_rope_layer_interval": `+interval+`}`), ""))
		if reflect.DeepEqual(got, listed) != same {
			t.Errorf("an interval of %s should equal the list [1 0 1]: %v", interval, same)
		}
	}
	mustRefuse(t, with(`{"no_rope_layers": [1]}`), "", "config.json", "1 entries for 3 blocks")
	mustRefuse(t, with(`{"no_rope_layers": null, "no_rope_layer_interval": 0}`), "", "no_rope_layer_interval is 0")
	mustRefuse(t, with(`{"layer_types": ["sliding_attention"]}`), "", "sliding", otherBackend)
}

func TestBadWeightsAreExplained(t *testing.T) {
	const shard = "model-00001*"
	mustRefuse(t, altered(t, "llama", shard, func([]byte) []byte { return nil }), "", "model-00001")
	mustRefuse(t, altered(t, "llama", shard, func(b []byte) []byte { return b[:len(b)-9] }), "", "model-00001", "truncated")
	outside := setting(t, `{"weight_map": {"model.norm.weight": "../model.safetensors"}}`)
	mustRefuse(t, altered(t, "llama", "*.index.json", outside), "", "outside")
}

func TestAdaptersApplyWhollyOrNotAtAll(t *testing.T) {
	llama := conformance.Dir("llama")
	for keys, want := range map[string]string{
		`{"peft_type": "IA3"}`:           otherBackend,
		`{"use_dora": true}`:             otherBackend,
		`{"alpha_pattern": {"q": 2}}`:    otherBackend,
		`{"init_lora_weights": "pissa"}`: otherBackend,
		`{"r": 0}`:                       "must be positive",
		`{"r": 77}`:                      "has shape",
	} {
		mustRefuse(t, llama, altered(t, "adapter", "adapter_config.json", setting(t, keys)), want)
	}
	mustRefuse(t, llama, conformance.Dir("adapter-qwen3"), "has shape")
	shallow := altered(t, "llama", "config.json", setting(t, `{"num_hidden_layers": 1}`))
	mustRefuse(t, shallow, conformance.Dir("adapter"), "layers.1.", "belongs to no projection")
}

func TestAConfigurationSavedOnWindowsReadsTheSame(t *testing.T) {
	dir := altered(t, "llama", "config.json", func(b []byte) []byte {
		return []byte("\ufeff" + strings.ReplaceAll(string(b), "\n", "\r\n"))
	})
	if !reflect.DeepEqual(firstAnswer(t, open(t, dir, "")), firstAnswer(t, open(t, conformance.Dir("llama"), ""))) {
		t.Error("the answer differs")
	}
}
