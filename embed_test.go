package main

import (
	"io/fs"
	"os/exec"
	"path"
	"strings"
	"testing"
)

// A package, recording or notebook left out of the embedded tree would be missed only by those who install the program.
func TestEmbedsWhatCellsNeed(t *testing.T) {
	out, err := exec.Command("git", "ls-files", "-z").Output()
	if err != nil {
		t.Skipf("not a git checkout: %v", err)
	}
	for name := range strings.SplitSeq(string(out), "\x00") {
		top, _, nested := strings.Cut(name, "/")
		isSource := nested && path.Ext(name) == ".go" && top != "benchmarks" && top != "docs"
		isTest := strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/")
		if !isTest && (isSource || top == "data" || top == "notebooks") && !strings.HasPrefix(path.Base(name), ".") {
			if _, err := fs.Stat(embedded, name); err != nil {
				t.Errorf("embed.go leaves out %s", name)
			}
		}
	}
}
