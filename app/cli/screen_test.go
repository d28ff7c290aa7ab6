package cli

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheScreenPassesWhatASubjectCanDo(t *testing.T) {
	for agent, want := range map[string][]string{
		"bayesian":              {"repeat", "follow", "count", "infer", "best-reply", "rule-words", "rule-history", "rule-restated"},
		"bayesian,first_bias=1": {"repeat", "count", "infer"},
		"blind":                 nil,
		"blind,verbal_noise=5":  nil,
	} {
		var scores []map[string]any
		if err := json.Unmarshal([]byte(mustCall(t, "screen", "--model", "planted:"+agent, "--json")), &scores); err != nil || len(scores) != 8 {
			t.Fatalf("%s: %v, %v", agent, scores, err)
		}
		var passed []string
		for _, s := range scores {
			if low, high := s["low"].(float64), s["high"].(float64); low >= high || s["accuracy"].(float64) < low {
				t.Errorf("%s: %v", agent, s)
			}
			if s["passed"].(bool) {
				passed = append(passed, s["rung"].(string))
			}
		}
		if !slices.Equal(passed, want) {
			t.Errorf("%s passes %v, want %v", agent, passed, want)
		}
	}
}

func TestARecordedScreenIsScoredAgain(t *testing.T) {
	out := filepath.Join(t.TempDir(), "screen")
	mustCall(t, "record", "screen", "--model", "planted:gapped", "--out", out)
	kept := mustCall(t, "screen", out)
	if kept != mustCall(t, "screen", "--model", "planted:gapped") || !strings.Contains(kept, "synthetic") {
		t.Errorf("the kept screen gives\n%s", kept)
	}
	for want, args := range map[string][]string{"either": {"screen"}, "two episodes": {"screen", "--model", "planted:blind", "--episodes", "1"}} {
		if status, _, stderr := call(t, args...); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%v: status %d and %q", args, status, stderr)
		}
	}
}
