package data

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

const lockName = ".lock"

// Create starts a recording in dir, or resumes the one that is there. It
// refuses a folder that holds other settings or other files, or that another
// Writer has open. The columns id, episode and step are added to m.
//
// On resuming, every file is verified. A damaged piece is dropped, so that its
// episodes are recorded again; Writer.Warnings tells of it.
func Create(dir string, m Manifest) (*Writer, error) {
	m, err := m.prepared()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	// Looking before locking leaves no lock file in a folder that is refused.
	if _, err := existing(dir, m); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	w := newWriter(dir, m)
	w.lock = flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if locked, err := w.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("%s cannot be locked: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("%s is being written by another process; wait for it, or give each shard a folder of its own", dir)
	}
	old, err := existing(dir, m)
	switch {
	case old != nil:
		err = w.resume(*old)
	case err == nil:
		err = w.commit(w.catalog)
	}
	if err != nil {
		w.lock.Close()
		return nil, err
	}
	return w, nil
}

// existing returns the recording that m would resume, or nil if dir is unused.
func existing(dir string, m Manifest) (*catalog, error) {
	old, err := loadCatalog(dir)
	if errors.Is(err, fs.ErrNotExist) {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if name := e.Name(); name != manifestName+tempSuffix && !strings.HasPrefix(name, ".") {
				return nil, fmt.Errorf("%s holds %s but no %s; choose a new or empty folder", dir, name, manifestName)
			}
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(old.Packed) > 0 {
		return nil, fmt.Errorf("%s holds a packed recording, which cannot be resumed; choose another folder", dir)
	}
	if found := differences(old.Manifest, m); len(found) > 0 {
		return nil, fmt.Errorf("%s holds a recording with other settings: its %s; use the same settings to resume, or another folder", dir, strings.Join(found, "; its "))
	}
	return &old, nil
}

func (w *Writer) resume(old catalog) error {
	w.splitter = newSplitter(old.Columns)
	next := old
	next.Pieces, next.Rows = nil, 0
	for _, p := range old.Pieces {
		err := verifyAll(w.dir, p.files())
		if errors.Is(err, errDamaged) && old.Source != SourceImported {
			cause := strings.TrimSuffix(err.Error(), errDamaged.Error())
			w.warnings = append(w.warnings, cause+"its episodes are recorded again")
			continue
		}
		if err != nil {
			return err
		}
		rows, err := loadRows(w.dir, p, w.splitter)
		if err != nil {
			return err
		}
		for _, row := range rows {
			w.episodes[row.id/idStride] = true
		}
		for _, episode := range p.Empty {
			w.episodes[episode] = true
		}
		next.Pieces, next.Rows = append(next.Pieces, p), next.Rows+len(rows)
	}
	next.Recorded = len(w.episodes)
	w.catalog = next
	if len(w.warnings) > 0 {
		next.Status = StatusPartial
		if err := w.commit(next); err != nil {
			return err
		}
	}
	w.removeLeftovers()
	return nil
}

func verifyAll(dir string, files []file) error {
	for _, f := range files {
		if err := f.copyTo(io.Discard, dir); err != nil {
			return err
		}
	}
	return nil
}

// ownName matches the names that a Writer gives to files.
var ownName = regexp.MustCompile(`^((rows|prompts)-\d{5,}\.jsonl|states-.+-\d{5,}\.safetensors|attached-[0-9a-f]{12}-.+)(\.tmp)?$`)

// removeLeftovers deletes what an interrupted flush wrote and never committed.
func (w *Writer) removeLeftovers() {
	listed := w.catalog.files()
	entries, _ := os.ReadDir(w.dir)
	for _, e := range entries {
		if ownName.MatchString(e.Name()) && !slices.ContainsFunc(listed, func(f file) bool { return f.Name == e.Name() }) {
			os.Remove(filepath.Join(w.dir, e.Name()))
		}
	}
}
