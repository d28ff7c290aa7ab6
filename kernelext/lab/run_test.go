package lab

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func prepare(t *testing.T) *Kernel {
	t.Helper()
	k, err := Prepare(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func notebookOf(t *testing.T, sources ...string) *Notebook {
	nb := &Notebook{Path: filepath.Join(t.TempDir(), "my notebook.ipynb"), Cells: []Cell{{Type: "markdown", Source: "# Title"}}}
	for _, source := range sources {
		nb.Cells = append(nb.Cells, Cell{Type: "code", Source: source})
	}
	return nb
}

func saved(t *testing.T, nb *Notebook) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.ipynb")
	if err := nb.Write(path); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestFailureNamesNotebookAndCell(t *testing.T) {
	nb := notebookOf(t, "%nope", "%%\nundefinedName()", "!echo behind")
	nb.Cells[1].metadata = object{"tags": []any{"raises-exception"}}
	nb.Cells[3].Outputs = []Output{{Kind: "stdout", Text: "stale"}}
	err := prepare(t).Run(t.Context(), nb, RunOptions{})
	if err == nil || !strings.Contains(err.Error(), "my notebook.ipynb: cell 3 failed") || !strings.Contains(err.Error(), "undefined: undefinedName") {
		t.Errorf("got %v", err)
	}
	if text := nb.Cells[3].Text(); text != "" {
		t.Errorf("the cell behind the failure shows %q", text)
	}
}

func TestPlainGoNBGivesTheSameBytes(t *testing.T) {
	k := prepare(t)
	var results [][]byte
	for _, plain := range []bool{false, true} {
		nb := notebookOf(t, `import "github.com/janpfeifer/gonb/gonbui"
%%
gonbui.UpdateHTML("progress", "half")
gonbui.UpdateHTML("progress", "<b>all</b>")
gonbui.Sync()`, `!echo "$GREETING"; echo "${BELIEFSCOPE_DATA##*:}"; echo "$GONB_TMP_DIR/main.go"; ls`)
		if err := os.WriteFile(filepath.Join(filepath.Dir(nb.Path), "beside"), nil, 0o644); err != nil {
			t.Fatal(err)
		}
		if err := k.Run(t.Context(), nb, RunOptions{Plain: plain, Env: []string{"GREETING=hi"}}); err != nil {
			t.Fatal(err)
		}
		if got, want := nb.Cells[1].Text()+nb.Cells[2].Text(), "<b>all</b>\nhi\ndata/recordings\nmain.go\nbeside\n"; got != want {
			t.Errorf("plain=%v: got %q, want %q", plain, got, want)
		}
		results = append(results, saved(t, nb))
	}
	if !bytes.Equal(results[0], results[1]) {
		t.Errorf("the runs differ:\n%s\n%s", results[0], results[1])
	}
}

func TestOutputIsLimited(t *testing.T) {
	for _, plain := range []bool{false, true} {
		nb := notebookOf(t, "!seq 100000")
		if err := prepare(t).Run(t.Context(), nb, RunOptions{Plain: plain}); err != nil {
			t.Fatal(err)
		}
		if text := nb.Cells[1].Text(); len(text) > 30_000 || strings.Count(text, "at most") != 1 || !strings.Contains(text, "\n100000\n") {
			t.Errorf("plain=%v: %d bytes that end with %q", plain, len(text), text[max(0, len(text)-200):])
		}
	}
}

func TestLostKernelIsReported(t *testing.T) {
	for _, c := range []struct {
		source  string
		timeout time.Duration
		want    string
	}{
		{"!sleep 3600", time.Second, "cell 2: still running after 1s"},
		{"!kill -KILL $PPID", 0, "cell 2: the kernel"},
	} {
		err := prepare(t).Run(t.Context(), notebookOf(t, c.source), RunOptions{Timeout: c.timeout, Env: []string{"TMPDIR=" + t.TempDir()}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.source, err, c.want)
		}
	}
}
