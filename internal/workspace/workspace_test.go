package workspace

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"beliefscope/internal/home"
	"beliefscope/internal/output"
)

// release makes the program look like one that embeds the given notebooks, run outside a checkout.
func release(t *testing.T, notebooks map[string]string) Workspace {
	t.Helper()
	tree := fstest.MapFS{
		"go.mod":                             {Data: []byte("module beliefscope\n")},
		"README.md":                          {Data: []byte("[a](docs/a.md) [b](notebooks/b.ipynb)")},
		"docs/a.md":                          {Data: []byte("[b](../notebooks/b.ipynb)")},
		"data/data_test.go":                  {Data: []byte("package data")},
		"data/recordings/r/manifest.json":    {Data: []byte("{}")},
		"data/recordings/r/rows-00000.jsonl": {Data: []byte("rows")},
	}
	for name, content := range notebooks {
		tree["notebooks/"+name] = &fstest.MapFile{Data: []byte(content)}
	}
	Embedded = tree
	t.Cleanup(func() { Embedded = nil })
	ws, err := Find()
	if err != nil || ws.Checkout {
		t.Fatalf("got %+v, %v", ws, err)
	}
	return ws
}

func elsewhere(t *testing.T) {
	t.Setenv(home.Variable, filepath.Join(t.TempDir(), "my cache"))
	t.Chdir(t.TempDir())
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := output.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestFindsCheckoutFromInside(t *testing.T) {
	want, _ := filepath.Abs("../..")
	if ws, err := Find(); err != nil || ws != (Workspace{Module: want, Checkout: true}) {
		t.Errorf("got %+v, %v; want %s", ws, err, want)
	}
}

func TestUnpackMendsItself(t *testing.T) {
	elsewhere(t)
	ws := release(t, nil)
	rows := filepath.Join(ws.Module, "data/recordings/r/rows-00000.jsonl")
	write(t, rows, "ro")
	if err := os.Remove(filepath.Join(ws.Module, "go.mod")); err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if again, err := Find(); err != nil || again != ws {
				t.Errorf("got %+v, %v; want %+v", again, err, ws)
			}
		})
	}
	group.Wait()
	expect(t, rows, "rows")
	expect(t, filepath.Join(ws.Module, "go.mod"), "module beliefscope\n")
	expect(t, filepath.Join(ws.Module, "data/data_test.go"), "")
}

func TestUpgradeKeepsEdits(t *testing.T) {
	elsewhere(t)
	layOut := func(ws Workspace) string {
		var messages strings.Builder
		if err := ws.LayOut("notebooks", &messages); err != nil {
			t.Fatal(err)
		}
		return messages.String()
	}
	write(t, "notebooks/before.ipynb", "mine")
	old := release(t, map[string]string{"before.ipynb": "v1", "edited.ipynb": "v1", "papers/untouched.ipynb": "v1"})
	layOut(old)
	write(t, "notebooks/edited.ipynb", "mine")
	if messages := layOut(old); messages != "" {
		t.Errorf("a second start said %q", messages)
	}

	upgraded := release(t, map[string]string{"before.ipynb": "v2", "edited.ipynb": "v2", "papers/untouched.ipynb": "v2", "new.ipynb": "v2"})
	if messages := layOut(upgraded); !strings.Contains(messages, "Kept your notebooks/edited.ipynb") {
		t.Errorf("the upgrade said %q", messages)
	}
	write(t, "notebooks/"+ledgerName, "damaged")
	layOut(upgraded)
	for name, want := range map[string]string{"before": "mine", "edited": "mine", "papers/untouched": "v2", "new": "v2"} {
		expect(t, "notebooks/"+name+".ipynb", want)
	}
	// A lab that is still running keeps the sources that it started with.
	expect(t, filepath.Join(old.Notebooks(), "edited.ipynb"), "v1")
}

func TestTheManualIsLaidOutBesideTheUsersDocs(t *testing.T) {
	elsewhere(t)
	write(t, "docs/a.md", "mine")
	ws := release(t, map[string]string{"b.ipynb": "[a](../docs/a.md)"})
	if err := errors.Join(ws.LayOut("notebooks", io.Discard), ws.LayOutManual(".", io.Discard)); err != nil {
		t.Fatal(err)
	}
	expect(t, "docs/a.md", "mine")
	expect(t, ws.Manual(), "[a](a.md) [b](../notebooks/b.ipynb)")
	expect(t, "beliefscope-manual/a.md", "[b](../notebooks/b.ipynb)")
	expect(t, "notebooks/b.ipynb", "[a](../beliefscope-manual/a.md)")
}

func TestDataPathPutsTheUserFirst(t *testing.T) {
	t.Chdir("/")
	t.Setenv(home.DataVariable, "mine::/mine")
	if got := (Workspace{Module: "/ws"}).DataPath(); got != "/mine:/recordings:/ws/data/recordings" {
		t.Errorf("got %q", got)
	}
}
