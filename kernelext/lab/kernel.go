package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"beliefscope/internal/home"
	"beliefscope/internal/proc"
	"beliefscope/internal/workspace"
	"beliefscope/kernelext/internal/front"
)

// Kernel is everything that cells need: Go, GoNB, and Beliefscope's sources and recordings.
type Kernel struct {
	workspace workspace.Workspace
	// home is the cache folder.
	home string
	// goroot and goflags are those of the toolchain that the sources select.
	goroot, goflags string
	// tools is the folder of gonb and goimports, shared by all checkouts that pin the same versions.
	tools string
	// gocell is the folder of the program that the relay's GoNB finds as "go".
	gocell string
}

// Prepare returns the kernel of the checkout around the current folder, or else
// of the installed program. The first call builds GoNB, and says so on progress.
func Prepare(ctx context.Context, progress io.Writer) (*Kernel, error) {
	ws, err := workspace.Find()
	if err != nil {
		return nil, err
	}
	k, err := locate(ctx, ws)
	if err != nil {
		return nil, err
	}
	return k, k.buildTools(ctx, progress)
}

var errNoGo = errors.New("cells are compiled by Go, which is not on PATH: install it from https://go.dev/dl/")

var toolPins = regexp.MustCompile(`(github\.com/janpfeifer/gonb|golang\.org/x/tools) v\S+`)

// locate builds nothing.
func locate(ctx context.Context, ws workspace.Workspace) (*Kernel, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, errNoGo
	}
	var stderr strings.Builder
	cmd := proc.Command(ctx, "go", "env", "GOROOT", "GOFLAGS", "GOHOSTOS", "GOHOSTARCH")
	cmd.Dir, cmd.Stderr = ws.Module, &stderr
	out, err := cmd.Output()
	settings := strings.Split(string(out), "\n")
	if err != nil || len(settings) < 4 {
		return nil, fmt.Errorf("go env failed: %w%s", err, proc.Tail(stderr.String()))
	}
	mod, err := os.ReadFile(filepath.Join(ws.Module, "go.mod"))
	if err != nil {
		return nil, err
	}
	pins := sha256.Sum256(fmt.Appendf(nil, "%s %s", toolPins.FindAll(mod, -1), settings[2:4]))
	cache, err := home.Dir()
	if err != nil {
		return nil, err
	}
	tools := filepath.Join(cache, "tools", fmt.Sprintf("gonb-%x", pins[:4]))
	digest := sha256.New()
	entries, err := os.ReadDir(filepath.Join(ws.Module, gocellSource))
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "_test.go") {
			text, _ := os.ReadFile(filepath.Join(ws.Module, gocellSource, entry.Name())) // the build reports a failure
			digest.Write(text)
		}
	}
	gocell := fmt.Sprintf("%s-cell-%x", tools, digest.Sum(nil)[:4])
	return &Kernel{workspace: ws, home: cache, goroot: settings[0], goflags: settings[1], tools: tools, gocell: gocell}, err
}

const gocellSource = "kernelext/internal/gocell"

func (k *Kernel) gonb() string { return filepath.Join(k.tools, "gonb") }

func (k *Kernel) hasTools() bool {
	return exists(k.gonb()) && exists(filepath.Join(k.tools, "goimports"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (k *Kernel) buildTools(ctx context.Context, progress io.Writer) error {
	err := install(ctx, k.tools, k.hasTools, progress, func(staging string) error {
		fmt.Fprintln(progress, "Building the GoNB kernel (once)...")
		cmd := k.goCommand(ctx, "build", "-o", staging, "github.com/janpfeifer/gonb", "golang.org/x/tools/cmd/goimports")
		if err := proc.Run(cmd); err != nil {
			return fmt.Errorf("could not build GoNB, which needs the network the first time: %w", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return install(ctx, k.gocell, func() bool { return exists(filepath.Join(k.gocell, "go")) }, progress, func(staging string) error {
		return proc.Run(k.goCommand(ctx, "build", "-o", filepath.Join(staging, "go"), "./"+gocellSource))
	})
}

// install fills dir through build unless it is ready. The folder appears whole
// or not at all, and only one process builds it.
func install(ctx context.Context, dir string, ready func() bool, progress io.Writer, build func(staging string) error) error {
	if ready() {
		return nil
	}
	unlock, err := proc.Lock(ctx, dir+".lock", progress)
	if err != nil {
		return fmt.Errorf("%w: set %s to a folder you can write to", err, home.Variable)
	}
	defer unlock()
	if ready() {
		return nil
	}
	staging := dir + ".partial"
	defer os.RemoveAll(staging)
	if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(staging), os.Mkdir(staging, 0o755)); err != nil {
		return err
	}
	if err := build(staging); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	}
	return os.Rename(staging, dir)
}

// goCommand runs the go command on Beliefscope's module as cells would.
func (k *Kernel) goCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := proc.Command(ctx, filepath.Join(k.goroot, "bin", "go"), args...)
	cmd.Dir, cmd.Env = k.workspace.Module, append(k.environ(), "GOWORK=off")
	return cmd
}

// environ returns the variables of cells, with more folders at the front of PATH.
// It changes few packages' keys in the build cache, so cells reuse nearly all that
// building the command has already compiled.
func (k *Kernel) environ(path ...string) []string {
	path = append(path, k.tools, filepath.Join(k.goroot, "bin"), pathWithSelf())
	// Leaving out debugging tables halves the time to link a cell. The cache finds the sources by their whole paths.
	flags := append(strings.Fields(k.goflags), "-buildvcs=false", "-trimpath=false", "-mod=readonly", "'-ldflags=-s -w'")
	if runtime.GOOS == "linux" {
		// Leaving out the C library saves a sixth more. A user's own -tags come later, and win.
		flags = append([]string{"-tags=netgo,osusergo"}, flags...)
	}
	vars := slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return name == "GOWORK" || name == "GOOS" || name == "GOARCH"
	})
	return append(vars,
		home.Variable+"="+k.home,
		"PATH="+strings.Join(path, string(filepath.ListSeparator)),
		"GOFLAGS="+strings.Join(flags, " "),
		"GOTOOLCHAIN=local",
		"BELIEFSCOPE_GO="+filepath.Join(k.goroot, "bin", "go"),
		"BELIEFSCOPE_IMPORTS="+strings.Join(expected, " "),
		home.DataVariable+"="+k.workspace.DataPath(),
		home.LabVariable+"="+k.workspace.Lab(),
	)
}

// pathWithSelf lets the commands that messages give be run even after "go run".
func pathWithSelf() string {
	self, err := os.Executable()
	if err != nil {
		return os.Getenv("PATH")
	}
	return os.Getenv("PATH") + string(filepath.ListSeparator) + filepath.Dir(self)
}

// expected matches what cells usually import.
var expected = []string{
	"github.com/janpfeifer/gonb/gonbui", "beliefscope/kernelext/show", "beliefscope/app/controls", "beliefscope/recorder/live",
	"beliefscope/analysis/...", "beliefscope/games/...",
}

// warm downloads and compiles what cells import, so that the first is as quick as the rest.
func (k *Kernel) warm(ctx context.Context, progress io.Writer) error {
	defer time.AfterFunc(2*time.Second, func() { fmt.Fprintln(progress, "Compiling the packages that cells import...") }).Stop()
	return proc.Run(k.goCommand(ctx, append([]string{"build", "beliefscope/data/importer"}, expected...)...))
}

// ServeKernel is the process that Jupyter starts: it serves the connection file
// until it is shut down, ctx is cancelled, or its parent dies. Cells import the
// sources in module.
func ServeKernel(ctx context.Context, module, connectionFile string, log io.Writer) error {
	if !exists(filepath.Join(module, "go.mod")) {
		return fmt.Errorf("the sources in %s are gone: run 'beliefscope kernel install' again", module)
	}
	k, err := locate(ctx, workspace.Workspace{Module: module})
	if err != nil {
		return err
	}
	if err := k.buildTools(ctx, log); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for parent := os.Getppid(); os.Getppid() == parent && ctx.Err() == nil; {
			time.Sleep(500 * time.Millisecond)
		}
	}()
	return front.Serve(ctx, connectionFile, front.Config{GoNB: k.gonb(), Module: module, Env: k.environ(k.gocell, goplsDir(k.home)), Log: log})
}
