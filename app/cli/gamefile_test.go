package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/games/gamefile"
)

// saveFord writes the manual's game, with changes, into a folder of its own.
func saveFord(t *testing.T, oldNew ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my game.YML")
	text, err := os.ReadFile("../../games/gamefile/testdata/ford.yaml")
	if err == nil {
		err = os.WriteFile(path, []byte(strings.NewReplacer(oldNew...).Replace(string(text))), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAGameFileGetsEveryFigure(t *testing.T) {
	t.Setenv("BELIEFSCOPE_HOME", t.TempDir())
	recordings, out := t.TempDir(), t.TempDir()
	folders := mustCall(t, "record", saveFord(t), "--model", "planted:gapped", "--episodes", "120", "--layers", "0,2,4", "--out", recordings)
	mustCall(t, "figures", "--data", recordings, "--out", out)
	judged := map[string]bool{}
	for _, c := range readClaims(t, out) {
		judged[c.Figure] = judged[c.Figure] || c.Deciding && c.Verdict != "" && strings.HasPrefix(c.Experiment, "ford")
	}
	for _, id := range figures.IDs()[:9] {
		if !judged[id] {
			t.Errorf("%s has no verdict", id)
		}
	}

	// A hidden variable cannot take the name of any other column.
	for folder := range strings.Lines(folders) {
		rec, err := data.Open(strings.TrimSpace(folder))
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range rec.Manifest.Columns {
			if _, err := gamefile.Load(saveFord(t, "name: level", "name: "+c.Name)); err == nil && !strings.HasPrefix(c.Name, "level") {
				t.Errorf("a hidden variable may be called %s", c.Name)
			}
		}
	}
}

func TestAGameFileIsKeptAndAnEditedOneDoesNotResume(t *testing.T) {
	out, file := t.TempDir(), saveFord(t, "name: ford", "name: kept")
	record := func(path string) (int, string, string) {
		return call(t, "record", "kept-hops", "--set", "file="+path, "--model", "planted:gapped", "--episodes", "8", "--out", out)
	}
	for range 2 {
		if status, _, stderr := record(file); status != 0 {
			t.Fatal(stderr)
		}
	}
	if status, _, _ := record(saveFord(t, "name: ford", "name: kept", "high: -6", "high: -7")); status == 0 {
		t.Error("an edited file resumed")
	}
	rec, err := data.Open(out)
	if err != nil || os.Remove(file) != nil {
		t.Fatal(err)
	}
	t.Chdir(out)
	again := filepath.Join(t.TempDir(), "again")
	status, _, stderr := call(t, "record", "kept-hops", "--set", "file="+rec.Manifest.Inputs["file"], "--model", "planted:gapped", "--episodes", "8", "--out", again)
	if remade, err := data.Open(again); status != 0 || err != nil || remade.Manifest.Command != rec.Manifest.Command || remade.Fingerprint() != rec.Fingerprint() {
		t.Errorf("the kept file does not give the recording again: %s %v", stderr, err)
	}
}

func TestAGameFileCannotTakeABuiltInName(t *testing.T) {
	for _, name := range []string{"kuhn", "matrix", "prompts"} {
		for _, command := range [][]string{{"record", "--model", "planted:gapped"}, {"train"}} {
			status, _, stderr := call(t, append(command, saveFord(t, "name: ford", "name: "+name), "--out", t.TempDir())...)
			if status == 0 || !strings.Contains(stderr, "another name") {
				t.Errorf("%s of %s: status %d, %s", command[0], name, status, stderr)
			}
		}
	}
}
