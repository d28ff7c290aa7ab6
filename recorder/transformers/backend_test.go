package transformers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/internal/need"
	"beliefscope/recorder/internal/backend"
)

// The worker here is a script that logs each start, and knows just enough to open a model.
func TestTuningAndTunedCopiesUseTheOpenWorker(t *testing.T) {
	dir := t.TempDir()
	python, log := filepath.Join(dir, "python"), filepath.Join(dir, "log")
	script := fmt.Sprintf(`#!/bin/sh
echo start >> %q
while read -r request; do
  case "$request" in
    *'"method":"render"'*) result='"Hi"';;
    *'"method":"tokenize"'*) result='{"ids": [1], "ends": [2]}';;
    *) result='{}';;
  esac
  echo "{\"result\": $result, \"floats\": 0}"
done`, log)
	if err := os.WriteFile(python, []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	checkpoints := filepath.Join(need.Root, "recorder", "internal", "conformance", "testdata")
	name := filepath.Join(checkpoints, "llama")
	for round := 1; round <= 2; round++ {
		s := backend.Subject{Model: name, Backend: "transformers", Python: python}
		m, err := s.Open(t.Context())
		if s.Beside = m; err != nil {
			t.Fatal(err)
		}
		if _, err := s.Tune(t.Context(), backend.Tuning{}, dir); err == nil || !strings.Contains(err.Error(), "no examples") {
			t.Errorf("tuning gave %v", err)
		}
		s.Adapter = filepath.Join(checkpoints, "adapter")
		if tuned, err := s.Open(t.Context()); err != nil || tuned.Info().Adapter == "" || tuned.Close() != nil {
			t.Fatal(err)
		}
		m.Close()
		if starts, _ := os.ReadFile(log); strings.Count(string(starts), "start") != round {
			t.Errorf("after %d recordings the log is %q", round, starts)
		}
	}
}
