package lab

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const oldNotebook = `{"nbformat": 4, "nbformat_minor": 2, "metadata": {"title": "<kept>"}, "cells": [
 {"cell_type": "markdown", "source": "one\ntwo", "attachments": {"a.png": {"image/png": "AA=="}}},
 {"cell_type": "code", "id": "cell-1", "source": ["%%\n", "f()"], "execution_count": 7,
  "metadata": {"tags": ["exercise"], "execution": {"iopub.status.busy": "2020-01-01"}}, "outputs": [
  {"output_type": "stream", "name": "stdout", "text": ["a\n", "b"]},
  {"output_type": "execute_result", "data": {"text/plain": ["c\n", "d"], "application/json": ["x", "y"]}},
  {"output_type": "error", "evalue": "e", "traceback": ["\u001b[31mf\u001b[0m"]}]}]}`

func read(t *testing.T, text []byte) (*Notebook, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.ipynb")
	if err := os.WriteFile(path, text, 0o644); err != nil {
		t.Fatal(err)
	}
	return ReadNotebook(path)
}

func TestNotebookSurvivesSaving(t *testing.T) {
	nb, err := read(t, []byte("\ufeff"+strings.ReplaceAll(oldNotebook, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	text := saved(t, nb)
	again, err := read(t, text)
	if err != nil {
		t.Fatal(err)
	}
	code := again.Cells[1]
	if code.Source != "%%\nf()" || code.Text() != "a\nbc\nd\nf" || !code.HasTag("exercise") || code.id == again.Cells[0].id {
		t.Errorf("got %+v", code)
	}
	for part, want := range map[string]bool{`"<kept>"`: true, `["x","y"]`: true, `"AA=="`: true, `"nbformat_minor": 5`: true, "2020": false} {
		if bytes.Contains(text, []byte(part)) != want {
			t.Errorf("holding %s should be %v:\n%s", part, want, text)
		}
	}
	if !bytes.Equal(saved(t, again), text) {
		t.Error("saving again changed the file")
	}
}

func TestBadNotebookIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "in.ipynb is not a notebook",
		"{\n\n<<<<<<< HEAD": "line 3",
		`{"nbformat": 3}`:   "format 4",
		`{"nbformat": 4, "cells": [{"cell_type": "heading"}]}`: `cell 1 has the type "heading"`,
	} {
		if _, err := read(t, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzNotebook(f *testing.F) {
	f.Add([]byte(oldNotebook))
	f.Fuzz(func(t *testing.T, text []byte) {
		nb, err := read(t, text)
		if err != nil {
			return
		}
		for _, cell := range nb.Cells {
			cell.HasTag(cell.Text())
		}
		if out := saved(t, nb); !json.Valid(out) {
			t.Fatalf("saved as %s", out)
		}
	})
}

func TestAnEditMadeWhileANotebookRunsIsKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.ipynb")
	text := func(source string) []byte {
		return []byte(`{"nbformat": 4, "cells": [{"cell_type": "raw", "source": "` + source + `"}]}`)
	}
	err := os.WriteFile(path, text("first"), 0o666)
	nb, errRead := ReadNotebook(path)
	if err := errors.Join(err, errRead, nb.Write(path), nb.Write(path), os.WriteFile(path, text("edited"), 0o666), nb.Write(path)); err != nil {
		t.Fatal(err)
	}
	kept, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "a.kept-*"))
	if got, _ := os.ReadFile(strings.Join(kept, "")); string(got) != string(text("edited")) {
		t.Errorf("kept %q, holding %s", kept, got)
	}
}
