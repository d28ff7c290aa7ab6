package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/data"
)

func saveText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// remade moves a recording, deletes the folder that it was made in, and returns the rows that its command gives.
func remade(t *testing.T, name string) string {
	t.Helper()
	origin, _ := os.Getwd()
	moved := filepath.Join(t.TempDir(), "moved")
	if err := os.Rename(name, moved); err != nil {
		t.Fatal(err)
	}
	t.Chdir(moved)
	rec, err := data.Open(moved)
	if err != nil || os.RemoveAll(origin) != nil {
		t.Fatal(err)
	}
	out := strings.TrimSpace(mustCall(t, strings.Fields(rec.Manifest.Command)[1:]...))
	if again, err := data.Open(out); err != nil || again.Manifest.Command != rec.Manifest.Command {
		t.Errorf("the command of the remade recording is not %s (%v)", rec.Manifest.Command, err)
	}
	return mustCall(t, "export", out, "--prompts")
}

func TestARecordingIsRemadeFromItsFolderAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	const wording = `{{define "ask-move"}}Your move, captain?{{end}}`
	saveText(t, "my words.txt", wording)
	saveText(t, "same.tmpl", wording)
	saveText(t, "edited.txt", wording+`{{define "ask-reply"}}Never asked here.{{end}}`)
	record := func(file, shard string) []string {
		return append(strings.Fields("record matrix-type --model planted:gapped --episodes 6 --shard "+shard+"/2 --out shard"+shard), "--set", "wording="+file)
	}
	mustCall(t, record("my words.txt", "0")...)
	if status, _, said := call(t, record("edited.txt", "0")...); status != 1 || !strings.Contains(said, "checksum of the wording file") {
		t.Errorf("an edited file gave %d: %s", status, said)
	}
	copies, _ := filepath.Glob("shard0/attached-*")
	saveText(t, copies[0], "damaged")
	mustCall(t, record("same.tmpl", "0")...)
	mustCall(t, record("same.tmpl", "1")...)
	mustCall(t, "merge", "shard0", "shard1", "--out", "whole")
	mustCall(t, "pack", "whole", "--no-attachments", "--out", "small")

	want := mustCall(t, "export", "whole", "--prompts")
	if got := remade(t, "small"); got != want || !strings.Contains(got, "captain") {
		t.Errorf("the command gave\n%s\nand not\n%s", got, want)
	}
}

func TestATableOfPromptsIsKept(t *testing.T) {
	tiny, _ := filepath.Abs("../../recorder/internal/conformance/testdata/llama")
	t.Chdir(t.TempDir())
	saveText(t, "mine.csv", "prompt,label\nA fine day,good\nNever again,bad\n")
	mustCall(t, "record", "prompts", "--table", "mine.csv", "--model", tiny, "--set", "plain=true", "--out", "out")
	want := mustCall(t, "export", "out", "--prompts")
	if err := os.Symlink(tiny, "out/llama"); err != nil { // a model's folder is not kept
		t.Fatal(err)
	}
	if got := remade(t, "out"); got != want {
		t.Errorf("the command gave\n%s\nand not\n%s", got, want)
	}
}
