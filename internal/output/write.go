// Package output writes files so that each appears whole or not at all, and so
// that a file which Beliefscope did not write is never lost.
//
// [Write] is for names that are ours, as in a recording or the cache folder.
// [Save], [SaveAll] and [Check] are for names in the user's folders.
package output

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"beliefscope/internal/lock"
)

// Write replaces the file at path with what fill writes, once that is on the
// disk. It makes the folder if need be. A new file gets the permissions perm.
func Write(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	scratch, done, err := Scratch(filepath.Dir(path))
	if err != nil {
		return about(path, err)
	}
	defer done()
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(scratch), renameio.WithPermissions(perm), renameio.WithExistingPermissions())
	if err != nil {
		return about(path, err)
	}
	defer func() { _ = file.Cleanup() }()
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err = cmp.Or(fill(buffered), buffered.Flush()); err == nil {
		err = file.CloseAtomicallyReplace()
	}
	return about(path, err)
}

// about words an error of a temporary file as one of the file that was asked for.
func about(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && (isScratch(e.Path) || isScratch(filepath.Dir(e.Path))) {
		return &fs.PathError{Op: "write", Path: path, Err: e.Err}
	}
	return err
}

// WriteFile is [Write] for content that is in memory.
func WriteFile(path string, content []byte, perm fs.FileMode) error {
	return Write(path, perm, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// scratchName captures the host that made a folder.
var scratchName = regexp.MustCompile(`^\.beliefscope-([0-9a-f]{8})-\d+\.tmp$`)

var host = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name)))
})

// abandonedAfter is how long a folder is left where its lock proves nothing:
// some file systems have no locks, and some clusters lock only within a host.
const abandonedAfter = 24 * time.Hour

func isScratch(path string) bool { return scratchName.MatchString(filepath.Base(path)) }

// Scratch makes a private, hidden folder in parent, which done removes. It is
// locked while in use, so the next call can remove one that a killed process left.
func Scratch(parent string) (dir string, done func(), err error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", nil, err
	}
	Sweep(parent)
	for range 100 {
		if dir, err = os.MkdirTemp(parent, ".beliefscope-"+host()+"-*.tmp"); err != nil {
			return "", nil, err
		}
		held := lockOf(dir)
		locked, err := lock.Take(held)
		if _, gone := os.Stat(dir); gone == nil && (locked || err != nil) {
			return dir, func() { discard(dir, held) }, nil
		}
		held.Close() // another process swept it before it was locked
	}
	return "", nil, fmt.Errorf("%s: temporary folders vanish as soon as they are made; write somewhere else", parent)
}

// Sweep removes the folders of [Scratch] in parent that no process is using.
func Sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		match := scratchName.FindStringSubmatch(e.Name())
		if match == nil || !e.IsDir() {
			continue
		}
		info, err := e.Info()
		old := err == nil && time.Since(info.ModTime()) > abandonedAfter
		if !old && match[1] != host() {
			continue
		}
		dir := filepath.Join(parent, e.Name())
		held := lockOf(dir)
		if locked, err := lock.Take(held); locked || err != nil && old {
			discard(dir, held)
		}
	}
}

func lockOf(dir string) *flock.Flock {
	return flock.New(filepath.Join(dir, ".lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
}

// discard renames before it unlocks, so nobody can take up a folder that is
// being removed. It unlocks before it removes, as NFS keeps a file that is open.
func discard(dir string, held *flock.Flock) {
	doomed := dir[:len(dir)-len(".tmp")] + "00000000000.tmp"
	err := os.Rename(dir, doomed)
	held.Close()
	if err != nil {
		doomed = dir
	}
	_ = os.RemoveAll(doomed)
}
