package lab

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"beliefscope/internal/need"
	"beliefscope/internal/workspace"
)

func TestOnlyShippedNotebooksAreTrusted(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		need.Missing(t, "no git")
	}
	ws := workspace.Workspace{Module: t.TempDir(), Checkout: true}
	cmd := exec.Command("sh", "-ec", `git init -q; mkdir -p notebooks/papers; cd notebooks
		touch papers/shipped.ipynb edited.ipynb deleted.ipynb; git add .
		echo more > edited.ipynb; rm deleted.ipynb; touch papers/downloaded.ipynb`)
	cmd.Dir = ws.Module
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	got, err := shippedNotebooks(t.Context(), ws)
	if want := []string{filepath.Join(ws.Notebooks(), "papers", "shipped.ipynb")}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
