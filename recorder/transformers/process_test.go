package transformers

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"beliefscope/internal/home"
	"beliefscope/internal/need"
	"beliefscope/internal/pyenv"
	"beliefscope/recorder/internal/conformance"
)

// fakePython is a shell script that stands in for an interpreter.
func fakePython(t *testing.T, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "python")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAFailingWorkerIsExplained(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	for _, c := range []struct {
		script, want string
		memory       bool
	}{
		{`echo a banner; echo "No module named torch" >&2; exit 3`, "No module named torch", false},
		{`read request; kill -SEGV $$`, "segmentation fault", false},
		{`read request; printf '{"floats": 9}\nshort'`, "exit status 0", false},
		{`read request; kill -KILL $$`, "was killed", true},
		{`read request; echo '{"error": "CUDA asked for 2 GiB", "memory": true, "floats": 0}'`, "2 GiB", true},
	} {
		_, err := Open(t.Context(), conformance.Dir("llama"), Options{Python: fakePython(t, c.script)})
		if wantError(t, err, c.want); errors.Is(err, errOutOfMemory) != c.memory {
			t.Errorf("%v: out of memory should be %v", err, c.memory)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(temporary, "beliefscope-worker-*")); left != nil {
		t.Errorf("left behind %v", left)
	}
}

func TestCancellingEndsABusyWorker(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := Open(ctx, conformance.Dir("llama"), Options{Python: fakePython(t, "sleep 600")}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestBadOptions(t *testing.T) {
	t.Setenv(pythonVariable, filepath.Join(t.TempDir(), "absent"))
	for want, opts := range map[string]Options{
		"no Python at":           {},
		`no device "gpu"`:        {Device: "gpu"},
		"overflow f16":           {DType: "f16"},
		"cannot hold -1":         {BatchTokens: -1},
		"no adapter_config.json": {Adapter: conformance.Dir("llama")},
	} {
		_, err := Open(t.Context(), conformance.Dir("llama"), opts)
		wantError(t, err, want)
	}
}

func TestCPUWheelsAreForLinuxWithoutAGPU(t *testing.T) {
	t.Setenv(wheelsVariable, "")
	if choices := environment("linux", false).Choices; len(choices) != 2 || !slices.Contains(choices[0], cpuWheels) {
		t.Errorf("without a GPU: %q", choices)
	}
	if gpu, mac := environment("linux", true).Choices, environment("darwin", false).Choices; len(gpu) != 1 || len(mac) != 1 {
		t.Errorf("with a GPU: %q; on macOS: %q", gpu, mac)
	}
	t.Setenv(wheelsVariable, "none")
	if choices := environment("linux", false).Choices; len(choices) != 1 {
		t.Errorf("with the wheels turned off: %q", choices)
	}
}

// emptyWheel is a package that knows only its version.
func emptyWheel(name, version string) []byte {
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	metadata := name + "-" + version + ".dist-info/"
	for path, text := range map[string]string{
		name + ".py":          fmt.Sprintf("version = %q\n", version),
		metadata + "METADATA": fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, version),
		metadata + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		metadata + "RECORD":   "",
	} {
		file, _ := archive.Create(path) // writing to memory
		fmt.Fprint(file, text)
	}
	archive.Close()
	return wheel.Bytes()
}

// TestInstallPrefersCPUWheels runs a real installer against a local index.
func TestInstallPrefersCPUWheels(t *testing.T) {
	if len(pyenv.Installers(t.Context())) == 0 {
		need.Missing(t, "no Python")
	}
	mux := http.NewServeMux()
	publish := func(page, pin string) {
		name, version, _ := strings.Cut(pin, "==")
		file, wheel := "/"+name+"-"+version+"-py3-none-any.whl", emptyWheel(name, version)
		mux.HandleFunc(file, func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(wheel))
		})
		mux.HandleFunc(page+name+"/", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `<!DOCTYPE html><a href="%s">%s</a>`, file, file[1:])
		})
	}
	publish("/cpu/", torchPin+"+cpu")
	for _, pin := range append([]string{torchPin}, otherPins...) {
		publish("/simple/", pin)
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	for variable, value := range map[string]string{
		home.Variable: t.TempDir(), "PIP_INDEX_URL": server.URL + "/simple", "UV_DEFAULT_INDEX": server.URL + "/simple",
		"PIP_CONFIG_FILE": os.DevNull, "PIP_EXTRA_INDEX_URL": "", "PIP_NO_CACHE_DIR": "1", "UV_NO_CONFIG": "1", "UV_NO_CACHE": "1",
	} {
		t.Setenv(variable, value)
	}
	for page, want := range map[string]string{"/cpu/torch/": torchPin + "+cpu", "/gone/": torchPin} {
		t.Setenv(wheelsVariable, server.URL+page)
		env, err := pyenv.Ensure(t.Context(), environment("linux", false), io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := exec.Command(env.Python(), "-I", "-c", "import torch; print(end='torch==' + torch.version)").Output(); string(got) != want {
			t.Errorf("with wheels at %s it installed %q (%v), want %s", page, got, err, want)
		}
	}
}
