// Package lock keeps processes from doing the same work at once, where the file
// system can. On one without locks every caller goes ahead, and some clusters lock
// only within a node, so what is shared must also be written safely without one.
package lock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("another process holds the lock")

// Take asks the file system for a lock. Tests replace it to stand for another one.
var Take = (*flock.Flock).TryLock

// Try takes the lock file at path, or gives [ErrHeld]. The system releases the
// lock of a process that dies.
func Try(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// NFS gives an exclusive lock only on a file that is open for writing.
	file := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	switch held, err := Take(file); {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.ENOLCK):
	case err != nil:
		return nil, fmt.Errorf("locking %s: %w", path, err)
	case !held:
		return nil, ErrHeld
	}
	return func() { _ = file.Unlock() }, nil
}

// Wait is like [Try], but waits for the lock, and calls waiting once if it must.
func Wait(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	for first := true; ; first = false {
		if unlock, err = Try(path); !errors.Is(err, ErrHeld) {
			return unlock, err
		}
		if first {
			waiting()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}
