package front

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// preloaded are imported before the first cell. GoNB leaves out of each program
// those that it does not use. Naming the common standard packages too, flag
// above all, which every cell uses, spares goimports a search.
var preloaded = []string{
	"beliefscope/analysis/belief",
	"beliefscope/analysis/chart",
	"beliefscope/analysis/figures",
	"beliefscope/analysis/frame",
	"beliefscope/analysis/probe",
	"beliefscope/analysis/stats",
	"beliefscope/analysis/transfer",
	"beliefscope/data",
	"beliefscope/games",
	"beliefscope/games/chameleon",
	"beliefscope/games/hanabi",
	"beliefscope/games/kuhn",
	"beliefscope/games/matrix",
	"beliefscope/kernelext/show",
	"github.com/go-gota/gota/dataframe",
	"github.com/go-gota/gota/series",
	"gonum.org/v1/gonum/mat",
	"cmp", "context", "errors", "flag", "fmt", "maps", "math", "os",
	"path/filepath", "slices", "sort", "strconv", "strings", "time",
}

var moduleLine = regexp.MustCompile(`(?m)^module .*$`)

// preamble returns the silent cells that prepare GoNB.
//
// Cells get Beliefscope's own pinned requirements and a replace rule. That
// needs no "go get" per cell, and unlike a go.work file it does not make gopls
// check, and GoNB watch, the whole source tree.
func preamble(module string) ([]string, error) {
	mod, err := os.ReadFile(filepath.Join(module, "go.mod"))
	if err != nil {
		return nil, err
	}
	sum, err := os.ReadFile(filepath.Join(module, "go.sum"))
	if err != nil {
		return nil, err
	}
	var imports strings.Builder
	for _, path := range preloaded {
		fmt.Fprintf(&imports, "import %q\n", path)
	}
	return []string{
		fmt.Sprintf("%%%%writefile ${GONB_TMP_DIR}/go.mod\n%s\nrequire beliefscope v0.0.0\n\nreplace (\n\tbeliefscope => %q\n)",
			moduleLine.ReplaceAll(mod, []byte("module notebook")), module),
		"%%writefile ${GONB_TMP_DIR}/go.sum\n" + string(sum),
		"%noautoget\n" + imports.String(),
	}, nil
}
