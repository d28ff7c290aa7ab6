package cache

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
)

// opened notes which files of a tree are read.
type opened struct {
	tree  fs.FS
	names []string
}

func (o *opened) Open(name string) (fs.File, error) {
	o.names = append(o.names, name)
	return o.tree.Open(name)
}

func TestTheDigestReadsWhatTheGoCommandCompiles(t *testing.T) {
	const files = `{{$dir := .ImportPath}}{{range .GoFiles}}{{$dir}}/{{.}} {{end}}{{range .SFiles}}{{$dir}}/{{.}} {{end}}{{range .EmbedFiles}}{{$dir}}/{{.}} {{end}}`
	for _, pkg := range []string{"recorder/experiments", "analysis/figures", "analysis/probe"} {
		out, err := exec.Command("go", "list", "-deps", "-f", files, module+pkg).Output()
		tree := &opened{tree: os.DirFS("../..")}
		if _, _, failure := digest(tree, module+pkg); err != nil || failure != nil || !strings.Contains(string(out), module) {
			t.Fatal(err, failure)
		}
		for file := range strings.FieldsSeq(string(out)) {
			if name, ours := strings.CutPrefix(file, module); ours && !slices.Contains(tree.names, name) {
				t.Errorf("the key of %s leaves out %s", pkg, name)
			}
		}
		if slices.Contains(tree.names, "app/cli") {
			t.Errorf("the key of %s covers what it does not import", pkg)
		}
	}
}

func TestPackageOf(t *testing.T) {
	var none func()
	if Code(none) != Code() || Code(Enabled) != Code(&Key{}) || Code(debug.Stack) == Code() {
		t.Error("a nil function counts, or a function and a type of one package differ")
	}
}

// The library is this package and two small ones. Each cell is built and run as GoNB does it.
func TestCellsShareResultsUntilTheCodeThatRunsChanges(t *testing.T) {
	isolate(t)
	library := t.TempDir()
	cell := filepath.Join(library, "cell")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	put := func(name, text string) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(library, name)), 0o777))
		check(os.WriteFile(filepath.Join(library, name), []byte(text), 0o666))
		time.Sleep(20 * time.Millisecond) // a file's time is coarse
	}
	for _, dir := range []string{"internal/cache", "internal/home"} {
		check(os.CopyFS(filepath.Join(library, dir), os.DirFS("../../"+dir)))
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile("../../" + name)
		check(err)
		put(name, string(content))
	}
	put("fit/fit.go", `package fit
import ("beliefscope/ask"; "beliefscope/internal/cache")
//go:noinline
func Fit() (string, error) {
	return cache.Do(cache.NewKey(), func() (string, error) { print("computed "); return ask.Wording, nil })
}`)
	word := func(wording string) { put("ask/ask.go", fmt.Sprintf("package ask\nconst Wording = %q", wording)) }
	build := func(name string) {
		put("cell/main.go", fmt.Sprintf("package main\nimport \"beliefscope/fit\"\nfunc main() { s, _ := fit.Fit(); print(s, %q) }", " in "+name))
		cmd := exec.Command("go", "build", "-trimpath=false", "-ldflags=-s -w", "-o", "program")
		cmd.Dir = cell
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s", out)
		}
	}
	expect := func(want string) {
		t.Helper()
		if got, _ := exec.Command(filepath.Join(cell, "program")).CombinedOutput(); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	t.Setenv("GONB_TMP_DIR", cell)
	word("old")
	build("first")
	expect("computed old in first")
	build("second")
	expect("old in second")
	word("new") // the program still holds the old wording, and must not file that under the new
	expect("computed old in second")
	build("third")
	expect("computed new in third")

	t.Setenv("GONB_TMP_DIR", "") // a user's own program
	expect("computed new in third")
	expect("new in third")
}
