package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// packages lists what each of the module's packages imports, directly or not
// according to field, with the module's name cut from its own.
func packages(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		imports[strings.TrimPrefix(paths[0], "beliefscope/")] = paths[1:]
	}
	return imports
}

func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

// The directions are those of docs/architecture.md.
func TestImportsRunOneWay(t *testing.T) {
	allowed := map[string][]string{
		"games":     {},
		"data":      {},
		"analysis":  {"data", "games"},
		"recorder":  {"data", "games", "analysis/probe", "analysis/chart", "analysis/stats"},
		"kernelext": {"analysis", "data"},
		"internal":  {},
		"app":       {"analysis", "data", "docs", "games", "kernelext", "recorder"},
	}
	for pkg, imports := range packages(t, "Imports") {
		top, _, _ := strings.Cut(pkg, "/")
		others, ruled := allowed[top]
		if !ruled {
			continue
		}
		for _, path := range imports {
			path, ours := strings.CutPrefix(path, "beliefscope/")
			if ours && !within(path, append(others, top, "internal")...) {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
	}
}

// Every cell is linked from scratch, so what most cells import must stay small.
func TestWhatCellsImportIsLight(t *testing.T) {
	const fromFile, yaml = "games/gamefile", "go.yaml.in/yaml"
	heavy := []string{
		"beliefscope/recorder", "beliefscope/app", "github.com/parquet-go", "github.com/spf13/cobra", "github.com/go-zeromq",
	}
	for pkg, deps := range packages(t, "Deps") {
		if !within(pkg, "games", "data", "analysis", "kernelext/show") {
			continue
		}
		for _, dep := range deps {
			if within(dep, heavy...) || within(dep, yaml) && pkg != fromFile {
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
}
