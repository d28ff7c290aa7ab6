package data

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Input is a file that a run reads, such as a wording. The recording keeps a copy.
type Input struct {
	// Name is the file's own name, and Kept that of the copy.
	Name, Kept string
	Content    []byte
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// ReadInput reads the file that a setting or flag, its role, names. A kept copy gives the same Input as its original.
func ReadInput(role, path string) (Input, error) {
	content, err := os.ReadFile(path)
	name := filepath.Base(path)
	if original, kept := strings.CutPrefix(name, attachedName(role+"-", content)); kept {
		name = original
	}
	safe := unsafeInName.ReplaceAllString(name, "_")
	return Input{name, attachedName(role+"-"+safe[max(0, len(safe)-80):], content), content}, err
}

// attachedName has the hash in it, so that a replacement never overwrites a listed file.
func attachedName(name string, contents []byte) string {
	sum := sha256.Sum256(contents)
	return fmt.Sprintf("attached-%x-%s", sum[:6], name)
}

// splitAttached undoes attachedName.
func splitAttached(file string) (hash, name string) {
	hash, name, _ = strings.Cut(strings.TrimPrefix(file, "attached-"), "-")
	return hash, name
}

// Keep saves the copies that Manifest.Inputs lists and the folder lacks, or holds damaged.
func (w *Writer) Keep(inputs map[string]Input) error {
	w.mu.Lock()
	listed := w.catalog.Inputs
	w.mu.Unlock()
	for _, role := range sortedKeys(listed) {
		input, given := inputs[role]
		_, name := splitAttached(listed[role])
		if _, err := w.Attachment(name); err != nil && given {
			if err := w.Attach(name, input.Content); err != nil {
				return err
			}
		}
	}
	return nil
}

// isInput reports whether an attachment is the copy of an input.
func (c *catalog) isInput(attachment string) bool {
	for _, kept := range c.Inputs {
		if kept == c.Attachments[attachment].Name {
			return true
		}
	}
	return false
}
