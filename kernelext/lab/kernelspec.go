package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"beliefscope/internal/home"
	"beliefscope/internal/output"
)

const (
	kernelName  = "beliefscope"
	kernelTitle = "Go (Beliefscope)"
	specName    = "kernel.json"
	programName = "beliefscope"
)

// writeSpec describes the kernel in a Jupyter data folder, and adds its extension of
// JupyterLab. The description holds all it needs, as an editor may start it with a bare environment.
func (k *Kernel) writeSpec(dataDir, program string) error {
	if err := writeExtension(dataDir); err != nil {
		return err
	}
	return saveJSON(filepath.Join(dataDir, "kernels", kernelName, specName), object{
		"argv":           []string{program, "kernel", "serve", "--module", k.workspace.Module, "{connection_file}"},
		"display_name":   kernelTitle,
		"language":       "go",
		"interrupt_mode": "message",
		"env": object{
			home.Variable:     k.home,
			home.DataVariable: k.workspace.DataPath(),
			home.LabVariable:  k.workspace.Lab(),
			"PATH":            filepath.Join(k.goroot, "bin") + string(filepath.ListSeparator) + os.Getenv("PATH"),
		},
	})
}

func saveJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return output.WriteFile(path, append(text, '\n'), 0o644)
}

// userDataDir is where the user's own Jupyter, and VS Code, look for kernels.
func userDataDir() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	user, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(user, "Library", "Jupyter"), err
	}
	if dir := os.Getenv("XDG_DATA_HOME"); dir != "" {
		return filepath.Join(dir, "jupyter"), nil
	}
	return filepath.Join(user, ".local", "share", "jupyter"), err
}

// Register adds the kernel to the user's own Jupyter and returns its folder
// there. The running program must be the beliefscope command.
func (k *Kernel) Register(ctx context.Context, progress io.Writer) (string, error) {
	dataDir, err := userDataDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(dataDir, "kernels", kernelName)
	if err := checkSpec(dir); err != nil {
		return "", err
	}
	if err := k.warm(ctx, progress); err != nil {
		return "", err
	}
	// The kernel gets a copy of the program, because that of "go run" does not last.
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, programName)
	if err := output.WriteFile(program, content, 0o755); err != nil {
		return "", err
	}
	return dir, k.writeSpec(dataDir, program)
}

// checkSpec refuses a kernel of our name that someone else has described.
func checkSpec(dir string) error {
	path := filepath.Join(dir, specName)
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	var spec struct{ Argv []string }
	_ = json.Unmarshal(text, &spec) // what is not JSON is not ours
	if err == nil && (len(spec.Argv) < 3 || spec.Argv[1] != "kernel" || spec.Argv[2] != "serve") {
		return fmt.Errorf("%s describes a kernel that Beliefscope did not register; rename its folder, or remove it yourself", path)
	}
	return err
}

// Unregister removes what [Kernel.Register] added, and returns the folder that
// held it. The folder stays if it holds anything else.
func Unregister() (string, error) {
	dataDir, err := userDataDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(dataDir, "kernels", kernelName)
	spec, program := filepath.Join(dir, specName), filepath.Join(dir, programName)
	if !exists(spec) && !exists(program) {
		return "", fmt.Errorf("no kernel is registered in %s", dir)
	}
	if err := checkSpec(dir); err != nil {
		return "", err
	}
	script, manifest := extensionFiles(dataDir)
	for _, path := range []string{program, spec, script, manifest} {
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return "", err
		}
	}
	for _, emptied := range []string{dir, filepath.Dir(script), filepath.Dir(manifest)} {
		output.Sweep(emptied)
		_ = os.Remove(emptied)
	}
	return dir, nil
}
