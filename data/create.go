package data

import (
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
// Writer has open. The columns id, episode and step are added to m.
//
// On resuming, every file is verified. A damaged piece is dropped, so that its
// episodes are recorded again; Writer.Warnings tells of it. A damaged attachment
// counts as absent until it is attached again; Writer.Damaged names it.
func Create(dir string, m Manifest) (*Writer, error) {
	m, err := m.prepared()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	// Looking before locking leaves no lock file in a folder that is refused.
	if _, err := existing(dir, m); err != nil {
		return nil, err
	}
	w := newWriter(dir, m)
	if w.unlock, err = lockFolder(dir); err != nil {
		return nil, err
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
	old.removeLeftovers(w.dir)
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

// tempSuffix ends the name of a file that the first release was writing.
const tempSuffix = ".tmp"

// The names that a Writer gives to files.
var (
	pieceName      = regexp.MustCompile(`^(?:(?:rows|prompts)-(\d{5,})\.jsonl(?:\.gz)?|states-(.+)-(\d{5,})\.safetensors)$`)
	attachmentName = regexp.MustCompile(`^attached-([0-9a-f]{12})-.+$`)
)

// removeLeftovers deletes what a killed run wrote and never committed: the files
// of pieces that would have come next or that it was dropping, and attachments.
func (c *catalog) removeLeftovers(dir string) {
	output.Sweep(dir)
	last := c.nextPiece()
	for exists(filepath.Join(dir, textFileName("rows", last))) && exists(filepath.Join(dir, textFileName("rows", last+1))) {
		last++
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		name, unfinished := strings.CutSuffix(e.Name(), tempSuffix)
		left := unfinished && name == manifestName
		if match := pieceName.FindStringSubmatch(name); match != nil {
			number, _ := strconv.Atoi(match[1] + match[3])
			_, unknown := c.read(match[2])
			listed := slices.ContainsFunc(c.Pieces, func(p piece) bool { return p.Number == number })
			left = !listed && number <= last && (match[2] == "" || unknown == nil)
		} else if match := attachmentName.FindStringSubmatch(name); match != nil {
			// A user's copy of a listed attachment has its hash, and an edited one no longer fits its name.
			listed := slices.ContainsFunc(c.files(), func(f file) bool { return strings.HasPrefix(f.SHA256, match[1]) })
			left = !listed && (unfinished || hashStarts(filepath.Join(dir, name), match[1]))
		}
		if left && e.Type().IsRegular() {
			os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}

func hashStarts(path, prefix string) bool {
	contents, err := os.ReadFile(path)
	return err == nil && strings.HasPrefix(fmt.Sprintf("%x", sha256.Sum256(contents)), prefix)
}
