package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// edit puts a space at the end of a file, which leaves it a valid one of its kind.
func edit(t *testing.T, path string) (edited string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	writeUsers(t, path, string(text)+" ")
	return string(text) + " "
}

func TestWithoutALedgerAnEditedFileIsNotLost(t *testing.T) {
	t.Chdir(t.TempDir())
	mustCall(t, strings.Fields(recordSmall+"--out whole")...)
	for _, c := range []struct{ command, file, keptAs string }{
		{"figures belief-hops --data whole --out a", "a/belief-hops.csv", ""},
		{"figures belief-hops --data whole --out b", "b/index.html", ""},
		{"probe whole --target opponent_type --layers 0 --no-controls --save c/p.json", "c/p.json", "c/p.kept-1.json"},
	} {
		mustCall(t, strings.Fields(c.command)...)
		if err := os.Remove(filepath.Join(filepath.Dir(c.file), ".beliefscope-saved")); err != nil {
			t.Fatal(err)
		}
		want := edit(t, c.file)
		status, _, stderr := call(t, strings.Fields(c.command)...)
		if c.keptAs == "" && (status != 1 || !strings.Contains(stderr, filepath.Dir(c.file)+"/")) {
			t.Errorf("%s gave %d, %s", c.command, status, stderr)
		}
		if got, _ := os.ReadFile(cmp.Or(c.keptAs, c.file)); string(got) != want {
			t.Errorf("%s lost the edit to %s", c.command, c.file)
		}
	}
}

func TestRunOutNeverReplacesAUsersNotebook(t *testing.T) {
	t.Chdir(t.TempDir())
	const cells = `{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "a"}]`
	writeUsers(t, "shipped/mine.ipynb", cells+"}")
	const mine = cells + `, "metadata": {"authors": ["me"]}}`
	writeUsers(t, "mine.ipynb", mine)
	for notebook, want := range map[string]string{"shipped/mine.ipynb": "no record of writing it", "mine.ipynb": "give --in-place"} {
		status, _, stderr := call(t, "run", notebook, "--out", ".")
		if got, _ := os.ReadFile("mine.ipynb"); status == 0 || !strings.Contains(stderr, want) || string(got) != mine {
			t.Errorf("running %s gave %d, %s, and left %s", notebook, status, stderr, got)
		}
	}
}
