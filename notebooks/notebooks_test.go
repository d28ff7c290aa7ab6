// The tests here run the notebooks through the real kernel, which they set up.
package notebooks_test

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"beliefscope/internal/need"
	"beliefscope/kernelext/lab"
)

// patience bounds every wait. It is generous because the machine may be busy and its caches empty.
const patience = 5 * time.Minute

func TestNotebooks(t *testing.T) {
	kernel, err := lab.Prepare(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	paths, err := lab.FindNotebooks(".")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no notebooks: %v", err)
	}
	for _, path := range paths {
		if strings.HasPrefix(path, "course/") {
			continue // Its own tests run each lesson, with and without the solutions.
		}
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			// The papers must need nothing of the relay.
			run(t, kernel, path, lab.RunOptions{Timeout: patience, Plain: strings.HasPrefix(path, "papers/")})
		})
	}
}

func TestAPaperShowsAtMostTwoChartsForAFinding(t *testing.T) {
	paths, err := lab.FindNotebooks("papers")
	if err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	for _, path := range paths {
		nb, err := lab.ReadNotebook(path)
		if err != nil {
			t.Fatal(err)
		}
		heading, charts := "", 0
		for _, cell := range nb.Cells {
			if strings.HasPrefix(cell.Source, "## ") {
				heading, _, _ = strings.Cut(cell.Source, "\n")
				charts = 0
			}
			if charts += resultsOf(t, cell).charts; charts > 2 && strings.ContainsAny(heading[:min(4, len(heading))], "123456789") {
				t.Errorf("%s shows %d charts under %q", path, charts, heading)
			}
		}
	}
}

// run checks that a notebook runs, and that its saved outputs are those that it makes today.
func run(t *testing.T, kernel *lab.Kernel, path string, options lab.RunOptions) {
	nb, err := lab.ReadNotebook(path)
	if err != nil {
		t.Fatal(err)
	}
	if slices.ContainsFunc(nb.Cells, needsModel) && !hasModel(t) {
		nb.Cells = slices.DeleteFunc(nb.Cells, needsModel)
	}
	saved := slices.Clone(nb.Cells)
	if err := kernel.Run(t.Context(), nb, options); err != nil {
		t.Fatalf("plain GoNB: %v\n%v", options.Plain, err)
	}
	charts := 0
	for i, cell := range nb.Cells {
		was, now := resultsOf(t, saved[i]), resultsOf(t, cell)
		charts += now.charts
		if stale := was.differs(now); stale != "" {
			t.Errorf("this cell's saved output is stale:\n%.300s\n%s\nUpdate it with 'go run . run --in-place notebooks/%s'", cell.Source, stale, path)
		}
	}
	if charts == 0 {
		t.Errorf("%s draws no chart", path)
	}
}

func needsModel(cell lab.Cell) bool { return cell.HasTag("needs-model") }

// hasModel asks in a test of its own, so that a missing model skips only the cells that need it.
func hasModel(t *testing.T) (found bool) {
	t.Run("model", func(t *testing.T) { found = need.Model(t, "HuggingFaceTB/SmolLM2-135M-Instruct") != "" })
	return found
}
