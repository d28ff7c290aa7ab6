package workspace

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"beliefscope/internal/output"
)

// ledgerName is the file that remembers, for each file laid out, the digest of the last version shipped.
const ledgerName = ".beliefscope.json"

// LayOut copies the shipped notebooks into dir. A file that is missing is
// written, and one that is exactly as an earlier version wrote it is brought up
// to date. Any other file is the user's, and is never touched.
func (w Workspace) LayOut(dir string, progress io.Writer) error {
	if err := layOut(w.Notebooks(), dir, progress); err != nil {
		return fmt.Errorf("lay out the notebooks: %w: start in a folder you can write to", err)
	}
	return nil
}

// manualDir is the manual's name outside a checkout, where "docs" may well be the user's.
const manualDir = "beliefscope-manual"

// Manual returns the manual's first page, relative to the folder that a lab shows.
func (w Workspace) Manual() string {
	if w.Checkout {
		return "README.md"
	}
	return manualDir + "/README.md"
}

// LayOutManual does for the manual of an installed program what [Workspace.LayOut]
// does for the notebooks. Root is the folder that holds those.
func (w Workspace) LayOutManual(root string, progress io.Writer) error {
	if err := layOut(filepath.Join(w.Module, "docs"), filepath.Join(root, manualDir), progress); err != nil {
		return fmt.Errorf("lay out the manual: %w: start in a folder you can write to", err)
	}
	return nil
}

// installed returns the name and content that an embedded file has outside a
// checkout, where the README and the docs share a folder, and links follow them.
func installed(name string, content []byte) (string, []byte) {
	relink := func(pairs ...string) []byte { return []byte(strings.NewReplacer(pairs...).Replace(string(content))) }
	switch {
	case name == "README.md":
		return "docs/" + name, relink("](docs/", "](", "](notebooks/", "](../notebooks/")
	case strings.HasPrefix(name, "docs/"):
		return name, relink("](../README.md", "](README.md")
	case filepath.Ext(name) == ".ipynb":
		return name, relink("../docs/", "../"+manualDir+"/")
	}
	return name, content
}

func layOut(from, dir string, progress io.Writer) error {
	ledgerFile := filepath.Join(dir, ledgerName)
	ledger := map[string]string{}
	if text, err := os.ReadFile(ledgerFile); err == nil && (json.Unmarshal(text, &ledger) != nil || ledger == nil) {
		ledger = map[string]string{} // Without a ledger, every file that differs counts as edited.
	}
	shipped := os.DirFS(from)
	err := fs.WalkDir(shipped, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(name) == ".go" {
			return err
		}
		content, err := fs.ReadFile(shipped, name)
		if err != nil {
			return err
		}
		target, last := filepath.Join(dir, name), ledger[name]
		ledger[name] = digest(content)
		existing, err := os.ReadFile(target)
		switch {
		case isLink(target):
		case errors.Is(err, fs.ErrNotExist):
			return output.WriteFile(target, content, 0o644)
		case err != nil || digest(existing) == ledger[name]:
			return err
		case digest(existing) == last:
			return output.WriteFile(target, content, 0o644)
		case last != ledger[name]:
			fmt.Fprintf(progress, "Kept your %s. To get this version's, rename yours and start again.\n", target)
		}
		return nil
	})
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(ledger, "", " ")
	if err != nil {
		return err
	}
	return output.WriteFile(ledgerFile, text, 0o644)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
