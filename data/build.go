package data

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"beliefscope/internal/output"
)

// Build makes a complete recording in one call, or leaves nothing behind. Each
// row gives its episode as the int Values["episode"], and an episode's rows
// come together. Unlike Writer.Add, it never holds a whole episode in memory.
// The folder must be new or empty.
func Build(dir string, m Manifest, rows iter.Seq2[Row, error]) error {
	m, err := m.prepared()
	if err != nil {
		return err
	}
	return staged(dir, func(dir string) error { return newWriter(dir, m).addAll(rows) })
}

// Rebuild is [Build] for a folder that may hold an earlier recording with the
// same Source. If that is the same recording, its damaged files are restored.
// If it is another, the error matches fs.ErrExist, unless replace is set. Then the
// new one takes its place in one step. Files that it does not list stay as they are.
func Rebuild(dir string, m Manifest, rows iter.Seq2[Row, error], replace bool) error {
	if discardUnstarted(dir); !isRecording(dir) {
		return Build(dir, m, rows)
	}
	m, err := m.prepared()
	if err != nil {
		return err
	}
	unlock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer unlock()
	defer removeLock(dir)
	old, err := loadCatalog(dir)
	if err != nil {
		return err
	}
	if old.Source != m.Source {
		return fmt.Errorf("%s holds a recording whose source is %q, not %q; choose another folder", dir, old.Source, m.Source)
	}
	scratch, done, err := output.Scratch(dir)
	if err != nil {
		return err
	}
	defer done()
	w := newWriter(scratch, m)
	w.firstPiece = freePiece(dir, old.nextPiece()) // so that no file is overwritten
	if err := w.addAll(rows); err != nil {
		return err
	}
	switch fresh := w.catalog; {
	case fresh.sameAs(old):
		return cmp.Or(restore(dir, old.files(), scratch, fresh.files()), announce(dir))
	case !replace:
		return taken{fmt.Errorf("%s already holds a different recording", dir)}
	}
	if err := w.catalog.move(scratch, dir); err != nil {
		return err
	}
	removeFiles(dir, old.files())
	return announce(dir)
}

// taken is a message that matches fs.ErrExist.
type taken struct{ error }

func (taken) Is(target error) bool { return target == fs.ErrExist }

// sameAs compares two recordings, leaving out the names of their files.
func (c *catalog) sameAs(other catalog) bool {
	a, _ := json.Marshal(c.Manifest) // both have been through JSON
	b, _ := json.Marshal(other.Manifest)
	return slices.Equal(a, b) && slices.EqualFunc(c.files(), other.files(), func(f, g file) bool { return f.SHA256 == g.SHA256 })
}

// restore replaces each damaged file with its copy.
func restore(dir string, files []file, copiesDir string, copies []file) error {
	for i, f := range files {
		err := f.copyTo(io.Discard, dir)
		if errors.Is(err, errDamaged) {
			err = os.Rename(filepath.Join(copiesDir, copies[i].Name), filepath.Join(dir, f.Name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addAll writes the rows and finishes the recording.
func (w *Writer) addAll(rows iter.Seq2[Row, error]) error {
	m := w.catalog.Manifest
	current, place := 0, 0
	for row, err := range rows {
		if err != nil {
			return err
		}
		episode, ok := row.Values["episode"].(int)
		if !ok {
			return fmt.Errorf(`row %d has no int under Values["episode"]`, w.catalog.Rows+w.draft.rowCount)
		}
		if place == 0 || episode != current {
			if err := w.checkNew(episode); err != nil {
				return err
			}
			w.begin(episode)
			current, place = episode, 0
		}
		line, err := encodeRow(&m, w.splitter, episode, place, row)
		if err != nil {
			return fmt.Errorf("episode %d, row %d: %w", episode, place, err)
		}
		w.draft.add(&m, episode*idStride+place, line, row)
		place++
		if err := w.flushAbove(pieceBytes); err != nil {
			return err
		}
	}
	w.catalog.Episodes = cmp.Or(m.Episodes, len(w.episodes))
	return w.Finish()
}

// staged has fill write into a hidden folder, and moves the files to out only if
// all went well, so a failure leaves no half-made recording.
//
// The folder must be new or empty, or else hold a damaged or unfinished copy of
// the very recording that fill writes, which is then made whole.
func staged(out string, fill func(dir string) error) error {
	discardUnstarted(out)
	names, err := visibleIn(out)
	existed := !errors.Is(err, fs.ErrNotExist)
	occupied := fmt.Errorf("%s already exists and is not an empty folder; choose another, or remove it first", out)
	foreign := func(name string) bool { return !pieceName.MatchString(name) && !attachmentName.MatchString(name) }
	old, unread := loadCatalog(out)
	damaged := unread == nil && errors.Is(verifyAll(out, old.files()), errDamaged)
	if existed && !damaged && (err != nil || slices.ContainsFunc(names, foreign)) {
		return occupied
	}
	parent := out // an existing folder may be a mount point, or someone's working directory
	if !existed {
		parent = filepath.Dir(filepath.Clean(out))
	}
	scratch, done, err := output.Scratch(parent)
	if err != nil {
		return err
	}
	defer done()
	dir := filepath.Join(scratch, "recording") // unlike scratch, it gets the usual permissions
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	if err := fill(dir); err != nil {
		return err
	}
	fresh, err := loadCatalog(dir)
	switch {
	case err != nil:
	case !existed:
		err = os.Rename(dir, out)
	case damaged && fresh.sameAs(old):
		err = restore(out, old.files(), dir, fresh.files())
	case damaged || slices.ContainsFunc(names, func(name string) bool { return !exists(filepath.Join(dir, name)) }):
		err = occupied
	case isRecording(out):
		err = fmt.Errorf("another process has made a recording in %s meanwhile; choose another folder", out)
	default:
		err = fresh.move(dir, out)
	}
	if err != nil {
		return err
	}
	return announce(out)
}

// move writes the manifest last, which is what makes a folder a recording.
func (c *catalog) move(from, to string) error {
	for _, f := range c.files() {
		if path := filepath.Join(to, f.Name); exists(path) && f.copyTo(io.Discard, to) != nil {
			return inTheWay(path)
		}
	}
	for _, f := range c.files() {
		if err := os.Rename(filepath.Join(from, f.Name), filepath.Join(to, f.Name)); err != nil {
			return err
		}
	}
	return c.save(to)
}
