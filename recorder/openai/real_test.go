package openai

import (
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"beliefscope/internal/need"
	"beliefscope/internal/proc"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

// startLlamaServer runs llama.cpp on loopback until the test ends, and gives its address.
func startLlamaServer(t *testing.T) string {
	program, weights := os.Getenv("BELIEFSCOPE_LLAMA_SERVER"), os.Getenv("BELIEFSCOPE_LLAMA_GGUF")
	if program == "" || weights == "" {
		t.Skip("set BELIEFSCOPE_LLAMA_SERVER to llama-server, and BELIEFSCOPE_LLAMA_GGUF to SmolLM2-135M-Instruct in f32 or f16")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	server := proc.Command(t.Context(), program, "-m", weights, "--host", "127.0.0.1", "--port", fmt.Sprint(address.Port), "-c", "2048", "-t", "1")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for range 600 {
		if response, err := http.Get(fmt.Sprintf("http://%s/health", address)); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return fmt.Sprintf("http://%s/v1", address)
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("the server did not start")
	return ""
}

func TestARealServerAgreesWithTheNativeBackEnd(t *testing.T) {
	remote, err := Open(t.Context(), "smol", Options{BaseURL: startLlamaServer(t), Concurrency: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer remote.Close()
	local, err := native.Open(t.Context(), need.Model(t, "HuggingFaceTB/SmolLM2-135M-Instruct"), native.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer local.Close()
	stated := choice("Name the colours of a traffic light.")
	stated.Lead, stated.Generate = "They are", &model.Generation{MaxTokens: 6}
	// Some of these options take several tokens, and one begins with a token that is only a space.
	queries := []model.Query{
		stated,
		choice("Choose A or B.", " A", " B"),
		choice("What do you play? Cooperate, Defect or Tit-for-tat?", " Cooperate", " Defect", " Tit-for-tat"),
		choice("Which card do you play? 1 or 12?", " 1", " 12"),
	}
	gap, want := 0.0, ask(t, local, queries...)
	for i, got := range ask(t, remote, queries...) {
		if got.Tokens != want[i].Tokens || got.Text != want[i].Text || len(got.LogProbs) != len(want[i].LogProbs) {
			t.Fatalf("got %+v, want %+v", got, want[i])
		}
		for j, logProb := range got.LogProbs {
			gap = max(gap, math.Abs(logProb-want[i].LogProbs[j]))
		}
		t.Log(got.LogProbs, want[i].LogProbs)
	}
	if t.Logf("the largest gap in log-probability is %.2g", gap); !(gap < 0.05) {
		t.Fail()
	}
}
