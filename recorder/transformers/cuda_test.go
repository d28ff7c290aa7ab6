package transformers

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/recorder/internal/conformance"
)

// needCUDA skips a test in CI too, which has no GPU.
func needCUDA(t *testing.T) {
	t.Helper()
	if !strings.HasPrefix(device, "cuda") {
		t.Skip("set BELIEFSCOPE_TEST_DEVICE=cuda to test on an NVIDIA GPU")
	}
}

func TestEveryWayToNameAGPURunsThereInBF16(t *testing.T) {
	needCUDA(t)
	c := conformance.Cases(t, "llama")[0]
	for _, name := range []string{"cuda", "cuda:0", "auto", "balanced", "balanced_low_0", "sequential"} {
		var progress strings.Builder
		m := open(t, conformance.Dir("llama"), Options{Device: name, Progress: &progress})
		if conformance.Compare(t, name, ask(t, m, c.Query)[0], c.Answer, 0.2); !strings.Contains(progress.String(), "runs on cuda") || m.Info().DType != "bf16" {
			t.Errorf("%s: %s", name, &progress)
		}
	}
	_, err := tryOpen(t, conformance.Dir("llama"), Options{Device: "cuda:99"})
	wantError(t, err, "no GPU cuda:99")
}

func TestTuningOnAGPUInBF16(t *testing.T) {
	needCUDA(t)
	examples, queries := lessons()
	for _, family := range []string{"llama", "qwen3", "gpt-oss"} {
		m, dir := open(t, conformance.Dir(family), Options{Device: "auto"}), t.TempDir()
		losses := must(m.Train(t.Context(), examples, Training{Epochs: 60, LearningRate: 0.02, Modules: []string{"q_proj", "v_proj", "o_proj"}}, dir)).Losses
		if err := m.UseAdapter(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
		for i, answer := range ask(t, m, queries...) {
			if (answer.LogProbs[0] > answer.LogProbs[1]) != (examples[i].Target[0] > 0.5) {
				t.Errorf("%s, example %d: %v after a loss of %v", family, i, answer.LogProbs, losses[len(losses)-1])
			}
		}
	}
}

func TestAFullGPUIsOutOfMemory(t *testing.T) {
	needCUDA(t)
	dir := copyWith(t, `"model_type": "qwen2"`, `"model_type": "greedy", "auto_map": {"AutoConfig": "greedy.Config", "AutoModelForCausalLM": "greedy.Model"}`)
	write(t, filepath.Join(dir, "greedy.py"), `import torch, transformers
class Config(transformers.Qwen2Config): model_type = "greedy"
class Model(transformers.Qwen2ForCausalLM):
    config_class = Config
    def forward(self, **inputs):
        return torch.empty(1 << 40, device=self.device)
`)
	_, queries := lessons()
	if _, err := open(t, dir, Options{TrustRemoteCode: true}).Ask(t.Context(), queries); !errors.Is(err, errOutOfMemory) {
		t.Errorf("asking for 4 TB gave %v", err)
	}
}
