package data

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"beliefscope/internal/lock"
	"beliefscope/internal/output"
)

const lockName = ".lock"

// Create starts a recording in dir, or resumes the one that is there. It
// refuses a folder that holds other settings or other files, or that another
// Writer has open. The columns id, episode and step are added to m. A recording
// that is closed or killed before it holds anything does not take up the folder.
//
// On resuming, every file is verified. A damaged piece is dropped, so that its
// episodes are recorded again; Writer.Warnings tells of it. A damaged attachment
// counts as absent until it is attached again; Writer.Damaged names it.
func Create(dir string, m Manifest) (*Writer, error) {
	m, err := m.prepared()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	discardUnstarted(dir)
	// Looking before locking leaves no lock file in a folder that is refused.
	if _, err := existing(dir, m); err != nil {
		return nil, err
	}
	w, made := newWriter(dir, m), !exists(dir)
	unlock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	w.unlock = func() {
		unlock()
		if discardUnstarted(dir); made {
			os.Remove(dir) // only if it is empty
		}
	}
	old, err := existing(dir, m)
	switch {
	case old != nil:
		err = w.resume(*old)
	case err == nil:
		err = w.commit(w.catalog)
	}
	if err == nil {
		err = announce(dir)
	}
	if err != nil {
		w.unlock()
		return nil, err
	}
	return w, nil
}

// unstarted reports whether the run has saved nothing.
func (c *catalog) unstarted() bool { return c.Status == StatusPartial && len(c.files()) == 0 }

// discardUnstarted empties a folder that holds only the manifest of a run which
// has ended without saving anything.
func discardUnstarted(dir string) {
	unstarted := func() (catalog, bool) {
		c, err := loadCatalog(dir)
		return c, err == nil && c.unstarted()
	}
	if _, ok := unstarted(); !ok {
		return
	}
	unlock, err := lockFolder(dir)
	if err != nil {
		return
	}
	defer unlock()
	if c, ok := unstarted(); ok {
		c.removeLeftovers(dir)
		if names, _ := visibleIn(dir); len(names) == 1 {
			os.Remove(filepath.Join(dir, manifestName))
			removeLock(dir)
		}
	}
}

func lockFolder(dir string) (unlock func(), err error) {
	unlock, err = lock.Try(filepath.Join(dir, lockName))
	if errors.Is(err, lock.ErrHeld) {
		err = fmt.Errorf("%s is being written by another process; wait for it, or give each shard a folder of its own", dir)
	}
	return unlock, err
}

// removeLock leaves a file with content, which is not one of ours.
func removeLock(dir string) {
	path := filepath.Join(dir, lockName)
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		os.Remove(path)
	}
}

// existing returns the recording that m would resume, or nil if dir is unused.
func existing(dir string, m Manifest) (*catalog, error) {
	old, err := loadCatalog(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if names, _ := visibleIn(dir); len(names) > 0 {
			return nil, fmt.Errorf("%s holds %s but no %s; choose a new or empty folder", dir, names[0], manifestName)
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
	old.removeLeftovers(w.dir)
	w.firstPiece = freePiece(w.dir, old.nextPiece())
	next := old
	next.Pieces, next.Rows = nil, 0
	for _, p := range old.Pieces {
		err := verifyAll(w.dir, p.files())
		if errors.Is(err, errDamaged) && old.Source != SourceImported {
			cause := strings.TrimSuffix(err.Error(), errDamaged.Error())
			w.warnings = append(w.warnings, cause+"its episodes are recorded again")
			removeFiles(w.dir, p.files())
			continue
		}
		if err != nil {
			return err
		}
		rows, err := loadRows(w.dir, p, w.splitter, maxRows-next.Rows)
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
	for _, name := range sortedKeys(old.Attachments) {
		if err := old.Attachments[name].copyTo(io.Discard, w.dir); errors.Is(err, errDamaged) {
			w.damaged = append(w.damaged, name)
		} else if err != nil {
			return err
		}
	}
	next.Recorded = len(w.episodes)
	w.catalog, w.resumed = next, true
	if len(w.warnings) > 0 {
		next.Status = StatusPartial
		return w.commit(next)
	}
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

// The names that a Writer gives to files.
var (
	pieceName      = regexp.MustCompile(`^(?:(?:rows|prompts)-(\d{5,9})\.jsonl(?:\.gz)?|states-.+-(\d{5,9})\.safetensors)$`)
	attachmentName = regexp.MustCompile(`^attached-([0-9a-f]{12})-.+$`)
)

// freePiece returns the lowest number, from least on, that is past those of all the files in dir.
func freePiece(dir string, least int) int {
	names, _ := visibleIn(dir)
	for _, name := range names {
		if match := pieceName.FindStringSubmatch(name); match != nil {
			number, _ := strconv.Atoi(match[1] + match[2])
			least = max(least, number+1)
		}
	}
	return least
}

// removeLeftovers deletes what a killed run wrote and never committed: a piece, or
// an attachment. A name proves nothing, so each is known by its content.
func (c *catalog) removeLeftovers(dir string) {
	output.Sweep(dir)
	if c.Status == StatusComplete {
		return
	}
	if last := freePiece(dir, 0) - 1; last >= c.nextPiece() && c.wroteRows(filepath.Join(dir, textFileName("rows", last))) {
		for _, read := range c.Reads {
			os.Remove(filepath.Join(dir, statesFileName(read.Name, last)))
		}
		os.Remove(filepath.Join(dir, textFileName("prompts", last)))
		os.Remove(filepath.Join(dir, textFileName("rows", last)))
	}
	names, _ := visibleIn(dir)
	for _, name := range names {
		// A user's copy of a listed attachment has its hash, and an edited one no longer fits its name.
		match := attachmentName.FindStringSubmatch(name)
		listed := func(f file) bool { return strings.HasPrefix(f.SHA256, match[1]) }
		if match != nil && !slices.ContainsFunc(c.files(), listed) && hashStarts(filepath.Join(dir, name), match[1]) {
			os.Remove(filepath.Join(dir, name))
		}
	}
}

// wroteRows reports whether every line of a file is spelt as this recording's Writer spells a row.
func (c *catalog) wroteRows(path string) bool {
	text, err := os.ReadFile(path)
	s, cells := newSplitter(c.Columns), make([]cell, len(c.Columns))
	for line := range bytes.Lines(text) {
		if !s.splitCompact(line, cells) {
			return false
		}
	}
	return err == nil
}

func hashStarts(path, prefix string) bool {
	contents, err := os.ReadFile(path)
	return err == nil && strings.HasPrefix(fmt.Sprintf("%x", sha256.Sum256(contents)), prefix)
}
