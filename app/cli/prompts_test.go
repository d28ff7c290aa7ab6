package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/data"
)

func TestATableOfPromptsBecomesARecording(t *testing.T) {
	const tiny = "../../recorder/internal/conformance/testdata/llama"
	table, out := filepath.Join(t.TempDir(), "mine.csv"), filepath.Join(t.TempDir(), "out")
	write := func(text string) {
		if err := os.WriteFile(table, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	args := []string{"record", "prompts", "--table", table, "--model", tiny, "--set", "read=span", "--set", "plain=true", "--out", out}

	write("prompt;label\r\nA [[fine]] day;good\r\nNever again;bad\r\n")
	if status, _, said := call(t, args...); status == 0 || !strings.Contains(said, "mine.csv") || !strings.Contains(said, "[[") {
		t.Errorf("a prompt with no span gave %d: %s", status, said)
	}

	write("prompt;label\r\nA [[fine]] day;good\r\n[[Never]] again;bad\r\n")
	mustCall(t, args...)
	rec, err := data.Open(out)
	if err != nil {
		t.Fatal(err)
	}
	labels, _ := rec.Strings("label")
	if prompt, _ := rec.Prompt(0); !slices.Equal(labels, []string{"good", "bad"}) || prompt != "A fine day" || len(rec.Layers()) == 0 {
		t.Errorf("labels %q, the first prompt %q, layers %v", labels, prompt, rec.Layers())
	}
}
