package notebooks_test

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/app/cli"
	"beliefscope/internal/need"
	"beliefscope/kernelext/lab"
)

// A reader records a model of their own, and names its folder in a paper's notebook.
func TestAPaperOnAFreshRealRecording(t *testing.T) {
	t.Parallel()
	// The model is opened as a folder, so that its name differs from the shipped recordings'.
	weights, folder := need.Model(t, "HuggingFaceTB/SmolLM2-135M-Instruct"), t.TempDir()
	for _, part := range []string{"matrix-type --episodes 16 --set skip_stated=true", "matrix-steering --episodes 4 --set train=20"} {
		args := strings.Fields("record " + part + " --set min_rounds=2 --set max_rounds=3 --dtype int8")
		var said strings.Builder
		if cli.Run(t.Context(), append(args, "--model", weights, "--out", filepath.Join(folder, args[1])), io.Discard, &said) != 0 {
			t.Fatal(said.String())
		}
	}
	nb, err := lab.ReadNotebook("papers/broken-links-2-actions.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	nb.Cells = slices.DeleteFunc(nb.Cells, func(c lab.Cell) bool {
		return strings.Contains(c.Source, "controls.Build") || strings.Contains(c.Source, "experiments.Demo")
	})
	for i, cell := range nb.Cells {
		nb.Cells[i].Source = strings.Replace(cell.Source, "folders = []string{}", fmt.Sprintf("folders = []string{%q}", folder), 1)
	}
	kernel, err := lab.Prepare(t.Context(), io.Discard)
	if err == nil {
		err = kernel.Run(t.Context(), nb, lab.RunOptions{Timeout: patience})
	}
	if err != nil {
		t.Fatal(err)
	}
	drawn := 0
	for _, cell := range nb.Cells {
		if !strings.Contains(cell.Source, "\nfigure(") {
			continue
		}
		drawn++
		if text := cell.Text(); !strings.Contains(text, filepath.Base(weights)) || strings.Contains(text, "360M") {
			t.Errorf("%s\nis not of the new recordings alone:\n%s", cell.Source, text)
		}
	}
	if drawn != 4 {
		t.Errorf("%d figures were drawn, want 4", drawn)
	}
}
