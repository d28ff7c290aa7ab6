package pyenv

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"beliefscope/internal/home"
)

var testSpec = Spec{Name: "test", Choices: [][]string{{"absent==1"}, {"present==1"}}}

// fakeConda makes an environment whose pip knows only the package "present".
const fakeConda = `/bin/mkdir -p "$4/bin"; echo made >> "$BELIEFSCOPE_HOME/log"
printf '#!/bin/sh\ncase "$*" in *absent*) exit 1;; esac\n' > "$4/bin/python"; /bin/chmod +x "$4/bin/python"`

// onPath makes the given shell scripts the only programs on PATH.
func onPath(t *testing.T, scripts map[string]string) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for name, body := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func emptyHome(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "my cache")
	t.Setenv(home.Variable, dir)
	return dir
}

func TestNoPython(t *testing.T) {
	emptyHome(t)
	onPath(t, map[string]string{"python3": "exit 1"})
	if _, err := Ensure(t.Context(), testSpec, io.Discard); !errors.Is(err, ErrNoPython) {
		t.Fatalf("got %v, want %v", err, ErrNoPython)
	}
}

func TestFallsBackAndInstallsOnce(t *testing.T) {
	dir := emptyHome(t)
	onPath(t, map[string]string{"uv": "exit 1", "micromamba": fakeConda})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if _, err := Ensure(t.Context(), testSpec, io.Discard); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if log, _ := os.ReadFile(filepath.Join(dir, "log")); string(log) != "made\n" {
		t.Errorf("installations: %q, want one", log)
	}
	onPath(t, nil)
	if _, err := Ensure(t.Context(), testSpec, io.Discard); err != nil {
		t.Errorf("a ready environment needed an installer: %v", err)
	}
}

func TestEveryFailureIsReported(t *testing.T) {
	emptyHome(t)
	onPath(t, map[string]string{"uv": "echo no route; exit 1", "conda": "echo disk full; exit 1"})
	_, err := Ensure(t.Context(), testSpec, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "no route") || !strings.Contains(err.Error(), "disk full") {
		t.Fatalf("got %v, want both causes", err)
	}
}

func TestRecoversFromInterruption(t *testing.T) {
	emptyHome(t)
	onPath(t, map[string]string{"micromamba": fakeConda + "; /bin/sleep 600"})
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := Ensure(ctx, testSpec, io.Discard); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want the deadline", err)
	}
	// A killed process leaves its half-made folder behind.
	env, ready, _ := Find(testSpec)
	debris := filepath.Join(string(env), "debris")
	if err := os.MkdirAll(debris, 0o755); err != nil || ready {
		t.Fatalf("ready = %v, err = %v", ready, err)
	}
	onPath(t, map[string]string{"micromamba": fakeConda})
	if _, err := Ensure(t.Context(), testSpec, io.Discard); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(debris); err == nil {
		t.Error("the half-made environment was kept")
	}
}

func TestAnOldPythonIsPassedOver(t *testing.T) {
	dir := emptyHome(t)
	spec := testSpec
	spec.Minor = 11
	old := `case "$*" in *"(3, 10)"*) echo "$0";; *) exit 1;; esac`
	onPath(t, map[string]string{"python3": old})
	if _, err := Ensure(t.Context(), spec, io.Discard); !errors.Is(err, ErrNoPython) || !strings.Contains(err.Error(), "3.11") {
		t.Errorf("with only Python 3.10: %v", err)
	}
	onPath(t, map[string]string{
		"python3": old, "uv": `echo "$*" >> "$BELIEFSCOPE_HOME/log"; exit 1`,
		"python3.12": `case "$1" in -I) echo "$0";; *) echo "venv by 3.12" >> "$BELIEFSCOPE_HOME/log"; exit 1;; esac`,
	})
	_, err := Ensure(t.Context(), spec, io.Discard)
	if log, _ := os.ReadFile(filepath.Join(dir, "log")); !strings.Contains(string(log), ">=3.11") || !strings.Contains(string(log), "venv by 3.12") {
		t.Errorf("the installers ran as %q (%v)", log, err)
	}
}
