package transformers_test

import (
	"context"
	"fmt"
	"log"

	"beliefscope/recorder/model"
	"beliefscope/recorder/transformers"
)

// Running this installs PyTorch and downloads a model, so it is only compiled.
func Example() {
	ctx := context.Background()
	m, err := transformers.Open(ctx, "HuggingFaceTB/SmolLM2-135M-Instruct", transformers.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()
	answers, err := m.Ask(ctx, []model.Query{{
		Messages: []model.Message{{Role: "user", Content: "Choose A or B."}},
		Lead:     "I choose",
		Options:  []string{" A", " B"},
		Reads:    []model.Read{{Site: model.Residual}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answers[0].LogProbs, len(answers[0].States[0]), "layers")
}

// Settings are checked before anything is installed or downloaded.
func ExampleOpen() {
	_, err := transformers.Open(context.Background(), "openai/gpt-oss-20b", transformers.Options{DType: "f16"})
	fmt.Println(err)
	// Output: no number type "f16": use f32 or bf16 (real activations overflow f16)
}
