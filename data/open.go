package data

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/internal/suggest"
)

const pathVariable = "BELIEFSCOPE_DATA"

// Open opens a recording by its path, or by its name. A name is looked for in
// the folders of $BELIEFSCOPE_DATA (a list, like PATH), then in ./recordings,
// then in data/recordings here or in a folder above. If there is no such
// recording, the error matches fs.ErrNotExist.
//
// A recording that is still being written opens as it was at its last flush.
func Open(nameOrPath string) (*Recording, error) {
	dir, err := locate(nameOrPath)
	if err != nil {
		return nil, err
	}
	s, err := openStore(dir)
	if err != nil {
		return nil, err
	}
	r := &Recording{Name: baseName(dir), Manifest: s.catalog.Manifest, store: s, rows: make([]int, len(s.rows))}
	for i := range r.rows {
		r.rows[i] = i
	}
	if reads := s.catalog.Reads; len(reads) > 0 {
		r.read = reads[0]
	}
	return r, nil
}

func baseName(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return filepath.Base(dir)
}

func isRecording(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, manifestName))
	return err == nil || errors.Is(err, fs.ErrPermission) // opening it will say what is wrong
}

func locate(name string) (string, error) {
	if filepath.Base(name) == manifestName {
		name = filepath.Dir(name)
	}
	if rest, ok := strings.CutPrefix(name, "~/"); ok { // no shell expands it in a cell
		if home, err := os.UserHomeDir(); err == nil {
			name = filepath.Join(home, rest)
		}
	}
	if name != "" && isRecording(name) {
		return name, nil
	}
	candidates := []string{name}
	isName := name == filepath.Base(name)
	if isName {
		for _, root := range searchPath() {
			dir := filepath.Join(root, name)
			if isRecording(dir) {
				return dir, nil
			}
			if filepath.Base(root) == name && isRecording(root) {
				return root, nil
			}
			candidates = append(candidates, dir)
		}
	}
	for _, path := range candidates {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return "", notFound{fmt.Errorf("%s is missing, so %s is not a recording", filepath.Join(path, manifestName), path)}
		} else if err == nil {
			return "", notFound{fmt.Errorf("%s is a file, and a recording is a folder; `beliefscope import` makes one from a table", path)}
		}
	}
	entries, _ := List()
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	if len(names) == 0 {
		return "", notFound{fmt.Errorf("no recording %q, and none in $%s, ./recordings or data/recordings; make one with `beliefscope record` or `beliefscope import`", name, pathVariable)}
	}
	return "", notFound{fmt.Errorf("no recording %q; %s", name, suggest.Among(filepath.Base(name), names))}
}

// searchPath returns the folders in which names are looked up, in order.
func searchPath() []string {
	roots := slices.DeleteFunc(filepath.SplitList(os.Getenv(pathVariable)), func(s string) bool { return s == "" })
	roots = append(roots, "recordings")
	dir, err := os.Getwd()
	for err == nil {
		shipped := filepath.Join(dir, "data", "recordings")
		if info, err := os.Stat(shipped); err == nil && info.IsDir() {
			return append(roots, shipped)
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return roots
}

// Entry is a recording that List found.
type Entry struct {
	Name, Dir string
	Manifest  Manifest
	// Err says why the manifest could not be read, if it could not.
	Err error
}

// List returns, sorted by name, the recordings that are in or directly under
// dirs. With no dirs it lists those that Open finds by name. It reads only
// manifests.
func List(dirs ...string) ([]Entry, error) {
	given := len(dirs) > 0
	if !given {
		dirs = searchPath()
	}
	var found []Entry
	seen := map[string]bool{}
	add := func(dir string) {
		name := baseName(dir)
		if !isRecording(dir) || !given && seen[name] { // an earlier one hides it from Open
			return
		}
		seen[name] = true
		c, err := loadCatalog(dir)
		found = append(found, Entry{name, dir, c.Manifest, err})
	}
	for _, root := range dirs {
		children, err := os.ReadDir(root)
		if err != nil && given {
			return nil, fmt.Errorf("cannot list recordings: %w", err)
		}
		add(root)
		for _, child := range children {
			if !strings.HasPrefix(child.Name(), ".") {
				add(filepath.Join(root, child.Name()))
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}
