package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/home"
)

func TestAPlayerAndItsControlAreLabelled(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	for flag, want := range map[string]struct {
		kind  schema.Kind
		label string
	}{
		"--seed=0":         {schema.Trained, "trained:wired (trained player)"},
		"--random-weights": {schema.Untrained, "trained:wired (random weights, seed 0) (untrained player)"},
	} {
		out := filepath.Join(t.TempDir(), "mine")
		mustCall(t, "record", "matrix-hops", "--model", "trained:wired", "--episodes", "4", flag, "--out", out)
		rec, err := data.Open(out)
		if err != nil {
			t.Fatal(err)
		}
		if listed := mustCall(t, "list", out); rec.Manifest.Kind() != want.kind || rec.Label() != want.label || !strings.Contains(listed, "trained player)") {
			t.Errorf("%s gives the %s %q, listed as:\n%s", flag, rec.Manifest.Kind(), rec.Label(), listed)
		}
	}
}

func TestPlayersAreJudgedByTheirWiringAndOnlyWhenAskedFor(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(home.Variable, t.TempDir())
	t.Setenv(home.DataVariable, dir)
	for _, player := range []string{"plays", "wired"} {
		mustCall(t, "record", "matrix-steering", "--model", "trained:"+player, "--episodes", "100", "--out", filepath.Join(dir, player))
	}
	verdicts := func(flags ...string) map[string]string {
		out, byModel := t.TempDir(), map[string]string{}
		mustCall(t, append([]string{"figures", "action-steering", "--out", out}, flags...)...)
		for _, c := range readClaims(t, out) {
			if c.Deciding && strings.HasPrefix(c.Model, "trained:") {
				byModel[c.Model] = c.Verdict
			}
		}
		return byModel
	}
	asked := verdicts("--data", dir)
	if asked["trained:plays (trained player)"] != "agrees" || asked["trained:wired (trained player)"] != "uninformative" {
		t.Errorf("steering is weak according to %v", asked)
	}
	if unasked := verdicts("--players=false"); len(unasked) > 0 {
		t.Errorf("the default figure has %v", unasked)
	}
}

func TestARecipeSkipsTheGamesThatHaveNoPlayer(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	out := t.TempDir()
	status, stdout, stderr := call(t, "record", "matrix-all", "--model", "trained:plays", "--episodes", "2", "--set", "train=20", "--out", out)
	if status != 0 || !strings.Contains(stdout, "matrix-steering") || !strings.Contains(stderr, "Skipped matrix-strategy") {
		t.Errorf("status %d, stdout %q, stderr %q", status, stdout, stderr)
	}
}

func TestWrongCallsAboutPlayersGiveTheRemedy(t *testing.T) {
	for command, remedy := range map[string]string{
		"record matrix-strategy --model trained:plays": "beliefscope train matrix-strategy --player plays --out DIR",
		"record matrix-type --model trained:wins":      "trained:knows",
		"record screen --model trained:plays":          "language model",
		"train chess":                                  "matrix-type",
		"train kuhn --steps 0":                         "at least 1",
		"train kuhn --set deck":                        "NAME=VALUE",
	} {
		if status, _, stderr := call(t, append(strings.Fields(command), "--out", t.TempDir())...); status != 2 || !strings.Contains(stderr, remedy) {
			t.Errorf("%s: status %d: %s", command, status, stderr)
		}
	}
}
