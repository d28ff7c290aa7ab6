package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
)

func TestAGameOutsideTheModuleGetsEveryFigure(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	t.Setenv("BELIEFSCOPE_HOME", t.TempDir())
	dir := t.TempDir()
	module, err := filepath.Abs("../..")
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("testdata/haggle"))
	}
	if err != nil {
		t.Fatal(err)
	}
	run := func(command ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, out)
		}
	}
	// A workspace stands for "go mod tidy", which may ask the network.
	run("go", "mod", "init", "haggle")
	run("go", "work", "init", ".", module)
	run("go", "build")
	const flawed = "planted:bayesian,noise=0.05,verbal_noise=3,primacy=1,recency=4,drift=0.3,hop_loss=1,coupling=0.4,first_bias=0.4"
	for _, shard := range []string{"0", "1"} {
		run("./haggle", "record", "haggle-all", "--model", flawed, "--episodes", "300", "--shard", shard+"/2", "--out", "shards/"+shard)
	}
	run("./haggle", "merge", "shards/0", "shards/1", "--out", "recordings")

	// The figures come from Beliefscope itself, which has never seen the game.
	out := filepath.Join(dir, "figures")
	mustCall(t, "figures", "--data", filepath.Join(dir, "recordings"), "--out", out)
	verdicts := map[string][]claim{}
	for _, c := range readClaims(t, out) {
		if c.Deciding && strings.HasPrefix(c.Experiment, "haggle") {
			verdicts[c.Figure] = append(verdicts[c.Figure], c)
		}
	}
	for _, id := range figures.IDs()[:9] {
		// Every flaw is planted but weak steering and the drift, as this agent's last updates are its largest.
		if got := verdicts[id]; len(got) != 1 || (got[0].Verdict == "agrees") != (id != "belief-coherence" && id != "action-steering") || got[0].Verdict == "uninformative" {
			t.Errorf("%s has the deciding claims %+v", id, got)
		}
	}
	if page, _ := os.ReadFile(filepath.Join(out, "index.html")); bytes.Contains(page, []byte("(approximate")) {
		t.Error("a game that no paper has is shown beside a paper's number")
	}
}
