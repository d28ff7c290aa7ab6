package lab

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"beliefscope/internal/output"
	"beliefscope/internal/textfile"
)

// Notebook is a Jupyter notebook in format 4.
type Notebook struct {
	// Path is where it was read from. Its cells run in that folder.
	Path  string
	Cells []Cell

	metadata object
	digest   [sha256.Size]byte // of the file at Path, as it was read or last written
}

// Cell is a cell of a notebook.
type Cell struct {
	// Type is "code", "markdown" or "raw".
	Type    string
	Source  string
	Outputs []Output
	// Elapsed is how long the cell took in [Kernel.Run]. It is not saved.
	Elapsed time.Duration

	id          string
	count       int // 0 if it has not run
	metadata    object
	attachments object
}

type object = map[string]any

// HasTag reports whether the cell's metadata holds the tag.
func (c Cell) HasTag(tag string) bool {
	tags, _ := c.metadata["tags"].([]any)
	return slices.ContainsFunc(tags, func(t any) bool { return t == any(tag) })
}

// Attachment returns an image that was pasted into the cell, as [Output.Data] would hold it.
func (c Cell) Attachment(name string) map[string]string {
	stored := storedOutput{}
	text, _ := json.Marshal(c.attachments[name]) // it was read from JSON
	_ = json.Unmarshal(text, &stored.Data)       // anything else is no image
	output := stored.output()
	// Jupyter keeps a pasted SVG in base 64, unlike one that a cell shows.
	if svg, err := base64.StdEncoding.DecodeString(output.Data["image/svg+xml"]); err == nil && len(svg) > 0 {
		output.Data["image/svg+xml"] = string(svg)
	}
	return output.Data
}

// multiline is a string that a notebook may store as a list of lines.
type multiline string

func (m *multiline) UnmarshalJSON(text []byte) error {
	var lines []string
	if json.Unmarshal(text, &lines) == nil {
		*m = multiline(strings.Join(lines, ""))
		return nil
	}
	return json.Unmarshal(text, (*string)(m))
}

// ReadNotebook reads a notebook and the outputs saved in it.
func ReadNotebook(path string) (*Notebook, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(text)
	text = textfile.Decode(text)
	var file struct {
		Format   int `json:"nbformat"`
		Metadata object
		Cells    []struct {
			Type                  string `json:"cell_type"`
			Count                 int    `json:"execution_count"`
			ID                    string
			Source                multiline
			Metadata, Attachments object
			Outputs               []storedOutput
		}
	}
	if err := json.Unmarshal(text, &file); err != nil {
		if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
		return nil, fmt.Errorf("%s is not a notebook, which is JSON in UTF-8 as Jupyter saves it: %w", path, err)
	}
	if file.Format != 4 {
		return nil, fmt.Errorf("%s is not a notebook in format 4: open and save it in JupyterLab", path)
	}
	nb := &Notebook{Path: path, metadata: file.Metadata, digest: digest}
	for i, c := range file.Cells {
		if !slices.Contains([]string{"code", "markdown", "raw"}, c.Type) {
			return nil, fmt.Errorf("%s: cell %d has the type %q, not code, markdown or raw", path, i+1, c.Type)
		}
		cell := Cell{Type: c.Type, Source: string(c.Source), id: c.ID, count: c.Count, metadata: c.Metadata, attachments: c.Attachments}
		for _, stored := range c.Outputs {
			cell.Outputs = append(cell.Outputs, stored.output())
		}
		nb.Cells = append(nb.Cells, cell)
	}
	return nb, nil
}

// FindNotebooks returns the notebooks under a folder, in order, leaving out hidden folders.
func FindNotebooks(dir string) ([]string, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && filepath.Ext(name) == ".ipynb":
			paths = append(paths, filepath.Join(dir, name))
		}
		return nil
	})
	return paths, err
}

var validID = regexp.MustCompile(`^[\w-]{1,64}$`)

// isAt reports whether path holds exactly what the notebook was read from.
func (nb *Notebook) isAt(path string) bool {
	if !output.Same(path, nb.Path) {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && sha256.Sum256(text) == nb.digest
}

// Write saves the notebook in format 4.5. The same cells and outputs give the
// same bytes. Somebody else's file at path, or the notebook's own if that has been
// edited since it was read, is kept as NAME.kept-1.ipynb.
func (nb *Notebook) Write(path string) error {
	metadata := object{}
	maps.Copy(metadata, nb.metadata)
	metadata["kernelspec"] = object{"name": kernelName, "display_name": kernelTitle, "language": "go"}
	metadata["language_info"] = object{"name": "go", "file_extension": ".go", "mimetype": "text/x-go"}

	cells, taken := []any{}, map[string]bool{}
	for i, cell := range nb.Cells {
		for n := i + 1; !validID.MatchString(cell.id) || taken[cell.id]; n++ {
			cell.id = fmt.Sprint("cell-", n)
		}
		taken[cell.id] = true
		cells = append(cells, cell.stored())
	}
	var text bytes.Buffer
	if err := writeJSON(&text, object{"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, "\n"); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	text.WriteByte('\n')
	if !nb.isAt(path) {
		return output.Save(path, text.Bytes())
	}
	if err := output.Overwrite(path, text.Bytes()); err != nil {
		return err
	}
	nb.digest = sha256.Sum256(text.Bytes())
	return nil
}

func (c Cell) stored() object {
	metadata := object{}
	maps.Copy(metadata, c.metadata)
	delete(metadata, "execution") // JupyterLab's timestamps
	stored := object{"cell_type": c.Type, "id": c.id, "metadata": metadata, "source": splitLines(c.Source)}
	if c.Type != "code" {
		if c.attachments != nil {
			stored["attachments"] = c.attachments
		}
		return stored
	}
	outputs := []any{}
	for _, output := range c.Outputs {
		outputs = append(outputs, output.stored())
	}
	stored["outputs"], stored["execution_count"] = outputs, nil
	if c.count > 0 {
		stored["execution_count"] = c.count
	}
	return stored
}

func splitLines(text string) []any {
	lines := []any{}
	for line := range strings.Lines(text) {
		lines = append(lines, line)
	}
	return lines
}

// writeJSON lays out objects and lists as Jupyter does. A json.RawMessage stays
// on one line, which keeps a chart's data a third of the size.
func writeJSON(w *bytes.Buffer, value any, newline string) error {
	var keys []string
	var items []any
	brackets := "[]"
	switch value := value.(type) {
	case object:
		keys, brackets = slices.Sorted(maps.Keys(value)), "{}"
		for _, key := range keys {
			items = append(items, value[key])
		}
	case []any:
		items = value
	default:
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			return err
		}
		w.Truncate(w.Len() - 1) // the encoder's newline
		return nil
	}
	w.WriteByte(brackets[0])
	for i, item := range items {
		w.WriteString(newline + " ")
		if keys != nil {
			_ = writeJSON(w, keys[i], "") // A string always encodes.
			w.WriteString(": ")
		}
		if err := writeJSON(w, item, newline+" "); err != nil {
			return err
		}
		if i < len(items)-1 {
			w.WriteByte(',')
		} else {
			w.WriteString(newline)
		}
	}
	return w.WriteByte(brackets[1])
}
