// Package conformance is the test suite that every real back end passes.
//
// Its testdata holds tiny random checkpoints, and Transformers' answers for them
// and for SmolLM2-135M. reference/checkpoints.py makes both.
package conformance

import (
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"beliefscope/internal/need"
	"beliefscope/recorder/model"
)

// RealModel is the published model with stored answers.
const RealModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

// Dir returns the folder of a tiny checkpoint or adapter:
//
//	llama          bf16, sharded, with Llama 3.1's RoPE scaling
//	qwen2          f32, tied embeddings
//	qwen3          f16, with a think block
//	smollm3        bf16, with a block that does not rotate, and a later date
//	gpt-oss        bf16, with channels
//	adapter        LoRA on every projection of llama
//	adapter-qwen3  rank-stabilised LoRA on part of qwen3
func Dir(name string) string {
	return filepath.Join(need.Root, "recorder", "internal", "conformance", "testdata", name)
}

// A Case is a query with Transformers' answer.
type Case struct {
	Name   string
	Query  model.Query
	Answer model.Answer
}

// Cases returns the stored cases for one of [Dir]'s names.
func Cases(t testing.TB, name string) []Case {
	t.Helper()
	file, err := os.Open(Dir(name + ".json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var stored []struct {
		Name   string
		Query  model.Query
		Answer struct {
			model.Answer
			Reads [][][]byte
		}
	}
	if err := json.NewDecoder(text).Decode(&stored); err != nil {
		t.Fatal(err)
	}
	cases := make([]Case, len(stored))
	for i, s := range stored {
		cases[i] = Case{s.Name, s.Query, s.Answer.Answer}
		for _, read := range s.Answer.Reads {
			states := make([][]float32, len(read))
			for j, raw := range read {
				states[j] = make([]float32, len(raw)/4)
				if _, err := binary.Decode(raw, binary.LittleEndian, states[j]); err != nil {
					t.Fatal(err)
				}
			}
			cases[i].Answer.States = append(cases[i].Answer.States, states)
		}
	}
	return cases
}

// Gap is the largest difference between two answers.
type Gap struct {
	// LogProb and State are absolute. Relative divides a state's difference by
	// the root mean square of that state, or by 1 if that is more.
	LogProb, State, Relative float64
}

func (g Gap) max(other Gap) Gap {
	return Gap{max(g.LogProb, other.LogProb), max(g.State, other.State), max(g.Relative, other.Relative)}
}

// Compare fails the test unless two answers have the same text, and their
// LogProb and Relative gaps are within the tolerance.
func Compare(t testing.TB, name string, got, want model.Answer, tolerance float64) (gap Gap) {
	t.Helper()
	if got.Prompt != want.Prompt || got.Tokens != want.Tokens {
		t.Errorf("%s: prompt of %d tokens %q, want %d tokens %q", name, got.Tokens, got.Prompt, want.Tokens, want.Prompt)
	}
	if got.Text != want.Text || got.Thought != want.Thought || got.Invalid != want.Invalid {
		t.Errorf("%s: text %q, thought %q, invalid %v; want %q, %q, %v", name, got.Text, got.Thought, got.Invalid, want.Text, want.Thought, want.Invalid)
	}
	if len(got.LogProbs) != len(want.LogProbs) || len(got.States) != len(want.States) {
		t.Fatalf("%s: %d options and %d reads, want %d and %d", name, len(got.LogProbs), len(got.States), len(want.LogProbs), len(want.States))
	}
	for i := range want.LogProbs {
		gap.LogProb = max(gap.LogProb, math.Abs(got.LogProbs[i]-want.LogProbs[i]))
	}
	if !(gap.LogProb <= tolerance) {
		t.Errorf("%s: log-probabilities %v, want %v", name, got.LogProbs, want.LogProbs)
	}
	for i, states := range want.States {
		if len(got.States[i]) != len(states) {
			t.Fatalf("%s: read %d has %d layers, want %d", name, i, len(got.States[i]), len(states))
		}
		for j, state := range states {
			if len(got.States[i][j]) != len(state) {
				t.Fatalf("%s: read %d has width %d, want %d", name, i, len(got.States[i][j]), len(state))
			}
			g := stateGap(got.States[i][j], state)
			if !(g.Relative <= tolerance) && gap.Relative <= tolerance {
				t.Errorf("%s: read %d, state %d is off by %.3g (%.3g relative)", name, i, j, g.State, g.Relative)
			}
			gap = gap.max(g)
		}
	}
	return gap
}

func stateGap(got, want []float32) (gap Gap) {
	squares := 0.0
	for i, x := range want {
		gap.State = max(gap.State, math.Abs(float64(got[i])-float64(x)))
		squares += float64(x) * float64(x)
	}
	gap.Relative = gap.State / max(1, math.Sqrt(squares/float64(len(want))))
	return gap
}
