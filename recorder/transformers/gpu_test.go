package transformers

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"beliefscope/internal/home"
	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/model"
)

// These tests stand in for a first run on a GPU or a cluster, with none at hand.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
}

func TestAGPUThatPyTorchCannotUseIsAnError(t *testing.T) {
	if hasNvidiaGPU() {
		t.Skip("this machine has a real GPU")
	}
	m := open(t, conformance.Dir("qwen2"), Options{Device: "auto"})
	if m.Info().DType != "f32" {
		t.Skip("this machine has an Apple GPU")
	}
	_, err := tryOpen(t, conformance.Dir("qwen2"), Options{Device: "balanced"})
	wantError(t, err, "can use no GPU")

	defer func(real []string) { nvidiaFiles = real }(nvidiaFiles)
	nvidiaFiles = []string{t.TempDir()}
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	m.opts.Device = ""
	wantError(t, m.load(t.Context()), "--device cpu")
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	if err := m.load(t.Context()); err != nil {
		t.Errorf("with the GPUs hidden on purpose: %v", err)
	}
}

func TestAModelThatDoesNotFitIsRefused(t *testing.T) {
	dir := copyWith(t, `"model_type": "qwen2"`, `"model_type": "big", "auto_map": {"AutoConfig": "big.Config", "AutoModelForCausalLM": "big.Model"}`)
	write(t, filepath.Join(dir, "big.py"), fmt.Sprintf(`import transformers
class Config(transformers.Qwen2Config): model_type = "big"
class Model(transformers.Qwen2ForCausalLM):
    config_class = Config
    @classmethod
    def from_pretrained(cls, *args, **named):
        fits = dict.fromkeys(["model.embed_tokens", "model.rotary_emb", "model.norm", "lm_head"], "cpu")
        named |= {"device_map": fits | {"model.layers": "disk"}, "offload_folder": %q}
        return super().from_pretrained(*args, **named)
`, t.TempDir()))
	if _, err := tryOpen(t, dir, Options{TrustRemoteCode: true}); !errors.Is(err, errOutOfMemory) {
		t.Errorf("a model with its blocks on the disk gave %v", err)
	}
}

// A bf16 number of size 1/8 or more is a multiple of 1/1024, and so is the gap between two.
func TestLogitsAreFinerThanBF16(t *testing.T) {
	q := model.Query{Messages: []model.Message{{Role: "user", Content: "Hi"}}, Options: strings.Split("bcdfgjkpqvxz", "")}
	logProbs := ask(t, open(t, conformance.Dir("llama"), Options{DType: "bf16"}), q)[0].LogProbs
	onGrid := 0
	for i, logProb := range logProbs[1:] {
		if math.Abs(math.Remainder(1024*(logProb-logProbs[i]), 1)) < 0.005 {
			onGrid++
		}
	}
	if onGrid > 2 {
		t.Errorf("%d gaps between %v are on bf16's grid", onGrid, logProbs)
	}
}

func TestAdaptersShareOneWorker(t *testing.T) {
	base, adapter := conformance.Dir("llama"), conformance.Dir("adapter")
	examples, queries := lessons()
	alone := open(t, base, Options{Adapter: adapter})
	wantTuned := ask(t, alone, queries[0])[0]
	m := open(t, base, Options{})
	wantBare := ask(t, m, queries[0])[0]
	tuned := must(m.WithAdapter(t.Context(), adapter))
	if tuned.Info() != alone.Info() || slices.Equal(wantBare.LogProbs, wantTuned.LogProbs) {
		t.Errorf("%+v should be %+v, and differ from the bare model", tuned.Info(), alone.Info())
	}
	for range 2 {
		conformance.Compare(t, "bare", ask(t, m, queries[0])[0], wantBare, 1e-4)
		conformance.Compare(t, "tuned", ask(t, tuned, queries[0])[0], wantTuned, 1e-4)
		conformance.Compare(t, "bare again", ask(t, m, queries[0])[0], wantBare, 1e-4)
		if trained := must(m.Train(t.Context(), examples, Training{Epochs: 3, LearningRate: 0.01}, t.TempDir())); trained.Losses[2] >= trained.Losses[0] {
			t.Errorf("training after an adapter was turned off gave the losses %v", trained.Losses)
		}
	}
}

// packedGPTOSS is the tiny gpt-oss with MXFP4 experts, laid out as the published one is.
func packedGPTOSS(t *testing.T) string {
	t.Helper()
	type tensor struct {
		DType   string `json:"dtype"`
		Shape   []int  `json:"shape"`
		Offsets [2]int `json:"data_offsets"`
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(conformance.Dir("gpt-oss"))); err != nil {
		t.Fatal(err)
	}
	config, weights := filepath.Join(dir, "config.json"), filepath.Join(dir, "model.safetensors")
	write(t, config, strings.Replace(string(must(os.ReadFile(config))), `"intermediate_size": 16`,
		`"intermediate_size": 32, "quantization_config": {"quant_method": "mxfp4"}`, 1))
	file := must(os.ReadFile(weights))
	start := 8 + binary.LittleEndian.Uint64(file)
	var old map[string]tensor
	if err := json.Unmarshal(file[8:start], &old); err != nil {
		t.Fatal(err)
	}
	header, content := map[string]tensor{}, []byte(nil)
	add := func(name, dtype string, numbers []byte, shape ...int) {
		header[name] = tensor{dtype, shape, [2]int{len(content), len(content) + len(numbers)}}
		content = append(content, numbers...)
	}
	for name, was := range old {
		rows, packed := map[string]int{"gate_up_proj": 64, "down_proj": 32}[filepath.Ext("." + name)[1:]]
		switch {
		case packed:
			add(name+"_blocks", "U8", bytes.Repeat([]byte{0x1a}, 4*rows*16), 4, rows, 1, 16)
			add(name+"_scales", "U8", bytes.Repeat([]byte{122}, 4*rows), 4, rows, 1)
		case strings.HasSuffix(name, "gate_up_proj_bias"):
			add(name, "BF16", make([]byte, 2*4*64), 4, 64)
		case was.DType != "":
			add(name, was.DType, file[start:][was.Offsets[0]:was.Offsets[1]], was.Shape...)
		}
	}
	text := must(json.Marshal(header))
	write(t, weights, string(slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, content)))
	return dir
}

func TestMXFP4IsExpandedOpenlyAndTunedOnlyWhereAsked(t *testing.T) {
	var progress strings.Builder
	m := open(t, packedGPTOSS(t), Options{Progress: &progress})
	if !strings.Contains(progress.String(), "were expanded") || m.Info().DType != "bf16" {
		t.Errorf("%s, after saying %q", m.Info().DType, &progress)
	}
	examples, _ := lessons()
	_, err := m.Train(t.Context(), examples, Training{Modules: []string{"q_proj", "v_proj", "up_proj", "down_proj"}}, t.TempDir())
	wantError(t, err, `no up_proj, down_proj that LoRA can adapt`)
	wantError(t, err, `modules=["q_proj","v_proj"]`)
	if _, err := m.Train(t.Context(), examples, Training{}, t.TempDir()); err != nil {
		t.Error(err)
	}
}

func TestPackedWeightsAreNotTrained(t *testing.T) {
	dir := copyWith(t, `"model_type": "qwen2"`, `"model_type": "packed", "auto_map": {"AutoConfig": "packed.Config", "AutoModelForCausalLM": "packed.Model"}`)
	write(t, filepath.Join(dir, "packed.py"), `import torch, transformers
class Config(transformers.Qwen2Config): model_type = "packed"
class Mxfp4GptOssExperts(torch.nn.Identity): pass
class Model(transformers.Qwen2ForCausalLM):
    config_class = Config
    def __init__(self, config):
        super().__init__(config)
        self.experts = Mxfp4GptOssExperts()
`)
	examples, _ := lessons()
	_, err := open(t, dir, Options{TrustRemoteCode: true}).Train(t.Context(), examples, Training{}, t.TempDir())
	wantError(t, err, "--dtype bf16")
}

func TestOnlyAnMXFP4WorkerMayGoOnline(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "")
	opts := Options{Python: fakePython(t, `read request; echo "offline=[$HF_HUB_OFFLINE] $request" >&2`)}
	_, err := Open(t.Context(), conformance.Dir("llama"), opts)
	wantError(t, err, "offline=[1]")
	_, err = Open(t.Context(), packedGPTOSS(t), opts)
	wantError(t, err, "offline=[]")
}

func TestFetchOnALoginNodePreparesForAGPU(t *testing.T) {
	if len(environment("linux", true).Choices) != 1 || !slices.Contains(environment("linux", true).Choices[0], kernelsPin) {
		t.Errorf("a GPU gets %q", environment("linux", true).Choices)
	}
	// This uv makes a Python that only logs what it is asked.
	tools := t.TempDir()
	log := filepath.Join(tools, "log")
	write(t, filepath.Join(tools, "python.sh"), fmt.Sprintf(`#!/bin/sh
[ "$1" = -c ] && exit
read request; echo "$request" >> %q; echo '{"floats": 0}'
`, log))
	write(t, filepath.Join(tools, "uv"), fmt.Sprintf(`#!/bin/sh
echo "$*" >> %q
if [ "$1" = venv ]; then /bin/mkdir -p "$5/bin"; /bin/cp %q "$5/bin/python"; fi
`, log, filepath.Join(tools, "python.sh")))
	dir := packedGPTOSS(t)
	for variable, value := range map[string]string{"PATH": tools, home.Variable: t.TempDir(), pythonVariable: "", wheelsVariable: ""} {
		t.Setenv(variable, value)
	}
	for _, device := range []string{"", "cpu"} {
		if err := Fetch(t.Context(), dir, Options{Device: device}); err != nil {
			t.Fatal(err)
		}
	}
	did := string(must(os.ReadFile(log)))
	if strings.Count(did, "pip install") != 1 || !strings.Contains(did, ">=3.11") || strings.Contains(did, "+cpu") || strings.Contains(did, `"open"`) ||
		strings.Contains(did, "fetch_kernels") != (runtime.GOOS == "linux") {
		t.Errorf("it should install once, for a GPU, and load nothing:\n%s", did)
	}
}
