// Package pyenv keeps private Python environments in the cache folder.
//
// An environment is made by the first of uv, Python's venv and pip, and
// micromamba, mamba or conda that works. It counts as ready only once a marker
// is written, last, so an interrupted set-up is simply done again.
package pyenv

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"beliefscope/internal/home"
	"beliefscope/internal/output"
	"beliefscope/internal/proc"
)

// ErrNoPython means that nothing on PATH can make an environment.
var ErrNoPython = errors.New("no Python that is new enough was found on PATH: " +
	"install one, load a cluster's module, or install uv (https://docs.astral.sh/uv/) or micromamba, then run this command again")

// oldestMinor is the x of the oldest Python 3.x that any environment can use.
const oldestMinor = 10

// Spec describes an environment. Changing any field but Minor gives a new one.
type Spec struct {
	// Name is a word for the folder and for messages, such as "jupyterlab".
	Name string
	// Choices are alternative argument lists for "pip install", tried in order.
	// Each holds pinned packages and any options that both pip and uv accept.
	Choices [][]string
	// Conda optionally lists the same packages on conda-forge, for machines that cannot reach PyPI.
	Conda []string
	// Imports are modules that must import for an installation to count.
	Imports []string
	// Minor asks for Python 3.Minor or newer. The default is 3.10.
	Minor int
}

// Env is the folder of an environment.
type Env string

// Python returns the path of the environment's interpreter.
func (e Env) Python() string { return filepath.Join(string(e), "bin", "python") }

// Environ returns this process's variables, without those that would make the
// interpreter load packages from outside the environment.
func (e Env) Environ() []string {
	var vars []string
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); name != "PYTHONPATH" && name != "PYTHONHOME" {
			vars = append(vars, v)
		}
	}
	return append(vars, "PYTHONNOUSERSITE=1")
}

func (e Env) marker() string { return filepath.Join(string(e), "beliefscope-ready") }

// ready is false too when the Python that the environment links to was removed.
func (e Env) ready() bool {
	_, noMarker := os.Stat(e.marker())
	_, noPython := os.Stat(e.Python())
	return noMarker == nil && noPython == nil
}

// Find returns the place of the environment and whether it is ready. It changes nothing.
func Find(spec Spec) (env Env, ready bool, err error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "{%q %q %q %q}", spec.Name, spec.Choices, spec.Conda, spec.Imports))
	dir, err := home.Dir("python", fmt.Sprintf("%s-%x", spec.Name, sum[:4]))
	return Env(dir), err == nil && Env(dir).ready(), err
}

// Ensure returns the environment, making it first if it is not ready.
// It is safe to call from several processes at once.
func Ensure(ctx context.Context, spec Spec, progress io.Writer) (Env, error) {
	env, ready, err := Find(spec)
	if ready || err != nil {
		return env, err
	}
	unlock, err := proc.Lock(ctx, string(env)+".lock", progress)
	if err != nil {
		return "", fmt.Errorf("%w: set %s to a folder you can write to", err, home.Variable)
	}
	defer unlock()
	if env.ready() {
		return env, nil
	}

	spec.Minor = max(spec.Minor, oldestMinor)
	installers := findInstallers(ctx, spec.Minor)
	if len(installers) == 0 {
		return "", errors.Join(ctx.Err(), fmt.Errorf("%s needs Python 3.%d or newer, and %w", spec.Name, spec.Minor, ErrNoPython))
	}
	var failures []error
	for _, in := range installers {
		fmt.Fprintf(progress, "Installing %s with %s (once)...\n", spec.Name, in.name)
		err := build(ctx, env, spec, in)
		if err == nil {
			return env, nil
		}
		_ = os.RemoveAll(string(env))
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		fmt.Fprintf(progress, "That did not work with %s.\n", in.name)
		failures = append(failures, fmt.Errorf("  with %s: %w", in.name, err))
	}
	return "", fmt.Errorf("could not install %s, which needs Python 3.%d or newer and a way to its packages; mend a cause below, and run this command again:\n%w",
		spec.Name, spec.Minor, errors.Join(failures...))
}

func build(ctx context.Context, env Env, spec Spec, in installer) error {
	if err := os.RemoveAll(string(env)); err != nil {
		return err
	}
	if err := in.install(ctx, env, spec); err != nil {
		return err
	}
	imports := append([]string{"sys"}, spec.Imports...)
	if err := env.run(ctx, env.Python(), "-c", "import "+strings.Join(imports, ", ")); err != nil {
		return err
	}
	return output.WriteFile(env.marker(), []byte(in.name+"\n"), 0o644)
}

// run runs a program away from the user's folder, whose files could shadow a
// module or configure an installer.
func (e Env) run(ctx context.Context, name string, args ...string) error {
	cmd := proc.Command(ctx, name, args...)
	cmd.Env = append(e.Environ(), "PIP_USER=0")
	cmd.Dir = filepath.Dir(string(e))
	return proc.Run(cmd)
}
