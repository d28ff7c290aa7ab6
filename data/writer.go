package data

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// pieceBytes is how much a Writer holds in memory before it writes a piece.
const pieceBytes = 48 << 20

// Writer adds episodes to a recording. It is safe for concurrent use.
type Writer struct {
	mu       sync.Mutex
	dir      string
	unlock   func() // nil in a staged folder, which nobody else knows
	closed   bool
	catalog  catalog // what is on disk
	splitter splitter
	draft    draft
	episodes map[int]bool // on disk or in the draft
	warnings []string
	damaged  []string // attachments that are listed, and are to be made again
	resumed  bool     // the catalog came from this folder

	firstPiece int // the lowest number to give to a piece
}

func newWriter(dir string, m Manifest) *Writer {
	return &Writer{dir: dir, catalog: catalog{Manifest: m}, splitter: newSplitter(m.Columns), episodes: map[int]bool{}}
}

// Has reports whether the episode has been added, in this run or an earlier one.
func (w *Writer) Has(episode int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.episodes[episode]
}

// Warnings tells of damaged pieces that Create dropped, to be recorded again.
func (w *Writer) Warnings() []string { return slices.Clone(w.warnings) }

// Damaged names the attachments that Create found damaged and that have not been
// attached again. Finish fails while there is one.
func (w *Writer) Damaged() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.damaged)
}

var errClosed = errors.New("the recording's writer is closed")

// Add takes all the rows of one episode, or none if one is invalid. It fills
// in the columns id and episode, and step where that is absent. Episodes may
// come in any order. The rows are copied, so the caller may reuse them.
func (w *Writer) Add(episode int, rows []Row) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.checkNew(episode); err != nil {
		return err
	}
	lines := make([][]byte, len(rows))
	for i, row := range rows {
		var err error
		if lines[i], err = encodeRow(&w.catalog.Manifest, w.splitter, episode, i, row); err != nil {
			return fmt.Errorf("episode %d, row %d: %w", episode, i, err)
		}
	}
	w.begin(episode)
	if len(rows) == 0 {
		w.draft.empty = append(w.draft.empty, episode)
	}
	for i, row := range rows {
		w.draft.add(&w.catalog.Manifest, episode*idStride+i, lines[i], row)
	}
	return w.flushAbove(pieceBytes)
}

func (w *Writer) checkNew(episode int) error {
	switch {
	case w.closed:
		return errClosed
	case episode < 0 || episode > maxEpisode:
		return fmt.Errorf("episode %d is outside 0 to %d", episode, maxEpisode)
	case w.episodes[episode]:
		return fmt.Errorf("episode %d has been added already", episode)
	}
	return nil
}

func (w *Writer) begin(episode int) {
	w.episodes[episode] = true
	w.draft.newEpisodes++
}

// Flush writes the episodes held in memory as one piece. Whenever the process
// dies, the folder holds all of that piece or none. After a failure, such as a
// full disk, the episodes are still held and Flush may be called again.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flushAbove(0)
}

func (w *Writer) flushAbove(size int) error {
	d := &w.draft
	if w.closed {
		return errClosed
	}
	if d.size < size || d.rowCount+d.newEpisodes == 0 {
		return nil
	}
	next := w.catalog
	p, err := d.write(w.dir, &next.Manifest, max(next.nextPiece(), w.firstPiece))
	if err == nil {
		next.Pieces = append(next.Pieces, p)
		next.Status, next.Rows, next.Recorded = StatusPartial, next.Rows+d.rowCount, next.Recorded+d.newEpisodes
		if err = w.commit(next); err != nil {
			removeFiles(w.dir, p.files())
		}
	}
	switch {
	case err == nil:
		w.draft = draft{}
	case w.unlock != nil:
		err = fmt.Errorf("%w; the %d episodes saved before are safe: mend the cause and run the same command to resume", err, w.catalog.Recorded)
	}
	return err
}

func (c *catalog) nextPiece() int {
	next := 0
	for _, p := range c.Pieces {
		next = max(next, p.Number+1)
	}
	return next
}

func (w *Writer) commit(next catalog) error {
	if err := next.save(w.dir); err != nil {
		return err
	}
	w.catalog = next
	return nil
}

// Attach saves a side file, such as a fitted probe, at once. It replaces an
// earlier one of that name. If that one is damaged and there are rows, which may
// depend on it, the contents must be what it held.
func (w *Writer) Attach(name string, contents []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errClosed
	}
	if !safeName.MatchString(name) || len(name) > 150 {
		return fmt.Errorf("attachment name %q must be short and made of letters, digits and _ . -", name)
	}
	sum := sha256.Sum256(contents)
	old := w.catalog.Attachments[name]
	if slices.Contains(w.damaged, name) && w.catalog.Rows > 0 && old.SHA256 != fmt.Sprintf("%x", sum) {
		return fmt.Errorf("%s is damaged, and making it again gave other contents than the rows were recorded with; restore it from a copy, or record in a new folder", filepath.Join(w.dir, old.Name))
	}
	f, err := writeFile(w.dir, attachedName(name, contents), content(contents))
	if err != nil {
		return err
	}
	next := w.catalog
	next.Attachments = map[string]file{}
	maps.Copy(next.Attachments, w.catalog.Attachments)
	next.Attachments[name] = f
	if err := w.commit(next); err != nil {
		return err
	}
	w.damaged = slices.DeleteFunc(w.damaged, func(other string) bool { return other == name })
	if old.Name != "" && old.Name != f.Name {
		os.Remove(filepath.Join(w.dir, old.Name))
	}
	return nil
}

// Attachment returns a side file. If there is none of that name, or Create found
// it damaged, the error matches fs.ErrNotExist.
func (w *Writer) Attachment(name string) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	contents, err := w.catalog.attachment(w.dir, name)
	if err != nil && slices.Contains(w.damaged, name) {
		err = notFound{err}
	}
	return contents, err
}

// Finish flushes and marks the recording complete.
func (w *Writer) Finish() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.flushAbove(0); err != nil {
		return err
	}
	if len(w.damaged) > 0 {
		return fmt.Errorf("%s is damaged, and this run does not make it; restore it from a copy", filepath.Join(w.dir, w.catalog.Attachments[w.damaged[0]].Name))
	}
	next := w.catalog
	if w.resumed && next.Status == StatusComplete { // the disk says so already
		return nil
	}
	next.Status = StatusComplete
	return w.commit(next)
}

// Close flushes and lets another writer in. A second call does nothing.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	err := w.flushAbove(0)
	w.closed = true
	// Removing a lock file is racy, so it goes only when nothing is left to write.
	if w.catalog.Status == StatusComplete {
		removeLock(w.dir)
	}
	w.unlock()
	return err
}

// notFound is a message that matches fs.ErrNotExist.
type notFound struct{ error }

func (notFound) Is(target error) bool { return target == fs.ErrNotExist }
