package pyenv

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"beliefscope/internal/proc"
)

// installer is one way to make an environment in an absent folder.
type installer struct {
	name    string
	install func(context.Context, Env, Spec) error
}

// Installers names the programs on PATH that can make an environment, in the order that they are tried.
func Installers(ctx context.Context) []string {
	var names []string
	for _, in := range findInstallers(ctx, oldestMinor) {
		names = append(names, in.name)
	}
	return names
}

func findInstallers(ctx context.Context, minor int) []installer {
	var found []installer
	if uv, err := exec.LookPath("uv"); err == nil {
		found = append(found, withUV(uv))
	}
	if python := findPython(ctx, minor); python != "" {
		found = append(found, withVenv(python))
	}
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if conda, err := exec.LookPath(name); err == nil {
			found = append(found, withConda(name, conda))
		}
	}
	return found
}

// findPython returns the real path of an interpreter that is new enough, or "".
// It prefers one that can install pip, which Debian's lacks without python3-venv.
func findPython(ctx context.Context, minor int) string {
	version := fmt.Sprintf("import sys; assert sys.version_info >= (3, %d); print(sys.executable)", minor)
	for _, check := range []string{"import ensurepip; " + version, version} {
		for _, name := range []string{"python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "python3.10"} {
			if out, err := proc.Command(ctx, name, "-I", "-c", check).Output(); err == nil {
				return strings.TrimSpace(string(out))
			}
		}
	}
	return ""
}

func withUV(uv string) installer {
	return installer{"uv", func(ctx context.Context, env Env, spec Spec) error {
		if err := env.run(ctx, uv, "venv", "--no-project", "--python", fmt.Sprint(">=3.", spec.Minor), string(env)); err != nil {
			return err
		}
		return installChoices(ctx, env, spec, uv, "pip", "install", "--python", env.Python())
	}}
}

func withVenv(python string) installer {
	return installer{"venv and pip", func(ctx context.Context, env Env, spec Spec) error {
		if err := env.run(ctx, python, "-m", "venv", string(env)); err != nil {
			return err
		}
		return pipInstall(ctx, env, spec)
	}}
}

func withConda(name, conda string) installer {
	return installer{name, func(ctx context.Context, env Env, spec Spec) error {
		create := []string{"create", "--yes", "--prefix", string(env), "--override-channels", "--channel", "conda-forge", "python=3.12", "pip"}
		if len(spec.Conda) > 0 && env.run(ctx, conda, slices.Concat(create, spec.Conda)...) == nil {
			return nil
		}
		if err := env.run(ctx, conda, create...); err != nil {
			return err
		}
		return pipInstall(ctx, env, spec)
	}}
}

// pipInstall leaves byte-compiling to the first import, which needs few of the installed files.
func pipInstall(ctx context.Context, env Env, spec Spec) error {
	return installChoices(ctx, env, spec, env.Python(), "-m", "pip", "install", "--no-input", "--no-compile", "--disable-pip-version-check")
}

// installChoices stops at the first choice that installs, or returns the last one's error.
func installChoices(ctx context.Context, env Env, spec Spec, program string, args ...string) (err error) {
	for _, choice := range spec.Choices {
		if err = env.run(ctx, program, slices.Concat(args, choice)...); err == nil {
			break
		}
	}
	return err
}
