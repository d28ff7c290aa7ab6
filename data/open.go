package data

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/internal/list"
)

// Open opens a recording by its path, or by its name. A name is looked for in
// the folders of $BELIEFSCOPE_DATA (a list, like PATH), then in ./recordings,
// then among those of the running lab, and last among the shipped recordings.
// The first folder of that name is the one meant: if it is broken, that is an
// error, and if it hides another, that is among the warnings. If there is no
// such recording, the error matches fs.ErrNotExist.
//
// A recording that is still being written opens as it was at its last flush.
// Open also takes what [Recording.Address] returns.
func Open(nameOrPath string) (*Recording, error) {
	if path, sum, ok := cutAddress(nameOrPath); ok {
		return openAddress(path, sum)
	}
	dir, hidden, err := locate(nameOrPath)
	if err != nil {
		return nil, err
	}
	return openFolder(dir, hidden)
}

func openFolder(dir string, hidden []string) (*Recording, error) {
	s, err := openStore(dir)
	if err != nil {
		return nil, err
	}
	s.hiding = hiding(dir, hidden)
	r := &Recording{Name: baseName(dir), Manifest: s.catalog.Manifest, store: s, rows: list.UpTo(len(s.rows))}
	if reads := s.catalog.Reads; len(reads) > 0 {
		r.read = reads[0]
	}
	return r, nil
}

// Entry is a recording that List found.
type Entry struct {
	Name, Dir string
	Manifest  Manifest
	// Err says why the manifest could not be read, if it could not.
	Err error
	// Hides holds the recordings of the same name that Open passes over, in order.
	Hides []Entry

	unstarted bool
}

// Warnings says which recordings this one hides.
func (e Entry) Warnings() []string {
	return hiding(e.Dir, list.Map(e.Hides, func(other Entry) string { return other.Dir }))
}

func newEntry(dir string, hidden []string) Entry {
	c, err := loadCatalog(dir)
	if !isRecording(dir) {
		err = notARecording(dir, hidden)
	}
	e := Entry{Name: baseName(dir), Dir: dir, Manifest: c.Manifest, Err: err, unstarted: err == nil && c.unstarted()}
	for _, other := range hidden {
		e.Hides = append(e.Hides, newEntry(other, nil))
	}
	return e
}

// List returns, sorted by name, the recordings that are in or directly under
// dirs, broken ones too. With no dirs it lists those that Open finds by name.
// It reads only manifests, and leaves out a run that has saved nothing, unless that hides another.
func List(dirs ...string) ([]Entry, error) {
	var found []Entry
	add := func(dir string, hidden []string) {
		if isRecording(dir) || holdsPieces(dir) || len(hidden) > 0 {
			found = append(found, newEntry(dir, hidden))
		}
	}
	for _, root := range dirs {
		children, err := visibleIn(root)
		if err != nil {
			return nil, fmt.Errorf("cannot list recordings: %w", err)
		}
		add(root, nil)
		for _, child := range children {
			add(filepath.Join(root, child), nil)
		}
	}
	if len(dirs) == 0 {
		places := searchPath()
		var names []string
		for _, p := range places {
			children, _ := visibleIn(p.dir)
			names = append(append(names, baseName(p.dir)), children...)
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if dirs := named(name, places); len(dirs) > 0 {
				add(dirs[0], hiddenBy(dirs))
			}
		}
	}
	found = slices.DeleteFunc(found, func(e Entry) bool { return e.unstarted && e.Hides == nil })
	slices.SortStableFunc(found, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}

// visibleIn returns the names in a folder that do not start with a dot.
func visibleIn(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") {
			names = append(names, e.Name())
		}
	}
	return names, err
}
