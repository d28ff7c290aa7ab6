package lab

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/internal/output"
	"beliefscope/internal/proc"
	"beliefscope/internal/workspace"
)

// trustShipped signs the shipped notebooks in the private Jupyter, which would
// otherwise put a button in place of each saved chart. They come from the same
// source as the running program. No other notebook is signed.
func (s server) trustShipped(ctx context.Context) error {
	paths, err := shippedNotebooks(ctx, s.kernel.workspace)
	if err != nil || len(paths) == 0 {
		return err
	}
	digest := sha256.New()
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		digest.Write(content)
	}
	// Signing starts Python, so it is done once for each set of contents.
	stamp := filepath.Join(s.state, "data", "signed", fmt.Sprintf("%x", digest.Sum(nil)[:12]))
	if exists(stamp) {
		return nil
	}
	cmd := proc.Command(ctx, s.python.Python(), append([]string{"-I", "-m", "nbformat.sign"}, paths...)...)
	cmd.Env = s.environ()
	if err := proc.Run(cmd); err != nil {
		return err
	}
	return output.WriteFile(stamp, nil, 0o644)
}

// shippedNotebooks returns the embedded notebooks, or those of a checkout that git tracks and finds unchanged.
func shippedNotebooks(ctx context.Context, ws workspace.Workspace) ([]string, error) {
	if !ws.Checkout {
		return FindNotebooks(ws.Notebooks())
	}
	list := func(which string) ([]string, error) {
		out, err := proc.Command(ctx, "git", "-C", ws.Module, "ls-files", "-z", which, "--", "notebooks/*.ipynb").Output()
		return strings.Split(string(out), "\x00"), err
	}
	tracked, errTracked := list("--cached")
	changed, errChanged := list("--modified")
	if errTracked != nil || errChanged != nil {
		return nil, nil // Without git, nothing tells shipped notebooks from others.
	}
	var paths []string
	for _, name := range tracked {
		if name != "" && !slices.Contains(changed, name) {
			paths = append(paths, filepath.Join(ws.Module, name))
		}
	}
	return paths, nil
}
