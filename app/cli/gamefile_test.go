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
	folders := mustCall(t, "record", saveFord(t), "--model", "planted:gapped", "--episodes", "60", "--layers", "0,2,4", "--out", recordings)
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
	file, edited := saveFord(t, "name: ford", "name: kept"), saveFord(t, "name: ford", "name: kept", "# drawn", "# Drawn")
	t.Chdir(filepath.Dir(file))
	record := func(path string) []string {
		return append(strings.Fields("record kept-hops --model planted:gapped --episodes 8 --out hops --set"), "file="+path)
	}
	mustCall(t, record(file)...)
	mustCall(t, record(file)...)
	if status, _, stderr := call(t, record(edited)...); status != 1 || !strings.Contains(stderr, "checksum") {
		t.Errorf("an edited file gave %d: %s", status, stderr)
	}
	if want := mustCall(t, "export", "hops", "--prompts"); remade(t, "hops") != want {
		t.Error("the manifest's command gives other rows")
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
