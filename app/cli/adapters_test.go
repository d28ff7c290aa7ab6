package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/analysis/transfer"
	"beliefscope/data"
	"beliefscope/internal/home"
)

func TestAPlayersAdaptersNeedNoPython(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	t.Setenv("BELIEFSCOPE_PYTHON", "absent")
	out := filepath.Join(t.TempDir(), "transfer")
	mustCall(t, "record", "transfer", "--model", "trained:reads", "--episodes", "4", "--set", "instances=8", "--out", out)
	rec, err := data.Open(out)
	if err != nil {
		t.Fatal(err)
	}
	scores, err := transfer.Measure(rec)
	if err != nil {
		t.Fatal(err)
	}
	// Choosing at random performs 0.5, and the dominant action 1.
	if gain, err := scores.Gain("prisoners-dilemma", transfer.Untuned, "prisoners-dilemma"); err != nil || gain.Value < 0.45 || gain.Value > 0.55 {
		t.Errorf("the adapter gains %v on its own game (%v)", gain, err)
	}

	out = filepath.Join(t.TempDir(), "crossplay")
	mustCall(t, "record", "hanabi-crossplay", "--model", "trained:follows", "--episodes", "1", "--set", "train=8", "--set", `partners=["trained:obeys"]`, "--out", out)
	if rec, err = data.Open(out); err == nil {
		_, err = rec.Where("player", "trained:obeys")
	}
	if err != nil {
		t.Error(err)
	}

	for complaint, args := range map[string][]string{
		"--random-weights":  {"transfer", "--model", "trained:reads", "--random-weights", "--episodes", "2"},
		"no second adapter": {"hanabi", "--model", "trained:obeys", "--adapter", out},
	} {
		if code, _, said := call(t, append([]string{"record", "--out", filepath.Join(t.TempDir(), "out")}, args...)...); code == 0 || !strings.Contains(said, complaint) {
			t.Errorf("%v gave %d: %s", args, code, said)
		}
	}
}
