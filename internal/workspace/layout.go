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

	"beliefscope/internal/output"
)

// ledgerName is the file that remembers, for each notebook, the digest of the last version shipped.
const ledgerName = ".beliefscope.json"

// LayOut copies the shipped notebooks into dir. A file that is missing is
// written, and one that is exactly as an earlier version wrote it is brought up
// to date. Any other file is the user's, and is never touched.
func (w Workspace) LayOut(dir string, progress io.Writer) error {
	ledgerFile := filepath.Join(dir, ledgerName)
	ledger := map[string]string{}
	if text, err := os.ReadFile(ledgerFile); err == nil && (json.Unmarshal(text, &ledger) != nil || ledger == nil) {
		ledger = map[string]string{} // Without a ledger, every file that differs counts as edited.
	}
	shipped := os.DirFS(w.Notebooks())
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
		return fmt.Errorf("lay out the notebooks: %w: start in a folder you can write to", err)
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
