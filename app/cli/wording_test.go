package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/data"
	"beliefscope/internal/need"
	"beliefscope/recorder/trained"
)

func TestEachSubjectIsAskedInItsOwnWording(t *testing.T) {
	tiny := filepath.Join(need.Root, "recorder", "internal", "conformance", "testdata", "llama")
	shipped, _, err := trained.Folder("wired", "matrix-type")
	own := filepath.Join(t.TempDir(), "player")
	if err != nil || os.CopyFS(own, os.DirFS(shipped)) != nil {
		t.Fatal(err)
	}
	saveText(t, filepath.Join(own, "wording.tmpl"), `{{define "history"}}Rounds: X{{end}}`)
	const terse, sentences = "Score the most points.", "want to score the most points."
	for flags, want := range map[string]string{
		tiny: sentences, tiny + " --random-weights": sentences, tiny + " --set wording=terse": terse,
		"trained:wired": terse, shipped: terse, own: "Rounds: X", "planted:gapped": terse,
	} {
		out := filepath.Join(t.TempDir(), "out")
		runLine(t, "record matrix-type --episodes 1 --set max_rounds=1 --set skip_stated=true --out "+out+" --model "+flags)
		rec, err := data.Open(out)
		if err != nil {
			t.Fatal(err)
		}
		if prompt, _ := rec.Prompt(0); !strings.Contains(prompt, want) || strings.Contains(rec.Manifest.Command, "wording=sentences") != (want == sentences) {
			t.Errorf("%s is asked %q, by the command %s", flags, prompt, rec.Manifest.Command)
		}
	}
}

func TestReasoningIsKeptAndIsRefusedWhereItCannotBe(t *testing.T) {
	t.Chdir(t.TempDir())
	tiny := filepath.Join(need.Root, "recorder", "internal", "conformance", "testdata", "llama")
	runLine(t, "record matrix-type --episodes 1 --set max_rounds=1 --reason 6 --out out --model "+tiny)
	rec, err := data.Open("out")
	if err != nil {
		t.Fatal(err)
	}
	if row, _ := rec.Values(0); row["action_reasoning"] == nil || row["action"] != nil || !strings.HasSuffix(rec.Label(), "after reasoning") {
		t.Errorf("%s, whose reasoning cannot end, has the row %v", rec.Label(), row)
	}
	for flags, want := range map[string]string{"trained:wired": "no chat model", tiny + " --think 5": "give one of them"} {
		if status, _, stderr := call(t, strings.Fields("record matrix-type --reason 6 --out other --model "+flags)...); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s gave %d: %s", flags, status, stderr)
		}
	}
}
