package lab

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"beliefscope/internal/home"
	"beliefscope/internal/pyenv"
)

func TestBareMachine(t *testing.T) {
	goPath, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	t.Setenv(home.Variable, t.TempDir())
	t.Setenv("PATH", bin)
	var report strings.Builder
	if err := Doctor(t.Context(), &report); err == nil {
		t.Error("doctor found nothing wrong")
	}
	for _, want := range []string{`MISSING +Go .*go\.dev`, `MISSING +JupyterLab .*no Python .*install one`, `ok +Cache folder`} {
		if !regexp.MustCompile(want).MatchString(report.String()) {
			t.Errorf("no line matches %q:\n%s", want, &report)
		}
	}

	if err := os.Symlink(goPath, filepath.Join(bin, "go")); err != nil {
		t.Fatal(err)
	}
	if err := Serve(t.Context(), 0, false, io.Discard, io.Discard); !errors.Is(err, pyenv.ErrNoPython) {
		t.Errorf("lab without Python: %v", err)
	}
}

func TestInstallIsWholeOrAbsent(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "tool")
	ready := func() bool { return exists(dir) }
	build := func(result error) func(string) error {
		return func(staging string) error {
			return errors.Join(os.Mkdir(filepath.Join(staging, "part"), 0o755), result)
		}
	}
	if err := install(t.Context(), dir, ready, io.Discard, build(errors.New("cut off"))); err == nil || ready() {
		t.Fatalf("a failed build: error %v, ready %v", err, ready())
	}
	// A killed process leaves its staging folder behind.
	if err := os.MkdirAll(filepath.Join(dir+".partial", "part"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := install(t.Context(), dir, ready, io.Discard, build(nil)); err != nil || !exists(filepath.Join(dir, "part")) {
		t.Fatalf("the next build: %v", err)
	}
}
