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
	"beliefscope/internal/workspace"
)

const (
	kernelName  = "beliefscope"
	kernelTitle = "Go (Beliefscope)"
)

// writeSpec describes the kernel in a Jupyter data folder. The description
// holds all it needs, as an editor may start it with a bare environment.
func (k *Kernel) writeSpec(dataDir, program string) error {
	cache, err := home.Dir()
	if err != nil {
		return err
	}
	return saveJSON(filepath.Join(dataDir, "kernels", kernelName, "kernel.json"), object{
		"argv":           []string{program, "kernel", "serve", "--module", k.workspace.Module, "{connection_file}"},
		"display_name":   kernelTitle,
		"language":       "go",
		"interrupt_mode": "message",
		"env": object{
			home.Variable:          cache,
			workspace.DataVariable: k.workspace.DataPath(),
			"PATH":                 filepath.Join(k.goroot, "bin") + string(filepath.ListSeparator) + os.Getenv("PATH"),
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
	dir := filepath.Join(dataDir, "kernels", kernelName)
	program := filepath.Join(dir, "beliefscope")
	if err := output.WriteFile(program, content, 0o755); err != nil {
		return "", err
	}
	return dir, k.writeSpec(dataDir, program)
}

// Unregister removes what [Kernel.Register] added, and returns the folder that held it.
func Unregister() (string, error) {
	dataDir, err := userDataDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(dataDir, "kernels", kernelName)
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("no kernel is registered in %s", dir)
	}
	return dir, os.RemoveAll(dir)
}
